import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.diff import align
from tests.detect.pages import article, between, first, listing
from tests.report.archive import describe_edit


def described(old, new):
    return describe_edit(*(first(article(f"<p>{text}</p>")).document for text in (old, new)))


def test_separate_places_are_joined_and_counted():
    edit = described("Ann sold the old boat on Monday.", "Bea sold the old boat last Friday.")
    assert (edit.removed_text, edit.added_text) == ("Ann … on Monday", "Bea … last Friday")
    assert (edit.words_changed, edit.headline_changed) == (3, False)


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("It took 40 days.", "It took 14 days.", True),
        ("It cost 40 $ then.", "It cost 40 € then.", True),
        ("It took forty days.", "It took fourteen days.", True),
        ("Forty days passed.", "Then forty days passed.", False),
        ("有40人", "有14人", True),
        ("It took 40 days.", "It took 40 nights.", False),
        ("It sailed.", "It sailed. That was in 1998.", False),
    ],
)
def test_a_number_changed_when_one_figure_gave_way_to_another(old, new, changed):
    assert described(old, new).number_changed is changed


@pytest.mark.parametrize(
    ("text", "is_notice"),
    [
        ("Correction: we misnamed the captain of the ferry.", True),
        ("This article was amended on 3 May to name the captain.", True),
        ("Korrektur: Der Name des Kapitäns war falsch angegeben.", True),
        ("【訂正】船長の名前に誤りがありました。おわびします。", True),
        ("Analysts expect a correction in the price of fuel this year.", False),
    ],
)
def test_a_correction_notice_is_recognised(text, is_notice):
    assert between(article(), article(end=f"<p>{text}</p>")).edit.notice_added is is_notice


def test_a_notice_counts_even_in_the_footer_of_the_article():
    notice = "<footer>Correction: we misnamed the captain of the ferry.</footer>"
    assert between(article(), article(end=notice)).edit.notice_added


def test_the_order_of_a_listing_is_not_described():
    edit = describe_edit(*(first(listing(order)).document for order in ([1, 2, 3], [3, 2, 1])))
    assert (edit.removed_text, edit.added_text, edit.words_changed) == ("", "", 0)


@pytest.mark.parametrize("cells", [4, 10_000])
@given(st.lists(st.integers(0, 9)), st.lists(st.integers(0, 9)))
def test_hunks_turn_the_old_sequence_into_the_new(cells, old, new):
    patched = list(old)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(align, "_MAX_CELLS", cells)
        for hunk in reversed(align.hunks(old, new)):
            patched[hunk.removed] = new[hunk.added]
    assert patched == new
