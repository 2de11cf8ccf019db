import pytest

from recrawl.parse.directives import read_directives
from tests.support.web import Reply


@pytest.mark.parametrize(
    ("value", "asked"),
    [
        ("NoIndex,noarchive", "noindex noarchive"),
        ("noindex nofollow", "noindex nofollow"),
        ("noindex; nofollow", "noindex nofollow"),
        ("none", "noindex nofollow"),
        ("max-snippet: 20, max-image-preview: none", "max-snippet:20 max-image-preview:none"),
        ("max-image-preview : none, noarchive", "max-image-preview:none noarchive"),
        ("googlebot: none, nofollow", ""),
        ("noarchive, otherbot: none, recrawl: nofollow", "noarchive nofollow"),
    ],
)
def test_directives_for_recrawl_are_told_from_values_and_from_those_for_others(value, asked):
    assert read_directives(value) == set(asked.split())


def test_a_date_does_not_hide_what_follows_it():
    assert "noindex" in read_directives("unavailable_after: Fri, 25 Jun 2027 15:00:00 GMT, noindex")


@pytest.mark.parametrize("as_header", [False, True])
@pytest.mark.parametrize(("value", "pages"), [("max-image-preview: none", 3), ("none", 1)])
def test_header_and_tag_mean_the_same(crawler, site, as_header, value, pages):
    site.publish(2)
    tagged = site.routes["/"].replace("</head>", f'<meta name="robots" content="{value}"></head>')
    site.routes["/"] = (
        Reply(site.routes["/"], headers={"X-Robots-Tag": value}) if as_header else tagged
    )
    assert crawler.run().outcomes["new"] == pages
    assert crawler.count("versions WHERE noindex") == (value == "none")
