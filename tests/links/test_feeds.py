import json
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.links import feeds
from recrawl.links.feeds import FeedEntry, read_feed
from recrawl.links.outlinks import read_outlinks
from recrawl.model.link import Link, Outlinks
from recrawl.parse.dates import parse_date

STORY = "https://example.com/news/a?x=1&y=2"
WHEN = "2026-03-25T14:30:00Z"
FEEDS = {
    "rss": f"""<rss><channel><image><title>Logo</title><link>/</link></image><title>Post</title>
        <item><media:title>A photo</media:title><title>Ferry &amp;amp; bus</title>
        <link>{STORY}</link><comments>/comments</comments><enclosure url="/a.mp3"/>
        <description><![CDATA[<p>It <b>sail</b>s.</p><script>ad()</script>Today.]]></description>
        <pubDate>Wed, 25 Mar 2026 14:30:00 GMT</pubDate></item></channel></rss>""",
    "rss with raw html": f"""<rss><channel><title>Post</title><item><title>Ferry & bus</title>
        <description><p>It sails.<br>Today.</div></description><guid>{STORY}</guid>
        <dc:date>{WHEN}</dc:date></item></channel></rss>""",
    "atom": f"""<feed xml:base="/news/"><title>Post</title><link href="/"/><entry>
        <source><title>Wire</title><link href="/wire"/></source><title>Ferry &amp; bus</title>
        <link rel="replies" href="/comments"/><link type="application/pdf" href="a.pdf"/>
        <link href="a?x=1&amp;y=2"/><published>{WHEN}</published>
        <content type="xhtml"><div><p>It <em>sails</em>.</p><p>Today.</p></div></content>
        </entry></feed>""",
    "rdf": f"""<rdf:RDF><channel><title>Post</title><items><rdf:li resource="/x"/></items></channel>
        <item rdf:about="{escape(STORY)}"><title>Ferry &#38; bus</title><dc:date>{WHEN}</dc:date>
        <description>It sails.&nbsp;Today.</description></item></rdf:RDF>""",
    "json": f"""{{"version": "https://jsonfeed.org/version/1.1", "title": "Post", "items": [
        {{"id": 1, "url": "{STORY}", "title": "Ferry & bus", "date_published": "{WHEN}",
          "content_html": "<p>It sails.</p><p>Today.</p>",}}, {{"id": "2"}}, 3,]}}""",
}


def read(text):
    return read_outlinks(text.encode(), url="https://example.com/feed")


@pytest.mark.parametrize("name", FEEDS)
def test_every_format_gives_the_same_entry(name):
    entry = Link(
        STORY, text="Ferry & bus", summary="It sails. Today.", published_at=parse_date(WHEN)
    )
    assert read(FEEDS[name]) == Outlinks("feed", (entry,), "Post")


def test_an_update_time_is_kept_apart_from_publication():
    (entry,) = read(f'<feed><entry><link href="/a"/><updated>{WHEN}</updated></entry></feed>').links
    assert (entry.published_at, entry.modified_at) == (None, parse_date(WHEN))


def test_a_bad_date_costs_only_the_date_and_no_link_only_the_entry():
    found = read(
        """<rss><channel><item><guid>4711</guid></item><item><link/></item>
        <item><link>https://ads.example/a</link><pubDate>03/04/26</pubDate></item></channel></rss>"""
    )
    assert found.links == (Link("https://ads.example/a"),)


@pytest.mark.parametrize(("name", "kept"), [("rss", 1), ("atom", 1), ("json", 0)])
def test_a_cut_feed_says_so(name, kept):
    found = read(FEEDS[name].removesuffix("</rss>")[:-6])
    assert len(found.links) == kept
    assert "cut short" in found.problem


def entries(text):
    return read_feed(text.encode(), url="https://example.com/feed").entries


def rss(*items):
    return f"<rss><channel>{''.join(f'<item>{item}</item>' for item in items)}</channel></rss>"


