import json
import random

import duckdb
import pytest

from recrawl.store.verify import verify
from tests.support import pages
from tests.support.command import recrawl
from tests.support.web import Reply
from tests.unattended.history import alter, four_editions, notebook

STORY = "page_id = (SELECT page_id FROM pages WHERE url LIKE '%/news/0')"


def body_of(version):
    return f"(SELECT body_hash FROM versions WHERE {STORY} AND version = {version})"


def damaged(crawler):
    return [
        (each.place.removeprefix(crawler.site.url), each.version)
        for each in verify(crawler.data).damage
    ]


@pytest.mark.parametrize(
    ("sql", "versions"),
    [
        (f"UPDATE log.versions SET text = text || '.' WHERE {STORY} AND version = 2", [2]),
        (f"UPDATE log.versions SET title = 'Other' WHERE {STORY} AND version = 3", [3]),
        (f"UPDATE log.bodies SET data = data[:-3] WHERE body_hash = {body_of(2)}", [2]),
        (f"DELETE FROM log.bodies WHERE body_hash = {body_of(3)}", [3]),
        (f"UPDATE log.bodies SET data = 'x' WHERE body_hash = {body_of(1)}", [1, 2, 3, 4]),
        (f"DELETE FROM log.versions WHERE {STORY} AND version = 4", [4]),
        (f"INSERT INTO log.versions FROM log.versions WHERE {STORY} AND version = 2", [2]),
    ],
    ids=["text", "title", "delta", "no body", "key", "no current version", "doubled"],
)
def test_exactly_the_damaged_versions_are_named(crawler, sql, versions):
    four_editions(crawler)
    alter(crawler, sql)
    assert damaged(crawler) == [("/news/0", version) for version in versions]


def test_the_command_exits_with_1_only_for_damage(crawler):
    four_editions(crawler)
    done = recrawl("verify", "--data", crawler.data)
    assert (done.returncode, done.stderr) == (0, "")
    assert "6 versions checked: all sound" in done.stdout
    alter(crawler, f"DELETE FROM log.bodies WHERE body_hash = {body_of(3)}")
    done = recrawl("verify", "--data", crawler.data, "--json")
    assert done.returncode == 1
    assert [each["version"] for each in json.loads(done.stdout)["damage"]] == [3]


def test_a_flipped_bit_on_the_disk_is_traced_to_its_version(crawler, site):
    noise = random.Random(0).randbytes(100_000)
    site.publish(2)
    site.routes["/blob"] = Reply(noise, headers={"Content-Type": "application/octet-stream"})
    crawler.run("/", "/blob")
    file = crawler.data / "history.duckdb"
    content = bytearray(file.read_bytes())
    content[content.index(noise[50_000:50_016])] ^= 1
    file.write_bytes(content)
    # DuckDB reads values in groups, so the neighbours are lost with it, and named with it.
    assert ("/blob", 1) in damaged(crawler)


@pytest.mark.slow
@pytest.mark.parametrize("read_only", [True, False])
def test_rows_that_wait_behind_a_notebook_are_checked_too(crawler, site, read_only):
    site.publish(1)
    crawler.run()
    with notebook(crawler.data, read_only):
        site.routes["/news/0"] = pages.story("/news/0", "eight")
        crawler.again()
        result = verify(crawler.data)
    assert (result.ok, result.versions) == (True, 3)
    with duckdb.connect(crawler.data / "history.duckdb") as connection:
        assert connection.sql("SELECT count(*) FROM versions").fetchall() == [(2,)]


def test_a_damaged_working_state_is_named(crawler, site):
    site.publish(1)
    crawler.run()
    (crawler.data / "state.sqlite").write_bytes(b"rubbish" * 1000)
    assert damaged(crawler) == [(str(crawler.data / "state.sqlite"), None)]
