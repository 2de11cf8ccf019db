"""The budget and the limits of a run, as a site sees them."""

import time

import pytest

from tests.support.pages import front, sitemap, story


def fetches(*sites):
    return sum(path != "/robots.txt" for site in sites for path in site.asked())


def test_the_budget_is_a_ceiling_that_is_carried_between_runs(crawler, site):
    site.publish(60)
    report = crawler.run(budget=10)
    assert (fetches(site), report.budget_short, report.pending) == (10, True, 52)
    crawler.run(budget=10)
    assert fetches(site) == 10
    crawler.run(budget=10, after="12h")
    assert 13 <= fetches(site) <= 15
    before = fetches(site)
    crawler.run(budget=10, after="9d")
    assert 9 <= fetches(site) - before <= 10


def test_a_visit_to_all_pages_overrides_the_budget(crawler, site):
    site.publish(12)
    crawler.run(budget=3)
    crawler.again(budget=3)
    assert crawler.count("pages WHERE status = 'live'") == 13


@pytest.mark.parametrize("limit", [1, 2, 7])
def test_the_limit_counts_requests_of_every_kind(crawler, site, new_site, limit):
    other = new_site("127.0.0.2")
    site.publish(9)
    other.publish(9)
    report = crawler.run("/", other.url, limit=limit)
    assert (len(site.log) + len(other.log), report.requests) == (limit, limit)
    assert (report.stopped_by, report.failure) == ("limit", None)


def test_sites_share_a_budget_and_what_one_leaves_goes_to_the_other(crawler, site, new_site):
    big, small = new_site("127.0.0.2"), new_site("127.0.0.3")
    site.publish(40)
    big.publish(40)
    small.publish(1)
    crawler.run("/", big.url, small.url, budget=30, sitemaps=False)
    assert (fetches(small), fetches(site, big)) == (2, 28)
    assert abs(fetches(site) - fetches(big)) <= 2


@pytest.mark.slow
def test_an_endless_backlog_does_not_starve_revisits_on_frequent_runs(crawler, site):
    site.routes |= {"/": front([]), "*": lambda request: story(request.path)}
    site.routes["/sitemap.xml"] = sitemap([f"{site.url}/old/{n}" for n in range(500)])
    crawler.run(budget=24, every="30m", max_interval="6h")
    site.log.clear()
    for _ in range(24):
        crawler.run(budget=24, every="30m", max_interval="6h", after="30m")
    purposes = crawler.column("SELECT purpose FROM visits WHERE run_id > 1")
    assert purposes.count("first") >= 4 and purposes.count("revisit") >= 4
    assert len(purposes) <= 12


@pytest.mark.parametrize("gap", ["23h", "25h", "48h"])
def test_a_daily_page_is_not_put_off_a_day_for_being_due_just_after_the_run(crawler, site, gap):
    site.publish(0)
    crawler.run(every="1d", weight=1e-9)
    crawler.run(every="1d", weight=1e-9, after=gap)
    assert site.asked().count("/") == 2


def test_the_minimum_interval_always_holds(crawler, site):
    for number in range(5):
        site.routes["/a"] = story("a", str(number))
        crawler.run("/a", depth=0, every="1d", min_interval="2h", weight=1000, after="50m")
    assert len(site.asked("/a")) == 2


@pytest.mark.slow
def test_what_a_run_does_not_reach_in_its_time_stays_due(crawler, site):
    paths = site.publish(3)
    crawler.run()
    site.routes[paths[1]] = lambda _: time.sleep(3) or story(paths[1])
    report = crawler.run(after="31d", time_limit="1s")
    assert (report.stopped_by, report.outcomes["error"]) == ("time_limit", 0)
    site.publish(3)
    crawler.run()
    assert crawler.count("visits WHERE purpose = 'revisit'") == 4


def test_a_run_under_a_clock_that_was_far_ahead_blinds_no_later_one(crawler, site):
    site.publish(1)
    crawler.run()
    crawler.run(after="400d")
    site.publish(2)
    crawler.run(after=-399 * 86400)
    site.publish(3)
    crawler.run(after="25h")
    assert crawler.count("pages WHERE status = 'live'") == 4


def test_a_backlog_larger_than_the_planning_window_does_not_hide_the_seed(
    crawler, site, monkeypatch
):
    monkeypatch.setattr("recrawl.crawl.plan.window.WINDOW", 1)
    monkeypatch.setattr("recrawl.crawl.plan.window._MIN_PER_SITE", 2)
    site.publish(12)
    crawler.run(budget=20, sitemaps=False)
    crawler.run("/", "/news/11", budget=20, sitemaps=False, after="1d")
    site.log.clear()
    crawler.run(budget=2, sitemaps=False, after="40d")
    assert "/" in site.asked()


def test_a_site_larger_than_the_window_is_visited_when_due_and_heeds_a_shorter_interval(
    crawler, site, monkeypatch
):
    monkeypatch.setattr("recrawl.crawl.plan.window.WINDOW", 1)
    monkeypatch.setattr("recrawl.crawl.plan.window._MIN_PER_SITE", 5)
    paths, slow = site.publish(8), {"depth": 0, "min_interval": "10d", "max_interval": "10d"}
    assert crawler.run(*paths, **slow).visits == 8
    assert crawler.run(*paths, **slow, after="3d").visits == 0
    assert crawler.run(*paths, **slow, after="7d").visits == 8
    quick = slow | {"min_interval": "1d", "max_interval": "1d"}
    assert crawler.run(*paths, **quick, after="2d").visits == 8


def test_one_host_with_a_long_pause_does_not_keep_others_from_its_share(crawler, site, new_site):
    site.publish(30)
    (slow := new_site("127.0.0.2")).publish(3)
    slow.routes["/robots.txt"] = "User-agent: *\nCrawl-delay: 10000"
    crawler.run("/", slow.url, budget=24, sitemaps=False)
    assert len(site.asked("/news")) > 18
