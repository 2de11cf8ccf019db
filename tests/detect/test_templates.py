"""What belongs to a site's template is no edit of its pages."""

from dataclasses import replace

import pytest

from recrawl.detect import reasons
from recrawl.detect.memory import Memory
from recrawl.detect.profile import HostProfile
from recrawl.model.document import Verdict
from tests.detect.pages import HEADLINE, NEWS, Watch, article, between, first, listing, paragraph

PLEA = "<p>Good reporting costs money, and every reader can help us to go on.</p>"
APPEAL = "<p>Enjoyed this story? Sign up for our morning letter.</p>"
CORRECTION = "<p>Correction: an earlier version misspelt the captain's name.</p>"
SITE_LINE = (
    "<p>The Gazette has been printed on the island since {}, and is owned by its readers.</p>"
)


def redesigned(texts=None, title=HEADLINE, end=""):
    texts = texts or [paragraph((0, n)) for n in range(8)]
    story = "".join(f"<div class=x-para>{text}</div>" for text in texts)
    return (
        f"<header class=x-head><a href=/>Gazette</a></header><div class=x-top><h1>{title}</h1>"
        f"<div class=x-tool>Enlarge image</div></div><section class=x-body>{story}{end}"
        "<div class=x-note>Our reporters follow a code of conduct.</div></section>"
    )


def learnt_from(**parts):
    profile = HostProfile()
    for key in range(1, 6):
        profile = profile.learn(first(article(key=key, **parts), host=profile).sightings)
    return profile


@pytest.mark.parametrize("title", [HEADLINE, HEADLINE.upper(), f"Local | {HEADLINE}"])
def test_the_same_story_in_another_template_is_no_edit(title):
    finding = between(article(top="<div>Open gallery</div>"), redesigned(title=title))
    assert (finding.reason, finding.is_redesign) == (reasons.REDESIGN, True)


def test_an_edit_made_with_a_redesign_is_still_an_edit():
    texts = [paragraph((0, n)) for n in range(8)]
    assert between(article(), redesigned([f"Not {texts[0]}", *texts[1:]])).changed
    assert between(article(), redesigned(texts[:-1])).changed
    assert between(article(), redesigned(end=CORRECTION)).edit.notice_added
    assert between(article(), redesigned(title="Ferry service to end")).edit.headline_changed


@pytest.mark.parametrize(("old", "new"), [("", PLEA), (PLEA, ""), (PLEA, APPEAL)])
def test_pages_that_gain_or_lose_the_same_block_have_the_same_key(old, new):
    keys = {between(article(end=old, key=n), article(end=new, key=n)).template_key for n in (1, 2)}
    other = between(article(), article(end="<p>It sailed.</p>")).template_key
    assert len(keys) == 1 and keys.isdisjoint({"", other})


@pytest.mark.parametrize(
    "new",
    [
        article(end=SITE_LINE.format(1890) + CORRECTION),
        article(end=SITE_LINE.format(1980)),
        article("<p>He denies it.</p>", end=SITE_LINE.format(1890)),
        article(end=SITE_LINE.format(1890) + PLEA, title="Ferry service to end"),
    ],
)
def test_a_correction_is_never_taken_for_the_template(new):
    host = learnt_from(end=SITE_LINE.format(1890) + CORRECTION)
    finding = between(article(end=SITE_LINE.format(1890)), new, host=host)
    assert (finding.verdict, finding.template_key) == (Verdict.EDIT, "")


def test_a_plea_that_new_stories_carry_may_be_added_to_old_ones():
    finding = between(article(), article(end=PLEA), host=learnt_from(end=PLEA))
    assert finding.reason == reasons.TEMPLATE


def test_an_appeal_below_a_news_story_is_no_edit_even_on_a_lone_pair():
    assert between(article(head=NEWS), article(head=NEWS, end=APPEAL)).reason == reasons.TEMPLATE


def test_prose_beside_many_stories_may_be_reworded():
    old, new = (article(footer=SITE_LINE.format(word)) for word in ("spring", "autumn"))
    assert between(old, new).changed
    assert not between(old, new, host=learnt_from(footer=SITE_LINE.format("spring"))).changed


@pytest.mark.parametrize("old", [article(), listing(range(9))])
@pytest.mark.parametrize("title", ["This domain is for sale", "gazette.example salgai dago"])
def test_a_long_parking_page_is_a_wall(old, title):
    prose = "".join(f"<p>{paragraph(('parked', n))}</p>" for n in range(11))
    assert between(old, f"<title>{title}</title><h1>{title}</h1>{prose}").verdict is Verdict.WALL


def test_what_an_earlier_extractor_saw_and_passed_over_raises_no_alert():
    stored, last = (article(footer=SITE_LINE.format(word)) for word in ("spring", "autumn"))
    watch, seen = Watch(stored), Memory.from_bytes(first(last).memory)
    document = replace(seen.reading.document, extractor="recrawl/2")
    seen = replace(seen, reading=replace(seen.reading, document=document, asides=(), markup=()))
    watch.baseline = replace(watch.baseline, memory=seen.to_bytes())
    assert not watch.visit(last).changed
    assert watch.visit(stored).changed
