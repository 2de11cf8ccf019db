import random
import subprocess
import sys

import duckdb
import pytest

from recrawl.durations import DAY_S
from recrawl.errors import StoreError, UsageError
from recrawl.store.folder import open_folder
from recrawl.store.prune import preview, prune
from recrawl.store.retention import Retention
from recrawl.store.verify import verify
from tests.support import pages
from tests.support.command import recrawl
from tests.support.web import Reply, moved
from tests.unattended.history import alter, four_editions, notebook

pytestmark = pytest.mark.slow

EVERYTHING = Retention(visits_s=0, bodies_s=0, versions_s=0)
STORY = "FROM versions WHERE url LIKE '%/news/0' ORDER BY version"
IDENTITY = """SELECT (FROM log.folder), (SELECT max(last_seq) FROM log.batches),
    (SELECT list(f) FROM log.formats AS f), (SELECT list(v) FROM log.view_sets AS v)"""


def apply(crawler, retention):
    expected = preview(crawler.data, retention, now := crawler.clock())
    pruning = prune(crawler.data, retention, now)
    assert pruning.deleted == expected.deleted
    assert verify(crawler.data).ok
    return pruning


def assert_crawls_on(crawler, path="/news/0", version=4):
    """With the working state as it is, and then with one that is rebuilt."""
    for word in ("eleven", "twelve"):
        assert not crawler.again().outcomes["changed"]
        crawler.site.routes[path] = pages.story("/news/0", word)
        assert crawler.again().outcomes["changed"] == 1
        (crawler.data / "state.sqlite").unlink()
    assert crawler.page(path)["versions"] == version + 2
    assert verify(crawler.data).ok


def test_a_version_ages_from_when_it_was_replaced(crawler):
    four_editions(crawler)
    apply(crawler, Retention(versions_s=15 * DAY_S))
    assert crawler.column(f"SELECT version {STORY}") == [2, 3, 4]
    assert crawler.column("SELECT version FROM changes ORDER BY 1") == [3, 4]
    assert crawler.count("versions WHERE url LIKE '%/news/1'") == 1


def test_old_bodies_go_and_their_text_stays(crawler):
    texts = four_editions(crawler).column(f"SELECT text {STORY}")
    # Of three old bodies, the first is the key that the current one is compressed against.
    assert apply(crawler, Retention(bodies_s=0)).deleted == {"bodies": 2}
    assert crawler.column(f"SELECT text {STORY}") == texts
    assert crawler.column(f"SELECT body_hash IS NULL {STORY}") == [True, True, True, False]
    assert_crawls_on(crawler)


def test_old_visits_go_and_versions_keep_their_times(crawler):
    views = ("versions", "changes", "links", "hosts", "(SELECT * EXCLUDE p_stale FROM pages)")
    four_editions(crawler)
    before = [crawler.rows(f"FROM {view} ORDER BY ALL") for view in views]
    assert apply(crawler, Retention(visits_s=5 * DAY_S)).deleted["visits"] > 10
    assert [crawler.rows(f"FROM {view} ORDER BY ALL") for view in views] == before
    assert crawler.column("SELECT run_id FROM runs ORDER BY 1") == [7, 8]


def test_the_harshest_retention_leaves_a_folder_that_crawls_on(crawler):
    identity = four_editions(crawler).rows(IDENTITY)
    apply(crawler, EVERYTHING)
    assert crawler.rows(IDENTITY) == identity
    assert crawler.column(f"SELECT version {STORY}") == [4]
    assert crawler.column("SELECT run_id FROM runs") == [8]
    assert not prune(crawler.data, EVERYTHING, crawler.clock()).deleted
    assert_crawls_on(crawler)


def test_versions_in_a_snapshot_stay(crawler, site):
    site.publish(1)
    crawler.run(snapshot="first")
    for word in ("eight", "nine"):
        site.routes["/news/0"] = pages.story("/news/0", word)
        crawler.again()
    apply(crawler, EVERYTHING)
    assert crawler.rows(f"SELECT version, body_hash IS NULL {STORY}") == [(1, False), (3, False)]


def test_a_page_that_moved_keeps_its_current_version(crawler, site):
    site.publish(1)
    crawler.run()
    site.routes |= {"/": pages.front(["/new"]), "/new": pages.story("/news/0", "eight")}
    crawler.again()
    site.routes["/news/0"] = moved("/new")
    crawler.again()
    assert crawler.count("log.current_pages WHERE merged_into IS NOT NULL") == 1
    apply(crawler, EVERYTHING)
    assert crawler.column("SELECT version FROM versions WHERE url LIKE '%/new'") == [2]
    assert_crawls_on(crawler, "/new", version=2)


def test_the_disk_is_freed(crawler, site):
    for number in range(4):
        noise = random.Random(number).randbytes(500_000)
        site.routes["/blob"] = Reply(noise, headers={"Content-Type": "application/octet-stream"})
        crawler.again("/blob")
    file = crawler.data / "history.duckdb"
    file.chmod(0o640)
    before = file.stat().st_size
    pruning = apply(crawler, Retention(bodies_s=0))
    assert pruning.bytes_after == file.stat().st_size < before - 1_400_000
    assert file.stat().st_mode & 0o777 == 0o640
    assert not list(crawler.data.glob("*.draft*"))


