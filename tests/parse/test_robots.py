import json
from base64 import b64decode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.parse.robots import MAX_ROBOTS_BYTES, Robots
from recrawl.urls import normalise


def allows(body, path):
    body = body.encode() if isinstance(body, str) else body
    return Robots.parse(body).allows(normalise(path, "https://example.com/"))


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("", True),
        ("<html><body>Not found</body></html>", True),
        ("Disallow: /a", True),
        ("User-agent: *\nDisallow:", True),
        ("User-agent: *\nDisallow: /a", False),
        ("\ufeffUSER-AGENT : * # all\rdissallow /a", False),
        ("User-agent: *\nDisallow: /\n\nUser-agent: ReCrawl/1.0\nDisallow: /b", True),
        ("User-agent: *\nDisallow: /\n\nUser-agent: recrawl", True),
        ("User-agent: re\nUser-agent: recrawler\nUser-agent: crawl\nDisallow: /", True),
        ("User-agent: recrawl\nDisallow: /b\nUser-agent: recrawl\nDisallow: /a", False),
        ("User-agent: recrawl\nCrawl-delay: 1\nUser-agent: other\nDisallow: /", False),
        ("User-agent: *\nDisallow: /\nAllow: /a", True),
        ("User-agent: *\nDisallow: /a\nAllow: /a", True),
        ("User-agent: *\nAllow: /a\nDisallow: /*?x=1$", False),
        ("User-agent: *\nDisallow: /A", True),
        ("User-agent: *\n# note\u2028Disallow: /a", True),
    ],
)
def test_groups_and_rules(text, allowed):
    assert allows(text, "/a?x=1") is allowed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("rule", ["/voilà", "/voil%c3%a0", "/%76oil%C3%A0"])
def test_paths_are_compared_as_octets(rule, encoding):
    body = f"User-agent: *\nDisallow: {rule}".encode(encoding)
    assert (allows(body, "/voilà"), allows(body, "/voila")) == (False, True)


@pytest.mark.parametrize(
    ("text", "delay_s"),
    [
        ("User-agent: *\nCrawl-delay: 2,5 seconds", 2.5),
        ("User-agent: *\nCrawl-delay: 9\nUser-agent: recrawl\nCrawl-delay: 1", 1),
        ("User-agent: slow\nCrawl-delay: 60\n\nUser-agent: *\nDisallow: /a", None),
        ("User-agent: *\nCrawl-delay: 2\n\nUser-agent: slow\nCrawl-delay: 60", 2),
        ("User-agent: *\nCrawl-delay: -1\nCrawl-delay: inf", None),
    ],
)
def test_crawl_delay(text, delay_s):
    assert Robots.parse(text.encode()).crawl_delay_s == delay_s


def test_sitemaps_belong_to_no_group():
    body = b"Sitemap: https://example.com/a.xml\nUser-agent: other\nsitemap:/b.xml\nSitemap: /b.xml"
    assert Robots.parse(body).sitemaps == ("https://example.com/a.xml", "/b.xml")


def test_reading_stops_at_the_last_whole_line_within_the_limit():
    rules = "\nUser-agent: *\nDisallow: /a\nAllow: /a"
    body = rules.rjust(MAX_ROBOTS_BYTES, "#") + "bout\nDisallow: /b\n"
    assert (allows(body, "/a"), allows(body, "/b")) == (False, True)


@given(st.binary())
def test_junk_between_the_rules_is_passed_over(junk):
    assert not allows(b"User-agent: *\n" + junk + b"\nDisallow: /a", "/a")


def test_google_cases(shared_data):
    """The only differences are where a case contradicts section 2.2.2 of RFC 9309.

    Four forbid /robots.txt itself, and three compare paths without normalising their escapes.
    """
    lines = (shared_data / "formats/robots/cases.jsonl").read_bytes().splitlines()
    assert lines
    for case in map(json.loads, lines):
        allowed = Robots.parse(b64decode(case["robots_b64"]), case["agent"]).allows(case["url"])
        assert (allowed != case["allowed"]) == case["rfc9309_conflict"], case["id"]
