"""Walls, paywalls, removals, content that drops out, and pages that flap."""

import pytest

from tests.support.pages import frame, front, headline, paragraphs, story
from tests.support.web import Reply, moved, tagged

STORIES = "versions WHERE url LIKE '%/news/%'"
GONE = Reply("Gone", 404)
# In an invented language, with no form or button: only its repetition gives it away.
FOREIGN_WALL = frame(
    "Velo tamir",
    "<article><h1>Velo tamir sunat</h1>"
    + "".join(
        f"<p>Oru {word} pelin dasot mirane kolu, ve tanor isel brunat {word} olemi sar. Denu "
        f"kavi lorem {word} tisal, ubo neral fenti gorum alise.</p>"
        for word in ("zumi", "harat", "quenol", "ibris")
    )
    + "</article>",
)


@pytest.mark.parametrize(
    "wall",
    [
        Reply("Checking", 403, {"cf-mitigated": "challenge"}),
        Reply("Checking", 503, {"cf-mitigated": "challenge"}),
        Reply(status=202),
        Reply("Who are you?", 401),
        Reply("<html><body><script>solve()</script></body></html>", headers={"ETag": '"wall"'}),
        Reply(FOREIGN_WALL, headers={"ETag": '"wall"'}),
        moved("https://consent.example.com/", 302),
    ],
    ids=["challenge", "challenge-503", "202", "401", "script", "any-language", "redirect"],
)
def test_a_wall_leaves_no_version_validator_or_evidence(crawler, site, wall):
    paths = site.publish(3)
    crawler.run()
    site.routes |= dict.fromkeys(paths, wall)
    told = [*crawler.again().messages, *crawler.again().messages]
    assert len(told) == 1 and "behind a wall" in told[0]
    visits = "SELECT DISTINCT outcome, changed FROM visits WHERE run_id > 1 AND url LIKE '%/news/%'"
    assert crawler.rows(visits) == [("blocked", None)]
    assert crawler.count("pages WHERE status = 'blocked'") == 3
    site.publish(3)
    crawler.again()
    assert (crawler.count(STORIES), crawler.events()) == (3, [])
    assert not any(request.headers["If-None-Match"] for request in site.log)
    assert crawler.count("pages WHERE status = 'live'") == 4


def test_a_wall_is_backed_off_from(crawler, site):
    (path,) = site.publish(1)
    site.routes[path] = Reply(status=403)
    for _ in range(12):
        crawler.run(after="1h")
    assert 2 <= len(site.asked(path)) <= 4


def test_one_replaced_page_calls_a_second_as_witness(crawler, site):
    paths = site.publish(3)
    schedule = f"""[[site]]\nurl = "{site.url}"\nweight = 1e-9
    [[site.rule]]\nmatch = "{paths[0]}"\nmax_interval = "1h" """
    crawler.run_file(schedule)
    site.routes |= dict.fromkeys(paths, FOREIGN_WALL)
    report = crawler.run_file(schedule, after="2h")
    assert (report.outcomes["blocked"], crawler.events()) == (2, [])


def test_a_known_wall_is_not_the_first_version_of_a_new_page(crawler, site):
    paths = site.publish(2)
    crawler.run()
    site.publish(4)
    site.routes |= {f"/news/{number}": FOREIGN_WALL for number in range(4)}
    crawler.again()
    assert crawler.column(f"SELECT url FROM {STORIES} ORDER BY url") == paths
    assert crawler.count("pages WHERE status = 'blocked'") == 4


def test_a_story_rewritten_from_top_to_bottom_is_an_edit(crawler, site):
    path = site.publish(3)[0]
    crawler.run()
    site.routes[path] = FOREIGN_WALL
    crawler.again()
    assert crawler.rows("SELECT url, kind FROM changes") == [(path, "edit")]


def test_a_paywall_is_reported_once_keeps_the_text_and_tracks_the_headline(crawler, site):
    def walled(title):
        offer = (
            "<div class='paywall'><p>Subscribe to read on.</p><a href='/buy'>Subscribe</a></div>"
        )
        return frame(
            title, f"<article><h1>{title}</h1><p>{paragraphs('a')[0]}</p>{offer}</article>"
        )

    old, new = "Quarry to close in the spring", "Quarry to stay open after all"
    for body in (
        story("a", title=old),
        walled(old),
        story("a", title=old),
        walled(old),
        walled(new),
    ):
        site.routes["/a"] = body
        crawler.again("/a", depth=0)
    assert crawler.events() == ["paywalled", "edit"]
    assert crawler.rows(
        "SELECT title, paywalled, text LIKE '%seven complaints%' FROM versions ORDER BY version"
    ) == [(old, False, True), (new, True, True)]


