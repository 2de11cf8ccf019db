import json

import pytest

from recrawl.extraction.page import HtmlPage
from recrawl.model.document import Rules

MARCH_1 = 1709287200.0


def read(html):
    return HtmlPage(html, "https://www.gazette.example/news/ferry", Rules())


def test_linked_data_gives_dates_and_authors():
    story = {
        "@type": ["NewsArticle"],
        "datePublished": "2024-03-01T11:00:00+01:00",
        "dateModified": "2024-03-01T10:01:00Z",
        "author": [{"name": "Desk &amp; Agencies"}, "Island Bureau"],
        "inLanguage": "gd",
    }
    script = "<script type=application/ld+json>{}</script>"
    found = read(script.format("{broken") + script.format(json.dumps({"@graph": [story]}))).metadata
    assert (found.published_at, found.modified_at) == (MARCH_1, MARCH_1 + 60)
    assert (found.author, found.language) == ("Desk & Agencies, Island Bureau", "gd")


def test_meta_tags_give_the_same_and_the_directives():
    found = read(
        "<html lang=pt_BR><meta property=article:published_time content=2024-03-01T10:00:00Z>"
        "<meta name=Author content=Desk><meta name=ROBOTS content='NoIndex, max-snippet:-1'>"
        "<meta name=recrawl content=nofollow><link rel=canonical href='/a?utm_source=x'>"
    ).metadata
    assert (found.published_at, found.author, found.language) == (MARCH_1, "Desk", "pt-BR")
    assert found.directives == {"noindex", "nofollow", "max-snippet:-1"}
    assert found.canonical_url == "https://www.gazette.example/a"


def test_what_is_absent_or_unreadable_is_none():
    found = read("<meta name=date content=soon><link rel=canonical href=javascript:x>").metadata
    assert (found.published_at, found.author, found.language, found.canonical_url) == (None,) * 4


@pytest.mark.parametrize(
    "html",
    [
        "<title>Search words first | Site</title><h1>Ferry is back - at last</h1>",
        "<title>Ferry is back - at last - The Gazette</title><p>Text",
        "<title>News</title><meta property=og:title content='Ferry is back - at last'>",
        "<title>Ferry is back - at last | Gaz</title><h1>Gaz</h1><h2>Ferry is back - at last</h2>",
        "<h1><a href=/>Isles</a></h1><h1><a href=/news/ferry>Ferry is back<br>- at last</a></h1>",
        "<nav><h1>Sections</h1></nav><h1>Ferry is back - at last<a href=#top>¶</a></h1>",
    ],
)
def test_the_headline_is_found_without_the_name_of_the_site(html):
    assert read(html).headline.text == "Ferry is back - at last"
