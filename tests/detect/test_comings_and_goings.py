"""Whole boxes that come or go: a next story, a document's card, a listing's notice."""

import pytest

from recrawl.model.document import Verdict
from tests.detect.pages import (
    HEADLINE,
    NEWS,
    Watch,
    between,
    first,
    listing,
    page,
    paragraphs,
    sentence,
    teaser,
)

H1, H2, BYLINE = "<h1>{}</h1>", "<h2>{}</h2>", "<p>By Ann Lee</p>"
NOTICE = "No boats will sail on Sunday."


def story(tag, head, below="", end="", heading=H1):
    own = f"{heading.format(HEADLINE)}<div>{paragraphs(range(6))}{end}</div>"
    return page(f"<{tag} class=story>{own}</{tag}>{below}", head=head)


def box(heading, key=1, tag="div", length=5):
    return f"<{tag}>{heading.format(sentence(key, 7))}{paragraphs(range(length), key)}</{tag}>"


@pytest.mark.parametrize("tag", ["div", "section"])
@pytest.mark.parametrize(
    ("own", "head", "heading"),
    [
        ("div", NEWS, H1),
        ("article", "", H1),
        ("div", "", H1 + BYLINE),
        ("article", NEWS, H2),
        ("div", NEWS, H2 + BYLINE),
        ("div", NEWS, H2 + "<div class=date>Friday</div>"),
        ("section", NEWS, H2 + "<time>2 March 2024, 10:15</time>"),
    ],
)
def test_the_next_story_may_come_in_a_plain_box(own, head, heading, tag):
    one, two = box(heading, 1, tag), box(heading, 2, tag, 14)
    visits = [story(own, head, below) for below in (one, two, one + two, "")]
    assert Watch(story(own, head)).verdicts(visits) == [Verdict.NOISE] * 4
    edited = story(own, head, two, "<p>It sailed.</p>")
    assert between(visits[0], edited).edit.added_text == "It sailed."


@pytest.mark.parametrize(("tag", "is_edit"), [("section", True), ("article", False)])
def test_a_rewording_below_the_story_counts_unless_it_is_marked_as_another_article(tag, is_edit):
    below = box(H2, tag=tag).replace("</p>", " It will carry @ cars.</p>", 1)
    old, new = (story("article", NEWS, below.replace("@", x)) for x in ("forty", "fourteen"))
    assert between(old, new).changed == is_edit


def test_the_next_headline_may_be_known_by_its_class():
    heading = "<h2 class=headline>{}</h2>"
    old, new = (story("div", NEWS, below, heading=heading) for below in ("", box(heading)))
    assert not between(old, new).changed


@pytest.mark.parametrize(
    ("own", "head", "heading"),
    [
        ("section", NEWS, H2),
        ("section", "", H1),
        ("section", "", H1 + "<p class=updated>Last updated 2 March 2024</p>"),
        ("article", "", H2),
        ("div", "", H2 + "<time>2 March 2024</time>"),
        ("article", NEWS, "<h2>Background</h2>"),
        ("article", NEWS, "<h2>Correction: an earlier version misspelt the captain's name</h2>"),
        ("article", NEWS, "<time>10:15</time>" + H2 + BYLINE),
        ("div", NEWS, H2 + "<div class=time>5 minutes ago</div>"),
    ],
)
def test_a_section_or_a_timed_post_below_the_story_is_an_edit(own, head, heading):
    assert between(story(own, head), story(own, head, box(heading, tag="section"))).changed


@pytest.mark.parametrize("own", ["div", "article"])
def test_a_section_within_the_story_is_an_edit_however_it_is_headed(own):
    assert between(story(own, NEWS), story(own, NEWS, end=box(H1 + BYLINE))).changed


@pytest.mark.parametrize(("own", "length"), [("div", 1), ("div", 5), ("article", 5)])
def test_a_post_in_a_row_of_posts_is_an_edit(own, length):
    def live(keys):
        posts = "".join(box(H2 + BYLINE, key, length=length) for key in keys)
        return story(own, NEWS, f"<div class=posts>{posts}</div>")

    assert between(live([3, 2, 1]), live([4, 3, 2, 1])).changed


