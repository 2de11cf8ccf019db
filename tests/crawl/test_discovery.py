import gzip
import itertools
from datetime import UTC, datetime

import pytest

from recrawl.durations import DAY_S, HOUR_S
from recrawl.errors import UsageError
from tests.support.pages import feed, front, sitemap, story
from tests.support.web import Reply, moved, tagged

FEED_LINK = "<link rel='alternate' type='application/atom+xml' href='/feed'>"


@pytest.fixture
def paper(site):
    """A bare front page, on a site where every address under /news/ is a story."""
    site.routes |= {"/": front([]), "*": lambda r: story(r.path) if "/news/" in r.path else None}
    return site


def stories(site, dates):
    return {f"{site.url}/news/{name}": at for name, at in dates.items()}


def skipped(crawler):
    return dict(crawler.rows("SELECT reason, sum(links)::INT FROM skipped GROUP BY reason"))


def test_sitemaps_and_feeds_are_found_and_each_page_says_where_it_came_from(crawler, paper):
    paper.routes |= {
        "/": front(["/news/linked"], head=FEED_LINK),
        "/robots.txt": "Sitemap: /index.xml",
        "/index.xml": sitemap([paper.url + "/a.gz"], index=True),
        "/a.gz": gzip.compress(sitemap([paper.url + "/news/mapped"]).encode()),
        "/feed": feed([paper.url + "/news/fed"]),
    }
    crawler.run(depth=1)
    assert crawler.rows(
        "SELECT url, found_via, found_on, depth FROM pages WHERE kind = 'article' ORDER BY url"
    ) == [
        ("/news/fed", "feed", "/feed", 1),
        ("/news/linked", "link", "/", 1),
        ("/news/mapped", "sitemap", "/a.gz", 1),
    ]
    assert paper.asked("/sitemap.xml") == []


def test_the_usual_address_is_tried_for_a_sitemap_and_revisited_conditionally(crawler, paper):
    paper.routes["/sitemap.xml"] = tagged(sitemap([paper.url + "/news/1"]))
    crawler.run()
    crawler.again()
    assert crawler.column("SELECT outcome FROM visits WHERE url LIKE '%.xml' ORDER BY run_id") == [
        "new",
        "not_modified",
    ]
    assert crawler.page("/news/1")["status"] == "live"


@pytest.mark.parametrize("answer", [Reply(status=404), Reply(status=403), story("all"), moved("/")])
def test_a_guess_that_finds_no_sitemap_is_made_once_and_troubles_nobody(crawler, paper, answer):
    paper.routes |= {"/": front(["https://elsewhere.test/news"]), "/sitemap.xml": answer}
    report = crawler.run()
    crawler.again(after="40d")
    assert (report.visits, report.messages) == (1, ())
    assert (paper.asked("/sitemap"), crawler.count("versions")) == (["/sitemap.xml"], 1)


def test_entries_are_fetched_newest_first_within_the_horizon_and_undated_last(
    crawler, paper, clock
):
    ages = {"none": None, "older": 5, "ancient": 9, "today": 0.01, "old": 2, "future": -400}
    dates = {name: age and clock() - age * DAY_S for name, age in ages.items()}
    paper.routes["/map"] = sitemap(stories(paper, dates))
    crawler.run("/map", depth=1)
    assert [path[6:] for path in paper.asked("/news/")] == [
        "today",
        "old",
        "older",
        "none",
        "future",
    ]
    assert skipped(crawler)["older than backfill"] == 1
    crawler.run("/map", depth=1, backfill="all", after="1m")
    assert paper.asked("/news/")[-1] == "/news/ancient"


@pytest.mark.parametrize("dated_by", ["lastmod", "address"])
def test_an_archive_flood_costs_only_its_newest_days(crawler, paper, clock, dated_by):
    times = {
        f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d}": at
        for at in (clock() - days * DAY_S for days in reversed(range(2000)))
    }
    maps = {f"{paper.url}/maps/{day}.xml": at for day, at in times.items()}
    paper.routes["/index"] = sitemap(maps if dated_by == "lastmod" else list(maps), index=True)
    for day, at in times.items():
        paper.routes[f"/maps/{day}.xml"] = sitemap(stories(paper, {f"{day}-a": at, f"{day}-b": at}))
    crawler.run("/index", depth=1)
    today = list(times)[-1]
    assert paper.asked("/news/")[:2] == [f"/news/{today}-a", f"/news/{today}-b"]
    assert len(paper.asked("/maps/")) <= 10
    assert crawler.count("pages WHERE NOT backlog") == 0


