import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl import urls
from recrawl.errors import UsageError
from recrawl.urls import normalise, parse_seed, resolve

BASE = "https://example.com/news/today"
PIECES = [
    *"/?&#=;.%@: \\é",
    *("..", "a", "%2e", "utm_source=x", "id=7", ";jsessionid=A1", "PHPSESSID=1", "\t", "\ud800"),
    "/(S(abcdefghijklmnopqrstuvwx))",
]
references = st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text()


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("HTTP://Example.COM:80/a/../b#top", "http://example.com/b"),
        ("//bücher.example/é f", "https://xn--bcher-kva.example/%C3%A9%20f"),
        ("  ../a\n", "https://example.com/a"),
        ("/a?utm_source=x&id=7&FBCLID=y", "https://example.com/a?id=7"),
        ("/a?utm_source=x&", "https://example.com/a"),
        ("/a;jsessionid=0A1B.node2?id=7", "https://example.com/a?id=7"),
        ("/(S(abcdefghijklmnopqrstuvwx))/a.aspx", "https://example.com/a.aspx"),
        (f"/a?sid={'3f' * 16}&PHPSESSID=x", "https://example.com/a"),
        ("mailto:desk@example.com", None),
        ("javascript:void(0)", None),
        ("http://[::1", None),
    ],
)
def test_one_spelling(written, expected):
    assert normalise(written, BASE) == expected


@pytest.mark.parametrize(
    "path",
    ["/?7", "/a/", "/a//b", "/a?", "/a?b=2&a=1", "/a?a=1&&a=1", "/A%2fb%7E", "/index.html"]
    + [f"/a?{pair}" for pair in ("sid=12", "session_id=4", "ref=main", "source=x", "q=utm_x")],
)
def test_nothing_else_is_cleaned(path):
    assert normalise(f"https://example.com{path}") == f"https://example.com{path}"


def test_a_redirect_is_followed_as_written():
    assert resolve("/a;jsessionid=1?utm_id=2#x", BASE).endswith("/a;jsessionid=1?utm_id=2")


@given(references)
def test_normalising_twice_equals_normalising_once(reference):
    once = normalise(reference, BASE)
    assert once is None or (normalise(once) == once and once.isascii() and "#" not in once)


@given(references)
def test_cleaning_never_changes_the_origin(reference):
    resolved, url = resolve(reference, BASE), normalise(reference, BASE)
    assert (resolved and urls.origin_of(resolved)) == (url and urls.origin_of(url))


def test_web_platform_cases(shared_data):
    """All agree, but for the fragment that we drop."""
    lines = (shared_data / "formats/urls/cases.jsonl").read_bytes().splitlines()
    cases = [json.loads(line) for line in lines]
    expected = [case["href"] and case["href"].partition("#")[0] for case in cases]
    assert [normalise(case["input"], case["base"]) for case in cases] == expected


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("example.com", "https://example.com/"),
        ("\ufeff <WWW.Example.com/news?by=a@b> ", "https://www.example.com/news?by=a@b"),
        ("example.com:8443/a", "https://example.com:8443/a"),
        ("example.com:80", "http://example.com/"),
        ("example.com/@desk", "https://example.com/@desk"),
        ("example.com/?next=http://b.example/", "https://example.com/?next=http://b.example/"),
        ("localhost:8000", "http://localhost:8000/"),
        ("127.0.0.1:8000/a", "http://127.0.0.1:8000/a"),
        ("[::1]:8000", "http://[::1]:8000/"),
        ("http://example.com", "http://example.com/"),
        ("feed://example.com/rss", "https://example.com/rss"),
    ],
)
def test_seeds_as_people_type_them(typed, expected):
    assert parse_seed(typed) == expected


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (" ", "empty"),
        ("ftp://example.com", "uses ftp:"),
        ("htps://example.com", "uses htps:"),
        ("https//example.com", "lacks the colon"),
        ("./news", "file path"),
        ("example .com", "no valid host"),
        ("example..com", "no valid host"),
        ("example.com:99999", "no valid host"),
        ("https://a.example/ https://b.example/", "several addresses"),
        ("example.com/" + "a" * 3000, "longer than 2048"),
    ],
)
def test_a_bad_seed_names_its_cause(typed, cause):
    with pytest.raises(UsageError, match=cause):
        parse_seed(typed)


@pytest.mark.parametrize(
    "typed",
    [
        "https://ann:hunter2@example.com/",
        "ann:hunter2@example.com",
        "https://ann:hunter2#x@example.com/",
        "https://ann:hunter2/x@example.com/",
    ],
)
def test_a_password_is_refused_and_not_repeated(typed):
    with pytest.raises(UsageError, match="user name or password") as refusal:
        parse_seed(typed)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        (
            "https://www.example.com:8443/a?b=c@d",
            ("https://www.example.com:8443", "www.example.com", "example.com:8443", "/a?b=c@d"),
        ),
        ("http://[::1]:81/", ("http://[::1]:81", "::1", "[::1]:81", "/")),
        ("http://a.example@b.example/", ("http://b.example", "b.example", "b.example", "/")),
    ],
)
def test_parts(url, parts):
    readers = (urls.origin_of, urls.hostname_of, urls.site_of, urls.path_of)
    assert tuple(read(url) for read in readers) == parts


@pytest.mark.parametrize(
    ("hostname", "domain"),
    [("news.bbc.co.uk", "bbc.co.uk"), ("a.b.github.io", "b.github.io")]
    + [(name, None) for name in ("co.uk", "127.0.0.1", "::1", "localhost", "wiki.intranet")],
)
def test_registered_domain(hostname, domain):
    assert urls.registered_domain(hostname) == domain


def test_the_suffix_list_is_not_loaded_on_import():
    code = "import sys, recrawl.urls; sys.exit('publicsuffixlist' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