def test_a_story_may_repeat_its_headline_below_a_long_standfirst():
    top = f"<article><h1>{HEADLINE}</h1>{paragraphs(range(2), 9)}</article>"
    body = page(f"{top}<div><h1>{HEADLINE}</h1>{paragraphs(range(6))}<p>@</p></div>", head=NEWS)
    assert between(body.replace("@", "It sailed."), body.replace("@", "It sank.")).changed


def guidance(keys, around="<div>{}</div>", card=teaser, head=""):
    cards = around.format("".join(map(card, keys)))
    return page(f"<h1>Guidance</h1><div>{paragraphs(range(8))}</div>{cards}", head=head)


def dated(key):
    return teaser(key, extra="<p>2 March 2024</p>")


def with_a_button(key):
    words = f"<h3>{sentence(('h', key), 7)}</h3><p>{sentence(('t', key))}.</p>"
    return f"<div class=card><a href=/{key}>{words}</a></div>"


@pytest.mark.parametrize("card", [teaser, dated, with_a_button])
@pytest.mark.parametrize("keys", [[], [1], [1, 2], [1, 2, 3], range(1, 8)])
def test_a_card_added_to_a_document_is_a_change(card, keys):
    edit = between(guidance(keys, card=card), guidance([*keys, 9], card=card)).edit
    assert sentence(("h", 9), 7) in edit.added_text and sentence(("t", 9)) in edit.added_text


def test_teasers_may_rotate_beside_a_document():
    visits = map(guidance, ([2, 3], [3, 2], [4, 5, 2], [4, 5], [4, 5, 2], [], [6, 7]))
    assert Watch(guidance([1, 2])).verdicts(visits) == [Verdict.NOISE] * 7


@pytest.mark.parametrize(
    "settings",
    [
        {"around": "<aside>{}</aside>"},
        {"around": "<div class=related>{}</div>"},
        {"around": "<div class=promos>{}</div>"},
        {"around": "</main><div>{}</div><main>"},
        {"head": NEWS},
    ],
)
def test_a_rail_may_grow(settings):
    assert not between(guidance([1, 2], **settings), guidance([1, 2, 3], **settings)).changed
    assert sentence(("t", 1)) not in first(guidance([1, 2], **settings)).document.text


def test_a_clock_may_tick_in_a_card():
    old, new = (
        guidance([1], card=lambda key, n=n: teaser(key, extra=f"<p>{n} minutes ago</p>"))
        for n in (5, 9)
    )
    assert not between(old, new).changed


@pytest.mark.parametrize("count", [8, 40])
@pytest.mark.parametrize("at", [0, 4])
@pytest.mark.parametrize(
    "line", [f"<p>{NOTICE}</p>", "<h2>Harbour closed to all shipping today</h2>"]
)
def test_a_notice_that_leaves_a_still_listing_is_a_change_once(line, at, count):
    shown, gone = listing([*range(at), line, *range(at, count)]), listing(range(count))
    assert between(shown, gone).edit.removed_text in line
    verdicts = Watch(shown).verdicts([gone, shown, gone])
    assert verdicts == [Verdict.LISTING, Verdict.NOISE, Verdict.NOISE]


def test_a_notice_above_all_teasers_may_leave_along_with_one():
    edit = between(listing([f"<p>{NOTICE}</p>", *range(40)]), listing(range(39))).edit
    assert edit.removed_text == NOTICE


def unboxed(key, has_summary=True):
    summary = f"<p>{sentence(('t', key), 8)}.</p>" * has_summary
    return f"<h3><a href=/news/{key}>{sentence(('h', key), 7)}</a></h3>{summary}"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (["<h2>All about the harbour election</h2>", 50, 51], []),
        ([unboxed(50)], []),
        ([unboxed(50), unboxed(51)], [unboxed(51), unboxed(50, False)]),
        (["<p>Subscribe to our newsletter for the latest news.</p>"], []),
        (["<h2>Top stories today</h2>"], []),
    ],
)
def test_unlinked_words_may_leave_in_a_listings_churn(old, new):
    assert not between(listing([*old, *range(40)]), listing([*new, *range(40)])).changed
