import csv
import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.discover.traps import trap_in
from recrawl.links.outlinks import read_links
from recrawl.parse.dates import parse_date
from recrawl.urls import normalise

NOW = parse_date("2026-12-25")


def trap(path):
    return trap_in(normalise(f"https://example.com{path}"), now=NOW)


@pytest.mark.parametrize(
    ("reason", "paths"),
    {
        "over-long address": ["/" + "a" * 2048],
        "over-deep path": ["/" + "/".join("abcdefghijklmnopqrstu")],
        "repeating path segments": ["/a/a/a", "/x/y/x/x/y/", "/a/b/c/a/b/c", "/1/1/1/1/1"],
        "piled-up query parameters": [
            "/?a=1&a=1&a=1",
            "/?sort=a&sort=b&sort=c&sort=d",
            "/?" + "&".join(f"f{number}=1" for number in range(16)),
        ],
        "address nested in itself": ["/in?to=%2525252Fin", "/in?to=/in?to=/in?to=/in?to=/"],
        "endless calendar": [
            "/calendar/2028/01",
            "/calendar/2031",
            "/kalender/2019-05/",
            "/calendar/2027/04/15",
            "/events/2025-10/",
            "/index.php?view=calendar&month=5&year=1887",
            "/agenda?date=2029-01-01",
            "/archive/2028/06/",
            "/?year=2040&month=1",
        ],
    }.items(),
)
def test_traps_are_named(reason, paths):
    assert {path: trap(path) for path in paths} == dict.fromkeys(paths, reason)


@pytest.mark.parametrize(
    "path",
    [
        "/2012/12/12/",
        "/docs/api/docs/",
        "/django/django/tree/main/django/",
        "/calendar/2027/04",
        "/events/2027/04/15/",
        "/events/2029/06/01/harbour-festival",
        "/events/1987",
        "/calendar/event/2950",
        "/archive/1923/05/01/",
        "/news?year=2003&month=4",
        "/world/key-events-2022-02-24/",
        "/markets/the-economic-calendar-2019-12-01/",
        "/climate?year=2050",
        "/product/2750/11",
        "/search?tag[]=a&tag[]=b&tag[]=c&tag[]=d",
    ],
)
def test_ordinary_addresses_pass(path):
    assert trap(path) is None


@pytest.mark.parametrize(("links", "most"), [("x", 2), ("xy", 12), ("xyz", 60)])
def test_relative_links_that_loop_run_out(links, most):
    frontier = ["/shop/x/"]
    for path in frontier:
        frontier += [f"{path}{link}/" for link in links if not trap(f"{path}{link}/")]
        assert len(frontier) <= most
    assert len(frontier) > len(links)


@given(st.lists(st.sampled_from([*"/-?&=0", "calendar", "date", "year", "2026", "13", "99"])))
def test_any_address_gets_an_answer(pieces):
    assert isinstance(trap("/" + "".join(pieces)), str | None)


@pytest.mark.slow
def test_no_link_of_a_real_page_is_cut(shared_data):
    with (shared_data / "pairs/pairs.csv").open(encoding="utf-8") as file:
        pages = {row["url"]: row["old"] for row in csv.DictReader(file)}
    found = [
        link.url
        for url, name in pages.items()
        for link in read_links(
            gzip.decompress((shared_data / "pairs" / name).read_bytes()), url=url
        )
    ]
    assert len(found) > 20 * len(pages) > 0
    assert [url for url in found if trap_in(url, now=NOW)] == []
