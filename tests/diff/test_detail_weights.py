"""How much a change beside the words matters, alone and with an edit."""

from itertools import pairwise

import pytest

from recrawl.diff.significance.events import weighed
from recrawl.model.document import Detail, DetailName
from recrawl.model.records import Change, Event
from tests.diff.test_significance import edit_of


def change_of(*details, words=None):
    details = tuple(Detail(DetailName(name), *values) for name, *values in details)
    kind, edit = (Event.EDIT, edit_of(words)) if words else (Event.DETAILS, None)
    return weighed(Change(1, 1, kind, 0, 1, 2, "Title", edit, details=details))


@pytest.mark.parametrize(
    ("name", "gravest_first"),
    [
        ("byline", [("Ann Roe", "Staff"), ("Ann Roe", "Ann Roe and Li Wu")]),
        ("byline", [("Ann Roe", ""), ("", "Ann Roe")]),
        (
            "published",
            [
                ("2026-03-02", "2026-02-27"),
                ("2026-03-02", "2026-03-04"),
                ("2026-03-02 09:00 UTC", "2026-03-02 11:00 UTC"),
            ],
        ),
        ("robots", [("noarchive", "noarchive, noindex"), ("noindex", "none")]),
        ("picture", [("/a.jpg", ""), ("/a.jpg", "/b.jpg"), ("", "/b.jpg")]),
        ("link", [("https://a.test/x", "http://[b"), ("https://a.test/x", "https://www.a.test/y")]),
        ("title", [("It is not safe", "It is safe"), ("The old plant", "The old station")]),
    ],
)
def test_a_detail_is_tagged_with_its_name_and_weighed_by_what_became_of_it(name, gravest_first):
    changes = [change_of((name, *values)) for values in gravest_first]
    assert all(change.tags[0] == name for change in changes)
    assert all(1 > a.significance > b.significance > 0.05 for a, b in pairwise(changes))


def test_the_words_of_a_title_are_weighed_as_the_storys_are():
    assert change_of(("title", "Fire kills 3", "Fire kills 5")).tags == ("title", "figure")
    assert change_of(("title", "Fire kills 3", "Fire kills three")).tags == ("cosmetic", "title")


def test_a_detail_adds_to_its_edit_and_ends_its_being_cosmetic():
    byline, figure, comma = ("byline", "Ann Roe", ""), "It cost [12|21].", "So[,|] it goes."
    both = change_of(byline, words=figure)
    assert both.tags == ("figure", "byline")
    assert 1 > both.significance > change_of(words=figure).significance
    beside, alone = change_of(byline, words=comma), change_of(byline)
    assert (beside.significance, beside.tags) == (alone.significance, ("byline",))
    assert change_of(("title", "So, it goes", "So it goes"), words=comma).tags[0] == "cosmetic"


def test_many_links_weigh_as_one():
    links = [("link", f"https://a.test/{n}", f"https://a.test/{n}b") for n in range(30)]
    assert change_of(*links).significance == change_of(links[0]).significance
