"""Choose the blocks that make up an article.

trafilatura says where the story is. Its text is not used as it stands, because it skips captions,
cells and short lines at whim: the story is every block in that place that is not furniture.
"""

import re
import warnings
from collections import Counter
from itertools import islice

from lxml.html import HtmlElement

from recrawl.parse.blocks import HEADLINE_SIZE, PROSE_SIZE, Block, Box
from recrawl.parse.furniture import Purpose
from recrawl.parse.page import Page
from recrawl.parse.reading import Line, Role
from recrawl.parse.stamps import TIME_OF_DAY, is_advert_label, is_live_value, is_notice, is_stamp
from recrawl.parse.teasers import Card
from recrawl.parse.words import ends_sentence, size, tidy, words_of

# trafilatura recurses, and its time grows faster than the page. Beyond these, structure decides.
_MAX_ELEMENTS = 12_000
_MAX_DEPTH = 120
_MAX_SIZE = 300_000
_PIECE = 24  # letters compared at a time between a block and trafilatura's text
_LABEL = re.compile(r"[^:：|]{2,45}[:：|]|[»>►▶→➤+]|【.{2,12}】")
_FULL_STOPS = (".", "。", "।", ".”", '."')
_ADDRESS = re.compile(r"https?://|www\.")
_STRUCTURED = frozenset({"td", "th", "dt", "dd", "pre", "caption"})


def story_lines(page: Page) -> list[Line]:
    blocks, cards, headline = page.blocks, page.cards, page.headline.box
    anchors = _anchors(page.root, blocks, cards, headline)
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

    def __init__(self, page: Page, anchors: list[int]) -> None:
        self._page, blocks = page, page.blocks
        self._centre = _middle(blocks, anchors)
        self._wrappers = blocks[self._centre].box.wrappers()
        anchors = [index for index in anchors if self._purpose(index) <= Purpose.STAMP]
        self._anchors = set(anchors)
        self._zone = zone = _zone(blocks, anchors, self._centre)
        inside = [index for index in anchors if zone.holds(index)]
        self._styles = styles = Counter[tuple[object, ...]]()
        for index in inside:
            styles[_style(blocks[index])] += blocks[index].size
        least = min(styles.total() / 5, max(styles.values()))
        self._running = {style for style, total in styles.items() if total >= least}
        run = [index for index in inside if _style(blocks[index]) in self._running]
        self._run = range(run[0], run[-1] + 1)
        self._span = range(inside[0], inside[-1] + 1)
        self._parents = {blocks[index].box.parent for index in run}
        self._opening = page.headline.box.start if page.headline.box else zone.start

    def role_of(self, index: int) -> Role | None:
        block, purpose = self._page.blocks[index], self._purpose(index)
        if purpose >= Purpose.TEASER or (
            is_advert_label(block.text) and block.box.tag in ("div", "p")
        ):
            return None
        if index < self._opening <= self._span.start and index not in self._anchors:
            return None
        if not self._zone.holds(index):
            return Role.INSET if self._belongs_from_outside(index, purpose) else None
        if is_live_value(block.text) and not (_is_structured(block) and index in self._span):
            return None
        if purpose and not self._outweighs(index, purpose):
            return None
        if (
            index in self._page.cards
            or is_pointer(block)
            or (block.is_link and index not in self._span)
        ):
            return self._role_of_link(index)
        if _style(block) in self._running:
            return Role.STORY
        return None if self._is_dateline(index) else Role.INSET

    def _purpose(self, index: int) -> Purpose:
        return self._page.blocks[index].box.purpose_beside(self._centre, self._wrappers)

    def _belongs_from_outside(self, index: int, purpose: Purpose) -> bool:
        """A standfirst, a lead picture's caption, or a correction just below the story."""
        block = self._page.blocks[index]
        if index in self._anchors:
            return True
        if block.is_link or index in self._page.cards or index >= self._zone.end + 8:
            return False
        is_lead = self._opening <= index < self._zone.start and not purpose
        return is_notice(block.text) or (is_lead and (_is_prose(block) or _is_entry(block)))

    def _outweighs(self, index: int, purpose: Purpose) -> bool:
        """Whether a block is content although it is marked as a stamp or a margin."""
        block = self._page.blocks[index]
        if block.is_link or index in self._page.cards:
            return False
        if is_notice(block.text):
            return True
        if purpose is Purpose.STAMP:
            return index in self._span and _is_prose(block)
        return not block.is_button and (index in self._span or self._is_sibling(block, "aside"))

    def _role_of_link(self, index: int) -> Role | None:
        block, card = self._page.blocks[index], self._page.cards.get(index)
        if card and card.is_display:
            is_named_like_text = self._is_like_text(block) and bool(
                block.box.classes or (block.box.parent and block.box.parent.classes)
            )
            return Role.STORY if is_named_like_text and not block.is_link else None
        if not is_pointer(block):
            has_own_words = block.size - block.linked_size >= 8
            if has_own_words and block.text.endswith(_FULL_STOPS) and self._is_like_text(block):
                return Role.STORY
            if _ADDRESS.search(block.text) and (index in self._span or self._is_like_text(block)):
                return Role.INSET
            if index in self._span:
                return Role.LINK
        # Around a news story links are promotion. In a document they are contents or references.
        return None if self._page.metadata.is_article else Role.LINK

    def _is_like_text(self, block: Block) -> bool:
        style = _style(block)
        return style in self._running or (block.box.tag == "p" and style in self._styles)

    def _is_dateline(self, index: int) -> bool:
        """A date or counter in any language: short, with figures, and not set like the text."""
        block = self._page.blocks[index]
        if not is_stamp(block.text) or _is_structured(block) or block.box.heading:
            return False
        if self._is_like_text(block):
            return False
        if index < self._run.start:
            return not (_is_entry(block) or (index in self._span and self._is_sibling(block, "p")))
        if index in self._run:
            return block.box.tag in ("div", "header") and bool(TIME_OF_DAY.search(block.text))
        return not (
            _is_entry(block)
            or block.box.tag in ("p", "li", "blockquote")
            or self._is_sibling(block, "aside")
        )

    def _is_sibling(self, block: Block, tag: str) -> bool:
        """Whether the block is in a `tag` element that stands among the story's paragraphs."""
        boxes = islice(block.box.outwards(), 4)
        return any(box.tag == tag and box.parent in self._parents for box in boxes)


