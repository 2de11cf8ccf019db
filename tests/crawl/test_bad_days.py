"""Outages, moves, wrong clocks and stray runs: none may do lasting harm, or pass in silence."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.crawl.plan.timeline import RunTimes, wrong_runs
from recrawl.durations import DAY_S, HOUR_S
from recrawl.report.health import assess
from recrawl.store.reader import reading
from tests.support.pages import front, story
from tests.support.web import Reply, moved

LIVE_STORIES = "pages WHERE url LIKE '%/news/%' AND status = 'live'"


def runs(crawler, count, every, *seeds, **settings):
    settings = {"every": every} | settings
    return [m for _ in range(count) for m in crawler.run(*seeds, after=every, **settings).messages]


def notices(crawler, kind):
    return crawler.column(f"SELECT message FROM notices WHERE kind = '{kind}' ORDER BY noticed_at")


# Outages


@pytest.mark.parametrize("gone", [Reply(status=404), Reply(status=410)])
def test_a_site_that_is_all_gone_has_an_outage_and_its_own_removals_show_after_it(
    crawler, site, gone
):
    paths = site.publish(5)
    crawler.run()
    routes, site.routes = site.routes, {"*": gone}
    runs(crawler, 8, "7h")
    site.routes = {path: page for path, page in routes.items() if path != paths[0]}
    site.routes[paths[1]] = story(paths[1], "nine")
    runs(crawler, 2, "7h")
    assert crawler.column("SELECT kind FROM changes") in (["edit"], ["edit", "removed"])
    runs(crawler, 3, "7h", max_interval="7h")
    assert sorted(crawler.column("SELECT kind FROM changes")) == ["edit", "removed"]
    began, ended = notices(crawler, "outage")
    assert "is gone (HTTP 4" in began and "is back" in ended
    assert crawler.count(LIVE_STORIES) == 4


def test_a_holding_page_at_the_front_is_no_sign_of_life(crawler, site):
    site.publish(4)
    crawler.run()
    about = "If you can read this, the web server works. It has yet to be given a site to serve. "
    routes, site.routes = site.routes, {"/": f"<h1>It works</h1><p>{about * 4}</p>"}
    for _ in range(2):
        crawler.again(after="7h")
    site.routes = routes
    crawler.again(after="7h")
    assert (crawler.count("changes"), len(notices(crawler, "outage"))) == (0, 2)


def test_a_site_that_stays_gone_is_reported_once_asked_seldom_and_never_well(crawler, site):
    site.publish(4)
    crawler.run()
    site.routes = {"/robots.txt": ""}
    runs(crawler, 3, "1d")
    site.log.clear()
    runs(crawler, 8, "5d")
    assert len(site.asked("/news/")) <= 4 * 4
    assert (crawler.count("changes"), len(notices(crawler, "outage"))) == (0, 1)
    with reading(crawler.data) as connection:
        assert not assess(connection, crawler.clock()).ok


@pytest.mark.parametrize(("gone", "removals"), [([0], 1), ([0, 1, 2], 3), ([0, 1, 2, 3], 0)])
def test_watched_pages_that_go_are_removals_unless_all_of_them_do(crawler, site, gone, removals):
    paths = site.publish(4)
    crawler.run(*paths, depth=0)
    for number in gone:
        del site.routes[paths[number]]
    runs(crawler, 3, "1d", *paths, depth=0)
    assert crawler.events() == ["removed"] * removals


@pytest.mark.parametrize(("gone", "removals"), [("/news/", 3), ("/", 1)])
def test_either_the_stories_or_the_front_page_can_go_alone(crawler, site, gone, removals):
    paths = site.publish(3)
    crawler.run()
    for path in paths if gone == "/news/" else ["/"]:
        del site.routes[path]
    crawler.again()
    crawler.again()
    assert crawler.events() == ["removed"] * removals


# Moves


def test_stories_that_all_lead_to_another_host_have_moved_with_their_site(crawler, site, new_site):
    paths, new = site.publish(4), new_site("127.0.0.2")
    crawler.run(intranet=True)
    new.publish(5)
    site.routes = {path: moved(new.url + path) for path in paths}
    site.routes["/"] = front([f"{new.url}/news/{number}" for number in range(5)])
    crawler.again(intranet=True)
    new.routes[paths[0]] = story(paths[0], "nine")
    crawler.again(intranet=True)
    assert crawler.events() == ["moved"] * 4 + ["edit"]
    assert crawler.count(f"{LIVE_STORIES} AND url LIKE '{new.url}%'") == 5
    assert len(notices(crawler, "move")) == 1


def test_one_story_that_moves_away_is_followed_but_its_host_is_not(crawler, site, new_site):
    paths, other = site.publish(5), new_site("127.0.0.2")
    crawler.run(intranet=True)
    other.routes["/kept"] = story(paths[0], after="<a href='/more'>More from this platform</a>")
    other.routes["/advert"] = (
        "<h1>Sale</h1>" + "<p>Boots and oilskins are at half price until Friday.</p>" * 30
    )
    site.routes |= {paths[0]: moved(other.url + "/kept"), paths[1]: moved(other.url + "/advert")}
    crawler.again(intranet=True)
    crawler.again(intranet=True, exclude="/sport/")
    assert crawler.events() == ["moved", "removed"]
    assert not other.asked("/more") and crawler.page(paths[2])["status"] == "live"
    assert crawler.column("SELECT status FROM pages WHERE url LIKE '%/kept'") == ["live"]


def test_a_new_address_in_the_schedule_carries_on_the_history(crawler, site, new_site):
    paths, new = site.publish(3), new_site("127.0.0.2")
    crawler.run()
    new.publish(3)
    new.routes[paths[0]] = story(paths[0], "nine")
    crawler.run(new.url + "/", after="1h")
    assert sorted(crawler.events()) == ["edit", *["moved"] * 4]
    assert crawler.rows(f"SELECT site, max(versions) FROM {LIVE_STORIES} GROUP BY ALL") == [
        (new.host, 2)
    ]
    assert crawler.count("pages WHERE versions > 0") == 4


@pytest.mark.parametrize("status", [301, 302])
@pytest.mark.parametrize("feed_is_on", ["the site", "the relay"])
def test_the_scope_takes_in_where_a_feeds_entries_end_up(
    crawler, site, new_site, status, feed_is_on
):
    paths, relay = site.publish(3), new_site("127.0.0.2")
    relay.routes = {f"/r{path}": moved(site.url + path, status) for path in paths}
    items = "".join(f"<item><link>{relay.url}/r{path}</link></item>" for path in paths)
    home = site if feed_is_on == "the site" else relay
    home.routes["/feed"] = f"<rss version='2.0'><channel>{items}</channel></rss>"
    crawler.run(home.url + "/feed", intranet=True, depth=1)
    assert crawler.count("versions WHERE kind = 'article'") == 3


def test_links_that_redirect_to_an_advertiser_widen_nothing(crawler, site, new_site):
    paths, shop = site.publish(2), new_site("127.0.0.2")
    adverts = {f"/go/{n}": moved(f"{shop.url}/{n}", 302) for n in range(2)}
    site.routes |= adverts | {"/": front([*adverts, *paths])}
    crawler.run(intranet=True)
    assert (shop.log, notices(crawler, "move")) == ([], [])


# Wrong clocks


@pytest.mark.parametrize("errors_d", [[365], [-365], [-365, 0.1, 0.1], [365, -730], [0.2]])
def test_edits_are_seen_as_before_after_runs_under_a_wrong_clock(crawler, site, errors_d):
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(crawler.clock()))
    head = f"<meta property='article:published_time' content='{stamp}'>"
    paths = site.publish(4)
    site.routes |= {path: story(path, head=head) for path in paths}
    runs(crawler, 3, "2h")
    site.routes[paths[0]] = story(paths[0], "eight", head=head)
    for error_d in errors_d:
        crawler.run(after=error_d * DAY_S, every="2h")
    crawler.clock.skip(-sum(errors_d) * DAY_S)
    assert "the clock has jumped" in str(runs(crawler, 2, "2h"))
    site.routes |= {path: story(path, "nine", head=head) for path in paths}
    runs(crawler, 3, "12h")
    assert crawler.count("changes WHERE added_text = 'nine'") == 4
    assert crawler.count(f"{LIVE_STORIES} AND rate_per_day > 0.1") == 4


def test_a_crawl_begun_under_a_clock_far_ahead_finds_what_it_took_for_old(crawler, site):
    stamp = time.strftime("%Y-%m-%d", time.gmtime(crawler.clock()))
    entry = f"<url><loc>{site.url}/news/a</loc><lastmod>{stamp}</lastmod></url>"
    site.routes = {"/map.xml": f"<urlset>{entry}</urlset>", "/news/a": story("a")}
    crawler.run("/map.xml", after=365 * DAY_S)
    assert not site.asked("/news/")
    crawler.run("/map.xml", after=-365 * DAY_S)
    assert crawler.count(LIVE_STORIES) == 1


@given(st.integers(1, 30), st.integers(1, 30), st.integers(1, 5), st.sampled_from([-1, 1]))
def test_an_excursion_of_the_clock_is_found_exactly(before, during, after, direction):
    offsets = [0] * before + [direction * 400 * DAY_S] * during + [0] * after
    made = [RunTimes(n, at := n * HOUR_S + offset, at) for n, offset in enumerate(offsets)]
    assert wrong_runs(made) == set(made[before : before + during])


# Slips of the hand


def test_a_run_of_one_address_leaves_the_folders_schedule_alone(crawler, site, new_site):
    paths, other = site.publish(3), new_site("127.0.0.2")
    schedule = f"every = '1h'\n[[site]]\nname = 'Echo'\nurl = '{site.url}/'\nexclude = '/news/2'"
    crawler.run_file(schedule)
    other.routes["/one"], site.routes["/extra"] = story("one"), story("extra")
    assert crawler.run(other.url + "/one", "/extra", after="1m", depth=0).outcomes["new"] == 2
    assert crawler.count(f"{LIVE_STORIES} AND site = 'Echo'") == 2
    with reading(crawler.data) as connection:
        assert [each.site for each in assess(connection, crawler.clock()).sites] == ["Echo"]
    crawler.run_file(schedule, after="1h")
    assert (crawler.count(LIVE_STORIES), site.asked(paths[2]), crawler.events()) == (2, [], [])


# Audits


@pytest.mark.parametrize(("honest", "verdict"), [(True, "audited"), (False, "distrusted")])
def test_a_page_that_changes_between_its_304_and_the_audit(crawler, site, honest, verdict):
    words = dict.fromkeys(site.publish(22), "seven")

    def answer(request):
        path, sent = request.path, request.headers["If-None-Match"]
        if sent == f'"{words[path]}"' or (sent and not honest):
            words[path] = "nine"
            return Reply(status=304)
        return Reply(story(path, words[path]), headers={"ETag": f'"{words[path]}"'})

    site.routes |= dict.fromkeys(words, answer)
    crawler.run()
    crawler.again()
    assert (crawler.column("SELECT validators FROM hosts"), crawler.events()) == (
        [verdict],
        ["edit"],
    )
