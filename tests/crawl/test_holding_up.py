"""The scheduler through real runs: hints, spare budget, advice, and a policy given as an object."""

import pytest

from recrawl.errors import UsageError
from tests.support.command import recrawl
from tests.support.pages import sitemap, story

HOUR = 3600


@pytest.mark.slow
def test_a_trusted_sitemap_is_read_at_every_run_and_its_news_fetched_in_the_same_one(crawler, site):
    paths, terms = site.publish(12), {"every": "1h", "budget": 100}
    dates = {site.url + path: crawler.clock() - HOUR for path in paths}
    site.routes["/sitemap.xml"] = lambda _: sitemap(dates)
    crawler.run(**terms)
    for number in range(14):
        crawler.clock.skip("1h")
        path = paths[number // 2]  # so that half of the edits follow a visit by only an hour
        site.routes[path], dates[site.url + path] = story(path, str(number)), crawler.clock() - 60
        site.log.clear()
        crawler.run(**terms)
        assert number < 8 or {"/sitemap.xml", path} <= set(site.asked())


def test_a_visit_that_came_a_little_late_does_not_cost_the_next_wake(crawler, site):
    for number, after in enumerate([0, "15m", "14m", "15m"]):
        site.routes["/a"] = story("a", str(number))
        crawler.run("/a", depth=0, every="15m", max_interval="15m", after=after)
    assert len(site.asked("/a")) == 4


@pytest.mark.slow
@pytest.mark.parametrize(("stories_a_day", "least", "most"), [(0, 0, 2), (2, 6, 6)])
def test_spare_budget_looks_over_old_pages_only_where_there_is_news(
    crawler, site, stories_a_day, least, most
):
    old = site.publish(6)
    for day in range(9):
        site.publish(6 + stories_a_day * day)
        site.log.clear()
        crawler.run(every="1d", sitemaps=False, after="1d" if day < 2 or stories_a_day else "20d")
    if not stories_a_day:
        site.log.clear()
        crawler.run(every="1d", sitemaps=False, after="1d")
    assert least <= len(set(old) & set(site.asked())) <= most


def edit_daily(crawler, site, days, budget):
    paths = [f"/p/{number}" for number in range(12)]
    for _ in range(days):
        site.routes |= {path: story(path, str(round(crawler.clock()))) for path in paths}
        report = crawler.run(
            *paths, depth=0, every="1d", max_interval="9d", budget=budget, after="1d"
        )
    return report


@pytest.mark.slow
def test_a_budget_that_does_harm_is_told_of_with_what_would_halve_the_delay(crawler, site):
    edit_daily(crawler, site, 1, budget=12)
    (advice,) = edit_daily(crawler, site, 8, budget=3).advice
    assert advice.startswith("at 3 fetches a day, half of changes are found within about")
    ((hours, halving),) = crawler.rows(
        "SELECT median_delay_hours, halving_budget FROM budgets ORDER BY run_id DESC LIMIT 1"
    )
    assert (hours, halving) == (pytest.approx(48, 0.25), pytest.approx(6, abs=1))
    for command in ("status", "digest"):
        said = " ".join(recrawl(command, "--data", crawler.data).stdout.split())
        assert f"a budget of {halving} would halve that" in said

    report = edit_daily(crawler, site, 1, budget=100)
    assert (report.advice, report.budget_short) == ((), False)
    assert "within about 12 h" in recrawl("status", "--data", crawler.data).stdout


class OnlyNews:
    def __init__(self):
        self.seen = set()

    def priority(self, pages, now):
        self.seen |= set(zip(pages.kind, pages.site, pages.section, strict=True))
        return (pages.section == "news") * pages.waited_s(now)


def test_a_policy_given_as_an_object_sees_kind_site_and_section(crawler, site):
    policy, head = OnlyNews(), "<meta property='article:section' content='Sport'>"
    site.routes |= {"/news/a": story("a"), "/news/b": story("b", head=head)}
    for after in (0, "1h"):
        crawler.run("/news/a", "/news/b", depth=0, policy=policy, after=after)
    name = site.url.removeprefix("http://")
    assert policy.seen == {("article", name, "news"), ("article", name, "Sport")}
    assert site.asked("/news") == ["/news/a", "/news/b", "/news/a"]
    assert "Next visit" in recrawl("explain", f"{site.url}/news/a", "--data", crawler.data).stdout


@pytest.mark.parametrize(("policy", "message"), [(OnlyNews, r"OnlyNews\(\)"), (5, "not 5")])
def test_what_is_no_policy_is_refused_before_any_request(crawler, site, policy, message):
    with pytest.raises(UsageError, match=message):
        crawler.run(policy=policy)
    assert site.log == []


def test_the_way_in_to_a_site_outweighs_the_stories_that_it_leads_to(crawler, site):
    weights, (path,) = {}, site.publish(1)

    class Noting:
        def priority(self, pages, now):
            weights.update(zip(pages.url, pages.weight, strict=True))
            return pages.weight * 0

    for after in (0, "1h"):
        crawler.run(policy=Noting(), after=after)
    assert weights[f"{site.url}/"] > 3 * weights[site.url + path]
