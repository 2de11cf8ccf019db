"""Details and doubts, from the crawl to SQL, the digest and the commands."""

import json

import pytest

from recrawl import UsageError
from recrawl.config.load import schedule_for
from tests.support.command import recrawl
from tests.support.stories import meta, picture, story
from tests.support.web import Reply, tagged


def by(name, **more):
    return story(head=meta("author", name), **more)


def serve(crawler, site, *pages, **settings):
    for page in pages:
        site.routes["/a"] = page
        crawler.again("/a", depth=0, **settings)


def details(crawler):
    return crawler.rows(
        "SELECT kind, version, d.name, d.old, d.new FROM changes, unnest(details) t(d) ORDER BY seq"
    )


@pytest.mark.slow
def test_details_are_an_event_with_a_version_or_part_of_an_edit(crawler, site):
    serve(crawler, site, by("A. Writer"), by("Staff"), by("B. Other", figure="four"))
    assert details(crawler) == [
        ("details", 2, "byline", "A. Writer", "Staff"),
        ("edit", 3, "byline", "Staff", "B. Other"),
    ]
    assert crawler.events() == ["details", "edit"]
    authors = crawler.column("SELECT author FROM versions ORDER BY version")
    assert authors == ["A. Writer", "Staff", "B. Other"]
    assert crawler.column("SELECT changed FROM visits ORDER BY visited_at") == [None, False, True]

    def said(*command):
        return recrawl(*command, "--data", crawler.data).stdout

    for form in ("text", "markdown", "json", "atom", "html"):
        digest = said("digest", "--since", "all", "--format", form)
        assert all(word in digest for word in ("byline", "A. Writer", "B. Other")), form
    history = said("history", f"{site.url}/a")
    assert "byline: [-A. Writer-] {+Staff+}" in history
    assert "byline: [-Staff-] {+B. Other+}" in history
    assert "byline: [-A. Writer-] {+B. Other+}" in said("diff", f"{site.url}/a", "first")
    assert "byline: [-Staff-] {+A. Writer+}" in said("diff", f"{site.url}/a", "2", "1")
    assert recrawl("verify", "--data", crawler.data).returncode == 0


def test_a_value_that_stays_away_is_confirmed_though_the_bytes_and_the_tag_are_the_same(
    crawler, site
):
    serve(crawler, site, *map(tagged, (by("A. Writer"), story(), story(), story())))
    assert details(crawler) == [("details", 2, "byline", "A. Writer", "")]
    assert site.log[-1].status == 304


def test_noindex_in_a_header_is_seen_over_the_same_bytes(crawler, site):
    hidden = Reply(story(), headers={"X-Robots-Tag": "noindex"})
    serve(crawler, site, story(), hidden, hidden, story())
    assert [row[3:] for row in details(crawler)] == [("none", "noindex"), ("noindex", "none")]
    assert crawler.column("SELECT noindex FROM versions ORDER BY version") == [False, True, False]


def test_a_sort_can_be_turned_off_and_on_without_an_alert(crawler, site):
    serve(crawler, site, by("A. Writer"))
    serve(crawler, site, by("Staff"), ignore_details="byline")
    serve(crawler, site, by("Staff", after="<!-- -->"))
    serve(crawler, site, by("Staff"), drop="nav")
    assert crawler.events() == []


def test_after_a_change_of_rules_the_next_real_change_is_seen(crawler, site):
    serve(crawler, site, tagged(by("A. Writer")))
    serve(crawler, site, tagged(by("A. Writer")), tagged(by("Staff")), drop="nav")
    assert crawler.events() == ["details"]


def test_an_unknown_sort_is_refused():
    with pytest.raises(UsageError, match=r'"photo" is no sort of detail.*picture'):
        schedule_for(["localhost"], ignore_details=["photo"])


def test_details_behind_a_weak_tag_do_not_make_the_host_a_liar(crawler, site, monkeypatch):
    monkeypatch.setattr("recrawl.detect.validators.AUDIT_EVERY", 1)

    def weakly(body):
        return lambda request: (
            Reply(status=304)
            if request.headers["If-None-Match"]
            else Reply(body, headers={"ETag": 'W/"1"'})
        )

    serve(crawler, site, weakly(by("A. Writer")), weakly(by("Staff")))
    assert crawler.events() == ["details"]
    assert crawler.rows("SELECT validators, false_304s FROM hosts") == [("audited", 0)]


def test_watch_rules_see_details(crawler, site):
    schedule = f"""
        [[site]]
        url = "{site.url}/a"
        depth = 0
        [[watch]]
        words = "A. Writer"
        [[watch]]
        details = "picture"
        [[watch]]
        details = "title"
        words = "Staff"
    """
    for name, file in (("A. Writer", "quay"), ("Staff", "mill")):
        site.routes["/a"] = by(name, inset=picture(f"/{file}.jpg"))
        crawler.run_file(schedule, after="1m", visit_all=True)
    file = crawler.data.parent / "schedule.toml"
    digest = json.loads(recrawl("digest", "--data", file, "--format", "json").stdout)
    assert sorted((hit["term"], hit["event"]) for hit in digest["hits"]) == [
        ("A. Writer", "disappeared"),
        ("picture", "changed"),
    ]


def test_versions_keep_what_the_page_declares(crawler, site):
    declared = {"description": "A ferry", "article:section": "Local", "og:image": "/q.jpg"}
    serve(crawler, site, story(head="".join(meta(*each) for each in declared.items())))
    stored = crawler.rows("SELECT description, section, picture, doubt FROM versions")
    assert stored == [("A ferry", "Local", "/q.jpg", None)]
    assert crawler.page("/a")["section"] == "Local"


@pytest.mark.slow
def test_a_doubt_is_told_once_shown_everywhere_and_ends_with_its_cause(crawler, site):
    site.routes |= {"/a": story(), "/b": story(headline="Quay shut", figure="two " * 99)}
    report = crawler.run("/a", "/b", depth=0, ignore=".+")
    assert sum("narrow the pattern" in message for message in report.messages) == 1
    assert crawler.column("SELECT doubt FROM pages") == ["all_ignored"] * 2
    assert crawler.column("SELECT doubt FROM versions") == ["all_ignored"] * 2
    for command in (["status"], ["digest"], ["show", f"{site.url}/a"]):
        said = recrawl(*command, "--data", crawler.data).stdout
        assert "narrow the pattern" in said
        assert "All is well" not in said
    crawler.again("/a", "/b", depth=0)
    assert crawler.column("SELECT doubt FROM pages") == [None, None]
    assert "All is well" in recrawl("status", "--data", crawler.data).stdout


@pytest.mark.slow
@pytest.mark.parametrize("how", [[], ["--fetch"]])
def test_show_says_why_each_block_is_stored_or_not(crawler, site, how):
    serve(crawler, site, story(after='<nav><a href="/">Home</a></nav>'))
    command = ("show", f"{site.url}/a", "--why", *how, "--data", crawler.data)
    blocks = json.loads(recrawl(*command, "--json").stdout)["blocks"]
    assert [each["role"] for each in blocks] == ["headline", *["story"] * 6, "furniture"]
    assert f"- furniture ({blocks[-1]['rule']}) Home" in recrawl(*command).stdout