def test_a_nightly_404_is_nothing(crawler, site):
    for body in (story("a"), GONE, story("a"), GONE, story("a")):
        site.routes["/a"] = body
        crawler.run("/a", depth=0, after="25h")
    assert (crawler.count("visits"), crawler.events()) == (5, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "gone",
    [
        GONE,
        Reply(status=410),
        moved("/"),
        moved("/", 302),
        frame("Not found", "<h1>Page not found</h1><p>Sorry, we cannot find that page.</p>"),
        "the front page",
    ],
    ids=["404", "410", "301-to-front", "302-to-front", "soft", "front-in-place"],
)
def test_a_removal_is_confirmed_hours_later_reported_once_and_again_on_return(crawler, site, gone):
    path = site.publish(8)[0]
    crawler.run()
    site.routes[path] = site.routes["/"] if gone == "the front page" else gone
    crawler.again()
    crawler.run(after="5h")
    assert (crawler.events(), crawler.page(path)["status"]) == ([], "live")
    crawler.run(after="2h")
    crawler.run(after="3d")
    assert (crawler.events(), crawler.page(path)["status"]) == (["removed"], "removed")
    assert crawler.count(f"versions WHERE url LIKE '%{path}' AND text LIKE '%seven%'") == 1
    assert (crawler.page("/")["status"], crawler.count("aliases")) == ("live", 0)
    site.routes[path] = story(path, "nine")
    crawler.run(after="5d")
    assert crawler.events() == ["removed", "edit", "restored"]


def test_a_later_run_over_all_pages_confirms_a_removal_at_once(crawler, site):
    (path,) = site.publish(1)
    crawler.run()
    site.routes[path] = GONE
    crawler.again()
    assert crawler.events() == []
    crawler.again()
    assert crawler.events() == ["removed"]


def test_a_dead_link_is_given_up_on_and_a_dead_seed_never_is(crawler, site):
    (path,) = site.publish(1)
    del site.routes[path]
    for _ in range(10):
        crawler.run("/", "/seed", after="31d")
    assert (len(site.asked(path)), crawler.page(path)["status"]) == (6, "retired")
    assert len(site.asked("/seed")) == 10
    assert crawler.events() == []


def test_content_that_drops_out_is_retried_soon_and_reported_if_it_lasts(crawler, site):
    (path,) = site.publish(1)
    crawler.run()
    site.routes[path] = frame("Valley Echo", "")
    assert crawler.again().messages == ()
    crawler.run(after="20m")
    (message,) = crawler.run(after="70m").messages
    assert "extraction broke" in message
    site.routes[path] = story(path)
    crawler.again()
    assert (crawler.count(STORIES), crawler.events()) == (1, [])
    assert crawler.column("SELECT DISTINCT changed FROM visits WHERE outcome = 'error'") == [None]


def serve(crawler, site, course):
    for letter in course:
        site.routes["/a"] = tagged(story("a", f"variant{letter}"))
        crawler.again("/a", depth=0, after="1h")


def test_a_flapping_page_is_reported_once_and_stops_adding_to_its_rate(crawler, site):
    serve(crawler, site, "ABABA")
    rate = crawler.page("/a")["rate_per_day"]
    serve(crawler, site, "BABBAAB")
    assert crawler.events() == ["edit", "edit", "edit", "alternating"]
    assert crawler.page("/a")["rate_per_day"] < rate
    serve(crawler, site, "C")
    assert crawler.events()[4:] == ["edit"]


def test_an_edit_and_its_revert_are_two_edits(crawler, site):
    serve(crawler, site, "AABBAA")
    assert crawler.events() == ["edit", "edit"]


def test_a_flapping_page_that_settles_on_the_other_text_gets_it_as_a_version(crawler, site):
    serve(crawler, site, "ABABA" + "A" * 7)
    assert crawler.events() == ["edit", "edit", "edit", "alternating", "edit"]
    assert "variantA" in crawler.column("SELECT arg_max(text, version) FROM versions")[0]


@pytest.mark.parametrize("status", [301, 302])
@pytest.mark.parametrize("target", ["/index.html", "/?from=gone", "/en/", "/news/"])
def test_a_watched_story_that_redirects_to_any_front_page_is_removed(crawler, site, target, status):
    site.routes |= {"/news/1": story(1), "*": front([f"/news/{n}" for n in range(2, 12)])}
    crawler.run("/news/1", depth=0)
    site.routes["/news/1"] = moved(target, status)
    for _ in range(2):
        crawler.again("/news/1", depth=0)
    assert crawler.rows("SELECT url, kind FROM changes") == [("/news/1", "removed")]


def test_one_brief_text_on_several_new_pages_is_a_wall(crawler, site):
    brief = frame(
        "Velo", "<h1>Velo tamir</h1><p>Oru pelin dasot mirane kolu, ve tanor isel sar.</p>"
    )
    site.routes |= dict.fromkeys(site.publish(4), brief)
    assert crawler.run().outcomes["blocked"] == 4
    site.publish(4)
    crawler.again()
    assert (crawler.count(STORIES), crawler.events()) == (4, [])


def test_a_brief_story_with_two_copies_is_no_wall(crawler, site):
    copies = ["/news/ferry", "/news/ferry/print", "/amp/news/ferry"]
    site.routes |= {"/": front(copies), **dict.fromkeys(copies, story("brief", count=1))}
    crawler.run()
    assert (crawler.count(STORIES), crawler.count("aliases")) == (1, 2)


def test_stories_withdrawn_with_one_notice_are_edits(crawler, site):
    paths = site.publish(2)
    crawler.run()
    notice = "<p>Correction: this article has been retracted, as it did not meet our standards.</p>"
    for path in paths:
        site.routes[path] = frame(
            headline(path), f"<article><h1>{headline(path)}</h1>{notice}</article>"
        )
    crawler.again()
    assert crawler.events() == ["edit", "edit"]


def test_the_removal_of_the_only_watched_page_does_not_fail_the_run(crawler, site):
    assert crawler.run("/a", depth=0).failure
    for body in (story("a"), GONE):
        site.routes["/a"] = body
        assert crawler.again("/a", depth=0).failure is None