def test_a_long_undated_index_is_read_from_its_ends_and_only_as_needed(crawler, paper):
    paper.routes["/index"] = sitemap([f"{paper.url}/part{n}" for n in range(500)], index=True)
    for n in range(500):
        paper.routes[f"/part{n}"] = sitemap([f"{paper.url}/news/{n}x{m}" for m in range(5)])
    crawler.run("/index", depth=1, budget=30)
    assert paper.asked("/part") == [f"/part{n}" for n in (0, 1, 2, 497, 498, 499)]
    assert len(paper.asked("/news/")) == 23


def test_sitemaps_that_name_each_other_or_never_end_are_cut(crawler, paper):
    paper.routes["/map"] = lambda r: sitemap(
        [paper.url + "/map", f"{paper.url}/map?n={len(paper.log)}"], index=True
    )
    crawler.run("/map")
    assert len(paper.asked("/map")) == 4
    assert skipped(crawler) == {"sitemaps nested too deep": 1}


def test_leaving_a_sitemap_is_no_removal_and_a_later_entry_is_news(crawler, paper, clock):
    paper.routes["/map"] = sitemap(stories(paper, {"a": clock()}))
    crawler.run("/map", depth=1)
    clock.skip("2d")
    paper.routes["/map"] = sitemap(stories(paper, {"b": clock()}))
    crawler.run("/map", depth=1)
    assert crawler.rows(
        "SELECT url, status, backlog FROM pages WHERE url LIKE '%/news/%' ORDER BY url"
    ) == [("/news/a", "live", True), ("/news/b", "live", False)]
    assert crawler.events() == []


def test_a_moved_lastmod_brings_the_visit_into_the_same_run(crawler, paper, clock):
    dates = {str(n): clock() - DAY_S for n in range(5)}
    paper.routes["/map"] = sitemap(stories(paper, dates))
    crawler.run("/map", depth=1, every="1h")
    for _ in range(6):
        crawler.again("/map", depth=1, every="1h", after="10d")
    clock.skip("25h")
    paper.routes["/news/3"] = story("/news/3", "nine")
    paper.routes["/map"] = sitemap(stories(paper, dates | {"3": clock() - HOUR_S}))
    crawler.run("/map", depth=1, every="1h")
    assert crawler.rows("SELECT url FROM changes WHERE kind = 'edit'") == [("/news/3",)]


def test_a_broken_sitemap_never_stops_the_run(crawler, paper):
    whole = sitemap([f"{paper.url}/news/{n}" for n in range(3)])
    paper.routes |= {
        "/robots.txt": "Sitemap: /cut\nSitemap: /noise\nSitemap: /down\nSitemap: ftp://x/y",
        "/cut": whole[: whole.rindex("<loc>") + 12],
        "/noise": b"\x1f\x8b\x08garbage",
        "/down": Reply(status=500),
    }
    assert crawler.run().failure is None
    assert paper.asked("/news/") == ["/news/0", "/news/1"]


def test_a_feed_takes_in_the_domain_of_its_entries_and_not_its_adverts(crawler, paper, names):
    names |= dict.fromkeys(("feeds.example.net", "www.example.org", "ads.example.com"), "127.0.0.1")
    own = [f"http://www.example.org:{paper.port}/news/{n}" for n in range(3)]
    paper.routes["/feed"] = feed([*own, f"http://ads.example.com:{paper.port}/news/ad"])
    crawler.run(f"http://feeds.example.net:{paper.port}/feed", intranet=True, depth=1)
    assert paper.asked("/news/") == ["/news/0", "/news/1", "/news/2"]
    assert skipped(crawler)["out of scope"] == 1


