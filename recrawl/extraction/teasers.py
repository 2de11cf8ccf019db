"""Teasers, which point to other pages, and listings, which are made of them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate, takewhile

from recrawl.extraction.blocks import HEADLINE_SIZE, PROSE_SIZE, Block, Box, Style
from recrawl.extraction.furniture import Purpose
from recrawl.extraction.stamps import is_advert_label, is_live_value, is_stamp, without_figures
from recrawl.parse.words import size

_MAX_CARD_SIZE = 650
_MAX_CARD_BLOCKS = 14
_DECIMAL = re.compile(r"\d\.\d")  # a version or a measure, and so no counter
_AROUND = (Purpose.CHROME, Purpose.MARGIN)


@dataclass(frozen=True, slots=True, eq=False)
class Card:
    """A linked headline with its kicker, summary and byline."""

    href: str
    is_display: bool  # with a heading or a picture, unlike an entry in a list of references


def find_cards(blocks: list[Block], headline: Box | None) -> dict[int, Card]:
    """The card, by block index, of each block that is part of one."""
    offsets = [0, *accumulate(block.size for block in blocks)]
    cards: dict[int, Card] = {}
    for index, block in enumerate(blocks):
        heading = block.box.heading
        if index in cards or (headline and heading is headline):
            continue
        href = block.href if _is_headline_link(block) else ""
        if not href and not heading:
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
            card = Card(href or bare_link, is_display=bool(heading or bare_link))
            cards.update(dict.fromkeys(range(start, end), card))
    return cards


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
            wide = mark and offsets[mark.end - 1] - offsets[mark.start] > 0.7 * offsets[-1]
            return index if wide else -1
    return -1


def main_part(blocks: list[Block], headline: Box | None) -> list[int]:
    """The indexes of the blocks outside navigation, adverts and margins."""
    centre = _centre(blocks, headline)
    menu = _menu_around(blocks, headline) if headline else range(0)
    kept = [
        index
        for index, block in enumerate(blocks)
        if index not in menu
        and not any(mark.purpose in _AROUND for mark in block.box.marks_beside(centre))
    ]
    inside = [index for index in kept if blocks[index].box.in_main]
    sizes = [sum(blocks[index].size for index in part) for part in (inside, kept)]
    return inside if 3 * sizes[0] >= sizes[1] else kept


def _menu_around(blocks: list[Block], headline: Box) -> range:
    """A section's name may stand in the site's menu, which ends before any real text begins."""
    later = range(headline.end, len(blocks))
    text = next((index for index in later if blocks[index].size >= HEADLINE_SIZE), -1)
    menus = [mark for mark in headline.marks_beside(text) if mark.purpose is Purpose.CHROME]
    return range(menus[-1].start, menus[-1].end) if menus and text >= 0 else range(0)


def opens_with_prose(blocks: list[Block], main: list[int], cards: dict[int, Card]) -> bool:
    """Whether a paragraph's worth of prose comes before the first teaser."""
    opening = takewhile(lambda index: not (index in cards and cards[index].is_display), main)
    sizes = (blocks[index].size for index in opening if not blocks[index].is_link)
    return sum(each for each in sizes if each >= PROSE_SIZE) >= 2 * PROSE_SIZE


def is_listing(
    blocks: list[Block], main: list[int], cards: dict[int, Card], declared_article: bool
) -> bool:
    """Whether links outweigh prose, counting most what comes straight after the headline."""
    links = prose = 0.0
    weight = 1.0
    for index in main:
        block = blocks[index]
        if index in cards:
            links += weight * min(block.size, 150)
        elif block.is_link:
            links += weight * block.size / 2
        elif block.size >= PROSE_SIZE or block.box.tag in ("td", "th", "pre"):
            prose += weight * block.size
        elif not block.box.heading and not is_stamp(block.text):
            prose += weight * block.size / 3
        weight *= 0.5 ** (min(block.size, 300) / 1500)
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
    return len(posts) >= 2 and held >= 0.85 * sum(blocks[index].size for index in main)


def listing_items(blocks: list[Block], main: list[int], cards: dict[int, Card]) -> list[int]:
    """The indexes of the headlines and summaries, without labels, dates and counters."""
    displays = {cards[index] for index in main if index in cards and cards[index].is_display}
    headed = {card for index, card in cards.items() if blocks[index].box.heading}
    adverts = {card for index, card in cards.items() if is_advert_label(blocks[index].text)}
    items = []
    for index in main:
        block = blocks[index]
        if is_live_value(block.text) or cards.get(index) in adverts:
            continue
        # In an index of names or files, unlike a front page, the short links are the items.
        is_index = len(displays) < 5 and cards.get(index) not in displays
        if block.box.heading:
            wanted = block.size >= 15 or index in cards
        elif block.box.purpose is Purpose.STAMP and block.size < 2 * PROSE_SIZE:
            wanted = False
        elif is_index and block.is_link:
            wanted = True
        elif is_stamp(block.text):
            # A headline may hold a figure, but not below another headline.
            is_sole = cards.get(index) not in headed and (block.is_link or index in cards)
            wanted = is_sole and _is_wordy(block)
        else:
            wanted = is_index or _is_wordy(block)
        if wanted:
            items.append(index)
    return items


def item_text(block: Block) -> str:
    """An item, less the clock or counter that follows its link on the same line."""
    if size(block.link_text) < HEADLINE_SIZE or not block.text.startswith(block.link_text):
        return block.text
    rest = block.text.removeprefix(block.link_text).strip(" -–—|·•,()")
    is_count = is_stamp(rest) and size(rest) <= 40 and not _DECIMAL.search(rest)
    return block.link_text if is_count or is_live_value(rest) else block.text


def _is_wordy(block: Block) -> bool:
    """Unlike a label, or a line of share prices."""
    return size(without_figures(block.text).replace("#", "")) >= HEADLINE_SIZE