def is_pointer(block: Block) -> bool:
    """A line such as "Read more: <another story>"."""
    if block.linked_size < 16 or block.box.tag in ("li", "dt", "td"):
        return False
    label = _LABEL.match(block.text)
    if not label or block.size - block.linked_size > size(label[0]) + 2:
        return False
    target = block.text[label.end() :]
    return len(words_of(target)) >= 3 and not _ADDRESS.search(target)


def _is_entry(block: Block) -> bool:
    """A caption, or an item of a plain list."""
    box = block.box
    if box.tag == "li":
        return not box.classes and not (box.parent and box.parent.classes)
    return box.tag == "figcaption" or bool(box.parent and box.parent.tag == "figcaption")


def _anchors(
    root: HtmlElement, blocks: list[Block], cards: dict[int, Card], headline: Box | None
) -> list[int]:
    """The prose blocks that are surely part of the story."""
    prose = [index for index, block in enumerate(blocks) if index not in cards and _is_prose(block)]
    prose = [index for index in prose if not (headline and headline.holds(index))]
    centre = headline.start if headline else -1
    unmarked = [index for index in prose if not blocks[index].box.purpose_beside(centre)]
    if not prose or not _suits_trafilatura(root, blocks):
        return unmarked or prose
    text = _main_text(root).replace(" ", "")
    vouched = [index for index in prose if _occurs(blocks[index].text, text)]
    if not vouched or (unmarked and set(unmarked).isdisjoint(vouched)):
        return unmarked
    # With no story on the page, trafilatura settles for the footer or the readers' comments.
    if not unmarked and _is_furniture(blocks, vouched, centre):
        return []
    return vouched


