import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.parse.words import tokens
from recrawl.report import diffs
from recrawl.report.diffs import Passage
from recrawl.report.markup import diff_text
from recrawl.report.terminal import wrapped


def shown(old, new, **options):
    return [diff_text(each) for each in diffs.excerpts(diffs.passages(old, new, **options))]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "It rained. He is not guilty. So.",
            "It rained. He is guilty. So.",
            "He is [-not-] guilty.",
        ),
        ("He is guilty.", "He is not guilty.", "He is {+not+} guilty."),
        ("He left early today.", "He left early.", "He left early [-today-]."),
        ("Sadly he left", "he left", "[-Sadly-] he left"),
        ("he left at last", "he left", "he left [-at last-]"),
        ("Yes, he said", "Yes he said", "Yes[-,-] he said"),
        ("So. Dr. Roe paid £5. Ok.", "So. Dr. Roe paid £6. Ok.", "Dr. Roe paid [-£5-] {+£6+}."),
        (
            "天气很好。共有三人受伤。完。",
            "天气很好。共有五人受伤。完。",
            "共有[-三-] {+五+}人受伤。",
        ),
        ("In stock", "Sold out", "[-In stock-] {+Sold out+}"),
        (
            "It was said by two men of the town on the night in question.",
            "It was said by a friend of his on the night in question.",
            "It was said by [-two men of the town-] {+a friend of his+} on the night in question.",
        ),
    ],
)
def test_a_change_is_shown_in_its_sentence(old, new, expected):
    assert shown(old, new) == [expected]


def test_unrelated_paragraphs_are_not_spliced_together():
    old = "The mayor opened the bridge at noon, before a large and very cheerful crowd of walkers."
    new = "Police closed the road after a lorry shed its load of timber across both of its lanes."
    assert shown(old, new) == [f"[-{old}-]", f"{{+{new}+}}"]


def test_a_moved_paragraph_is_told_once_and_a_shuffled_listing_not_at_all():
    assert shown("A a.\nB b.\nC c.", "B b.\nC c.\nA a.") == ["(moved) A a."]
    assert shown("A a.\nB b.\nC c.", "B b.\nC c.\nA a.", ordered=False) == []


def test_splitting_a_paragraph_changes_no_words():
    assert shown("One came by. Two went off.", "One came by.\nTwo went off.") == []


def test_an_endless_sentence_is_cut_on_both_sides():
    filler = " ".join(f"w{n}" for n in range(500))
    (excerpt,) = shown(f"{filler} old {filler}", f"{filler} new {filler}")
    assert excerpt.startswith("… w") and excerpt.endswith(" …") and len(excerpt) < 300


@pytest.mark.parametrize(
    ("old", "new", "figure"),
    [
        ("It cost £5 in all", "It cost $5 in all", True),
        ("Some forty came in", "Some forty-two came in", True),
        ("A third of them left", "A fifth of them left", True),
        ("They came in 2020", "They left in 2020", False),
        ("They came early", "They came early, in 2020", False),
        ("Often they came", "Tense they came", False),
    ],
)
def test_a_figure_has_changed_when_one_gives_way_to_another(old, new, figure):
    assert diffs.changes_a_figure(diffs.marked(Passage(old, new))) is figure


_LINES = st.lists(st.sampled_from(["a", "bb", "the", "12", "so.", "yes,", "東", "(x)"]), min_size=1)


@given(_LINES, _LINES)
def test_both_texts_can_be_read_back_from_a_diff(old, new):
    pieces = diffs.marked(Passage(" ".join(old), " ".join(new)))
    for words, other in ((old, "added"), (new, "removed")):
        kept = [token for piece in pieces if piece.kind != other for token in tokens(piece.text)]
        assert kept == tokens(" ".join(words))


def test_wrapping_keeps_the_indent_and_never_breaks_an_address():
    url = "https://echo.test/" + "a-" * 30
    assert wrapped(f"  see also {url} now", 20) == f"  see also\n    {url}\n    now"
