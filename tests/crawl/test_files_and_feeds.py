"""Feeds and files, from the server to the digest."""

import pytest

from recrawl.config.load import schedule_for
from recrawl.report.digest.compose import digest_of
from recrawl.report.digest.marks import Coverage
from tests.detect.files import entry, rss
from tests.support.pages import front, story
from tests.support.web import Reply, tagged

FOG, GALES = "The morning sailing is delayed by fog.", "The evening sailing is cancelled by gales."


def typed(body, content_type):
    return Reply(body, headers={"Content-Type": content_type})


def digest(crawler):
    schedule = schedule_for([crawler.site.url], data=crawler.data)
    return digest_of(crawler.data, Coverage(), schedule, crawler.clock() + 60, unread=True)


def changed(item):
    return [(x.kind, x.text) for excerpt in item.excerpts for x in excerpt if x.kind != "same"]


def test_an_entry_with_no_page_is_told_beside_one_that_leads_to_a_page(crawler, site):
    site.routes |= {"/a": story("a"), "/b": story("b")}
    a, b = (entry(x, f"Teaser {x}", link=f"{site.url}/{x}") for x in "ab")
    feeds = [
        rss(a, entry("1", None, FOG)),
        rss(b, entry("2", None, GALES), a),
        rss(b, entry("2", None, GALES.replace("gales", "snow")), a),
    ]
    for feed in feeds:
        site.routes["/feed"] = typed(feed, "application/rss+xml")
        crawler.again("/feed")
    told = digest(crawler)
    assert [page.url for page in told.new] == [f"{site.url}/b"]
    assert sorted(map(changed, told.listings)) == [
        [("added", GALES)],
        [("removed", "gales"), ("added", "snow")],
    ]


def test_a_feed_that_was_found_is_told_too_and_spared_the_selectors(crawler, site):
    link = '<link rel="alternate" type="application/rss+xml" href="/feed"></head>'
    site.routes["/"] = front([]).replace("</head>", link)
    for entries in ([entry("1", FOG)], [entry("2", GALES), entry("1", FOG)]):
        site.routes["/feed"] = typed(rss(*entries), "application/rss+xml")
        crawler.again(select="body")
    assert crawler.count("notices WHERE kind = 'rule'") == 0
    assert list(map(changed, digest(crawler).listings)) == [[("added", GALES)]]


def test_a_changed_cell_is_shown_among_restless_ones(crawler, site):
    for n in range(7):
        rows = (
            f"{pier},{fare},2026-03-1{n} 0{n}:15" for pier, fare in (("N", 4 + n // 6), ("S", 7))
        )
        site.routes["/fares"] = typed("\n".join(rows), "text/csv")
        crawler.again("/fares")
    edits = digest(crawler).edits
    (last,) = [edit for edit in edits if edit.version == 5]
    assert len(edits) == 4 and len(last.excerpts) == 1 and "5" in changed(last)[1][1]
    assert crawler.page("/fares")["kind"] == "csv"


def test_the_user_is_told_that_a_selector_cannot_apply(crawler, site):
    site.routes["/api"] = typed('{"pier": "open"}', "application/json")
    crawler.run("/api", select="#pier")
    (message,) = crawler.column("SELECT message FROM notices WHERE kind = 'rule'")
    assert "#pier cannot apply" in message and "(json)" in message


@pytest.mark.parametrize("serve", [tagged, Reply], ids=["304", "same bytes"])
def test_a_column_that_rests_between_its_changes_is_never_written_off(crawler, site, serve):
    for n in range(7):
        site.routes["/tides.csv"] = serve(f"N,4,2026-03-1{n} 0{n}:15\nS,7,2026-03-1{n} 0{n}:45")
        crawler.again("/tides.csv")
        crawler.again("/tides.csv")
    assert crawler.events() == ["edit"] * 6
