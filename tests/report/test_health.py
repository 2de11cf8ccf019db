import pytest

from recrawl.durations import HOUR_S
from recrawl.report.health import assess
from recrawl.store.reader import reading
from tests.support.pages import feed, story
from tests.support.web import Reply


def problems(crawler, later_s=0):
    with reading(crawler.data) as connection:
        health = assess(connection, crawler.clock() + later_s)
    return health.ok, [problem.kind for problem in health.problems]


def test_runs_that_have_stopped_are_a_problem(crawler, site):
    site.publish(1)
    crawler.run(every="1h")
    assert problems(crawler, 2 * HOUR_S) == (True, [])
    assert problems(crawler, 3 * HOUR_S) == (False, ["stopped"])


def test_the_rhythm_of_runs_is_inferred(crawler, site):
    site.publish(1)
    for _ in range(3):
        crawler.run(after="6h")
    assert (problems(crawler, 11 * HOUR_S)[0], problems(crawler, 13 * HOUR_S)[0]) == (True, False)


@pytest.mark.parametrize("hidden", ["/", "/robots.txt", "/news/"])
def test_a_site_is_blind_once_it_has_kept_failing(crawler, site, new_site, hidden):
    other = new_site("127.0.0.2")
    other.publish(1)
    paths = site.publish(3)
    crawler.run("/", other.url)
    answer = Reply(status=500 if hidden == "/robots.txt" else 403)
    site.routes |= dict.fromkeys(paths if hidden == "/news/" else [hidden], answer)
    for _ in range(3):
        crawler.again("/", other.url, after="25h")
    assert problems(crawler) == (False, ["blind"])


def test_a_short_budget_is_a_note(crawler, site):
    site.publish(9)
    crawler.run(budget=3)
    assert problems(crawler) == (True, ["budget"])


def test_a_feed_that_stops_gaining_entries_is_unusually_quiet(crawler, site):
    site.routes["*"] = lambda request: story(request.path)
    for count in range(10):
        site.routes["/feed"] = feed([f"{site.url}/news/{n}" for n in range(count + 1)])
        crawler.again("/feed", depth=1, after="6h")
    crawler.run("/feed", depth=1, after="12h")
    assert problems(crawler) == (True, [])
    crawler.run("/feed", depth=1, after="2d")
    assert problems(crawler) == (True, ["quiet"])
