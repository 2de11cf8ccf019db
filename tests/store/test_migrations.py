"""A folder of format 1 becomes one of format 2, whoever holds it and whenever the process dies."""

import json
import os
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing, nullcontext

import pytest

from recrawl.store.folder import open_folder
from recrawl.store.lookup import inspecting
from recrawl.store.reader import query
from tests.store.test_folder import notebook, plain
from tests.store.test_released_formats import SAMPLES

SUMMARY = """
SELECT 'visits', reason, reason_code, count(*) FROM log.visits GROUP BY ALL UNION ALL
SELECT 'pages', reason, reason_code, count(*) FROM log.pages GROUP BY ALL ORDER BY ALL
"""


@pytest.fixture
def old(crawler):
    """The sample of format 1, with a dead link in its working state and in its outbox."""
    with tarfile.open(SAMPLES / "format_1.tar.xz") as archive:
        archive.extractall(crawler.folder, filter="data")
    with closing(sqlite3.connect(crawler.data / "state.sqlite")) as state, state:
        (page,) = state.execute("SELECT page FROM pages WHERE page_id = 5").fetchone()
        page = json.dumps(json.loads(page) | {"reason": "HTTP 410 Gone"})
        state.execute("UPDATE pages SET page = ? WHERE page_id = 5", (page,))
        state.execute("INSERT INTO outbox (name, row) VALUES ('pages', ?)", (page,))
        visit = json.dumps({"page_id": 5, "reason": "same bytes"})
        state.execute("INSERT INTO outbox (name, row) VALUES ('visits', ?)", (visit,))
    return crawler


def summary(data):
    rows = query(data, SUMMARY).rows
    for _, reason, code, _ in rows:
        gone = reason.startswith(("HTTP 404", "HTTP 410"))
        assert code == ("gone" if gone else "same_bytes" if reason == "same bytes" else None)
    assert {code for _, _, code, _ in rows} == {"gone", "same_bytes", None}
    return rows


def contents(data):
    return [(data / name).read_bytes() for name in ("history.duckdb", "state.sqlite")]


@pytest.mark.slow
@pytest.mark.parametrize("held", [False, True])
def test_old_rows_get_their_codes_wherever_they_are_and_readers_change_nothing(old, held):
    before = contents(old.data)
    with notebook(old) if held else nullcontext():
        rows = summary(old.data)
        with inspecting(old.data) as inspection:
            assert inspection.state.page(5).condition.reason_code == "gone"
        assert contents(old.data) == before
        with open_folder(old.data) as folder:
            assert folder.state.page(5).condition.reason_code == "gone"
            assert folder.flush() != held
        assert summary(old.data) == rows
    with open_folder(old.data) as folder:
        assert folder.flush() and not folder.notes
    assert plain(old, SUMMARY) == rows
    assert plain(old, "SELECT format FROM log.formats") == [(1,), (2,)]


DYING = """
import os, pathlib, signal, sys
from recrawl.store import folder, history, migrations, outbox

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

def dying_after(function):
    return lambda *arguments, **named: die(function(*arguments, **named))

{}
with folder.open_folder(pathlib.Path(sys.argv[1])) as opened:
    opened.flush()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "moment",
    [
        "migrations.BACKFILLS[2] += (die,)",
        "history._upgrade = dying_after(history._upgrade)",  # committed, with no checkpoint
        "migrations.STATE_BACKFILLS[2] += (die,)",
        "outbox.discard = die",
    ],
)
def test_a_kill_during_the_migration_loses_and_doubles_nothing(old, moment):
    rows = summary(old.data)
    assert subprocess.run([sys.executable, "-c", DYING.format(moment), old.data]).returncode == -9
    assert summary(old.data) == rows
    with open_folder(old.data) as folder:
        assert folder.flush() and not folder.notes
        assert folder.state.page(5).condition.reason_code == "gone"
    assert plain(old, SUMMARY) == rows


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_an_old_folder_that_is_read_only_opens_whole(old):
    rows = summary(old.data)
    (old.data / "history.lock").unlink(missing_ok=True)
    for file in old.data.iterdir():
        file.chmod(0o444)
    old.data.chmod(0o555)
    try:
        assert summary(old.data) == rows
        with inspecting(old.data) as inspection:
            assert inspection.state.page(5).condition.reason_code == "gone"
    finally:
        old.data.chmod(0o755)
