"""How much of a page's content is left at a later visit, and what has come instead."""

from functools import cached_property

from recrawl.detect.duplicates import surviving_share
from recrawl.diff.align import hunks
from recrawl.extraction.reading import Line, Reading, Role
from recrawl.model.document import Kind
from recrawl.parse.words import size, tokens

# Amounts of text, in letters.
FEW_WORDS = 250
PARAGRAPH = 700
# Shares of a story.
MOST = 0.7
_NEXT_TO_NOTHING = 0.1


def story_size(reading: Reading) -> int:
    return sum(size(line.text) for line in reading.lines if line.role is not Role.LINK)


class ContentLoss:
    """An old reading of a page held against a new one."""

    def __init__(self, old: Reading, new: Reading) -> None:
        self.old, self.new = old, new
        # The story proper: its standfirst and captions often outlive it.
        self.story = [line for line in old.lines if line.role is Role.STORY] or list(old.lines)
        self._positions = {key: index for index, key in enumerate(new.keys)}

    def position_of(self, line: Line) -> int | None:
        """Where a line of the old page is on the new one, as content or not."""
        return self._positions.get(self.old.keys[line.position]) if self.old.keys else None

    @cached_property
    def share_left(self) -> float:
        kept = sum(len(line.text) for line in self.story if self.position_of(line) is not None)
        share = kept / sum(len(line.text) for line in self.story)
        if share >= MOST:
            return share
        text = "\n".join(line.text for line in self.story)
        return max(share, surviving_share(text, self.new.document.text))

    @cached_property
    def is_total(self) -> bool:
        """Next to nothing is left. A text of a few words may well be replaced whole."""
        if self.share_left >= _NEXT_TO_NOTHING:
            return False
        is_another_page = (
            self.old.document.kind is Kind.LISTING
            and self.new.document.kind is Kind.ARTICLE
            and not self.has_same_headline
        )
        return story_size(self.old) > FEW_WORDS or not self.fresh_lines or is_another_page

    @cached_property
    def fresh_positions(self) -> list[int]:
        known = set(self.old.keys)
        return [index for index, key in enumerate(self.new.keys) if key not in known]

    @cached_property
    def fresh_lines(self) -> list[Line]:
        fresh = set(self.fresh_positions)
        return [line for line in self.new.lines if line.position in fresh]

    @cached_property
    def stand_ins(self) -> list[int]:
        """The positions of the new blocks that are where the story was."""
        if not self.old.keys:
            return self.fresh_positions
        first, last = self.story[0].position, self.story[-1].position
        fresh = set(self.fresh_positions)
        return [
            index
            for hunk in hunks(self.old.keys, self.new.keys)
            if hunk.removed.start <= last and hunk.removed.stop > first
            for index in range(hunk.added.start, hunk.added.stop)
            if index in fresh and index != self.new.headline_position
        ]

    @cached_property
    def fresh_size(self) -> int:
        return sum(size(line.text) for line in self.fresh_lines if line.role is not Role.LINK)

    @cached_property
    def has_same_headline(self) -> bool:
        return tokens(self.old.headline) == tokens(self.new.headline)