def test_a_seed_that_redirects_to_its_www_twin_just_works(crawler, paper, names):
    names |= dict.fromkeys(("example.org", "www.example.org"), "127.0.0.1")
    www = f"http://www.example.org:{paper.port}/"
    paper.routes["/"] = lambda r: front(["/news/1"]) if "www" in r.headers["Host"] else moved(www)
    for _ in range(2):
        crawler.again(f"http://example.org:{paper.port}/")
    assert crawler.rows("SELECT url, seed FROM pages WHERE status = 'live' ORDER BY url") == [
        (www, True),
        (www + "news/1", False),
    ]
    assert crawler.events() == []


def test_a_seed_that_redirects_to_another_port_takes_its_scope_along(crawler, site, new_site):
    other = new_site()
    other.publish(2)
    site.routes["/"] = moved(other.url)
    crawler.run()
    assert other.asked("/news/") == ["/news/0", "/news/1"]


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ({}, {"/docs/news/1", "/docs/news/deep", "/docsy/news/2", "/news/3"}),
        (
            {"scope": "domain"},
            {"/docs/news/1", "/docs/news/deep", "/docsy/news/2", "/news/3", "/news/sub"},
        ),
        ({"scope": "prefix"}, {"/docs/news/1", "/docs/news/deep"}),
        ({"scope": "list"}, set()),
        ({"depth": 1}, {"/docs/news/1", "/docsy/news/2", "/news/3"}),
        ({"exclude": "/docs*/news/"}, {"/news/3"}),
        ({"include": ["re:/[23]$"]}, {"/docsy/news/2", "/news/3"}),
        ({"media": True, "include": "*.jpg$"}, {"/news/photo.jpg"}),
    ],
)
def test_scope(crawler, paper, names, settings, wanted):
    names |= dict.fromkeys(("example.org", "sub.example.org"), "127.0.0.1")
    sub = f"http://sub.example.org:{paper.port}/news/sub"
    paper.routes["/docs/"] = front(["news/1", "/docsy/news/2", "/news/3", sub, "/news/photo.jpg"])
    paper.routes["/docs/news/1"] = story(1, after="<a href='deep'>More</a>")
    crawler.run(f"http://example.org:{paper.port}/docs/", intranet=True, **settings)
    assert {path for path in paper.asked() if "/news/" in path} == wanted


def test_a_page_cap_holds_across_runs(crawler, site):
    site.publish(9)
    crawler.run(max_pages=5, sitemaps=False)
    crawler.run(max_pages=5, sitemaps=False, after="1d")
    assert crawler.count("pages WHERE status = 'live'") == 5


def test_tightening_stops_the_visits_keeps_the_history_and_can_be_undone(crawler, site, new_site):
    other = new_site("127.0.0.2")
    site.publish(2)
    other.publish(1)
    crawler.run("/", other.url)
    site.log.clear()
    other.log.clear()
    crawler.again("/", exclude="/news/1")
    assert (site.asked("/news/"), other.log) == (["/news/0"], [])
    assert (crawler.count("pages WHERE status = 'excluded' AND versions = 1")) == 3
    crawler.run("/", other.url, after="1h")
    assert crawler.count("pages WHERE status = 'live'") == crawler.count("versions") == 5


def test_loosening_finds_the_links_that_were_cut_though_the_request_stays_conditional(
    crawler, paper
):
    paper.routes["/"] = tagged(front(["/news/1", "/news/2"]))
    crawler.run(exclude="/news/2")
    crawler.run(after="1m")
    assert paper.asked("/news/") == ["/news/1", "/news/2"]
    assert [request.status for request in paper.log if request.path == "/"] == [200, 304]


@pytest.mark.parametrize(
    ("page", "follows"),
    [
        (story(0, after="<a rel='ugc nofollow' href='/news/1'>x</a>"), False),
        (story(0, head="<meta name=robots content=none>", after="<a href='/news/1'>x</a>"), False),
        ("noarchive, NoFollow", False),
        ("recrawl: nofollow", False),
        ("otherbot: noindex, nofollow", True),
        ("unavailable_after: 25 Jun 2010 15:00:00 PST, nofollow", False),
    ],
    ids=range(6),
)
def test_nofollow_is_obeyed_and_the_link_is_still_in_the_graph(crawler, paper, page, follows):
    linking = Reply(story(0, after="<a href='/news/1'>x</a>"), headers={"X-Robots-Tag": page})
    paper.routes["/a"] = page if page.startswith("<") else linking
    crawler.run("/a")
    assert bool(paper.asked("/news/")) == follows
    assert crawler.rows("SELECT from_url, nofollow FROM links WHERE to_url LIKE '%/1'") == [
        ("/a", not follows)
    ]


