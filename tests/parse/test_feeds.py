import json
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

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


@given(st.text(st.characters(categories=("L", "N", "P", "Zs")), max_size=100))
def test_titles_round_trip(title):
    item = {"url": "/a", "title": title}
    as_json = json.dumps({"version": "https://jsonfeed.org/version/1", "items": [item]})
    as_rss = f"<rss><item><title>{escape(escape(title))}</title><link>/a</link></item></rss>"
    assert read(as_json).links[0].text == read(as_rss).links[0].text == " ".join(title.split())
