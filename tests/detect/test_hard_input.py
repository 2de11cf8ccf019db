import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recrawl.errors import RecrawlError
from recrawl.model.document import Baseline, Rules, Verdict
from tests.detect.pages import article, between, first, paragraph, sentence

PIECES = [
    *("<p>", "</p>", "<h1>", "</h1>", "<h2>", "<div class=ad>", "<div class=teaser>", "</div>"),
    *("<a href=/x>", "<a href='http://[bad'>", "</a>", "<main>", "<aside>", "<table><td>", "<li>"),
    *(
        "<br>",
        "<title>",
        "</title>",
        "<button>",
        "<img src=a>",
        "<svg>",
        "</html>",
        "<o:p>",
        "<!--",
    ),
    *("<script type=application/ld+json>", '{"@type": "Article", "author": [1]}', "</script>"),
    *("<link rel=canonical href=//>", "<noscript>", "404", "5 min ago", "\0", "\x0b", "&#xD800;"),
    *("Subscribe", "\uffff", " | ", sentence(0, 6), paragraph(1), paragraph(2) * 4),
]
soup = st.lists(st.sampled_from(PIECES), max_size=25).map(lambda parts: "".join(parts).encode())
bodies = st.one_of(soup, st.binary(max_size=30), st.just(article().encode()))


@pytest.mark.slow
@settings(max_examples=150)
@given(bodies, bodies, st.sampled_from([Rules(), Rules(select=("p", "//@href"), drop=("li",))]))
def test_any_two_bodies_get_a_verdict_that_a_repeat_does_not_change(old, new, rules):
    finding = between(old, new, rules=rules)
    baseline = Baseline(new if finding.changed else old, memory=finding.memory)
    assert not first(new, previous=baseline, rules=rules).changed
    assert not finding.changed or finding.edit.words_changed > 0


@pytest.mark.parametrize("body", ["<div>" * 5000 + "deep", "[" * 5000 + "]" * 5000])
def test_nesting_beyond_the_limit_is_an_error_that_names_it(body):
    with pytest.raises(RecrawlError, match=r"limit of \d+"):
        first(body)


def test_a_story_under_many_unclosed_elements_is_still_read():
    old, new = ("<div class=meta>" * 1500 + f"<p>{paragraph(0)} {word}.</p>" for word in "AB")
    assert between(old, new).verdict is Verdict.EDIT


@pytest.mark.slow
def test_one_word_is_found_in_a_text_too_long_for_an_exact_alignment():
    lines = [f"line {n}" for n in range(25_000)]
    edit = between("\n".join(lines), "\n".join(lines).replace("line 17000", "mine 17000")).edit
    assert (edit.removed_text, edit.added_text) == ("line", "mine")