@pytest.mark.parametrize("obey", [False, True])
def test_noarchive_is_recorded_and_kept_unless_the_user_says_otherwise(crawler, site, obey):
    (path,) = site.publish(1)
    site.routes[path] = Reply(
        story(path, head="<meta name=robots content=noindex>"),
        headers={"X-Robots-Tag": "noarchive"},
    )
    crawler.run(obey_noarchive=obey)
    flags = crawler.rows("SELECT noindex, noarchive FROM versions WHERE url LIKE '%/news/%'")
    assert flags == ([] if obey else [(True, True)])


def test_a_trap_is_cut_shown_and_can_be_overridden(crawler, paper):
    paper.routes |= {"/": front(["/a/b/a/b/a/b/a/b/news/1"])}
    crawler.run()
    assert (paper.asked("/a/"), len(skipped(crawler))) == ([], 1)
    crawler.run(always_follow="/a/b/", after="1m")
    assert len(paper.asked("/a/")) == 1


@pytest.mark.parametrize(("keep", "most"), [([], 14), (["view", "size", "tone"], 36)])
def test_parameters_that_do_not_matter_are_learned_within_the_run(crawler, site, keep, most):
    options = itertools.product("abcd", "xyz", "pqr")
    gallery = [f"/pictures?view={a}&size={b}&tone={c}" for a, b, c in options]
    site.routes |= {"/pictures": story("pictures"), "/read": lambda r: story(r.path)}
    site.routes["/"] = front([*gallery, *(f"/read?id={n}" for n in range(8))])
    crawler.run(keep_parameters=keep)
    assert most - 10 < len(site.asked("/pictures")) <= most
    assert crawler.count("aliases") == 35
    assert crawler.count("versions WHERE url LIKE '%/read?%'") == 8


def test_a_focused_crawl_takes_the_promising_links_first_and_stops_tunnelling(crawler, site):
    site.routes |= {
        "/": front(["/p/0", "/glacier"]),
        "/glacier": story("g", title="A glacier melts"),
    }
    for n in range(9):
        site.routes[f"/p/{n}"] = story(n, after=f"<a href='/p/{n + 1}'>Next</a>")
    crawler.run(order="focused", keywords="glacier", tunnel=2, depth=20, sitemaps=False)
    assert site.asked()[2:] == ["/glacier", "/p/0", "/p/1"]


def test_the_previous_crawls_graph_orders_what_is_left(crawler, paper):
    paper.routes["/"] = front([f"/news/{n}" for n in range(4)])
    for n in range(4):
        links = f"<a href='/news/rare{n}'>a</a><a href='/news/popular'>b</a>"
        paper.routes[f"/news/{n}"] = story(n, after=links)
    crawler.run(sitemaps=False, limit=6)
    paper.log.clear()
    crawler.run(sitemaps=False, limit=1)
    assert paper.asked() == ["/news/popular"]


def test_hubs_suggest_the_listing_that_brings_the_news(crawler, paper):
    paper.routes |= {
        "/": front(["/busy", "/still"]),
        "/still": front([f"/news/s{n}" for n in range(6)]),
    }
    for count in (6, 9):
        paper.routes["/busy"] = front([f"/news/b{n}" for n in range(count)])
        crawler.again(after="1d")
    assert crawler.rows("SELECT url, found_first FROM hubs") == [("/busy", 3), ("/still", 0)]


