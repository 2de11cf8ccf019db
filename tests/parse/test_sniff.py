import gzip

import pytest

from recrawl.parse.sniff import sniff


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<!DOCTYPE html><title>x</title>", "html"),
        ('<?xml version="1.0"?><html><body><urlset>', "html"),
        ("<!-- <rss> --><p>Hello", "html"),
        ("<my-app><a href='/'>Home</a></my-app>", "html"),
        ('\ufeff\n<?xml version="1.0"?><?xml-stylesheet href="s.xsl"?><urlset/>', "sitemap"),
        ("\n" * 50_000 + "<sm:sitemapindex>", "sitemap"),
        ("# pages\nhttps://example.com/a\n\nhttps://example.com/b", "sitemap"),
        ('<br />\n<b>Warning</b>: oops<br />\n<?xml version="1.0"?><rss version="2.0">', "feed"),
        ('<!DOCTYPE rss [<!ENTITY a "<p>">]><rss>', "feed"),
        ('<rdf:RDF xmlns="http://purl.org/rss/1.0/">', "feed"),
        ('{"items": [], "version": "https:\\/\\/jsonfeed.org\\/version\\/1"}', "feed"),
        ('<rdf:RDF xmlns="http://xmlns.com/foaf/0.1/">', "other"),
        ('{"html": "<html>"}', "other"),
        ("<svg><a href='/'/></svg>", "other"),
        ('<?xml version="1.0"?><catalogue><title>x</title></catalogue>', "other"),
        ("See\nhttps://example.com/a\nfor more.", "other"),
        ("%PDF-1.7 <html>", "other"),
        ("", "other"),
    ],
    ids=lambda value: value.strip()[:30],
)
def test_format_is_told_by_content(text, expected):
    bodies = (text.encode(), text.encode("utf-16"), gzip.compress(text.encode()))
    assert {sniff(body) for body in bodies} == {expected}
