"""Find where on a page the story is.

The evidence is weighed in this order: what the site's other pages show; trafilatura and the page's
structured data; the page's structure; and class names last.
"""

import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lxml.html import HtmlElement

from recrawl.extraction.blocks import BODY_SIZE, Block, Box
from recrawl.extraction.embedded import paragraphs_in
from recrawl.extraction.furniture import Use
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.prose import total_size
from recrawl.extraction.skeleton import skeleton
from recrawl.extraction.stamps import speaks_of_consent
from recrawl.parse.words import tidy

IsCommon = Callable[[str], bool]  # whether a text stands on many pages of the site

# trafilatura's time grows faster than the prose. Beyond these, structure decides.
_MAX_BLOCKS = 4000
_MAX_SIZE = 300_000
_PIECE = 24  # letters compared at a time between a block and another reading of the page
_MAX_GAP = 6  # blocks between two parts of one story


@dataclass(frozen=True, slots=True)
class Location:
    anchors: tuple[int, ...] = ()  # the indexes of the prose that is surely part of the story
    is_disputed: bool = False  # the page's main body of prose is not where trafilatura says


def locate(page: HtmlPage, is_common: IsCommon, proposed: Sequence[Block] = ()) -> Location:
    """`proposed` is where the site's template has the story. Then trafilatura is not asked."""
    prose = page.own_prose
    unique = {block for block in prose if not is_common(block.text)}
    if unique:  # else this is one of several copies
        prose = [block for block in prose if block in unique or not _mark(page, block)]
    declared = _occurring(prose, "".join(paragraphs_in(page.metadata.declared_body)))
    supplied = [block for block in prose if page.is_from_data(block)]
    anchors = {*supplied, *declared, *(proposed or _extracted(page, prose))}
    missed = _missed_bodies(page, prose, anchors)
    is_disputed = total_size(b for b in missed if _mark(page, b)) > total_size(anchors)
    return Location(tuple(sorted(block.index for block in {*anchors, *missed})), is_disputed)


def is_consent_banner(page: HtmlPage, block: Block) -> bool:
    """Whether the block is in a box, apart from the headline, that asks about cookies."""
    return bool(_mark(page, block)) and speaks_of_consent(block.text[:BODY_SIZE])


def _mark(page: HtmlPage, block: Block) -> Use:
    return block.box.use_beside(page.headline.position)


def _extracted(page: HtmlPage, prose: list[Block]) -> list[Block]:
    """The prose that trafilatura takes for the story, if that is credible; else all unmarked."""
    unmarked = [block for block in prose if not _mark(page, block)]
    if not prose or len(prose) > _MAX_BLOCKS or total_size(prose) > _MAX_SIZE:
        return unmarked or prose
    vouched = _occurring(prose, _main_text(skeleton(page.root, page.blocks, page.own_prose)))
    if total_size(vouched) < BODY_SIZE:  # of a short page, it may take all
        vouched = [block for block in vouched if not is_consent_banner(page, block)]
    if not set(unmarked).isdisjoint(vouched):
        return vouched
    # With no story on the page, trafilatura settles for the footer or the cookie banner.
    vouched = [block for block in vouched if not _is_set_aside(page, block)]
    if total_size(vouched) >= BODY_SIZE:
        return vouched
    return unmarked or [block for block in vouched if _mark(page, block) <= Use.STAMP]


def _is_set_aside(page: HtmlPage, block: Block) -> bool:
    """By more than a class name."""
    return block.box.is_declared_beside(page.headline.position) or is_consent_banner(page, block)


def _missed_bodies(page: HtmlPage, prose: list[Block], anchors: set[Block]) -> list[Block]:
    """The bodies of prose below the headline that outweigh the anchors, or run on from them."""
    rows = defaultdict[Box | None, list[Block]](list)
    for block in prose:
        if block not in anchors and block.index > page.headline.position:
            rows[block.box.parent if block.box.tag in ("p", "div") else block.box].append(block)
    found, missed = total_size(anchors), []
    reached = max([page.headline.position, *(block.index for block in anchors)])
    for row in rows.values():
        if total_size(row) < BODY_SIZE:
            continue
        body = [block for block in row if not _is_set_aside(page, block)]
        runs_on = len(body) > 1 and body[0].index <= reached + _MAX_GAP
        if total_size(body) >= BODY_SIZE and (runs_on or total_size(body) > found):
            missed += body
            reached = max(reached, body[-1].index)
    return missed


def _main_text(root: HtmlElement) -> str:
    # Imported late: that takes 0.3 s, which a run without changes need not pay. It also makes
    # urllib3 warn about SOCKS proxies, and cron would mail the warning.
    with warnings.catch_warnings(action="ignore"):
        from trafilatura import bare_extraction

    # Any format but the default leaves the tree unserialised.
    found = bare_extraction(root, fast=True, include_comments=False, output_format="txt")
    body = getattr(found, "body", None)
    return "" if body is None else tidy("".join(body.itertext()))


def _occurring(blocks: list[Block], text: str) -> list[Block]:
    """The blocks that have two of their opening, middle and end in the text."""
    text = text.replace(" ", "")
    reached = 0  # both are in page order, so looking onwards first keeps a long page linear

    def has_piece(piece: str) -> bool:
        nonlocal reached
        at = text.find(piece, reached)
        if at < 0:
            at = text.rfind(piece, 0, reached + len(piece))
        reached = reached if at < 0 else at
        return at >= 0

    def occurs(letters: str) -> bool:
        middle = max(0, len(letters) - _PIECE) // 2
        found = has_piece(letters[:_PIECE]) + has_piece(letters[middle : middle + _PIECE])
        return found == 2 or (found == 1 and has_piece(letters[-_PIECE:]))

    return [block for block in blocks if text and occurs(block.text.replace(" ", ""))]
