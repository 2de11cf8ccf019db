"""Choose the blocks that make up an article.

trafilatura says where the story is. Its text is not used as it stands, because it skips captions,
cells and short lines at whim: the story is every block in that place that is not furniture.
"""

import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import islice

from recrawl.extraction.blocks import Block, Box, Style
from recrawl.extraction.furniture import Purpose
from recrawl.extraction.locate import (
    ADDRESS,
    between_menus,
    find_zone,
    is_pointer,
    is_prose,
    middle_of,
)
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.reading import Line, Role
from recrawl.extraction.stamps import (
    TIME_OF_DAY,
    is_advert_label,
    is_live_value,
    is_notice,
    is_stamp,
    is_tally,
    without_figures,
)
from recrawl.extraction.teasers import Card
from recrawl.parse.words import ends_sentence, words_of

_COPYRIGHT = re.compile(r"(?:©|Copyright|\(c\)).{0,25}\b[12]\d{3}")
_FULL_STOPS = (".", "。", "।", ".”", '."')
_STRUCTURED = frozenset({"td", "th", "dt", "dd", "pre", "caption"})


def story_lines(page: HtmlPage, anchors: list[int]) -> list[Line]:
    blocks, cards, headline = page.blocks, page.cards, page.headline.box
    if not anchors:
        return _everything(blocks, cards, headline)
    story = _Story(page, anchors)
    lines = []
    for index, block in enumerate(blocks):
        if not (headline and headline.holds(index)) and (role := story.role_of(index)) is not None:
            href = cards[index].href if index in cards else block.href
            lines.append(Line(block.text, index, role, href))
    # A heading with nothing under it is the title of a rail.
    while lines and blocks[lines[-1].position].box.heading and lines[-1].position > anchors[-1]:
        lines.pop()
    return lines


