import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import recrawl
from recrawl.links.anchors import Anchors
from recrawl.links.outlinks import read_outlinks
from recrawl.model.link import Target
from recrawl.parse.tree import parse_html, strip_unseen
from recrawl.urls import normalise, path_of

URL = "https://example.com/news/"
HEADLINE = "Council approves the ferry deal"
TEASER = "Forty workers will keep their posts, both sides said."


def links(html):
    found = recrawl.read_links(f"<!doctype html>{html}".encode(), url=URL)
    return {path_of(link.url): link for link in found}


def test_every_linking_element_in_document_order():
    found = links(
        """<meta http-equiv="Refresh" content="5; URL='/moved'"><link rel="next" href="?page=2">
        <link rel="stylesheet" href="/s.css"><script>"<a href='/no'>"</script>
        <A HREF=" a?x=1&amp;copy=2#top ">One</A><map><area href="/b"></map>
        <iframe src="/c"></iframe>
        <!-- <a href="/no"> --><img src="/no.png"><a href="#top">Top</a><a href="tel:1">Call</a>
        <a href="/{{ slug }}">Template</a><a href="https://ann:secret@example.com/no">Login</a>"""
    )
    assert list(found) == ["/moved", "/news/?page=2", "/news/a?x=1&copy=2", "/b", "/c"]


def test_links_are_still_read_once_the_tree_has_been_stripped():
    root = parse_html(
        '<a href="/a">Ferry<style>b {}</style><b>deal</b></a>'
        '<template><a href="/no">x</a></template>'
        '<noscript><a href="/plain">Plain</a></noscript><iframe src="/frame"></iframe>'
    )
    anchors = Anchors(root)
    strip_unseen(root)
    found = [(link.url.rpartition("/")[2], link.text) for link in anchors.read(URL).links]
    assert found == [("a", "Ferry deal"), ("plain", "Plain"), ("frame", "")]


def test_a_page_nested_too_deep_is_a_problem_and_no_error():
    assert "nests" in read_outlinks(b"<html>" + b"<div>" * 3000, url=URL).problem


def test_frames():
    assert list(links('<frameset><frame src="menu.html"></frameset>')) == ["/news/menu.html"]


@pytest.mark.parametrize(("base", "path"), [("/v2/", "/v2/a"), ("javascript:0", "/news/a")])
def test_the_first_base_counts_if_it_is_usable(base, path):
    assert list(links(f'<base href="{base}"><base href="/v3/"><a href="a">x</a>')) == [path]


@pytest.mark.parametrize(
    ("html", "target"),
    [
        ('<link rel="alternate" type="application/rss+xml" href="/latest">', Target.FEED),
        ('<link rel="ALTERNATE home" type="application/feed+json" href="/f">', Target.FEED),
        ('<link rel="alternate" type="application/json" href="/wp-json/pages/1">', None),
        ('<link rel="alternate" hreflang="de" href="/de/">', None),
        ('<link rel="sitemap" href="/map">', Target.SITEMAP),
        ('<a href="/sitemap-1.xml.gz">x</a>', Target.SITEMAP),
        ('<a href="/photo.JPG?w=800">x</a>', Target.MEDIA),
        ('<a href="/source.tar.gz">x</a>', Target.MEDIA),
        ('<a href="/report.pdf">x</a>', Target.PAGE),
        ('<a href="/view?file=photo.jpg">x</a>', Target.PAGE),
        ('<a href="/wiki/File:Harbour.jpg">x</a>', Target.PAGE),
    ],
)
def test_targets(html, target):
    assert [link.target for link in links(html).values()] == ([target] if target else [])


@pytest.mark.parametrize(
    ("html", "nofollow"),
    [
        ('<a href="/a" rel="noopener NoFollow">x</a>', True),
        ('<a href="/a" rel="nofollow">x</a><a href="/a">y</a>', False),
        ('<meta name="ROBOTS" content="noindex,NoFollow"><a href="/a">x</a>', True),
        ('<meta name="recrawl" content="none"><a href="/a">x</a>', True),
        ('<meta name="otherbot" content="nofollow"><a href="/a">x</a>', False),
        ('<meta name="robots" content="max-image-preview: none"><a href="/a">x</a>', False),
    ],
)
def test_nofollow(html, nofollow):
    assert links(html)["/a"].nofollow is nofollow


def test_repeats_become_one_link_with_the_fullest_text():
    found = links(
        f'<a href="/a"><img alt="Ferry"></a><a href="/a?utm_source=x">\n{HEADLINE}</a>'
        '<a href="/a#comments">More</a><a href="/b"><img alt="Harbour"></a>'
    )
    assert [link.text for link in found.values()] == [HEADLINE, "Harbour"]


def test_a_teaser_belongs_to_its_own_headline_only():
    found = links(
        f"""<section><div><h2><a href="/a">{HEADLINE}</a></h2><p>2 h</p><p>{TEASER}</p></div>
        <div><h2><a href="/b">{HEADLINE} again</a></h2></div>
        <a href="/c"><h2>{HEADLINE} once more</h2><p>{TEASER}</p></a></section>
        <div><p>As the mayor said when <a href="/d">{HEADLINE}</a> was news. {TEASER}</p></div>"""
    )
    assert [link.summary for link in found.values()] == [TEASER, "", TEASER, ""]


def test_a_legacy_page_sends_its_query_in_its_own_encoding():
    body = '<meta charset="windows-1252"><a href="/café?q=café">Un café</a>'.encode("cp1252")
    assert recrawl.read_links(body, url=URL)[0].url == "https://example.com/caf%C3%A9?q=caf%E9"


def test_the_address_of_the_body_must_be_absolute():
    with pytest.raises(recrawl.UsageError, match="http or https"):
        recrawl.read_links(b"<p>", url="page.html")


OPENINGS = ["<html>", "<urlset>", "<rss><channel>", "<feed>", "https://", "\x1f\x8b"]
OPENINGS += ['{"version": "https://jsonfeed.org/version/1", "items": [']
SOUP = [
    *("<a href=", "<base href=", "<url>", "</url>", "<loc>", "</loc>", "<item>", "</item>", "/a"),
    *("<link>", "<entry xml:base=", "</entry>", "<title>", "<![CDATA[", "]]>", "<!--", "&#xD800;"),
    *('{"url": "/a", "title": "\\ud800"}', "]}", "&#0;", "&", '"', ">", "<", " ", "\n", "\xe9"),
]


@given(st.sampled_from(OPENINGS), st.lists(st.sampled_from(SOUP), max_size=25), st.binary())
def test_any_content_gives_normalised_links_without_repeats(opening, soup, tail):
    found = read_outlinks((opening + "".join(soup)).encode("latin-1") + tail, url=URL).links
    assert [normalise(link.url) for link in found] == list(dict.fromkeys(x.url for x in found))
    assert not any(re.search("[\ud800-\udfff]", link.text + link.summary) for link in found)
