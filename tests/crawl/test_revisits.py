"""The main job: find, fetch, revisit, compare, store."""

import uuid

import duckdb
import pytest

from recrawl import __version__
from recrawl.store.bodies import raw_body
from recrawl.store.reader import reading
from tests.support.pages import front, headline, story
from tests.support.web import Reply, tagged

STORIES = "versions WHERE url LIKE '%/news/%'"


def test_a_first_run_stores_and_schedules_the_front_page_and_its_stories(crawler, site):
    paths = site.publish(3)
    report = crawler.run()
    assert site.asked()[0] == "/robots.txt"
    assert report.outcomes["new"] == report.visits == 4
    assert crawler.rows(f"SELECT url, title FROM {STORIES} ORDER BY url") == [
        (path, headline(path)) for path in paths
    ]
    page = crawler.page(paths[0])
    assert (page["status"], page["found_via"], page["depth"]) == ("live", "link", 1)
    assert 0 < page["rate_low"] < page["rate_per_day"] < page["rate_high"]
    assert 0 <= page["p_stale"] < 0.01
    wait = page["next_visit_at"] - page["last_visit_at"]
    assert 15 * 60 <= wait.total_seconds() <= 30 * 86400 + 1


def test_a_run_straight_after_another_sends_nothing(crawler, site):
    site.publish(3)
    crawler.run()
    site.log.clear()
    assert crawler.run().visits == 0
    assert site.log == []


def test_requests_name_the_version_and_the_contact(crawler, site):
    site.publish(1)
    crawler.run(contact="desk@example.org")
    agents = {request.headers["User-Agent"] for request in site.log}
    assert agents == {f"recrawl/{__version__} (+desk@example.org)"}


def test_a_due_front_page_brings_its_new_story_in_the_same_run(crawler, site):
    site.publish(2)
    crawler.run()
    site.publish(3)
    crawler.run(after="25h")
    assert crawler.rows("SELECT url FROM pages WHERE NOT backlog") == [("/news/2",)]
    assert crawler.page("/news/2")["status"] == "live"
    assert crawler.rows("SELECT url, kind FROM changes") == [("/", "listing")]


def test_one_word_is_a_change_with_a_window_and_both_raw_bodies(crawler, site):
    (path,) = site.publish(1)
    crawler.run()
    site.routes[path] = Reply(story(path, "eleven"), headers={"Set-Cookie": "id=1", "X-Desk": "a"})
    crawler.again(after="2h")
    assert crawler.rows(
        "SELECT kind, removed_text, added_text, words_changed, version, "
        "round(epoch(detected_at - not_before) / 3600) FROM changes"
    ) == [("edit", "seven", "eleven", 1, 2, 2)]
    hashes = crawler.column(f"SELECT body_hash FROM {STORIES} ORDER BY version")
    with reading(crawler.data) as connection:
        bodies = [raw_body(connection, body_hash).decode() for body_hash in hashes]
    assert bodies == [story(path), story(path, "eleven")]
    (headers,) = crawler.column(f"SELECT headers FROM {STORIES} AND version = 2")
    assert {"name": "x-desk", "value": "a"} in headers
    assert "set-cookie" not in [header["name"] for header in headers]


def test_the_cheapest_check_decides(crawler, site):
    tagged_, same, token, clock = site.publish(4)
    site.routes[tagged_] = tagged(story(tagged_))
    site.routes[token] = lambda _: story(token, head=f"<script>t = '{uuid.uuid4()}'</script>")
    site.routes[clock] = story(clock, before="<div class='byline'>Updated 2 hours ago</div>")
    crawler.run()
    site.routes[clock] = story(clock, before="<div class='byline'>Updated 9 hours ago</div>")
    crawler.again()
    rows = crawler.rows("SELECT url, outcome, reason FROM visits WHERE run_id = 2")
    decided = {url: (outcome, reason) for url, outcome, reason in rows}
    assert decided[tagged_] == ("not_modified", "HTTP 304")
    assert decided[same] == ("unchanged", "same bytes")
    assert decided[token] == ("unchanged", "the visible text is the same")
    assert crawler.rows("SELECT url, visits FROM suppressed") == [(clock, 1)]
    assert crawler.count("changes") == 0


def test_bodies_that_differ_only_in_a_token_are_stored_once(crawler, site):
    site.routes["/a"] = lambda _: story("a", head=f"<meta name='csrf' content='{uuid.uuid4()}'>")
    for _ in range(6):
        crawler.again("/a", depth=0)
    assert (crawler.count("visits"), crawler.count("log.bodies")) == (6, 1)


