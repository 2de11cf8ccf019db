"""The inbox, its filters, feeds and search, over HTTP and without scripts."""

import feedparser
import pytest

from tests.report.archive import Archive
from tests.support import pages
from tests.support.serving import eventually, serving, texts
from tests.web.newsroom import HOSTILE


def paths(visitor, **filters):
    changes = visitor.api("/changes", **filters)["changes"]
    return [change["url"].rpartition("/")[2] for change in changes]


def test_the_weightiest_change_leads_as_a_word_diff_in_its_sentence(reader):
    inbox = reader.page("/")
    assert texts(inbox, "h1") == ["9 unread"]
    assert (
        texts(inbox, ".card .words")[0] == "The mayor said that she did not know of the payments."
    )
    assert texts(inbox, ".card del")[:2] == ["not", "forty"]
    assert "cosmetic" in texts(inbox, ".card")[-1]
    assert "Harbour board backs rejects the plan for a second quay" in texts(inbox, ".card h2")


def test_a_tickers_figures_give_way_to_other_edits_but_its_lost_not_does_not(tmp_path):
    archive = Archive(tmp_path)
    with archive.run(0):
        archive.publish("shares", "Shares at 100 are not safe", "The index stood at 100 points.")
        archive.publish("jobs", "Cannery to close", "The owners said that 40 workers would go.")
    with archive.run(1):
        archive.edit("jobs", "40", "14")
        for n in range(100, 106):
            archive.edit("shares", f"{n}", f"{n + 1}")
        archive.edit("shares", "not ", "")
    with serving(data=archive.data) as visitor:
        assert paths(visitor) == ["shares", "jobs", *["shares"] * 6]
        assert paths(visitor, order="time")[-1] == "jobs"


def test_fetched_text_stays_text_on_every_page(reader):
    (change,) = reader.api("/changes", site="Valley Echo", tag="figure")["changes"]
    page = f"/pages/{change['page_id']}"
    for path in (
        *("/", f"/changes/{change['seq']}", page, f"{page}/versions/1", f"{page}/diff/1/2"),
        *(
            f"{page}/diff/1/2?view=sides",
            "/search?q=ferry",
            f"/search?q={HOSTILE.replace('&', '')}",
        ),
    ):
        shown = reader.page(path)
        assert HOSTILE in " ".join(shown.text_content().split()), path
        assert len(shown.cssselect("script")) == 1 and not shown.xpath("//@onerror"), path


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"site": "Harbour Post"}, ["arabic", "chinese", "headline"]),
        ({"kind": "headline"}, ["headline"]),
        ({"kind": ["removed", "details"]}, ["byline", "gone"]),
        ({"kind": "new"}, ["fresh"]),
        ({"kind": "listing"}, [""]),
        ({"tag": "figure", "site": "Valley Echo"}, ["figure"]),
        ({"since": "6h ago"}, ["gone"]),
        ({"until": "40h ago"}, []),
        ({"site": "nowhere"}, []),
    ],
)
def test_filters(reader, filters, expected):
    assert sorted(paths(reader, **filters)) == expected


@pytest.mark.slow
def test_each_count_is_what_its_choice_would_give(reader):
    eventually(lambda: paths(reader, rule="Resignations") == ["resigned"])
    for base in ({}, {"site": "Valley Echo"}, {"tag": "figure"}, {"kind": "edit", "since": "2d"}):
        for sort, counts in reader.api("/changes", **base)["counts"].items():
            for choice, count in counts.items():
                assert reader.api("/changes", **base | {sort: choice}, limit=0)["total"] == count


