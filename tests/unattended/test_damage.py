"""Damage to the working state is seen and mended, and damage to the history is explained."""

import random
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from recrawl.errors import StoreError
from recrawl.store import patrol, seals
from recrawl.store.rows import page_from
from recrawl.store.verify import verify
from tests.support.command import recrawl
from tests.support.pages import front, story
from tests.unattended.history import notebook

pytestmark = pytest.mark.slow

STORY = "page_id = (SELECT page_id FROM pages WHERE url_of(page) LIKE '%/news/0')"
EDITS = "SELECT url, added_text FROM changes WHERE kind = 'edit' ORDER BY url, version"


def spoil(data, sql):
    def flip(value):
        raw = bytearray(value.encode() if isinstance(value, str) else value)
        raw[random.Random(len(raw)).randrange(len(raw))] ^= 0x80
        return bytes(raw)

    with closing(sqlite3.connect(data / "state.sqlite")) as database, database:
        database.create_function("flip", 1, flip)
        database.create_function("url_of", 1, lambda packed: page_from(packed).url)
        assert database.execute(sql).rowcount


def mends(report):
    return [message for message in report.messages if "was damaged" in message]


@pytest.mark.parametrize(
    "sql",
    [
        f"UPDATE pages SET page = flip(page) WHERE {STORY}",
        f"UPDATE pages SET page = (SELECT page FROM pages WHERE page_id = 1) WHERE {STORY}",
        f"UPDATE pages SET due_at = due_at * 2 WHERE {STORY}",
        f"UPDATE addresses SET page_id = 77 WHERE {STORY}",
        "UPDATE queue_sizes SET pages = 0",
        f"UPDATE bodies SET key = substr(key, 1, 50) WHERE {STORY}",
        "UPDATE readings SET links = flip(links) WHERE links NOT NULL",
        *(
            f"UPDATE memos SET value = flip(value) WHERE topic = '{topic}'"
            for topic in ("runs", "scheduler", "profile", "settings", "folder")
        ),
    ],
)
def test_a_bad_row_is_seen_and_mended_and_the_outbox_is_saved(crawler, site, sql):
    site.publish(2)
    crawler.run()
    with notebook(crawler.data, True):
        site.routes["/news/0"] = story("/news/0", "eight")
        crawler.again()
    spoil(crawler.data, sql)
    assert [Path(each.place).name for each in verify(crawler.data).damage][:1] == ["state.sqlite"]
    site.routes["/news/0"] = story("/news/0", "nine")
    assert len(mends(crawler.again())) == 1
    assert crawler.rows(EDITS) == [("/news/0", "eight"), ("/news/0", "nine")]
    assert crawler.column("SELECT run_id FROM runs ORDER BY 1") == [1, 2, 3]
    assert verify(crawler.data).ok


@pytest.mark.parametrize(
    "table", ["versions", "changes", "bodies", "pages", "visits", "identities"]
)
def test_a_bad_row_in_the_outbox_costs_no_edit_and_doubles_none(crawler, site, table):
    paths = site.publish(2)
    crawler.run()
    with notebook(crawler.data, True):
        site.routes |= {path: story(path, "eight") for path in [*paths, "/news/2"]}
        site.routes["/"] = front([*paths, "/news/2"])
        crawler.again()
        rows = f"FROM outbox WHERE name = '{table}'"
        middle = f"SELECT seq {rows} LIMIT 1 OFFSET (SELECT count(*) / 2 {rows})"
        spoil(
            crawler.data, f"UPDATE outbox SET row = CAST(flip(row) AS TEXT) WHERE seq = ({middle})"
        )
        assert crawler.count("changes") > 0
        assert not verify(crawler.data).ok
        assert "could not be saved" in mends(crawler.again())[0]  # while the history is held
    assert not mends(crawler.again())
    assert crawler.rows(EDITS) == [("/news/0", "eight"), ("/news/1", "eight")]
    assert crawler.count("versions WHERE url LIKE '%/news/%'") == 5
    assert verify(crawler.data).ok


def test_damage_met_in_mid_run_is_mended_and_the_run_is_made_again(crawler, site, monkeypatch):
    site.publish(2)
    crawler.run()
    monkeypatch.setitem(patrol._SLICES, seals.BODIES, 1)
    spoil(crawler.data, f"UPDATE bodies SET key = substr(key, 1, 50) WHERE {STORY}")
    site.routes["/news/0"] = story("/news/0", "nine")
    assert "table bodies" in mends(crawler.again())[0]
    assert crawler.rows(EDITS) == [("/news/0", "nine")]


def test_runs_patrol_a_large_table_in_turn(crawler, site, monkeypatch):
    site.publish(5)
    crawler.run()
    monkeypatch.setitem(patrol._SLICES, seals.PAGES, 3)
    spoil(crawler.data, "UPDATE pages SET site = 'lost' WHERE url_of(page) LIKE '%/news/4'")
    assert [len(mends(crawler.run())) for _ in range(3)] in ([0, 1, 0], [0, 0, 1])


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE pages SET page = substr(page, 2) WHERE page_id = 2",
        "UPDATE bodies SET key = substr(key, 1, 50)",
    ],
)
def test_rows_of_format_1_are_checked_by_parsing(crawler, sql):
    with tarfile.open(Path(__file__).parents[1] / "store/samples/format_1.tar.xz") as archive:
        archive.extractall(crawler.folder, filter="data")
    assert verify(crawler.data).ok
    spoil(crawler.data, sql)
    assert not verify(crawler.data).ok
    assert mends(crawler.run())
    assert verify(crawler.data).ok


def test_no_bad_byte_anywhere_in_the_file_hides_an_edit(crawler, site, tmp_path):
    site.publish(2)
    crawler.run()
    sound = shutil.copytree(crawler.data, tmp_path / "sound")
    content = (sound / "state.sqlite").read_bytes()
    site.routes["/news/0"] = story("/news/0", "nine")
    for place in random.Random(1).sample([at for at, byte in enumerate(content) if byte], 8):
        shutil.rmtree(crawler.data)
        shutil.copytree(sound, crawler.data)
        spoilt = content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :]
        (crawler.data / "state.sqlite").write_bytes(spoilt)
        crawler.again()
        assert crawler.rows(EDITS) == [("/news/0", "nine")], place


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_a_truncated_history_is_refused_with_what_to_restore(crawler, site, share):
    site.publish(1)
    crawler.run()
    file = crawler.data / "history.duckdb"
    file.write_bytes(content := file.read_bytes()[: int(share * file.stat().st_size)])
    for attempt in (crawler.again, crawler.events):
        with pytest.raises(StoreError, match=r"restore history\.duckdb from a backup"):
            attempt()
    assert file.read_bytes() == content


def test_every_command_says_what_to_restore(crawler, site):
    site.publish(1)
    crawler.run()
    file, url = crawler.data / "history.duckdb", site.url + "/news/0"
    content = file.read_bytes()
    file.write_bytes(content[:20_000] + b"x" * (len(content) - 20_000))
    for arguments in (
        *(["status"], ["digest"], ["verify"], ["sql", "FROM pages"], ["history", url]),
        *(["diff", url], ["show", url], ["run", site.url]),
        *(["export", crawler.folder / "out.warc"], ["prune", "--drop-site", "x"]),
    ):
        done = recrawl(*arguments, "--data", crawler.data)
        assert done.returncode == 1 and "restore history.duckdb" in done.stderr, done
