"""Long work shows its steps on a terminal, and nowhere else."""

import json
import subprocess
import tarfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from recrawl import steps
from recrawl.store.folder import open_folder
from tests.support.terminal import on_a_terminal, showing_steps_after

FORMAT_1 = min((Path(__file__).parents[1] / "store" / "samples").iterdir())
AT_ONCE = showing_steps_after(0)
ERASE_LINE = "\x1b[2K"


@pytest.fixture
def data(crawler, site):
    site.publish(2)
    crawler.run()
    return crawler.data


@pytest.fixture
def old_data(tmp_path):
    with tarfile.open(FORMAT_1) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "data"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "labels"),
    [
        (["verify"], ["Verifying", "Raw bodies", "Versions"]),
        (["prune", "--visits", "1s"], ["Pruning"]),
        (["export", "{}/pages.csv"], ["Exporting", "Rows of pages"]),
        (["search", "word"], ["Indexing"]),
    ],
)
def test_steps_are_shown_and_erased_before_the_result(data, tmp_path, arguments, labels):
    arguments = [each.format(tmp_path) for each in arguments]
    shown = on_a_terminal(*arguments, "--data", data, command=AT_ONCE)
    bars, _, result = shown.rpartition("\x1b[?25h")  # the cursor is given back
    assert all(label in bars for label in labels) and ERASE_LINE in bars
    assert result.strip() and not any(label in result for label in labels)


@pytest.mark.slow
def test_a_reader_shows_its_migration_and_leaves_stdout_alone(old_data, tmp_path):
    with (tmp_path / "out").open("w") as out:
        shown = on_a_terminal("verify", "--json", "--data", old_data, command=AT_ONCE, stdout=out)
    assert "scratch copy" in shown and "Migrating the history" in shown
    assert json.loads((tmp_path / "out").read_text())["ok"]


@pytest.mark.slow
def test_short_work_shows_nothing(data):
    shown = on_a_terminal("verify", "--data", data, command=showing_steps_after(600))
    assert shown == f"{data}: 3 versions checked: all sound\r\n"


def test_nothing_is_shown_off_a_terminal(data):
    done = subprocess.run([*AT_ONCE, "verify", "--data", data], capture_output=True, check=True)
    assert done.stderr == b""


def test_a_migration_and_a_rebuild_count_up_to_their_totals(old_data):
    told = {}

    @contextmanager
    def watcher(label):
        told[label] = []
        yield lambda done, waiting: told[label].append((done, waiting))

    (old_data / "state.sqlite").unlink()
    with steps.watched_by(watcher), open_folder(old_data) as folder:
        pages = len(list(folder.state.all_pages()))
    assert {"Migrating the history", "Rebuilding the working state"} <= told.keys()
    assert pages and told["Pages"] == [(done, pages - done) for done in range(pages)]
