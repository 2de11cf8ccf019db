"""A dropped site's name is nowhere in the folder, and the other sites lose nothing."""

import sqlite3
from contextlib import closing

import duckdb
import pytest

from recrawl.model.records import Notice
from recrawl.report.digest import marks
from recrawl.store.folder import open_folder
from recrawl.store.lookup import inspecting
from recrawl.store.prune import preview, prune
from recrawl.store.reader import reading
from recrawl.store.retention import Retention


def tables_naming(data, word):
    with (
        duckdb.connect(data / "history.duckdb", read_only=True) as history,
        closing(sqlite3.connect(data / "state.sqlite")) as state,
    ):
        listings = {
            history: "SELECT schema_name || '.' || table_name FROM duckdb_tables()",
            state: "SELECT name FROM sqlite_master WHERE type = 'table'",
        }
        return {
            table
            for database, listing in listings.items()
            for (table,) in database.execute(listing).fetchall()
            if word in repr(database.execute(f"SELECT * FROM {table}").fetchall())
        }


@pytest.mark.slow
@pytest.mark.parametrize("name", ["The Gazette", None])
def test_no_table_names_a_dropped_site_or_its_host(crawler, site, new_site, name):
    other = new_site("127.0.0.2")
    other.publish(1)
    site.publish(1)
    named = f'name = "{name}"' if name else ""
    name = name or other.host
    crawler.run_file(
        f'[[site]]\nurl = "{site.url}"\n[[site]]\nurl = "{other.url}"\n{named}\n'
        f'[[watch]]\nname = "both"\nwords = ["fire"]\nsites = ["{name}", "{site.host}"]\n'
        f'[[watch]]\nname = "one"\nwords = ["fire"]\nsites = ["{name}"]\n'
    )
    with open_folder(crawler.data) as folder, folder.state.transaction():
        for each in (name, site.host):
            folder.state.log(Notice(each, 0.0, "wall", "a wall"))
            folder.state.remember("told", f"wall {each} ", 0.0, log=True)
    for seq in (5, 9):
        mark = marks.DigestMark(seq, alarms=(f"blind {name}", f"blind {site.host}"))
        marks.save(crawler.data, mark, {"mail": mark})
    assert {"log.memos", "memos", "log.pages"} <= tables_naming(crawler.data, name)
    others = tables_naming(crawler.data, site.host) - {"readings"}  # which are learned again

    retention = Retention(sites=(name,))
    foreseen = preview(crawler.data, retention, crawler.clock())
    assert prune(crawler.data, retention, crawler.clock()).deleted == foreseen.deleted
    for word in (name, other.host):
        assert tables_naming(crawler.data, word) == set()
        assert not [file for file in crawler.data.iterdir() if word.encode() in file.read_bytes()]
    assert tables_naming(crawler.data, site.host) == others
    with reading(crawler.data) as connection:
        left = marks.DigestMark(9, alarms=(f"blind {site.host}",))
        assert (marks.read_mark(connection), marks.delivery_marks(connection)) == (
            left,
            {"mail": left},
        )
    with inspecting(crawler.data) as inspection:
        assert [watch.sites for watch in inspection.schedule.watches] == [(site.host,)]
        assert inspection.state.recall(float, "told", f"wall {site.host} ") == 0.0


def test_a_page_that_passed_to_another_site_stays_without_its_former_sites_name(crawler, site):
    site.publish(1)
    seeds = f'url = ["{site.url}/", "{site.url}/news/0"]'
    crawler.run_file(f'[[site]]\nname = "Gazette"\n{seeds}')
    crawler.run_file(
        f'[[site]]\nname = "Gazette"\nurl = "{site.url}/"\n'
        f'[[site]]\nname = "Post"\nurl = "{site.url}/news/0"'
    )
    prune(crawler.data, Retention(sites=("Gazette",)), crawler.clock())
    assert tables_naming(crawler.data, "Gazette") == set()
    assert crawler.rows("SELECT site, version FROM versions") == [("Post", 1)]
    assert crawler.column("SELECT host FROM hosts") == [site.host]