def test_entries_with_no_link_or_one_link_are_each_given_with_their_id():
    xml = rss(
        f"<guid>1</guid><title>Delays</title><description>Fog.</description><pubDate>{WHEN}</pubDate>",
        "<guid>2</guid><link>/status</link>",
        '<guid isPermaLink="false">3</guid><link>/status</link>',
    )
    items = [
        {"id": 1, "title": "Delays", "content_text": "Fog.", "date_published": WHEN},
        *({"id": number, "url": "/status"} for number in "23"),
    ]
    as_json = json.dumps({"version": "https://jsonfeed.org/version/1", "items": items})
    expected = (
        FeedEntry("1", None, "Delays", "Fog.", "Fog.", parse_date(WHEN), None),
        *(
            FeedEntry(number, "https://example.com/status", "", "", "", None, None)
            for number in "23"
        ),
    )
    assert entries(xml) == entries(as_json) == expected


def test_an_entry_has_its_whole_content_beside_its_teaser():
    story = "It sails. " * 500 + "The end."
    item = f"<description>Soon.</description><content:encoded>{story}</content:encoded>"
    assert [(entry.summary, entry.content) for entry in entries(rss(item))] == [("Soon.", story)]


def test_a_base_holds_only_inside_its_element():
    found = entries(
        """<feed><entry xml:base="/2026/"><link href="a"/></entry><entry><link href="b"/></entry>
        <entry><link href=""/><id>https://example.com/c</id></entry></feed>"""
    )
    assert [entry.url for entry in found] == [
        f"https://example.com/{x}" for x in ("2026/a", "b", "c")
    ]


@pytest.mark.parametrize("slip", ["&#55357;&#56832;", "&#99999999;", "&#0;", "&", "<br>", "\x0b"])
def test_a_slip_in_one_title_spoils_no_address(slip):
    found = entries(rss(f"<title>a {slip}</title><link>/a</link>", "<link>/b?x=1&copy=2</link>"))
    assert [entry.url for entry in found] == [
        "https://example.com/a",
        "https://example.com/b?x=1&copy=2",
    ]


def test_no_entity_is_expanded_and_no_file_is_opened(tmp_path):
    note = tmp_path / "note.xml"
    note.write_text(rss("<title>private</title>"))
    declared = f'<!DOCTYPE rss [\n<!ENTITY a "laugh">\n<!ENTITY b SYSTEM "{note.as_uri()}">\n]>'
    assert [entry.title for entry in entries(declared + rss("<title>&a;&b;</title>"))] == ["&a;&b;"]
    assert entries(str(note)) == ()


@pytest.mark.parametrize(("limit", "value"), [("MAX_ENTRIES", 2), ("MAX_TAGS", 12)])
def test_entries_past_a_limit_are_left_with_a_message(limit, value, monkeypatch):
    monkeypatch.setattr(feeds, limit, value)
    found = read(rss(*(f"<link>/{number}</link>" for number in range(5))))
    assert [link.url for link in found.links] == ["https://example.com/0", "https://example.com/1"]
    assert "it has more than" in found.problem


@given(st.text(st.characters(categories=("L", "N", "P", "Zs")), max_size=100))
def test_titles_round_trip(title):
    item = {"url": "/a", "title": title}
    as_json = json.dumps({"version": "https://jsonfeed.org/version/1", "items": [item]})
    as_rss = f"<rss><item><title>{escape(escape(title))}</title><link>/a</link></item></rss>"
    assert read(as_json).links[0].text == read(as_rss).links[0].text == " ".join(title.split())


@pytest.mark.parametrize("order", [1, -1])
def test_the_caption_of_an_attached_picture_is_not_the_entrys_text(order):
    caption = "<media:description>The ferry at its berth in May</media:description>"
    picture = f'<media:content url="/a.jpg"/><media:content url="/b.jpg">{caption}</media:content>'
    parts = "".join([picture, "<description>It sails.</description>"][::order])
    body = f"<rss><channel><item><title>Ferry</title>{parts}</item></channel></rss>"
    (entry,) = read_feed(body.encode(), url="https://example.com/feed").entries
    assert (entry.summary, entry.content) == ("It sails.", "It sails.")
