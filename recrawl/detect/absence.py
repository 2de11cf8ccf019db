"""Recognise a 200 that is not the page: a wall, a paywall, an error, or a page without its content.

With an earlier version to go by, the main sign is the same in every language: its text is gone,
and little has taken its place. Phrases then only name the cause.
"""

import re

from recrawl.detect import phrases
from recrawl.detect.duplicates import surviving_share
from recrawl.model.document import Kind, Verdict
from recrawl.parse.blocks import Block
from recrawl.parse.furniture import Purpose
from recrawl.parse.headline import title_ends
from recrawl.parse.page import Page
from recrawl.parse.reading import Reading, Role
from recrawl.parse.stamps import is_notice
from recrawl.parse.words import size, tokens
from recrawl.urls import path_of

Absence = tuple[Verdict, str]

# Sizes, in letters.
_FEW_WORDS = 250
_PARAGRAPH = 700
_LONGEST_WALL = 3500
_OFFER_BLOCKS = 8
_PASSWORD = (
    "//input[@type='password'][not(ancestor::*[self::nav or self::header or self::footer"
    " or self::aside or self::dialog or @hidden or @role='dialog' or @aria-hidden='true'])]"
)


def find_absence(page: Page, new: Reading, old: Reading | None) -> Absence | None:
    """None if this is the page."""
    is_gone = False
    if old and old.lines:
        left = _share_left(old, new)
        if left < 0.7 and _is_paywall(page, new, old):
            return Verdict.PAYWALL, "the story is cut short behind an offer"
        if left >= 0.3 and _story_size(new):
            return None
        is_gone = left < 0.1 and (_story_size(old) > _FEW_WORDS or not new.lines)
    if old and not old.lines and old.headline and old.headline == new.headline:
        return None
    if found := _named_cause(page, new, is_gone):
        return found
    if old and old.selected and not new.selected:
        return Verdict.DROPOUT, "the selector matches nothing"
    if old and is_gone:
        return _unnamed_cause(page, new, old)
    if not new.lines and new.headline_position < 0 and not _has_any_content(page):
        return Verdict.DROPOUT, "nothing could be extracted"
    return None


def _share_left(old: Reading, new: Reading) -> float:
    texts = {line.text for line in new.lines}
    visible = set(new.keys)
    kept = sum(
        len(line.text)
        for line in old.lines
        if line.text in texts or (old.keys and old.keys[line.position] in visible)
    )
    share = kept / sum(len(line.text) for line in old.lines)
    if share >= 0.7:
        return share
    return max(
        share, surviving_share("\n".join(line.text for line in old.lines), new.document.text)
    )


def _story_size(reading: Reading) -> int:
    return sum(size(line.text) for line in reading.lines if line.role is not Role.LINK)


def _named_cause(page: Page, new: Reading, is_gone: bool) -> Absence | None:
    """The causes that show on the page itself, even at first sight."""
    if not page.all_blocks:
        if (
            re.search(r"<(?:no)?script|http-equiv=.?refresh", page.html, re.I)
            and not any(page.media)
            or phrases.CHALLENGE_MARKUP.search(page.html)
        ):
            return Verdict.WALL, "the page holds only a script"
    is_listing = new.document.kind is Kind.LISTING
    story_size = _story_size(new)
    if story_size > _LONGEST_WALL and not is_listing:
        return None
    if (
        page.metadata.is_article
        and page.metadata.published_at
        and story_size > _FEW_WORDS
        and not is_gone
    ):
        return None
    titles = [new.headline] if new.headline_position >= 0 else []
    titles += title_ends(page.head.title) or [page.head.title]
    texts = [line.text for line in new.lines] or [block.text for block in page.all_blocks]
    is_brief = sum(map(size, texts)) <= _FEW_WORDS
    is_short = story_size <= _PARAGRAPH
    if (is_short or is_listing) and any(_says_not_found(title) for title in titles):
        return Verdict.NOT_FOUND, "the page says that it was not found"
    if not is_listing and (is_brief or (is_gone and is_short)):
        if any(map(phrases.NOT_FOUND.search, texts if is_gone else texts[:2])) and not any(
            map(is_notice, texts)
        ):
            return Verdict.NOT_FOUND, "the page says that it was not found"
    if is_short and not is_listing:
        said = titles + (texts if is_brief or is_gone else [])
        if any(map(phrases.CHALLENGE.search, said)) or phrases.CHALLENGE_MARKUP.search(page.html):
            return Verdict.WALL, "a challenge to prove that a person is reading"
        if (is_brief or is_gone) and page.root.xpath(_PASSWORD):
            return Verdict.WALL, "a login form"
    if _is_consent(page, new, is_gone):
        return Verdict.WALL, "a consent page"
    return None


def _says_not_found(title: str) -> bool:
    """The phrase is most of the title, not a part of a headline."""
    found = phrases.NOT_FOUND.search(title)
    return bool(found and len(title) - len(found[0]) <= 16)


