"""What decides, without a browser, whether a page must be rendered again."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl import urls
from recrawl.config.load import schedule_for
from recrawl.crawl.frontier.renders import section_of
from recrawl.crawl.keys import reading_key, timing_key
from recrawl.fetch.fetcher import Fetched
from recrawl.model.work import Response
from recrawl.render import recipes

NOW = 1_800_000_000
WORDS = st.lists(st.text("abc012 ", max_size=6), max_size=4)


def answer(request_id, values):
    body = json.dumps({"values": values, "request": request_id}).encode()
    return Fetched(Response("https://example.com/", 0, status=200), body)


@given(WORDS, WORDS)
def test_a_restless_token_hides_no_other_change(old, new):
    places = recipes.restless_places(answer("r-1", old), answer("r-2", old), "")
    before, after = (
        recipes.digest(each, places) for each in (answer("r-1", old), answer("r-3", new))
    )
    assert (before == after) == (old == new)


def test_a_token_that_the_page_shows_is_not_restless():
    assert recipes.restless_places(answer("41", []), answer("42", []), "Berths free: 41") == ()


@pytest.mark.parametrize(
    ("query", "left"),
    [
        (f"_={NOW}123&id=7", "_=&id=7"),
        (f"t={NOW - 5}&r=0.123456789012", "t=&r="),
        ("id=1234567890&since=1700000000000&lat=50.123456789", None),
    ],
)
def test_only_the_present_time_and_random_fractions_are_stamps(query, left):
    assert recipes.unstamped(f"/{NOW}?{query}", NOW) == f"/{NOW}?{left or query}"


@pytest.mark.parametrize(
    ("body", "is_receipt"),
    [(b"", True), (b'{"status": "OK"}', True), (b'{"open": true}', False), (b"[]", False)],
)
def test_an_empty_list_is_data_and_no_receipt(body, is_receipt):
    assert recipes.is_receipt(body) == is_receipt


@pytest.mark.parametrize(
    ("fragment", "route"),
    [("#/a b", "#/a%20b"), ("#!a", "#!a"), ("#/", ""), ("#!/", ""), ("#top", ""), ("", "")],
)
def test_hash_routes(fragment, route):
    assert urls.route_of(f"https://example.com/{fragment}") == route


def test_sections():
    paths = ("/a", "/#/a/b", "/2026/a", "/2025/b?x=/", "/shop/a/b")
    found = [section_of(f"https://example.com{path}").removeprefix("example.com") for path in paths]
    assert found == ["/", "/", "/0", "/0", "/shop"]


def test_only_rendering_changes_a_sites_keys():
    def keys(**settings):
        schedule = schedule_for(["example.com"], **settings)
        return reading_key(schedule.sites[0], schedule), timing_key(schedule.sites[0], schedule)

    reading, timing = keys()
    never = {"match": "/a", "render": "never"}
    assert keys(render="never", render_budget=9, rule=[never]) == (reading, timing)
    for rendering in (keys(render="auto"), keys(rule=[never | {"render": "auto"}])):
        assert rendering[0] != reading and rendering[1] == timing