class _Story:
    """Where the story lies: a zone of the page, and within it a run of like paragraphs."""

    def __init__(self, page: HtmlPage, anchors: list[int]) -> None:
        self._page, blocks, headline = page, page.blocks, page.headline.box
        self._centre = middle_of(blocks, anchors)
        self._wrappers = blocks[self._centre].box.wrappers()
        anchors = [index for index in anchors if self._purpose(index) <= Purpose.STAMP]
        self._anchors = set(anchors)
        zone = find_zone(blocks, anchors, self._centre)
        inside = [index for index in anchors if zone.holds(index)]
        # A news story is its prose. On another page the facts may be in a table or a box beside it.
        self._is_news = page.metadata.is_dated_article
        if not self._is_news:
            marker = headline.start if headline else zone.start
            zone = next(box for box in zone.outwards() if box.holds(marker))
        self._zone = zone
        self._styles = styles = Counter[Style]()
        for index in inside:
            styles[blocks[index].box.style] += blocks[index].size
        least = min(styles.total() / 5, max(styles.values()))
        self._running = {style for style, total in styles.items() if total >= least}
        run = [index for index in inside if blocks[index].box.style in self._running]
        self._run = range(run[0], run[-1] + 1)
        self._span = range(inside[0], inside[-1] + 1)
        top = min(inside[0], headline.start) if headline else inside[0]
        self._between_menus = between_menus(blocks, range(top, self._span.stop))
        self._parents = {blocks[index].box.parent for index in run}
        self._opening = headline.start if headline else zone.start - 2

    def role_of(self, index: int) -> Role | None:
        block, purpose = self._page.blocks[index], self._purpose(index)
        is_advert = block.box.tag in ("div", "p") and is_advert_label(block.text)
        if is_advert or purpose >= Purpose.TEASER:
            return None
        if index >= self._span[-1] and block.size < 150 and _COPYRIGHT.match(block.text):
            return None
        if index < self._opening <= self._span.start and index not in self._anchors:
            return None
        if not self._zone.holds(index) or not (index in self._between_menus or block.box.in_main):
            return Role.INSET if self._belongs_from_outside(index, purpose) else None
        if is_live_value(block.text) and not self._is_result(index):
            return None
        if purpose and not self._outweighs(index, purpose):
            return None
        if (
            index in self._page.cards
            or is_pointer(block)
            or (block.is_link and index not in self._span)
        ):
            return self._role_of_link(index)
        if block.box.style in self._running:
            return Role.STORY
        return None if self._is_dateline(index) else Role.INSET

    def _purpose(self, index: int) -> Purpose:
        block, headline = self._page.blocks[index], self._page.headline.box
        purpose = block.box.purpose_beside(self._centre, self._wrappers)
        if purpose and headline and index >= headline.end and is_prose(block):
            # A standfirst shares the headline's box, whatever that is called.
            return min(purpose, block.box.purpose_beside(headline.start))
        return purpose

    def _is_result(self, index: int) -> bool:
        """Whether a line that is worded like a counter is one of the story's own figures."""
        block = self._page.blocks[index]
        if index in self._span and _is_structured(block):
            return True
        return is_tally(block.text) and (_is_entry(block) or self._is_like_text(block))

    def _belongs_from_outside(self, index: int, purpose: Purpose) -> bool:
        """A standfirst, a lead picture's caption, or a correction just below the story."""
        block = self._page.blocks[index]
        if index in self._anchors:
            return True
        if block.is_link or index in self._page.cards or index >= self._span.stop + 20:
            return False
        is_lead = self._opening <= index < self._zone.start and not purpose
        return is_notice(block.text) or (is_lead and (is_prose(block) or _is_entry(block)))

    def _outweighs(self, index: int, purpose: Purpose) -> bool:
        """Whether a block is content although it is marked as a stamp or a margin."""
        block = self._page.blocks[index]
        if block.is_link or index in self._page.cards:
            return False
        if is_notice(block.text):
            return True
        if purpose is Purpose.STAMP:
            return index in self._span and is_prose(block)
        if index in self._span:
            return not block.is_button
        is_summary = index < self._span.start and any(
            mark.tag == "aside" for mark in block.box.marks_beside(self._centre)
        )
        return not block.is_button and (is_summary or self._is_sibling(block, "aside"))

    def _role_of_link(self, index: int) -> Role | None:
        block, card = self._page.blocks[index], self._page.cards.get(index)
        if card and card.is_display:
            # A section under a linked heading is still the story if its classes say so.
            is_story = self._is_like_text(block) and block.box.has_classes and not block.is_link
            return Role.STORY if is_story else None
        if not is_pointer(block):
            has_own_words = block.size - block.linked_size >= 8
            if has_own_words and block.text.endswith(_FULL_STOPS) and self._is_like_text(block):
                return Role.STORY
            if ADDRESS.search(block.text) and (index in self._span or self._is_like_text(block)):
                return Role.INSET
            if index in self._span:
                return Role.LINK
        # Around a news story links are promotion. In a document they are contents or references.
        return None if self._page.metadata.is_article else Role.LINK

    def _is_like_text(self, block: Block) -> bool:
        style = block.box.style
        return style in self._running or (block.box.tag == "p" and style in self._styles)

    def _is_dateline(self, index: int) -> bool:
        """A date or counter in any language: short, with figures, and not set like the text."""
        block = self._page.blocks[index]
        if not is_stamp(block.text) or _is_structured(block) or block.box.heading:
            return False
        if block.has_small_print and index < self._run.start and not ends_sentence(block.text):
            is_post = self._is_news or any(box.tag == "article" for box in block.box.outwards())
            if is_post and not _is_entry(block):
                return True
        if self._is_like_text(block) or block.box.tag == "blockquote":
            return False
        if index < self._run.start:
            if (
                block.box.tag == "p"
                and not block.box.classes
                and not TIME_OF_DAY.search(block.text)
            ):
                return self._is_news  # in a document, "In force from 1 May"
            return not (_is_entry(block) or (index in self._span and self._is_sibling(block, "p")))
        if index in self._run:
            is_timed = bool(TIME_OF_DAY.search(block.text)) or index in self._post_stamps
            return block.box.tag in ("div", "header") and is_timed
        is_text = _is_entry(block) or block.box.tag in ("p", "li", "address")
        is_fact = (
            not self._is_news
            and len(words_of(block.text)) > 4
            and not TIME_OF_DAY.search(block.text)
        )
        return not (is_text or is_fact or self._is_sibling(block, "aside"))

    @cached_property
    def _post_stamps(self) -> set[int]:
        """Lines like "5 minutes ago" that head the posts of a live blog: alike but for a figure."""
        blocks = self._page.blocks
        alike = defaultdict[tuple[Style, str], list[int]](list)
        for index in self._run[:-1]:
            block = blocks[index]
            if (
                is_stamp(block.text)
                and len(words_of(block.text)) > 2
                and index + 1 in self._anchors
            ):
                alike[block.box.style, without_figures(block.text)].append(index)
        return {index for group in alike.values() if len(group) >= 3 for index in group}

    def _is_sibling(self, block: Block, tag: str) -> bool:
        """Whether the block is in a `tag` element that stands among the story's paragraphs."""
        boxes = islice(block.box.outwards(), 4)
        return any(box.tag == tag and box.parent in self._parents for box in boxes)


def _is_entry(block: Block) -> bool:
    """A caption, or an item of a plain list."""
    box = block.box
    if box.tag == "li":
        return not box.has_classes
    return box.tag == "figcaption" or bool(box.parent and box.parent.tag == "figcaption")


def _is_structured(block: Block) -> bool:
    box = block.box
    return box.tag in _STRUCTURED or bool(box.parent and box.parent.tag in _STRUCTURED)


def _everything(blocks: list[Block], cards: dict[int, Card], headline: Box | None) -> list[Line]:
    """The content of a page without prose, such as a table, a price or a status."""
    centre, start = (headline.start, headline.end) if headline else (-1, 0)
    has_main = any(block.box.in_main for block in blocks)
    return [
        Line(block.text, index, Role.LINK if block.is_link else Role.STORY, block.href)
        for index, block in enumerate(blocks)
        if (block.box.in_main if has_main else index >= start or start == len(blocks))
        and not (headline and headline.holds(index))
        and not block.box.purpose_beside(centre)
        and not (index in cards and cards[index].is_display)
        and (_is_structured(block) or not is_live_value(block.text))
    ]
