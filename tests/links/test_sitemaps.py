import gzip
import json
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.links import entries, xmlrecords
from recrawl.links.outlinks import read_outlinks
from recrawl.model.link import Link, Target
from recrawl.parse import inflate
from recrawl.parse.dates import parse_date
from recrawl.urls import normalise

NAMESPACE = ' xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
URLS = [f"https://example.com/caf%C3%A9?id={number}&copy=1" for number in range(3)]


def urlset(urls):
    items = "".join(f"<url><loc>{escape(url)}</loc><priority>1</priority></url>" for url in urls)
    return f'<?xml version="1.0" encoding="UTF-8"?><urlset{NAMESPACE}>{items}</urlset>'


def read(body):
    body = body.encode() if isinstance(body, str) else body
    return read_outlinks(body, url="https://example.com/map.html", content_type="text/html")


def addresses(outlinks):
    return [link.url for link in outlinks.links]


TIDY = urlset(URLS)
IMAGE = "<image:image><image:loc>https://example.com/a.jpg</image:loc></image:image>"
UNTIDY = {
    "blank lines and a mark": "\ufeff\n\n" + TIDY,
    "padded": TIDY.replace("<loc>", "<loc>\n\xa0 ").replace("</loc>", "\t\r\n</loc>"),
    "bare ampersand": TIDY.replace("&amp;", "&"),
    "escaped twice": TIDY.replace("&amp;", "&amp;amp;"),
    "references": TIDY.replace("&amp;", "&#x26;").replace("%C3%A9", "&eacute;"),
    "cdata": TIDY.replace("<loc>", "<loc><![CDATA[").replace("</loc>", "]]></loc>"),
    "no namespace": TIDY.replace(NAMESPACE, ""),
    "old namespace": TIDY.replace("www.sitemaps.org", "www.google.com"),
    "prefixed": TIDY.replace("<url", "<s:url").replace("</url", "</s:url"),
    "capitals": TIDY.replace("url>", "URL>").replace("<loc>", "<Loc>"),
    "images": TIDY.replace("<url>", f"<url>{IMAGE}"),
    "an extension's url": TIDY.replace("<url>", "<url><logo><url>/a.png</url></logo>"),
    "commented out": TIDY.replace("<url>", "<!-- <url><loc>/old</loc></url> --><url>"),
    "relative": TIDY.replace("https://example.com", ""),
    "no scheme": TIDY.replace("https://", ""),
    "missing end tags": TIDY.replace("</url>", "", 1).replace("</loc>", "", 2),
    "stray end tag": TIDY.replace("</url>", "</url></url>", 1),
    "unquoted attribute": TIDY.replace("<url>", "<url><xhtml:link href=/de />"),
    "warning before": f"<br />\n<b>Notice</b>: undefined index<br />\n{TIDY}",
    "junk after": f"{TIDY}<!-- cached --><br>0.2 s",
    "no end tags at all": TIDY.replace("</url>", "")
    .replace("</loc>", "")
    .replace("</priority>", ""),
    "two documents": urlset(URLS[:1]) + urlset(URLS[1:]),
    "windows-1252": TIDY.replace("%C3%A9", "é").replace("UTF-8", "windows-1252").encode("cp1252"),
    "utf-16": TIDY.encode("utf-16"),
    "gzip": gzip.compress(TIDY.encode()),
    "gzip twice": gzip.compress(gzip.compress(TIDY.encode())),
    "text": "\ufeff# pages\r\n" + " \r\n\r\n".join(URLS),
    "text in gzip": gzip.compress("\r".join(URLS).encode()),
}


@pytest.mark.parametrize("name", UNTIDY)
def test_an_untidy_file_gives_the_same_addresses(name):
    found = read(UNTIDY[name])
    assert (found.format, addresses(found), found.problem) == ("sitemap", URLS, None)


def test_hints_and_google_news():
    found = read(
        """<urlset><url><loc>https://example.com/a</loc><lastmod>2026-03-25</lastmod>
        <changefreq>Daily</changefreq><priority>0,8</priority>
        <image:image><image:title>A ferry</image:title></image:image>
        <n:news><n:publication><n:name>Post</n:name></n:publication>
        <n:title>Ferry &amp; bus</n:title>
        <n:publication_date>2026-03-24T10:00Z</n:publication_date></n:news></url>
        <url><loc>https://example.com/b</loc><lastmod>03/04/26</lastmod>
        <changefreq>often</changefreq><priority>nan</priority></url><url><loc/></url></urlset>"""
    )
    dates = {"published_at": parse_date("2026-03-24T10:00Z"), "modified_at": parse_date("20260325")}
    assert found.links == (
        Link(
            "https://example.com/a", text="Ferry & bus", changefreq="daily", priority=0.8, **dates
        ),
        Link("https://example.com/b"),
    )


