"""What the last reading of an article spares the next: all of the extraction, or the locating."""

from dataclasses import replace
from functools import cached_property

from recrawl.detect.asides import reworded_asides
from recrawl.detect.memory import Memory
from recrawl.detect.profile import HostProfile
from recrawl.diff.align import Hunk, hunks
from recrawl.extraction.blocks import BODY_SIZE, Block
from recrawl.extraction.content import asides_among
from recrawl.extraction.furniture import Use
from recrawl.extraction.labels import labeller
from recrawl.extraction.layout import StoryPlace
from recrawl.extraction.locate import Location
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.prose import total_size
from recrawl.extraction.reading import Line, Reading, Role
from recrawl.extraction.stamps import is_revision_date
from recrawl.model.document import Doubt, Kind

_LEAST_KEPT = 0.75  # of a story's anchors, for it to be where it was


class Alignment:
    """A page's blocks, aligned with those of its last reading."""

    def __init__(self, page: HtmlPage, old: Reading) -> None:
        self.page, self.old = page, old
        self._changes = hunks(old.keys, page.keys)
        self._moved = _new_positions(self._changes, len(old.keys))
        self._added = [block for hunk in self._changes for block in page.blocks[hunk.added]]

    @cached_property
    def location(self) -> Location | None:
        """The story's old place on the new page; None if its edges may have moved."""
        page, old = self.page, self.old
        moved = (page.blocks[self._moved[at]] for at in old.anchors if at in self._moved)
        kept = [block.index for block in moved if page.is_own_prose(block)]
        if not kept or len(kept) < _LEAST_KEPT * len(old.anchors):
            return None
        fresh = list(filter(page.is_own_prose, self._added))
        inside: list[Block] = []
        if fresh:
            styles, rewritten = {page.blocks[index].box.style for index in kept}, self._rewritten()
            inside = [
                block
                for block in fresh
                if block.box.style in styles
                and (block.index in rewritten or kept[0] < block.index < kept[-1])
            ]
            if self._may_move_edges([block for block in fresh if block not in inside], kept):
                return None
        anchors = tuple(sorted([*kept, *(block.index for block in inside)]))
        return Location(anchors, is_disputed=old.document.doubt is Doubt.READINGS_DIFFER)

    def carried_reading(self, host: HostProfile) -> Reading | None:
        """The old reading at its new positions, if it stands whole and no new block is content."""
        page, old, moved = self.page, self.old, self._moved
        if moved.get(old.headline_position, -1) != page.headline.position:
            return None
        if any(line.position not in moved for line in old.lines) or not self.location:
            return None
        label = labeller(page, Kind.ARTICLE, self.location.anchors)
        labelled = [(block, label(block)) for block in self._added]
        if any(each.result <= Role.HEADLINE for _, each in labelled):
            return None
        dates = (
            block.text for block in self._added if old.revised and is_revision_date(block.text)
        )
        new = replace(
            old,
            lines=self._carried(old.lines),
            keys=page.keys,
            headline_position=page.headline.position,
            anchors=self.location.anchors,
            asides=(*self._carried(old.asides), *asides_among(page, Kind.ARTICLE, labelled)),
            revised=next(dates, old.revised),
        )
        return None if any(reworded_asides(old, new, host)) else new

    def _carried(self, lines: tuple[Line, ...]) -> tuple[Line, ...]:
        moved = self._moved
        return tuple(Line(text, moved[at], role, to) for text, at, role, to in lines if at in moved)

    def _rewritten(self) -> set[int]:
        """The new blocks that each took the very place of an anchor."""
        known = set(self.old.anchors)
        return {
            added.start + offset
            for removed, added in self._changes
            if removed.stop - removed.start == added.stop - added.start
            for offset in range(added.stop - added.start)
            if removed.start + offset in known
        }

    def _may_move_edges(self, fresh: list[Block], kept: list[int]) -> bool:
        """Whether this new prose is unmarked, or too much for a class name to rule out."""
        if not fresh or total_size(fresh) >= BODY_SIZE:
            return bool(fresh)
        layout = StoryPlace(self.page, tuple(kept))
        return any(layout.use(block) <= Use.STAMP for block in fresh)


def may_be_carried(page: HtmlPage, memory: Memory) -> bool:
    """Whether the page's blocks alone could show that its content is as it was."""
    old = memory.reading
    return (
        old.document.kind is Kind.ARTICLE
        and bool(old.lines)
        and not (old.selected or page.applied.selected or memory.is_paywalled)
        and not (old.is_thin and page.data_story.paragraphs)
        and not old.is_from_data
        and page.applied.fields == old.document.fields
        and (old.headline_position >= 0 or page.titles_hash == memory.titles_hash)
    )


def _new_positions(changes: list[Hunk], count: int) -> dict[int, int]:
    moved: dict[int, int] = {}
    old_at = new_at = 0
    for hunk in (*changes, Hunk(slice(count, count), slice(0, 0))):
        run = range(old_at, hunk.removed.start)
        moved.update(zip(run, range(new_at, new_at + len(run)), strict=True))
        old_at, new_at = hunk.removed.stop, hunk.added.stop
    return moved