def _is_consent(page: Page, new: Reading, is_gone: bool) -> bool:
    """The text itself, and not a banner laid over it, is about consent and ends in a choice."""
    blocks = page.blocks
    if new.document.kind is Kind.LISTING and _story_size(new) > _FEW_WORDS:
        return False
    if new.lines and not is_gone:
        text = f"{new.headline}\n{new.document.text}"
        centre = new.lines[len(new.lines) // 2].position
        near = blocks[new.lines[0].position : new.lines[-1].position + 4]
        blocks = [block for block in near if not _is_in_banner(block, centre)]
    elif is_gone and new.lines:
        text = f"{new.headline}\n{new.document.text}"
    else:
        text = "\n".join(block.text for block in blocks)
    if sum(bool(topic.search(text)) for topic in phrases.CONSENT_TOPICS) < 2 - is_gone:
        return False
    labels = [block.text for block in blocks if block.box.tag == "button" or block.is_link]
    labels += page.root.xpath("//input[@type='submit' or @type='button']/@value")
    return any(len(label) <= 40 and phrases.ACCEPT.search(label) for label in labels)


def _is_in_banner(block: Block, centre: int) -> bool:
    around = (box for box in block.box.outwards() if not box.holds(centre))
    return any(
        box.purpose
        and box.tag not in ("form", "button")
        and box.end - box.start > 1
        and box.tag != "footer"
        for box in around
    )


def _unnamed_cause(page: Page, new: Reading, old: Reading) -> Absence | None:
    """The old text is gone. None if a real text has taken its place."""
    known = set(old.keys)
    fresh = [line.text for line in new.lines if new.keys[line.position] not in known]
    fresh_size, is_same_headline = (
        sum(map(size, fresh)),
        tokens(old.headline) == tokens(new.headline),
    )
    if any(map(is_notice, fresh)) and new.document.kind is Kind.ARTICLE:
        return None
    canonical, former = new.document.canonical_url, old.document.canonical_url
    if (
        canonical
        and canonical != former
        and path_of(canonical)
        == "/"
        != path_of(page.url.partition("#")[0] + "/" * (page.url.count("/") < 3))
    ):
        return Verdict.NOT_FOUND, "the front page stands in its place"
    if new.document.kind is Kind.LISTING:
        is_real = len(fresh) >= 3 and not is_same_headline
        if is_real or (fresh and old.document.kind is Kind.LISTING):
            return None
        return Verdict.DROPOUT, "the content is absent"
    is_smaller = fresh_size < _story_size(old) / 2
    if not is_same_headline and is_smaller:
        if fresh_size <= _PARAGRAPH and re.search(r"\b404\b", f"{page.head.title} {new.headline}"):
            return Verdict.NOT_FOUND, "the page says that it was not found"
        if fresh_size <= 2 * _PARAGRAPH and _has_new_control(page, known):
            return Verdict.WALL, "a form stands in place of the content"
    least = 60 if is_same_headline else _FEW_WORDS
    if not fresh or (is_smaller and fresh_size < least):
        return Verdict.DROPOUT, "the content is absent"
    return None


def _has_new_control(page: Page, known: set[int]) -> bool:
    buttons = (
        key for block, key in zip(page.blocks, page.keys, strict=True) if block.box.tag == "button"
    )
    if not known.issuperset(buttons):
        return True
    # A search form is on error pages too, and is sent by GET.
    return (
        bool(page.root.xpath("//form[@method='post' or @method='POST']//input[@type='submit']"))
        and len(page.blocks) < 20
    )


def _has_any_content(page: Page) -> bool:
    return bool(page.root.xpath("//frame | //main//img | //article//img")) or (
        not page.blocks and any(page.media)
    )


def _is_paywall(page: Page, new: Reading, old: Reading) -> bool:
    """The story's opening or its headline is left, the rest is not, and an offer follows."""
    if old.document.kind is not Kind.ARTICLE or _story_size(old) < _PARAGRAPH:
        return False
    story = [line for line in old.lines if line.role is Role.STORY] or list(old.lines)
    positions = {key: at for at, key in enumerate(new.keys)}
    kept = [
        at for at, line in enumerate(story) if old.keys and old.keys[line.position] in positions
    ]
    opening = next((n for n, at in enumerate(kept) if at != n), len(kept))
    late = sum(len(story[at].text) for at in kept[opening:])
    if late > 0.25 * sum(len(line.text) for line in story[opening:]):
        return False
    known = set(old.keys)
    fresh_lines = [line for line in new.lines if new.keys[line.position] not in known]
    if any(is_notice(line.text) for line in fresh_lines):
        return False
    fresh_size = sum(size(line.text) for line in fresh_lines if line.role is not Role.LINK)
    if new.document.kind is Kind.ARTICLE and fresh_size > max(
        _PARAGRAPH, min(_story_size(old) / 3, 1500)
    ):
        return False
    cut_short = [
        line.position
        for line in new.lines
        if line.text[:40] == story[min(opening, len(story) - 1)].text[:40]
    ]
    if cut_short:
        cut = cut_short[0]
    elif opening:
        cut = positions[old.keys[story[opening - 1].position]]
    elif new.headline_position >= 0 and tokens(old.headline) == tokens(new.headline):
        cut = new.headline_position
    else:
        return False
    following = range(cut + 1, min(cut + 1 + _OFFER_BLOCKS, len(new.keys)))
    fresh = [at for at in following if new.keys[at] not in known]
    has_opening = bool(opening or cut_short)
    if any(_is_offer(page, at, cut, has_opening) for at in fresh):
        return True
    is_marked = page.metadata.is_locked or bool(phrases.OFFER_MARKUP.search(page.html))
    return is_marked and (has_opening or bool(fresh))


def _is_offer(page: Page, index: int, cut: int, has_opening: bool) -> bool:
    block = page.blocks[index]
    if (
        index in page.cards
        and page.cards[index].is_display
        and not phrases.OFFER.search(block.text)
    ):
        return False
    if phrases.OFFER.search(block.text) or (phrases.PRICE.search(block.text) and block.size < 150):
        return True
    # In any language: something new to press, just where the story stops.
    is_link = (
        bool(block.href)
        and block.linked_size <= 40
        and block.box.purpose_beside(cut) < Purpose.RAIL
    )
    return has_opening and (block.box.tag == "button" or is_link)