@pytest.mark.parametrize("order", ["significance", "time"])
def test_stretches_lose_and_repeat_nothing(reader, order):
    seqs, below = [], ""
    while below is not None:
        found = reader.api("/changes", order=order, limit=2, below=below)
        seqs, below = seqs + [change["seq"] for change in found["changes"]], found["next"]
    assert seqs == [change["seq"] for change in reader.api("/changes", order=order)["changes"]]
    assert len(seqs) == 9


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/?kind=rumour", 400, 'cannot be "rumour"'),
        ("/?since=whenever", 400, "is not a time"),
        ("/?below=nan_x", 400, "next"),
        ("/?rule=None", 400, "No watch rule"),
        ("/changes/99999", 404, "no such change"),
        ("/changes/" + "9" * 40, 400, "whole number"),
        ("/pages/99999", 404, "no such page"),
        ("/pages/1/versions/7", 404, "no version 7"),
        ("/pages/1/diff/1/x", 404, "not a time"),
        ('/search?q="open', 400, "does not close it"),
        ("/search?q=the&site=nowhere", 400, "No site is called"),
        ("/marks", 405, "cannot be used"),
        ("/static/..%2Fapp.py", 404, "nothing at this address"),
        ("/?tag=" + "x" * 9000, 414, "8,000 characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_a_page_with_its_cause(reader, path, status, cause):
    assert cause in reader.page(path, status).text_content()


def test_the_api_says_the_same_in_json(reader):
    answer = reader.get("/api/events", params={"after": "soon"})
    assert answer.status_code == 400
    assert answer.json() == {"error": 'after must be a whole number, not "soon"'}


def test_events_by_cursor(reader):
    first = reader.api("/events", limit=5)
    rest = reader.api("/events", after=first["after"], text=1, markdown=1)
    assert (
        first["events"] + reader.api("/events", after=first["after"])["events"]
        == (reader.api("/events")["events"])
    )
    assert any("fourteen" in event["markdown"] for event in rest["events"])
    assert reader.api("/events", after=rest["after"]) == {"events": [], "after": rest["after"]}


def test_any_filter_has_a_feed_that_its_key_alone_opens(reader):
    (link,) = reader.page("/?tag=figure").cssselect("link[rel=alternate]")
    with reader.stranger() as stranger:
        feed = feedparser.parse(stranger.get(link.get("href")).text)
        key = link.get("href").partition("key=")[2].partition("&")[0]
        assert stranger.get("/api/events", params={"key": key, "token": key}).status_code == 401
    assert not feed.bozo
    assert len({entry.id for entry in feed.entries}) == 3
    (ferry,) = (entry for entry in feed.entries if entry.title == f"Edit: {HOSTILE}")
    assert "<del>forty</del> <ins>fourteen</ins>" in ferry.content[0].value
    assert "fourteen" in reader.get(ferry.link).text


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ({"q": "COMPLAINTS"}, 8),
        ({"q": "complaints", "site": "Harbour Post"}, 1),
        ({"q": "complaints", "kind": "removed"}, 1),
        ({"q": "complaints", "tag": "negation"}, 1),
        ({"q": '"did not"', "words": "removed"}, 1),
        ({"q": "通车"}, 1),
        ({"q": "zebra"}, 0),
    ],
)
def test_search_takes_the_same_filters(reader, query, count):
    assert len(reader.page("/search", **query).cssselect(".card")) == count
    assert len(reader.api("/search", **query)["hits"]) == count


def test_a_query_becomes_a_watch_rule_and_an_address_leads_to_its_page(reader):
    found = reader.page("/search", q='"Old Hall" résign*', site="Valley Echo")
    (link,) = found.xpath("//a[. = 'Watch for these words']/@href")
    assert link == "/rules/new?words=Old+Hall&words=r%C3%A9sign%2A&site=Valley+Echo"
    change = reader.api("/changes")["changes"][0]
    assert reader.get("/search", params={"q": change["url"]}).url.path == (
        f"/pages/{change['page_id']}"
    )


def test_a_front_page_that_announces_a_page_found_elsewhere_is_no_news(crawler, site):
    old = site.publish(3)
    site.routes["/late"] = pages.story("late")
    crawler.run("/", "/late")
    for links in (["/late", *old], ["https://elsewhere.test/story", "/late", *old]):
        site.routes["/"] = pages.front(links)
        crawler.again("/", "/late")
    announcing, other = crawler.column("SELECT seq FROM changes WHERE url LIKE '%/' ORDER BY seq")
    with serving(data=crawler.data) as visitor:
        assert [card["seq"] for card in visitor.api("/changes")["changes"]] == [other]
        assert visitor.api("/changes", kind="listing", through=announcing)["total"] == 1


def test_a_muted_page_leaves_the_inbox_as_soon_as_the_file_says_so(visitor, schedule):
    before = schedule.read_text()
    schedule.write_text(f'{before}[[rule]]\nmatch = ["/negation", "/arabic"]\nmute = true\n')
    assert len(paths(visitor)) == 7
    schedule.write_text(before)
    assert len(paths(visitor)) == 9


def test_a_schedule_that_breaks_is_told_of_and_the_last_good_one_serves(visitor, schedule):
    schedule.write_text("every = often")
    assert "not valid TOML" in texts(visitor.page("/"), "[role=alert]")[0]
    assert len(paths(visitor)) == 9


@pytest.mark.slow
def test_a_new_rule_is_tried_on_old_changes_and_the_work_is_kept(schedule, monkeypatch):
    monkeypatch.setattr("recrawl.changes.rule_index._SLICE", 5)
    schedule.write_text(f'{schedule.read_text()}[[watch]]\nname = "Quay"\nwords = ["rejects"]\n')
    with serving(schedule) as visitor:
        eventually(lambda: "still being tried" not in visitor.get("/?rule=Quay").text)
        assert paths(visitor, rule="Quay") == ["headline"]
    monkeypatch.delattr("recrawl.changes.rule_index.hits_by_seq")
    with serving(schedule) as visitor:
        eventually(
            lambda: paths(visitor, rule=["Quay", "Resignations"]) == ["headline", "resigned"]
        )
        assert visitor.said == []


@pytest.mark.slow
def test_a_site_that_cannot_be_seen_is_told_of_on_every_page_and_in_feeds(crawler, site):
    site.routes["/"] = pages.story("a")
    crawler.run(depth=0)
    del site.routes["/"]
    for _ in range(3):
        crawler.again(depth=0)
    with serving(data=crawler.data) as visitor:
        for path in ("/", "/search", "/feed.atom"):
            assert "Changes may be going unseen" in visitor.get(path).text