def test_two_snapshots_can_be_compared(crawler, site):
    paths = site.publish(4)
    site.routes |= {path: tagged(story(path)) for path in paths}
    site.routes["/news/0"] = tagged(story(0, after="<a href='/news/3'>x</a>"))
    site.routes["/"] = front(paths[:3])
    crawler.run(snapshot="march")
    site.routes |= {
        "/": front([*paths[:2], "/new"]),
        "/new": story("n"),
        "/news/1": story(paths[1], "x"),
    }
    crawler.run(snapshot="april", after="1m")
    assert crawler.rows(
        "SELECT url, a.version, b.version FROM (FROM snapshots WHERE label = 'march') AS a "
        "FULL JOIN (FROM snapshots WHERE label = 'april') AS b USING (url) ORDER BY url"
    ) == [
        ("/", 1, 2),
        ("/new", None, 1),
        ("/news/0", 1, 1),
        ("/news/1", 1, 2),
        ("/news/2", 1, None),
        ("/news/3", 1, 1),
    ]
    crawler.run(snapshot="small", size=3)
    assert crawler.count("snapshots WHERE label = 'small'") == 3
    with pytest.raises(UsageError, match='called "march" already'):
        crawler.run(snapshot="march")


def test_an_oversized_sitemap_gives_its_first_entries_and_a_message(crawler, paper):
    paper.routes["/map"] = sitemap([f"{paper.url}/news/{n}" for n in range(500)])
    report = crawler.run("/map", max_size="5 kB", limit=2)
    assert "larger than the limit of 5,000 bytes" in report.messages[0]
    assert 80 < report.pending < 100


def test_dates_that_never_move_do_not_blind_the_crawler(crawler, paper, clock):
    stuck = clock() - 900 * DAY_S
    paper.routes["/index"] = sitemap({paper.url + "/map": stuck}, index=True)
    for names in (["old"], ["old", "new"]):
        paper.routes["/map"] = sitemap(stories(paper, dict.fromkeys(names, stuck)))
        crawler.again("/index", depth=1)
    assert paper.asked("/news/") == ["/news/new"]


def test_undated_entries_go_by_priority_which_is_one_half_unless_given(crawler, paper):
    tags = ["<priority>0.0</priority>", "<priority>0.4</priority>", "", "<priority>1</priority>"]
    entries = (f"<url><loc>{paper.url}/news/{n}</loc>{tag}</url>" for n, tag in enumerate(tags))
    paper.routes["/map"] = f"<urlset>{''.join(entries)}</urlset>"
    crawler.run("/map", depth=1)
    assert paper.asked("/news/") == ["/news/3", "/news/2", "/news/1", "/news/0"]


def test_every_page_that_shows_a_menu_counts_as_one_backlink(crawler, paper):
    menu = "<nav><a href='/news/0'>First</a><a href='/news/1' rel='nofollow'>Next</a></nav>"
    paper.routes |= {path: story(path, after=menu) for path in paper.publish(9)}
    crawler.run()
    crawler.again()
    assert [crawler.page(f"/news/{n}")["backlinks"] for n in range(3)] == [9, 1, 1]


def test_a_sitemap_that_drops_a_copys_address_no_longer_speaks_for_the_page(crawler, paper, clock):
    paper.routes["/news/copy"] = story("/news/0")
    crawler.run("/news/0", depth=0)
    for name in ("copy", "other"):
        for _ in range(2):
            paper.routes["/map"] = sitemap(stories(paper, {name: clock()}))
            crawler.again("/news/0", "/map", depth=1, sitemaps=False)
        latest = "SELECT listed_in FROM log.pages WHERE page_id = 1 ORDER BY last_visit_at DESC"
        assert crawler.column(latest)[0] == ("sitemap" if name == "copy" else None)


def test_a_page_at_the_limit_of_depth_leads_on_once_it_is_made_a_seed(crawler, paper):
    paper.routes |= {"/": front(["/hub"]), "/hub": tagged(front(["/news/deep"]))}
    crawler.run(depth=1)
    assert not paper.asked("/news")
    crawler.run("/", "/hub", depth=1, after="1m")
    assert paper.asked("/news") == ["/news/deep"]


def test_links_that_were_out_of_scope_are_followed_once_a_seed_widens_it(crawler, paper):
    paper.routes |= {"/a/": tagged(front(["/news/1"])), "/news/": front([])}
    crawler.run("/a/", scope="prefix")
    crawler.run("/a/", "/news/", scope="prefix", after="1m")
    assert "/news/1" in paper.asked()
