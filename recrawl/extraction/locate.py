"""Where on a page the story is: trafilatura's choice, checked against the page's structure."""

import re
import warnings
from collections.abc import Iterator

from lxml.html import HtmlElement

from recrawl.extraction.blocks import HEADLINE_SIZE, PROSE_SIZE, Block, Box
from recrawl.extraction.furniture import Purpose
from recrawl.extraction.stamps import is_live_value, is_stamp
from recrawl.extraction.teasers import Card
from recrawl.parse.words import ends_sentence, size, tidy, words_of

# trafilatura recurses, and its time grows faster than the page. Beyond these, structure decides.
_MAX_ELEMENTS = 12_000
_MAX_DEPTH = 120
_MAX_SIZE = 300_000
_MENU_LINKS = 4
_PIECE = 24  # letters compared at a time between a block and trafilatura's text
_LABEL = re.compile(r"[^:：|]{2,45}[:：|]|[»>►▶→➤+]|【.{2,12}】")
ADDRESS = re.compile(r"https?://|www\.")


def is_pointer(block: Block) -> bool:
    """A line such as "Read more: <another story>"."""
    if block.linked_size < 16 or block.box.tag in ("li", "dt", "td"):
        return False
    label = _LABEL.match(block.text)
    if not label or block.size - block.linked_size > size(label[0]) + 2:
        return False
    target = block.text[label.end() :]
    return len(words_of(target)) >= 3 and not ADDRESS.search(target)


def is_prose(block: Block) -> bool:
    if block.is_link or is_pointer(block):
        return False
    if block.size >= PROSE_SIZE:
        return not is_stamp(block.text) and not is_live_value(block.text)
    return block.size >= HEADLINE_SIZE and ends_sentence(block.text)


def find_anchors(
    root: HtmlElement, blocks: list[Block], cards: dict[int, Card], headline: Box | None
) -> list[int]:
    """The prose blocks that are surely part of the story."""
    prose = [index for index, block in enumerate(blocks) if index not in cards and is_prose(block)]
    prose = [index for index in prose if not (headline and headline.holds(index))]
    centre = headline.start if headline else -1
    unmarked = [index for index in prose if not blocks[index].box.purpose_beside(centre)]
    if not prose or not _suits_trafilatura(root, blocks):
        return unmarked or prose
    vouched = list(_occurring(blocks, prose, _main_text(root).replace(" ", "")))
    if not vouched or (unmarked and set(unmarked).isdisjoint(vouched)):
        return unmarked
    # With no story on the page, trafilatura settles for the footer or the readers' comments.
    if not unmarked and _is_furniture(blocks, vouched, centre):
        return []
    return vouched


def middle_of(blocks: list[Block], indexes: list[int]) -> int:
    """The index that has half of the text on either side."""
    remaining = sum(blocks[index].size for index in indexes) / 2
    for index in indexes:
        remaining -= blocks[index].size
        if remaining <= 0:
            break
    return index


def find_zone(blocks: list[Block], anchors: list[int], centre: int) -> Box:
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


def between_menus(blocks: list[Block], span: range) -> range:
    """The span, widened each way up to a run of short links: a menu, though nothing says so."""

    def edge(indexes: range, default: int) -> int:
        run = 0
        for index in indexes:
            block = blocks[index]
            is_entry = block.is_link and block.size < HEADLINE_SIZE and block.box.tag != "td"
            run = run + 1 if is_entry else 0
            if run == _MENU_LINKS:
                return index - (run - 1) * indexes.step
        return default

    before, after = range(span.start - 1, -1, -1), range(span.stop, len(blocks))
    return range(edge(before, -1) + 1, edge(after, len(blocks)))


def _main_text(root: HtmlElement) -> str:
    # Imported late: that takes 0.3 s, which a run without changes need not pay. It also makes
    # urllib3 warn about SOCKS proxies, and cron would mail the warning.
    with warnings.catch_warnings(action="ignore"):
        from trafilatura import bare_extraction

    # Any format but the default leaves the tree unserialised.
    found = bare_extraction(root, fast=True, include_comments=False, output_format="txt")
    body = getattr(found, "body", None)
    return "" if body is None else tidy("".join(body.itertext()))


def _is_furniture(blocks: list[Block], indexes: list[int], centre: int) -> bool:
    box = blocks[middle_of(blocks, indexes)].box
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


def _occurring(blocks: list[Block], indexes: list[int], extracted: str) -> Iterator[int]:
    """The blocks that have two of their opening, middle and end in the extracted text."""
    reached = 0  # both are in page order, so looking onwards first keeps a long page linear

    def occurs(piece: str) -> bool:
        nonlocal reached
        at = extracted.find(piece, reached)
        if at < 0:
            at = extracted.rfind(piece, 0, reached + len(piece))
        reached = reached if at < 0 else at
        return at >= 0

    for index in indexes:
        letters = blocks[index].text.replace(" ", "")
        middle = max(0, len(letters) - _PIECE) // 2
        found = occurs(letters[:_PIECE]) + occurs(letters[middle : middle + _PIECE])
        if found == 2 or (found == 1 and occurs(letters[-_PIECE:])):
            yield index


def _prose_share(blocks: list[Block], outer: Box, zone: Box) -> float:
    around = blocks[outer.start : zone.start] + blocks[zone.end : outer.end]
    return 1 - sum(block.linked_size for block in around) / max(1, sum(b.size for b in around))
