"""Patterns proposed from a place of an edit, and which past alerts they would have hidden."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import recrawl
from recrawl.config.editing import permitted
from recrawl.config.patterns import compile_regex
from recrawl.detect.wording import wording
from recrawl.diff.marking import marked, places, sentences
from recrawl.diff.passages import Passage
from recrawl.errors import UsageError
from recrawl.manage import ignoring
from recrawl.manage.proposals import proposals
from recrawl.model.document import EditPlace, Rules
from recrawl.store.queries.neighbours import within_reach
from recrawl.store.reader import reading
from tests.support import pages


def proposed(old, new):
    (sentence, *_) = sentences(marked(Passage(old, new)))
    return proposals(EditPlace("body", *next(places(sentence))), f"A\n{old}", f"A\n{new}")


def hides(proposal, old, new):
    rules = Rules(ignore=(proposal.pattern,))
    return wording(old, rules) == wording(new, rules)


@pytest.mark.parametrize(
    ("frame", "old", "new", "later"),
    [
        ("The river stands at {} metres at the weir.", "2.4", "2.7", "11.05"),
        ("Gate 7 is shut. It has 7 of {} lanes open.", "9", "7", "12"),
        ("Signatures so far: {}", "1,204", "1,310", "98"),
        ("Today's duty chemist is {} until midnight.", "Boyle", "Nandi", "van der Berg"),
        ("Your host tonight is {}. Doors open early.", "Ann", "Bo", "Cy Twombly"),
        ("{} is on the desk this evening.", "Ann", "Bo", "Cy Twombly"),
        ("現在の待ち時間は{}分です。", "15", "40", "120"),
        ("وصل عدد الزوار إلى {} زائر اليوم.", "١٢", "١٥", "٣٤٠"),
        ("Price (net) [EUR]: {} * 2 units", "5", "6", "7.50"),
    ],
)
def test_the_first_proposal_hides_its_kind_and_no_other_edit(frame, old, new, later):
    first = proposed(frame.format(old), frame.format(new))[0]
    assert hides(first, frame.format(new), frame.format(later))
    assert not hides(first, f"{frame.format(new)}\n5 died.", f"{frame.format(later)}\n6 died.")


_WORDS = ["a", "The", "12", "3.5", "(", "*", ".", ":", "語", "\\", "|", "“", "-", "é", "$", "٣"]
_LINE = st.lists(st.sampled_from(_WORDS), max_size=8).map(" ".join)


@given(_LINE, _LINE)
def test_any_place_gets_only_patterns_that_can_be_saved(old, new):
    for sentence in sentences(marked(Passage(old, new))):
        for place in places(sentence):
            for each in proposals(EditPlace("body", *place), old, new):
                assert not compile_regex(each.pattern).search("")
                permitted.check("site", {"ignore": each.pattern}, is_shared=True)


def test_a_paragraph_that_comes_is_known_by_its_label():
    new = "Read more: Ferry fares to rise"
    found = proposals(EditPlace("body", "", new, new), "Story.", f"Story.\n{new}")
    assert [hides(each, "Story.", "Story.\nRead more: Mayor quits") for each in found] == [
        False,
        True,
    ]
    assert found[1].meaning == "Every paragraph that begins “Read more:”"


@pytest.mark.parametrize("pattern", ["", " ", "(", "x*"])
def test_useless_patterns_are_refused(pattern):
    with pytest.raises(UsageError):
        ignoring.consequences([], Rules(ignore=(pattern,)))


def test_the_alerts_that_go_are_those_that_the_crawler_would_not_have_raised(crawler, site):
    def story(word, more="calm"):
        return pages.story("a", word, before=f"<p>The harbour master said the sea was {more}.</p>")

    for step in (story("12"), story("15"), story("19", "rough"), story("19", "wild")):
        site.routes["/a"] = step
        crawler.again("/a", depth=0)
    seqs = crawler.column("SELECT seq FROM changes ORDER BY seq")
    with reading(crawler.data) as connection:
        changes, has_more = ignoring.changes_around(connection, seqs[0])
    change = changes[0]
    assert ([each.seq for each in changes], has_more) == ([seqs[0], seqs[2], seqs[1]], False)
    pattern = change.proposals_for(change.places[0])[0].pattern
    found = ignoring.consequences(changes, Rules(ignore=(pattern,)))
    assert found.tried == 3
    assert [[each.seq for each in group] for group in (found.gone, found.shrunk)] == [
        seqs[:1],
        seqs[1:2],
    ]
    trials = recrawl.try_rules(crawler.data, ignore=pattern)
    assert [trial.outcome for trial in trials] == ["stays", "stays", "goes"]


def test_fewer_changes_are_read_where_their_texts_lie_far_apart():
    def rows(step):
        at = [{"seq": n, "stretch": n * step} for n in range(200)]
        return [{"old": each, "new": each} for each in at]

    assert (len(within_reach(rows(0))), len(within_reach(rows(1)))) == (200, 10)