def test_a_version_is_last_seen_at_the_last_visit_that_showed_it(crawler, site):
    for word in ("one", "one", "two"):
        site.routes["/a"] = tagged(story("a", word))
        crawler.again("/a", depth=0, after="1h")
    times = crawler.column("SELECT visited_at FROM visits ORDER BY 1")
    assert crawler.rows("SELECT first_seen_at, last_seen_at FROM versions ORDER BY version") == [
        (times[0], times[1]),
        (times[2], times[2]),
    ]


def test_a_busy_page_earns_a_higher_rate_and_an_earlier_visit(crawler, site):
    busy, quiet = site.publish(2)
    for day in range(5):
        site.routes[busy] = story(busy, str(day))
        crawler.again(after="1d")
    busy, quiet = crawler.page(busy), crawler.page(quiet)
    assert busy["rate_per_day"] > 3 * quiet["rate_per_day"]
    assert busy["next_visit_at"] < quiet["next_visit_at"]


def test_errors_are_visits_and_no_evidence(crawler, site):
    (path,) = site.publish(1)
    crawler.run()
    site.routes[path] = Reply("Oops", 500)
    report = crawler.again()
    assert report.failure is None
    assert crawler.rows("SELECT outcome, error, changed FROM visits WHERE http_status = 500") == [
        ("error", "HTTP 500 Internal Server Error", None)
    ]
    assert crawler.page(path)["status"] == "live"


def test_every_run_measures_each_site(crawler, site, new_site):
    other = new_site("127.0.0.2")
    path = site.publish(2)[0]
    other.publish(1)
    crawler.run("/", other.url)
    site.routes[path] = story(path, "nine")
    crawler.again("/", other.url, after="1d")
    rows = crawler.rows(
        "SELECT site, pages, observed_change_share, predicted_change_share BETWEEN 0 AND 1, "
        "expected_freshness > 0.99 FROM freshness WHERE run_id = 2 ORDER BY site"
    )
    assert rows == [
        (site.host, 3, pytest.approx(1 / 3), True, True),
        (other.host, 2, 0, True, True),
    ]
    assert crawler.rows("SELECT mode, visits, changed FROM runs WHERE run_id = 2") == [
        ("all", 5, 1)
    ]


def test_plain_duckdb_reads_the_history_in_a_format_that_old_clients_know(crawler, site):
    site.publish(2)
    crawler.run()
    with duckdb.connect(crawler.data / "history.duckdb", read_only=True) as database:
        assert database.sql(f"SELECT count(*) FROM {STORIES}").fetchall() == [(2,)]
        tags = database.sql("SELECT tags FROM duckdb_databases() WHERE NOT internal").fetchall()[0]
    assert tags[0]["storage_version"].startswith("v1.4.0")


def test_a_dated_story_retires_and_the_seed_does_not(crawler, site):
    dated = '<meta property="article:published_time" content="2024-05-01T08:00:00Z">'
    old, undated = site.publish(2)
    site.routes |= {old: story(old, head=dated), "/seed": story("seed", head=dated)}
    crawler.run("/", "/seed")
    crawler.again("/", "/seed", after="91d")
    statuses = [crawler.page(path)["status"] for path in (old, undated, "/seed", "/")]
    assert statuses == ["retired", "live", "live", "live"]
    site.log.clear()
    crawler.run("/", "/seed", after="60d")
    assert site.asked("/news/") == [undated]


def test_text_that_no_database_accepts_does_not_stop_a_run(crawler, site):
    site.routes["/"] = front(["/odd.json", "/nul"])
    site.routes["/odd.json"] = Reply(
        '{"title": "half \\ud83d a pair", "n": NaN}', headers={"Content-Type": "application/json"}
    )
    site.routes["/nul"] = story("nul", "se\x00ven'); DROP TABLE log.pages; --")
    crawler.run()
    assert crawler.count("versions") == 3


def test_new_text_beside_a_story_leads_on_and_a_fresh_token_does_not(crawler, site):
    def page(token, rail=""):
        share = f"<a href='/share?t={token}'>Share</a><span>{token} comments</span>"
        return story("a", after=f"<aside>{share}<ul>{rail}</ul></aside>")

    site.routes |= {"/": front(["/a"]), "/a": page(1), "/b": story("b")}
    crawler.run(exclude="/share")
    site.routes["/a"] = page(2)
    crawler.again(exclude="/share")
    site.routes["/a"] = page(3, "<li><a href='/b'>Another story that everyone reads</a></li>")
    crawler.again(exclude="/share")
    found = crawler.column("SELECT to_url FROM links WHERE from_url LIKE '%/a' ORDER BY 1")
    assert (found, crawler.page("/b")["versions"]) == (["/", "/b", "/share?t=1"], 1)
