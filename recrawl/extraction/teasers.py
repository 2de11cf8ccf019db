"""Teasers, which point to other pages, and listings, which are made of them."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import accumulate, takewhile

from rapidfuzz import fuzz

from recrawl.extraction.blocks import BODY_SIZE, HEADLINE_SIZE, PROSE_SIZE, Block, Box, Style
from recrawl.extraction.furniture import Use
from recrawl.extraction.stamps import is_live_value, is_stamp, speaks_of_consent
from recrawl.parse.words import size

_MAX_CARD_SIZE = 650
_MAX_CARD_BLOCKS = 14
_DECIMAL = re.compile(r"\d\.\d")  # a version or a measure, and so no counter
_AROUND = (Use.COMMENTS, Use.CHROME, Use.MARGIN)
_SAME_HEADING = 70  # of 100
_LEAST_ROW = 3  # like boxes that make a row of teasers
_MOST = 0.7  # of a page's text: a box that holds this much is more than furniture
_TEASER_WEIGHT = 150  # the most letters that one block of a teaser counts for
_PROSE_WEIGHT = 300
_HALVING_SIZE = 1500  # letters after which a block counts half as much
_MAX_COUNT_SIZE = 40
_ROLL_SHARE = 0.85


@dataclass(frozen=True, slots=True, eq=False)
class TeaserCard:
    """A linked headline with its kicker, summary and byline."""

    href: str
    is_display: bool  # with a heading or a picture, unlike an entry in a list of references


def find_cards(blocks: list[Block], headline: Box | None) -> dict[int, TeaserCard]:
    """The card, by block index, of each block that is part of one."""
    offsets = [0, *accumulate(block.size for block in blocks)]
    cards: dict[int, TeaserCard] = {}
    for index, block in enumerate(blocks):
        heading = block.box.heading
        if index in cards or (headline and heading is headline):
            continue
        href = block.href if _is_headline_link(block) else ""
        if not href and (not heading or _repeats(blocks, heading, headline)):
            continue
        start, end, bare_link = index, index + 1, ""
        for box in block.box.outwards():
            if (
                box.end - box.start > _MAX_CARD_BLOCKS
                or offsets[box.end] - offsets[box.start] > _MAX_CARD_SIZE
                or (headline and box.holds(headline.start))
                or box.is_main
                or box.tag in ("body", "html", "")
            ):
                break
            if (box.start, box.end) != (start, end) and not _is_card(blocks, box, index, href):
                break
            start, end, bare_link = box.start, box.end, box.bare_link
        if href or bare_link:
            card = TeaserCard(href or bare_link, is_display=bool(heading or bare_link))
            cards.update(dict.fromkeys(range(start, end), card))
    for box in _overlaid_boxes(blocks, offsets):
        if not (headline and box.holds(headline.start)):
            cards.update(dict.fromkeys(range(box.start, box.end), TeaserCard(box.overlay, True)))
    return cards


def _repeats(blocks: list[Block], heading: Box, headline: Box | None) -> bool:
    """Whether a heading is a second copy of the headline, whose icons do not make it a teaser."""
    if not headline:
        return False
    texts = (" ".join(b.text for b in blocks[box.start : box.end]) for box in (heading, headline))
    return bool(fuzz.ratio(*texts, score_cutoff=_SAME_HEADING))


def _overlaid_boxes(blocks: list[Block], offsets: list[int]) -> list[Box]:
    """Small like boxes that each have an empty link of their own laid over a headline."""
    rows = defaultdict[str | None, dict[Box, str]](dict)
    for block in blocks:
        if block.size < HEADLINE_SIZE or block.is_link:
            continue
        for box in block.box.outwards():
            if offsets[box.end] - offsets[box.start] > _MAX_CARD_SIZE:
                break
            if box.overlay and box.tag != "p":
                rows[box.classes][box] = box.overlay
                break
    return [box for row in rows.values() if len(set(row.values())) >= _LEAST_ROW for box in row]


def _is_headline_link(block: Block) -> bool:
    if not block.href:
        return False
    if block.box.heading:
        return block.is_link
    return block.is_link and block.linked_size >= HEADLINE_SIZE


def _is_card(blocks: list[Block], box: Box, index: int, href: str) -> bool:
    """One story only, with little prose, and none of it before the headline."""
    before, after = blocks[box.start : index], blocks[index + 1 : box.end]
    return (
        not any(block.size >= PROSE_SIZE and not block.is_link for block in before)
        and sum(block.size >= PROSE_SIZE and not block.is_link for block in after) <= 2
        and not any(
            block.href != href and _is_headline_link(block) and not is_stamp(block.text)
            for block in (*before, *after)
        )
    )


def _centre(blocks: list[Block], headline: Box | None) -> int:
    """The index of a block whose boxes are surely more than furniture, or -1."""
    if headline:
        return headline.start
    # Without a headline, take the middle of the text: a box around that is more than furniture.
    offsets = list(accumulate(block.size for block in blocks))
    for index, offset in enumerate(offsets):
        if 2 * offset >= offsets[-1]:
            mark = blocks[index].box.marked
            wide = mark and offsets[mark.end - 1] - offsets[mark.start] > _MOST * offsets[-1]
            return index if wide else -1
    return -1


def main_part(blocks: list[Block], headline: Box | None, cards: dict[int, TeaserCard]) -> list[int]:
    """The indexes of the blocks outside navigation, adverts and margins."""
    centre = _centre(blocks, headline)
    menu = _menu_around(blocks, headline) if headline else range(0)
    wrappers = _wrappers_of_teasers(blocks, cards) | _wrappers_of_prose(blocks, cards, centre)
    kept = [
        index
        for index, block in enumerate(blocks)
        if index not in menu
        and not any(
            mark.use in _AROUND and mark not in wrappers for mark in block.box.marks_beside(centre)
        )
    ]
    inside = [index for index in kept if blocks[index].box.in_main]
    sizes = [sum(blocks[index].size for index in part) for part in (inside, kept)]
    return inside if 3 * sizes[0] >= sizes[1] else kept


def _wrappers_of_teasers(blocks: list[Block], cards: dict[int, TeaserCard]) -> set[Box]:
    """The boxes that only a class name calls furniture, though they hold most of the page."""
    wordy = [block for block in blocks if block.size >= HEADLINE_SIZE]
    held = Counter[Box]()
    for block in wordy:
        card = cards.get(block.index)
        if card and card.is_display and not block.box.is_declared_beside(-1):
            held.update(dict.fromkeys(block.box.marks_beside(-1), block.size))
    least = _MOST * sum(block.size for block in wordy)
    return {box for box, total in held.items() if total > least}


def _wrappers_of_prose(blocks: list[Block], cards: dict[int, TeaserCard], centre: int) -> set[Box]:
    """Likewise, those around a body of prose below the headline."""
    rows = defaultdict[Box | None, list[Block]](list)
    for block in blocks[centre + 1 :]:
        if (
            block.box.marked
            and block.size >= PROSE_SIZE
            and not block.is_link
            and block.index not in cards
        ):
            rows[block.box.parent].append(block)
    return {
        mark
        for row in rows.values()
        if sum(block.size for block in row) >= BODY_SIZE
        and row[0].box.use_beside(centre) in _AROUND
        and not row[0].box.is_declared_beside(centre)
        and not speaks_of_consent(" ".join(block.text for block in row)[:BODY_SIZE])
        for mark in row[0].box.marks_beside(centre)
        if mark.use is not Use.COMMENTS
    }


def _menu_around(blocks: list[Block], headline: Box) -> range:
    """A section's name may stand in the site's menu, which ends before any real text begins."""
    later = range(headline.end, len(blocks))
    text = next((index for index in later if blocks[index].size >= HEADLINE_SIZE), -1)
    menus = [mark for mark in headline.marks_beside(text) if mark.use is Use.CHROME]
    return range(menus[-1].start, menus[-1].end) if menus and text >= 0 else range(0)


def opens_with_prose(blocks: list[Block], main: list[int], cards: dict[int, TeaserCard]) -> bool:
    """Whether a paragraph's worth of prose comes before the first teaser."""
    opening = takewhile(lambda index: not (index in cards and cards[index].is_display), main)
    sizes = (blocks[index].size for index in opening if not blocks[index].is_link)
    return sum(each for each in sizes if each >= PROSE_SIZE) >= 2 * PROSE_SIZE