def test_the_users_own_objects_and_the_files_format_stay(crawler):
    four_editions(crawler)
    alter(
        crawler,
        """CREATE SCHEMA mine; CREATE SEQUENCE ids; CREATE MACRO twice(n) AS 2 * n;
        CREATE TABLE mine."z ""z" (id INT PRIMARY KEY DEFAULT nextval('ids'), n AS (id + 1));
        INSERT INTO mine."z ""z" DEFAULT VALUES;
        CREATE TABLE mine.visits (id INT REFERENCES mine."Z ""z" (id));
        INSERT INTO mine.visits VALUES (1);
        CREATE VIEW total AS SELECT twice(n) FROM mine.visits JOIN mine."z ""z" USING (id)""",
    )

    def facts():
        with duckdb.connect(crawler.data / "history.duckdb", read_only=True) as connection:
            return connection.sql(
                "SELECT (FROM total), (SELECT block_size FROM pragma_database_size()), "
                "(SELECT tags FROM duckdb_databases() WHERE database_name = 'history'), "
                "(SELECT list(comment ORDER BY comment) FROM duckdb_columns())"
            ).fetchall()

    before = facts()
    apply(crawler, EVERYTHING)
    assert facts() == before
    assert before[0][0] == 4


def test_a_whole_site_goes_and_can_be_crawled_afresh(crawler, site, new_site):
    other = new_site()
    other.publish(2)
    site.publish(1)
    crawler.run("/", other.url)
    with pytest.raises(UsageError, match=f"no site is called .*{other.host}"):
        prune(crawler.data, Retention(sites=("nowhere",)), crawler.clock())
    apply(crawler, Retention(sites=(other.host,)))
    assert crawler.column("SELECT DISTINCT site FROM pages") == [site.host]
    columns = "SELECT table_name, column_name FROM duckdb_columns() WHERE schema_name = 'log'"
    for table, column in crawler.rows(f"{columns} AND column_name IN ('page_id', 'site')"):
        assert not crawler.count(f"log.{table} WHERE {column} NOT IN (SELECT {column} FROM pages)")
    assert crawler.count("(SELECT DISTINCT body_hash FROM log.bodies)") == 2
    assert not crawler.again("/", other.url).messages
    assert crawler.count("versions") == 5
    assert len(site.asked("/robots.txt")) == 1


def test_a_file_that_somebody_holds_is_not_replaced(crawler, monkeypatch):
    monkeypatch.setattr("recrawl.store.prune._WAIT_FOR_READERS_S", 0)
    file = four_editions(crawler).data / "history.duckdb"
    inode = file.stat().st_ino
    with notebook(crawler.data):
        assert preview(crawler.data, EVERYTHING, crawler.clock()).deleted
        with pytest.raises(StoreError, match="open in another program"):
            prune(crawler.data, EVERYTHING, crawler.clock())
    with open_folder(crawler.data), pytest.raises(StoreError, match="another run holds"):
        prune(crawler.data, EVERYTHING, crawler.clock())
    assert (file.stat().st_ino, crawler.count("versions")) == (inode, 6)


KILLED = """
import os, sys
from recrawl.store import prune
from recrawl.store.retention import Retention
setattr(prune, sys.argv[1], lambda *_, **__: os.kill(os.getpid(), 9))
prune.prune(sys.argv[2], Retention(0, 0, 0, (sys.argv[3],)), 1e10)
"""


@pytest.mark.parametrize(("step", "versions"), [("_quoted", 8), ("_swap", 8), ("rebuild", 3)])
def test_a_kill_leaves_all_or_nothing(crawler, new_site, step, versions):
    other = new_site()
    other.publish(1)
    four_editions(crawler).run("/", other.url)
    command = [sys.executable, "-c", KILLED, step, crawler.data, other.host]
    assert subprocess.run(command, check=False).returncode == -9
    assert crawler.count("versions") == versions
    assert_crawls_on(crawler)
    apply(crawler, EVERYTHING)
    assert not list(crawler.data.glob("*.draft*"))


def test_the_command_deletes_only_what_it_is_plainly_told_to(crawler):
    crawler.clock.skip(-40 * DAY_S)
    data = four_editions(crawler).data
    before = (data / "history.duckdb").read_bytes()
    for flags, message in (((), "nothing is deleted by default"), (("--bodies", "6m"), "months")):
        done = recrawl("prune", "--data", data, *flags)
        assert done.returncode == 2
        assert message in done.stderr
    dry = recrawl("prune", "--data", data, "--versions", "1d", "--dry-run")
    assert "would delete 3 versions, 2 raw bodies, 3 changes" in dry.stdout
    assert (data / "history.duckdb").read_bytes() == before
    done = recrawl("prune", "--data", data, "--versions", "1d")
    assert "deleted 3 versions, 2 raw bodies, 3 changes; the history went from" in done.stdout
