from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import recrawl
from recrawl.diff import marking
from recrawl.diff.edits import describe_passages
from recrawl.diff.passages import Passage, changed_passages
from recrawl.model.document import Document, Kind
from recrawl.parse.words import tokens
from recrawl.report.markup import diff_text
from recrawl.report.terminal import wrapped
from tests.report.archive import Archive


def shown(old, new, **options):
    return [diff_text(each) for each in marking.excerpts(changed_passages(old, new, **options))]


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
    assert marking.changes_a_figure(marking.marked(Passage(old, new))) is figure


_LINES = st.lists(st.sampled_from(["a", "bb", "the", "12", "so.", "yes,", "東", "(x)"]), min_size=1)


@given(_LINES, _LINES)
def test_both_texts_can_be_read_back_from_a_diff(old, new):
    pieces = marking.marked(Passage(" ".join(old), " ".join(new)))
    for words, other in ((old, "added"), (new, "removed")):
        kept = [token for piece in pieces if piece.kind != other for token in tokens(piece.text)]
        assert kept == tokens(" ".join(words))


def test_wrapping_keeps_the_indent_and_never_breaks_an_address():
    url = "https://echo.test/" + "a-" * 30
    assert wrapped(f"  see also {url} now", 20) == f"  see also\n    {url}\n    now"


def edit_of(old, new):
    documents = (Document(Kind.ARTICLE, "", text, "", 0, 0, "") for text in (old, new))
    return describe_passages(*documents, [(old, new)])


@pytest.mark.parametrize(
    ("old", "new", "figure"),
    [
        ("12 died and 30 were hurt", "30 died and 12 were hurt", True),
        ("It ended 2 : 1", "It ended 1 : 2", True),
        ("Dead\n12\nHurt\nIn all\n30", "Dead\n30\nHurt\nIn all\n12", True),
        ("Prices\n12\n30", "Prices\n14\n31", True),
        ("Tides " + "10.5 11.5 12.5 " * 9, "Tides " + "13.5 14.5 15.5 " * 9, True),
        ("In 2020, some 5 people died", "Some 5 people died in 2020", False),
        ("It sailed in 1998. All cheered.", "It sailed. All cheered for 5 days.", False),
        ("Both men, 40, left town", "The pair aged 40 and 9 left town", False),
    ],
)
def test_sql_the_digest_and_the_diff_agree_on_a_figure(tmp_path, old, new, figure):
    archive = Archive(tmp_path)
    with archive.run(0):
        archive.publish("a", "Crash", old)
    with archive.run(1):
        archive.rewrite("a", "Crash", new)
    assert recrawl.query(tmp_path, "SELECT number_changed FROM changes").rows == [(figure,)]
    assert [edit.number_changed for edit in archive.digest().edits] == [figure]
    assert (
        any(map(marking.changes_a_figure, marking.excerpts(changed_passages(old, new)))) is figure
    )


def places_of(old, new):
    pieces = map(marking.marked, changed_passages(old, new))
    return [
        place for each in pieces for x in marking.sentences(each) for place in marking.places(x)
    ]


def test_each_place_has_its_words_and_its_sentence():
    old = "It rained. He is not guilty of 3 thefts. So.\nThis went."
    assert places_of(old, "It rained. He is guilty of 4 thefts. So.") == [
        ("This went.", "", "This went.", 0),
        ("not", "", "He is guilty of 4 thefts.", 6),
        ("3", "4", "He is guilty of 4 thefts.", 16),
    ]


def test_wrapping_a_text_anew_hides_no_word_and_adds_none():
    old = "The fare to the island\nis nine pounds for all\nwho sail before noon."
    edit = edit_of(old, "The fare to\nthe island is ten pounds\nfor all who sail before noon.")
    assert (edit.removed_text, edit.added_text, edit.words_changed) == ("nine", "ten", 1)


def test_a_paragraph_that_replaces_another_counts_once():
    assert edit_of("north " * 30, "south " * 20).words_changed == 30


@pytest.mark.parametrize("joint", ["\n", " "])
def test_every_changed_figure_of_a_long_table_is_a_place_of_bounded_size(joint):
    old, new = (joint.join(f"depot{n} holds {n}.{k}" for n in range(1000)) for k in (1, 2))
    found = places_of(old, new)
    assert [place[:2] for place in found] == [(f"{n}.1", f"{n}.2") for n in range(1000)]
    assert all(place.added in place.sentence and len(place.sentence) < 300 for place in found)


_TEXTS = st.lists(_LINES.map(" ".join), max_size=6).map("\n".join)


@given(_TEXTS, _TEXTS)
def test_the_places_account_for_every_word_that_went_or_came(old, new):
    words = Counter(tokens(old))
    for place in places_of(old, new):
        words.subtract(tokens(place.removed))
        words.update(tokens(place.added))
    assert words == Counter(tokens(new))
    assert edit_of(old, new).words_changed or tokens(old) == tokens(new)


@given(_TEXTS, _TEXTS)
def test_the_whole_diff_reads_as_the_new_text(old, new):
    pieces = [piece for line in marking.whole(old, new) for piece in line]
    assert [x for p in pieces if p.kind != "removed" for x in tokens(p.text)] == tokens(new)


@given(_LINES, _LINES)
def test_a_sentence_can_be_marked_again_from_its_places(old, new):
    for sentence in marking.sentences(marking.marked(Passage(" ".join(old), " ".join(new)))):
        ((first, again),) = marking.remarked(list(marking.places(sentence)))
        assert (first, diff_text(again).split()) == (0, diff_text(sentence).split())
