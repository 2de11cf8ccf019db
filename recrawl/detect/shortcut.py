"""What the last reading of an article spares the next: all of the extraction, or the locating."""

from dataclasses import replace

from recrawl.detect import reasons
from recrawl.detect.memory import Memory
from recrawl.diff.align import Hunk, hunks
from recrawl.extraction.blocks import PROSE_SIZE, Block, Style
from recrawl.extraction.furniture import Purpose
from recrawl.extraction.locate import is_pointer, is_prose, middle_of
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.reading import Reading
from recrawl.extraction.stamps import is_live_value, is_notice, is_stamp
from recrawl.model.document import Kind

_LEAST_KEPT = 0.75  # of a story's anchors, for it to be where it was


def dismiss(page: HtmlPage, memory: Memory) -> tuple[str, Reading] | None:
    """The reason, and the known content at its new positions; None unless it is surely noise."""
    old = memory.reading
    if (
        old.document.kind is not Kind.ARTICLE
        or not old.lines
        or old.selected
        or memory.is_paywalled
        or page.applied.selected
        or page.applied.fields != old.document.fields
        or (old.headline_position < 0 and page.titles_hash != memory.titles_hash)
    ):
        return None
    changes = hunks(old.keys, page.keys)
    moved = _new_positions(changes, len(old.keys))
    if old.headline_position >= 0 and old.headline_position not in moved:
        return None
    if any(line.position not in moved for line in old.lines):
        return None
    lines = tuple(line._replace(position=moved[line.position]) for line in old.lines)
    new = replace(
        old,
        lines=lines,
        keys=page.keys,
        headline_position=moved.get(old.headline_position, -1),
        anchors=tuple(moved[at] for at in old.anchors if at in moved),
    )
    styles = {page.blocks[line.position].box.style for line in lines}
    if not all(_is_harmless(page, hunk, new, styles) for hunk in changes):
        return None
    return reason_for([block for hunk in changes for block in page.blocks[hunk.added]]), new


def carried_anchors(page: HtmlPage, old: Reading) -> list[int] | None:
    """The old anchors at their new positions; None if the story's edges may have moved."""
    if not old.anchors:
        return None
    blocks, headline = page.blocks, page.headline.box
    changes = hunks(old.keys, page.keys)
    moved = _new_positions(changes, len(old.keys))

    def may_anchor(index: int) -> bool:
        return index not in page.cards and not (headline and headline.holds(index))

    kept = [moved[at] for at in old.anchors if at in moved and may_anchor(moved[at])]
    if len(kept) < _LEAST_KEPT * len(old.anchors):
        return None
    centre, known = middle_of(blocks, kept), set(old.anchors)
    wrappers = blocks[centre].box.wrappers()
    styles = {blocks[index].box.style for index in kept}
    fresh = []
    for removed, added in changes:
        is_swap = removed.stop - removed.start == added.stop - added.start
        for index in range(added.start, added.stop):
            box = blocks[index].box
            if not may_anchor(index) or not is_prose(blocks[index]):
                continue
            is_rewritten = is_swap and index - added.start + removed.start in known
            if box.style in styles and (is_rewritten or kept[0] < index < kept[-1]):
                fresh.append(index)
            elif box.purpose_beside(centre, wrappers) <= Purpose.STAMP or (
                headline and box.purpose_beside(headline.start) <= Purpose.STAMP
            ):
                return None
    return sorted(kept + fresh)


def reason_for(added: list[Block]) -> str:
    is_clock = added and all(is_live_value(block.text) or is_stamp(block.text) for block in added)
    return reasons.CLOCK if is_clock else reasons.OUTSIDE


def _new_positions(changes: list[Hunk], count: int) -> dict[int, int]:
    moved: dict[int, int] = {}
    old_at = new_at = 0
    for hunk in (*changes, Hunk(slice(count, count), slice(0, 0))):
        run = range(old_at, hunk.removed.start)
        moved.update(zip(run, range(new_at, new_at + len(run)), strict=True))
        old_at, new_at = hunk.removed.stop, hunk.added.stop
    return moved


def _is_harmless(page: HtmlPage, hunk: Hunk, content: Reading, styles: set[Style]) -> bool:
    """Whether extraction would leave these new blocks out, wherever it found the story's edges."""
    lines, added = content.lines, range(hunk.added.start, hunk.added.stop)
    centre = lines[len(lines) // 2].position
    wrappers = page.blocks[centre].box.wrappers()
    first = min(at for at in (lines[0].position, content.headline_position) if at >= 0)
    is_apart = added.stop < first or added.start > lines[-1].position + 1
    is_swap = hunk.removed.stop - hunk.removed.start == len(added)

    def is_furniture(index: int) -> bool:
        block = page.blocks[index]
        if block.box.heading and block.box.heading.tag == "h1" and not block.is_link:
            return False
        purpose = block.box.purpose_beside(centre, wrappers)
        if purpose >= Purpose.TEASER or is_pointer(block):
            return True
        if is_notice(block.text) and not block.is_link:
            return False
        if is_live_value(block.text) and (is_swap or is_apart or purpose):
            return True
        if is_swap and is_stamp(block.text):
            return True
        if purpose is Purpose.MARGIN and (is_apart or block.is_link):
            return True
        is_label = purpose is Purpose.STAMP and block.size < PROSE_SIZE
        if is_apart and (is_label or block.is_link):
            return True
        card = page.cards.get(index)
        may_be_text = block.box.has_classes and block.box.style in styles
        return bool(card and (is_apart or card.is_display) and not may_be_text)

    return all(map(is_furniture, added))