def test_an_index_leads_to_sitemaps():
    found = read("<sitemapindex><sitemap><loc>/maps/1.gz</loc></sitemap></sitemapindex>")
    assert found.links == (Link("https://example.com/maps/1.gz", Target.SITEMAP),)


def test_entities_are_neither_expanded_nor_fetched(tmp_path):
    (tmp_path / "note").write_text("private")
    found = read(
        f"""<!DOCTYPE urlset [<!ENTITY a "laugh"><!ENTITY b "&a;&a;&a;">
        <!ENTITY c SYSTEM "{(tmp_path / "note").as_uri()}">]>
        <urlset><url><loc>https://example.com/&b;&c;</loc></url></urlset>"""
    )
    assert addresses(found) == ["https://example.com/&b;&c;"]


@pytest.mark.parametrize("write", [urlset, "\n".join])
def test_entries_past_the_limit_are_left_with_a_message(write, monkeypatch):
    monkeypatch.setattr(entries, "MAX_ENTRIES", 2)
    assert read(write(URLS[:2])).problem is None
    found = read(write(URLS))
    assert addresses(found) == URLS[:2]
    assert found.problem.endswith("entries; links kept: 2")


def test_a_gzip_bomb_is_read_only_up_to_the_limit():
    assert (entries.MAX_ENTRIES, inflate.MAX_INFLATED_BYTES) == (50_000, 50 * 2**20)
    opening = gzip.compress(TIDY.removesuffix("</urlset>").encode())
    found = read(opening + gzip.compress(b" " * 2**20) * 2000)
    assert (addresses(found), found.problem) == (URLS, "it is larger than 50 MB; links kept: 3")


@pytest.mark.parametrize("write", [urlset, "\n".join])
def test_damaged_gzip_keeps_the_whole_entries_before_the_damage(write):
    urls = [f"https://example.com/{number**5}/story" for number in range(2000)]
    found = read(gzip.compress(write(urls).encode())[:-3000])
    assert "gzip data is damaged" in found.problem
    assert len(found.links) > 1000
    assert addresses(found) == urls[: len(found.links)]


@given(st.integers(TIDY.index("<url>"), len(TIDY) - 1))
def test_a_cut_file_says_so_and_never_gives_half_an_address(length):
    found = read(TIDY[:length])
    assert addresses(found) == URLS[: TIDY[:length].count("</url>")]
    assert "cut short" in found.problem


@given(st.lists(st.text(st.characters(categories=("L", "N", "P", "Sm")), max_size=20), max_size=5))
def test_any_addresses_round_trip(paths):
    urls = list(dict.fromkeys(normalise(f"https://example.com/{path}") for path in paths))
    assert addresses(read(urlset(urls))) == urls


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_legacy_sitemap_is_read_as_declared_however_late_its_first_foreign_letter(pack):
    late = "https://example.com/новости"
    xml = urlset([URLS[0], late]).replace("UTF-8", "windows-1251")
    xml = xml.replace("</url>", "</url>" + " " * 2**21, 1)
    assert addresses(read(pack(xml.encode("cp1251")))) == [URLS[0], normalise(late)]


def test_tags_past_the_limit_are_left_with_a_message(monkeypatch):
    monkeypatch.setattr(xmlrecords, "MAX_TAGS", 13)
    found = read(TIDY)
    assert addresses(found) == URLS[:2]
    assert "tags; links kept: 2" in found.problem


@pytest.mark.parametrize(("folder", "key"), [("sitemaps", "urls"), ("feeds", "links")])
def test_public_files_are_read_whole(shared_data, folder, key):
    files = shared_data / "formats" / folder
    cases = json.loads((files / "expected.json").read_bytes())
    assert any(expected[key] for expected in cases.values())
    for name, expected in cases.items():
        found = read((files / name).read_bytes())
        wanted = {normalise(url) for url in expected[key] if url} - {None}
        assert wanted <= set(addresses(found)), name
        assert len(found.links) <= expected["count"], name
        assert found.problem is None, name