def _main_text(root: HtmlElement) -> str:
    # Imported late: that takes 0.3 s, which a run without changes need not pay. It also makes
    # urllib3 warn about SOCKS proxies, and cron would mail the warning.
    with warnings.catch_warnings(action="ignore"):
        from trafilatura import bare_extraction

    body = getattr(bare_extraction(root, fast=True, include_comments=False), "body", None)
    return "" if body is None else tidy("".join(body.itertext()))


def _is_furniture(blocks: list[Block], indexes: list[int], centre: int) -> bool:
    box = blocks[_middle(blocks, indexes)].box
    if any(
        outer.tag in ("footer", "nav", "aside") and not outer.holds(centre)
        for outer in box.outwards()
    ):
        return True
    return box.purpose_beside(centre) > Purpose.STAMP and sum(blocks[i].size for i in indexes) < 600


def _suits_trafilatura(root: HtmlElement, blocks: list[Block]) -> bool:
    if sum(block.size for block in blocks) > _MAX_SIZE:
        return False
    return bool(root.xpath(f"count(//*) < {_MAX_ELEMENTS} and not({'/*' * _MAX_DEPTH})"))


def _is_prose(block: Block) -> bool:
    if block.is_link or is_pointer(block):
        return False
    if block.size >= PROSE_SIZE:
        return not is_stamp(block.text) and not is_live_value(block.text)
    return block.size >= HEADLINE_SIZE and ends_sentence(block.text)


def _occurs(block_text: str, extracted: str) -> bool:
    letters = block_text.replace(" ", "")
    middle = max(0, len(letters) - _PIECE) // 2
    pieces = (letters[:_PIECE], letters[middle : middle + _PIECE], letters[-_PIECE:])
    return sum(piece in extracted for piece in pieces) >= 2


def _middle(blocks: list[Block], indexes: list[int]) -> int:
    """The index that has half of the text on either side."""
    remaining = sum(blocks[index].size for index in indexes) / 2
    for index in indexes:
        remaining -= blocks[index].size
        if remaining <= 0:
            break
    return index


def _zone(blocks: list[Block], anchors: list[int], centre: int) -> Box:
    """The smallest box with nearly all of the story, widened to the section that it is part of."""
    total = sum(blocks[index].size for index in anchors)
    zone = blocks[centre].box
    for box in zone.outwards():
        zone = box
        held = sum(blocks[index].size for index in anchors if box.holds(index))
        if held >= 0.9 * total and box.tag not in ("p", "li", "ul", "ol", "td", "dd", "dl"):
            break
    for box in zone.outwards():
        if box.tag == "section" or (box.start, box.end) == (zone.start, zone.end):
            zone = box
        elif box.tag == "article" or box.is_main:
            return box if _prose_share(blocks, box, zone) >= 0.5 else zone
        elif box.tag == "body":
            break
    return zone


def _prose_share(blocks: list[Block], outer: Box, zone: Box) -> float:
    around = blocks[outer.start : zone.start] + blocks[zone.end : outer.end]
    return 1 - sum(block.linked_size for block in around) / max(1, sum(b.size for b in around))


def _style(block: Block) -> tuple[object, ...]:
    box = block.box
    return (box.tag, box.classes, box.parent and (box.parent.tag, box.parent.classes))


def _is_structured(block: Block) -> bool:
    box = block.box
    return box.tag in _STRUCTURED or bool(box.parent and box.parent.tag in _STRUCTURED)


def _everything(blocks: list[Block], cards: dict[int, Card], headline: Box | None) -> list[Line]:
    """The content of a page without prose, such as a table, a price or a status."""
    centre = headline.start if headline else -1
    return [
        Line(block.text, index, Role.LINK if block.is_link else Role.STORY, block.href)
        for index, block in enumerate(blocks)
        if not (headline and headline.holds(index))
        and not block.box.purpose_beside(centre)
        and not (index in cards and cards[index].is_display)
        and (_is_structured(block) or not is_live_value(block.text))
    ]