def is_listing(
    blocks: list[Block], main: list[int], cards: dict[int, TeaserCard], declared_article: bool
) -> bool:
    """Whether links outweigh prose, counting most what comes straight after the headline."""
    links = prose = 0.0
    weight = 1.0
    for index in main:
        block = blocks[index]
        if index in cards:
            links += weight * min(block.size, _TEASER_WEIGHT)
        elif block.is_link:
            links += weight * block.size / 2
        elif block.size >= PROSE_SIZE or block.box.tag in ("td", "th", "pre"):
            prose += weight * block.size
        elif not block.box.heading and not is_stamp(block.text):
            prose += weight * block.size / 3
        weight *= 0.5 ** (min(block.size, _PROSE_WEIGHT) / _HALVING_SIZE)
    return links > prose * (5 if declared_article else 2)


def is_blog_roll(blocks: list[Block], main: list[int]) -> bool:
    """Whether the page is a row of like posts, too long for teasers, that each have a page."""
    rows = defaultdict[tuple[Style, str], dict[str, Box]](dict)
    for index in main:
        block = blocks[index]
        post = block.box.heading and block.box.heading.parent
        if not post or post.start != index:
            continue
        last = blocks[post.end - 1]
        if block.is_link and post.tag == "article":
            rows[post.style, ""][block.href] = post
        elif last.is_link and last.size < HEADLINE_SIZE:  # "Read more", in whatever words
            rows[post.style, last.text][last.href] = post
    posts = max(rows.values(), key=len, default={}).values()
    held = sum(block.size for post in posts for block in blocks[post.start : post.end])
    return len(posts) >= 2 and held >= _ROLL_SHARE * sum(blocks[index].size for index in main)


def item_text(block: Block) -> str:
    """An item, less the clock or counter that follows its link on the same line."""
    if size(block.link_text) < HEADLINE_SIZE or not block.text.startswith(block.link_text):
        return block.text
    rest = block.text.removeprefix(block.link_text).strip(" -–—|·•,()")
    is_count = is_stamp(rest) and size(rest) <= _MAX_COUNT_SIZE and not _DECIMAL.search(rest)
    return block.link_text if is_count or is_live_value(rest) else block.text
