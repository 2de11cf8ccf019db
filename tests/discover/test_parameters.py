from collections import deque
from itertools import product
from random import Random
from urllib.parse import parse_qsl, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recrawl.discover.parameters import Action, ParameterBook

SITE = "https://example.com"
shuffles = st.integers().map(Random)


def grid(path, **options):
    rows = (zip(options, values, strict=True) for values in product(*options.values()))
    return [f"{SITE}{path}?" + "&".join(f"{name}={value}" for name, value in row) for row in rows]


GALLERY = grid("/gallery", sort="abcd", size="sml", format=("jpg", "png"), user="01")


def crawl(urls, text_of, book=None, shuffle=None):
    """Ask about every address before each answer arrives. Returns those fetched and those lost."""
    book = book or ParameterBook()
    waiting = shuffle.sample(urls, len(urls)) if shuffle else urls
    out, fetched, lost = deque(), [], []

    def text(url):
        return text_of(dict(parse_qsl(urlsplit(url).query), path=urlsplit(url).path))

    while waiting or out:
        asked, waiting = waiting, []
        for url in asked:
            advice = book.advise(url)
            if advice.action is Action.FETCH:
                out.append(url)
            elif advice.action is Action.WAIT:
                assert out, "told to wait for nothing"
                waiting.append(url)
            elif text(advice.copy_of) != text(url):
                lost.append(url)
        if out:
            fetched.append(out.popleft())
            book.record(fetched[-1], text(fetched[-1]))
    return fetched, lost


@pytest.mark.slow
@settings(max_examples=40)
@given(st.none() | shuffles)
def test_the_gallery_costs_few_fetches_in_any_order(shuffle):
    fetched, _ = crawl(GALLERY, lambda _: "photos", shuffle=shuffle)
    assert len(fetched) <= 12


WORLDS = {
    "ids": (grid("/read", id=range(20)), lambda q: q["id"]),
    "ids, mostly gone": (grid("/read", id=range(30)), lambda q: str(q["id"] == "29")),
    "empty last pages": (grid("/list", page=range(1, 31)), lambda q: str(min(int(q["page"]), 4))),
    "unknown name for paging": (
        grid("/list", blad=range(1, 31)),
        lambda q: str(min(int(q["blad"]), 4)),
    ),
    "sorted pages that run empty": (
        grid("/list", page=range(1, 9), sort="abcd"),
        lambda q: q["page"] + (q["sort"] if int(q["page"]) < 3 else " is empty"),
    ),
    "one full section": (
        grid("/list", section="abcde", page=range(1, 7)),
        lambda q: str((q["section"], q["page"]) == ("a", "1")),
    ),
    "words, mostly empty": (
        grid("/list", rubric=map("".join, product("ab", repeat=5))),
        lambda q: str(q["rubric"] == "aaaaa"),
    ),
    "one option matters": (GALLERY, lambda q: q["size"]),
    "one translated story": (
        grid("/read", id=range(10), lang=("en", "cy")),
        lambda q: q["id"] + (q["lang"] if q["id"] == "9" else ""),
    ),
    "matters on one path": (
        [url for path in "abcdez" for url in grid(f"/{path}", view="abcdefgh")],
        lambda q: q["path"] + (q["view"] if q["path"] == "/z" else ""),
    ),
}


@pytest.mark.parametrize("name", WORLDS)
@settings(max_examples=10)
@given(shuffles)
def test_no_page_is_lost_in_any_order(name, shuffle):
    urls, text_of = WORLDS[name]
    for order in (urls, urls[::-1], shuffle.sample(urls, len(urls))):
        assert crawl(order, text_of)[1] == []


def test_a_tag_on_stories_told_apart_by_id_is_learned():
    fetched, lost = crawl(grid("/read", id=range(30), via="abc"), lambda q: q["id"])
    assert (len(fetched) < 55, lost) == (True, [])


def test_a_token_that_is_new_every_time_is_learned_and_spot_checked():
    urls = grid("/news", token=[f"{number * 7919:x}-token" for number in range(100)])
    fetched, _ = crawl(urls, lambda _: "news")
    assert len(fetched) <= 16
    assert urls.index(fetched[-1]) > 80


def test_a_failed_spot_check_ends_the_trust():
    book = ParameterBook()
    crawl(grid("/a", view=[f"{number}-old" for number in range(10)]), lambda _: "same", book)
    urls = grid("/a", view=[f"{number}-new" for number in range(36)])
    fetched, _ = crawl(urls, lambda q: q["view"], book)
    assert fetched[-20:] == urls[-20:]


@pytest.mark.parametrize("name", ["id", "x"])
def test_a_parameter_that_matters_is_not_serialised(name):
    book, urls = ParameterBook(), grid("/read", **{name: range(50)})
    crawl(urls[:2], lambda q: q[name], book)
    assert {book.advise(url).action for url in urls[2:]} == {Action.FETCH}


def test_errors_teach_nothing_and_block_nothing():
    assert sorted(crawl(GALLERY, lambda _: None)[0]) == sorted(GALLERY)


def test_the_user_overrides_what_is_learned():
    names = ["sort", "size", "format", "user"]
    assert len(crawl(GALLERY, lambda _: "photos", ParameterBook(keep=names))[0]) == 48
    assert len(crawl(GALLERY, lambda _: "photos", ParameterBook(drop=names))[0]) == 1


def test_reordered_parameters_are_a_copy_but_reordered_values_are_not():
    urls = [f"{SITE}/a?{query}" for query in ("x=1&y=2", "y=2&x=1", "z=1&z=2", "z=2&z=1", "7", "8")]
    assert crawl(urls, lambda _: "text")[0] == [urls[0], *urls[2:]]


def test_what_was_learned_outlives_the_run():
    book = ParameterBook()
    crawl(GALLERY[:40], lambda _: "photos", book)
    book.advise(f"{SITE}/gallery?sort=z")  # never answered, as when a run is killed
    restored = ParameterBook(book.save())
    assert len(crawl(GALLERY[40:], lambda _: "photos", restored)[0]) <= 1


def test_the_saved_form_is_bounded_and_keeps_what_spares_fetches():
    book = ParameterBook()
    crawl(GALLERY, lambda _: "photos", book)
    for number in range(2000):
        book.record(f"{SITE}/story-{number}?via={'x' * 500}", str(number))
    assert len(book.save()) <= 128 * 1024
    assert len(crawl(GALLERY[-8:], lambda _: "photos", ParameterBook(book.save()))[0]) <= 2
