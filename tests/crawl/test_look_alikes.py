"""What only other visits or other pages can tell from an edit: old copies, and templates."""

from email.utils import formatdate

import pytest

from recrawl.report.digest.compose import digest_of
from recrawl.report.digest.formats import render
from recrawl.report.digest.marks import Coverage
from tests.support.pages import front, story
from tests.support.web import Reply

PLEA = (
    "<p>The Echo has covered the valley since the first mill opened, and is owned by its staff.</p>"
)


def dated(how, word, hour):
    if how == "dateModified":
        stamp = f"<meta property='article:modified_time' content='2026-03-03T{hour}:00:00Z'>"
        return Reply(story("a", word, head=stamp))
    if how == "Age":
        return Reply(story("a", word), headers={"Age": "9000" if hour == 10 else "0"})
    return Reply(story("a", word), headers={how: formatdate(1e9 + hour * 3600, usegmt=True)})


def added_by(crawler, site, replies, after="1m"):
    for site.routes["/a"] in replies:
        crawler.again("/a", depth=0, after=after)
    return crawler.column("SELECT added_text FROM changes ORDER BY seq")


@pytest.mark.parametrize("how", ["Last-Modified", "dateModified", "Age"])
def test_an_old_copy_from_a_cache_is_no_edit_and_a_revert_is(crawler, site, how):
    old, new, reverted = dated(how, "six", 10), dated(how, "ten", 12), dated(how, "six", 14)
    assert added_by(crawler, site, [old, new, old, new, old, old, new]) == ["ten"]
    assert crawler.rows("SELECT visits FROM suppressed WHERE reason LIKE '%cache'") == [(3,)]
    assert added_by(crawler, site, [reverted]) == ["ten", "six"]


@pytest.mark.parametrize(("after", "copies"), [("1m", 4), ("13h", 2)])
def test_an_old_copy_that_stays_is_the_page(crawler, site, after, copies):
    old, new = dated("Last-Modified", "six", 10), dated("Last-Modified", "ten", 12)
    assert added_by(crawler, site, [old, new, *[old] * copies], after) == ["ten", "six"]


def with_addition(site, paths, addition):
    site.routes |= {p: story(p).replace("</article>", f"{addition}</article>") for p in paths}


def test_a_paragraph_added_to_every_story_is_one_notice_though_one_story_is_due(crawler, site):
    paths = site.publish(6)
    schedule = f"[[site]]\nurl = '{site.url}/'\nmin_interval = '1h'\n"
    schedule += f"[[site.rule]]\nmatch = '{paths[0]}'\nmax_interval = '1h'"
    crawler.run_file(schedule)
    with_addition(site, paths, PLEA)
    crawler.run_file(schedule, after="61m")
    crawler.run_file(schedule, after="2h", visit_all=True)
    assert crawler.events() == []
    (message,) = crawler.column("SELECT message FROM notices WHERE kind = 'template'")
    assert "covered the valley" in message
    site.routes[paths[3]] = site.routes[paths[3]].replace("seven", "nine")
    crawler.run_file(schedule, after="2h", visit_all=True)
    assert crawler.rows("SELECT url, added_text FROM changes") == [(paths[3], "nine")]


@pytest.mark.parametrize(
    ("addition", "stories"),
    [(PLEA, 2), ("<p>Correction: an earlier version misnamed the mayor of the town.</p>", 5)],
)
def test_an_addition_to_few_stories_or_a_correction_to_all_is_an_edit_of_each(
    crawler, site, addition, stories
):
    paths = site.publish(5)
    crawler.run()
    with_addition(site, paths[:stories], addition)
    crawler.again()
    assert crawler.events() == ["edit"] * stories


def test_a_long_parking_page_in_place_of_a_site_is_no_edit_of_its_front_page(crawler, site):
    site.publish(3)
    crawler.run()
    pitch = "".join(
        f"<p>Offer {n}: this name suits a shop, a club or a harbour firm, and our agents will walk "
        f"a buyer through step {n} of the transfer at no further charge.</p>"
        for n in range(16)
    )
    site.routes = {"/robots.txt": "", "*": f"<title>A fine name</title><h1>A fine name</h1>{pitch}"}
    crawler.run(after="25h")
    assert (crawler.count("changes"), crawler.page("/")["status"]) == (0, "blocked")


@pytest.mark.parametrize("status", [404, 403])
@pytest.mark.parametrize("page", [story("results"), front([f"/news/{n}" for n in range(9)])])
def test_a_watched_address_that_comes_alive_is_news(crawler, site, status, page):
    site.routes["/results"] = Reply(status=status)
    crawler.run("/results", depth=0)
    site.routes["/results"] = page
    crawler.run("/results", depth=0, after="7h")
    digest = digest_of(crawler.data, Coverage(), None, crawler.clock())
    assert crawler.page("/results")["backlog"] is False
    assert [page.url for page in digest.new] == [site.url + "/results"]
    assert "/results" in render(digest, "text")


@pytest.mark.parametrize("first", ["select = '#tides'", ""])
def test_two_sites_that_name_one_address_are_both_heard(crawler, site, first):
    schedule = f"depth = 0\n[[site]]\nname = 'a'\nurl = '{site.url}/port'\n{first}\n"
    schedule += f"[[site]]\nname = 'b'\nurl = '{site.url}/port'\nselect = '#fares'"
    for tide, fare in (("noon", "four"), ("dusk", "four"), ("dusk", "nine")):
        site.routes["/port"] = story(
            "port", after=f"<aside id='fares'>{fare} pounds</aside>"
        ).replace(
            "</article>",
            f"<p id='tides'>High water is at {tide} today, say the pilots.</p></article>",
        )
        crawler.run_file(schedule, after="1m", visit_all=True)
    assert crawler.column("SELECT added_text FROM changes ORDER BY seq") == ["dusk", "nine"]
    assert crawler.count("notices WHERE message LIKE '%named by a, b%'") == 1
