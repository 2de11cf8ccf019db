"""Choose the blocks that make up an article.

trafilatura says where the story is. Its text is not used as it stands, because it skips captions,
cells and short lines at whim: the story is every block in that place that is not furniture.
"""

import re
import warnings
from collections import Counter

from lxml.html import HtmlElement

from recrawl.parse.blocks import Block, Box
from recrawl.parse.furniture import Purpose
from recrawl.parse.reading import Line, Role
from recrawl.parse.stamps import is_live_value, is_notice, is_stamp
from recrawl.parse.teasers import HEADLINE_SIZE, PROSE_SIZE, Card
from recrawl.parse.words import ends_sentence, tidy

# trafilatura recurses, and its time grows faster than the page. Beyond these, structure decides.
_MAX_ELEMENTS = 12_000
_MAX_DEPTH = 120
_PIECE = 24  # letters compared at a time between a block and trafilatura's text
_LABELLED_LINK = re.compile(r"[^:：]{2,24}[:：]|[»>►▶→➤+]")
_STRUCTURED = frozenset({"td", "th", "dt", "dd", "pre", "caption"})


def story_lines(
    root: HtmlElement, blocks: list[Block], cards: dict[int, Card], headline: Box | None
) -> list[Line]:
    anchors = _anchors(root, blocks, cards, headline)
    if not anchors:
        return _everything(blocks, cards, headline)
    centre = _middle(blocks, anchors)
    purposes = [block.box.purpose_beside(centre) for block in blocks]
    anchors = [index for index in anchors if purposes[index] <= Purpose.STAMP]
    zone = _zone(blocks, anchors, centre)
    inside = [index for index in anchors if zone.holds(index)]
    first, last = inside[0], inside[-1]
    styles = Counter[tuple[object, ...]]()
    for index in inside:
        styles[_style(blocks[index])] += blocks[index].size
    running = {style for style, size in styles.items() if 5 * size >= styles.total()}
    opening = min(headline.start, zone.start) if headline else zone.start
    vouched = set(anchors)

    def role_of(index: int, block: Block) -> Role | None:
        purpose, within = purposes[index], first <= index <= last
        is_running = _style(block) in running
        if purpose >= Purpose.RAIL:
            return None
        if not zone.holds(index):
            near = opening <= index < zone.end + 8
            if near and not block.is_link and is_notice(block.text):
                return Role.INSET
            is_lead = opening <= index < zone.start and index not in cards and _is_prose(block)
            return Role.INSET if index in vouched or (is_lead and not purpose) else None
        if headline and index < headline.start <= first and index not in vouched:
            return None
        in_table = _is_structured(block)
        if is_live_value(block.text) and not (in_table and within):
            return None
        if purpose and not is_notice(block.text):
            if purpose is Purpose.MARGIN and (not within or index in cards or block.is_link):
                return None
            if purpose is Purpose.STAMP and not (within and _is_prose(block)):
                return None
        if card := cards.get(index):
            return None if card.is_display or is_pointer(block) else Role.LINK
        if block.is_link and not within and not in_table:
            return Role.LINK
        if is_stamp(block.text) and not (within or is_running or in_table or block.box.heading):
            is_item = index > first and block.box.tag in ("li", "p", "figcaption")
            return Role.INSET if is_item or block.box.tag == "figcaption" else None
        return Role.STORY if is_running else Role.INSET

    lines = []
    for index, block in enumerate(blocks):
        if not (headline and headline.holds(index)) and (role := role_of(index, block)) is not None:
            href = cards[index].href if index in cards else block.href
            lines.append(Line(block.text, index, role, href))
    return lines


def is_pointer(block: Block) -> bool:
    """A line such as "Read more: <another story>"."""
    is_long_link = block.is_link and block.linked_size >= HEADLINE_SIZE
    return is_long_link and block.box.tag != "li" and bool(_LABELLED_LINK.match(block.text))


def _anchors(
    root: HtmlElement, blocks: list[Block], cards: dict[int, Card], headline: Box | None
) -> list[int]:
    """The prose blocks that are surely part of the story."""
    prose = [index for index, block in enumerate(blocks) if index not in cards and _is_prose(block)]
    prose = [index for index in prose if not (headline and headline.holds(index))]
    centre = headline.start if headline else -1
    unmarked = [index for index in prose if not blocks[index].box.purpose_beside(centre)]
    if not prose or not _suits_trafilatura(root):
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


def _suits_trafilatura(root: HtmlElement) -> bool:
    return bool(root.xpath(f"count(//*) < {_MAX_ELEMENTS} and not({'/*' * _MAX_DEPTH})"))


def _is_prose(block: Block) -> bool:
    if block.is_link:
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
