"""The two files of a data folder: held, lost, restored, damaged or too new."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import fields, replace

import duckdb
import pytest

from recrawl.errors import StoreError, UsageError
from recrawl.model import records
from recrawl.model.work import Packed
from recrawl.store import history, outbox
from recrawl.store.folder import open_folder
from recrawl.store.reader import query, reading
from recrawl.store.rows import HISTORY_COLUMNS
from tests.support.pages import front, story
from tests.support.web import Reply, moved, tagged


@contextmanager
def notebook(crawler, read_only=False):
    hold = f"import duckdb, sys; db = duckdb.connect(sys.argv[1], {read_only}); print(); input()"
    command = [sys.executable, "-uc", hold, crawler.data / "history.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        yield
        process.communicate(b"\n")


def plain(crawler, sql):
    with duckdb.connect(crawler.data / "history.duckdb") as database:
        return database.execute(sql).fetchall()


def edit(crawler, site, word):
    site.routes["/news/0"] = tagged(story("/news/0", word))
    return crawler.again()


@pytest.fixture
def crawled(crawler, site):
    site.publish(2)
    edit(crawler, site, "one")
    return crawler


@pytest.mark.slow
@pytest.mark.parametrize("read_only", [False, True])
def test_a_held_history_blocks_neither_the_crawl_nor_our_readers(crawled, site, read_only):
    with notebook(crawled, read_only):
        assert "open in another program" in edit(crawled, site, "two").messages[0]
        assert crawled.events() == ["edit"]
    assert plain(crawled, "SELECT count(*) FROM changes") == [(0,)]
    crawled.run()
    assert plain(crawled, "SELECT added_text FROM changes") == [("two",)]


@pytest.mark.slow
def test_a_history_held_by_this_very_process_keeps_its_lock_and_shows_its_own_tables(crawled, site):
    file = crawled.data / "history.duckdb"
    with duckdb.connect(file) as database:
        database.execute("CREATE TABLE mine AS SELECT 42 AS answer")
        edit(crawled, site, "two")
        assert crawled.rows("SELECT answer, kind FROM mine, changes") == [(42, "edit")]
        rival = [sys.executable, "-c", "import duckdb, sys; duckdb.connect(sys.argv[1])", file]
        assert b"Conflicting lock" in subprocess.run(rival, capture_output=True).stderr


def test_a_kill_between_the_append_and_the_emptying_of_the_outbox_doubles_nothing(
    crawled, site, monkeypatch
):
    assert crawled.data.exists()  # from now on, each run ends with a flush
    with monkeypatch.context() as patch:
        patch.setattr(outbox, "discard", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            edit(crawled, site, "two")
    assert crawled.events() == ["edit"]
    crawled.run()
    assert plain(crawled, "SELECT count(*), count(DISTINCT seq) FROM log.changes") == [(1, 1)]


def learned_of(data, url):
    with open_folder(data) as folder:
        return folder.state.page(folder.state.page_id_at(url)).estimate.memory


def working_state(data):
    with open_folder(data) as folder:
        state = folder.state
        pages = [
            replace(page, estimate=replace(page.estimate, memory=b"")) for page in state.all_pages()
        ]
        stored = [state.stored(page.page_id) for page in pages]
        bodies = [each and (each.key, each.delta, each.content_type) for each in stored]
        return pages, bodies, state.database.execute("SELECT * FROM addresses").fetchall()


@pytest.mark.slow
def test_the_working_state_is_rebuilt_from_the_history_alone(crawled, site, tmp_path):
    site.routes |= {"/": front(["/news/0", "/new", "/copy", "/dead"]), "/news/1": moved("/new")}
    site.routes |= {"/new": story("/news/1", "nine"), "/copy": story("/news/0", "two")}
    edit(crawled, site, "two")
    remembered = learned_of(crawled.data, site.url + "/news/0")
    (tmp_path / "backup").mkdir()
    shutil.copy(crawled.data / "history.duckdb", tmp_path / "backup")
    assert working_state(tmp_path / "backup") == working_state(crawled.data)

    shutil.rmtree(crawled.data)
    (tmp_path / "backup").rename(crawled.data)
    before = crawled.count("changes")
    crawled.run()
    assert learned_of(crawled.data, site.url + "/news/0") == remembered != b""
    assert crawled.again().outcomes["not_modified"] == 1
    assert crawled.count("changes") == before
    edit(crawled, site, "three")
    assert crawled.rows(
        "SELECT removed_text, added_text FROM changes WHERE version = 3 AND url LIKE '%/0'"
    ) == [("two", "three")]


def test_a_pause_and_the_budget_survive_a_rebuild(crawler, site):
    site.routes["/"] = Reply(status=429, headers={"Retry-After": "3600"})
    crawler.run(budget=5)
    (crawler.data / "state.sqlite").unlink()
    site.log.clear()
    crawler.run(budget=5)
    assert site.log == []
    assert crawler.column("SELECT round(credit) FROM budgets") == [4, 4]


@pytest.mark.parametrize("restored", ["history.duckdb", "state.sqlite"])
def test_one_file_restored_from_an_older_backup_is_noticed(crawled, site, tmp_path, restored):
    shutil.copy(crawled.data / restored, tmp_path)
    edit(crawled, site, "two")
    shutil.copy(tmp_path / restored, crawled.data)
    assert "did not match the history" in edit(crawled, site, "two").messages[0]
    assert crawled.events() == ["edit"]


def test_a_damaged_state_is_set_aside(crawled, site):
    (crawled.data / "state.sqlite").write_bytes(b"not a database" * 999)
    assert crawled.count("versions") == 3
    assert "was damaged" in edit(crawled, site, "two").messages[0]
    assert (crawled.events(), len(list(crawled.data.glob("state.2*.sqlite")))) == (["edit"], 1)


@pytest.mark.parametrize(
    ("content", "message"), [(None, "put the history back"), (b"junk" * 9999, "cannot open")]
)
def test_a_lost_history_is_never_silently_replaced(crawled, content, message):
    file = crawled.data / "history.duckdb"
    file.write_bytes(content) if content else file.unlink()
    with pytest.raises(StoreError, match=message):
        crawled.run()
    assert (file.read_bytes() if file.exists() else None) == content


def test_somebody_elses_database_is_left_alone(crawler):
    crawler.data.mkdir()
    plain(crawler, "CREATE TABLE theirs (n INT)")
    with pytest.raises(StoreError, match="not a recrawl history"):
        crawler.run()
    assert plain(crawler, "SELECT table_name FROM duckdb_tables()") == [("theirs",)]


@pytest.mark.parametrize("newer", ["history", "state"])
def test_a_newer_format_is_refused(crawled, site, newer):
    if newer == "history":
        plain(crawled, "INSERT INTO log.formats VALUES (99, '9.0')")
    else:
        with closing(sqlite3.connect(crawled.data / "state.sqlite")) as database:
            database.execute("PRAGMA user_version = 99")
    site.log.clear()
    for attempt in (crawled.again, crawled.events):
        with pytest.raises(StoreError, match=r"format 99, written by a newer recrawl.*Upgrade"):
            attempt()
    assert site.log == []


def test_views_of_another_release_are_replaced(crawled):
    plain(crawled, "DROP VIEW hubs; INSERT INTO log.view_sets VALUES ('older')")
    assert crawled.count("hubs") == 0
    crawled.run()
    assert plain(crawled, "SELECT count(*) FROM hubs") == [(0,)]


def test_every_field_of_every_record_has_its_column(crawled):
    kinds = {
        kind.table: kind for kind in (*vars(records).values(), Packed) if getattr(kind, "table", 0)
    }
    with reading(crawled.data) as connection:
        rows = {table: {field.name for field in fields(kind)} for table, kind in kinds.items()}
        for table, names in (rows | {"pages": set(HISTORY_COLUMNS)}).items():
            columns = {column[0] for column in connection.execute(f"FROM log.{table}").description}
            assert columns - {"seq"} == names, table


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM log.visits",
        "DROP VIEW pages",
        "SELECT 1; CREATE TABLE t (n INT)",
        "COPY pages TO 'x'",
    ],
)
def test_queries_cannot_write(crawled, sql):
    with pytest.raises(UsageError, match="read-only"):
        query(crawled.data, sql)


def test_appending_the_same_rows_twice_is_harmless(tmp_path):
    history.create(file := tmp_path / "h.duckdb")
    rows = [(seq, "notices", '{"site":"x"}') for seq in (1, 2, 3)]
    with history.writing(file) as connection:
        for batch in (rows[:2], rows, rows):
            history.append(connection, batch)
        assert connection.execute("SELECT seq FROM log.notices").fetchall() == [(1,), (2,), (3,)]
