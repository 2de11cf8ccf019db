"""Tell a change in a site's template from an edit of one of its pages."""

import re
from functools import cached_property

from recrawl.detect.profile import HostProfile
from recrawl.detect.wording import is_rewording, text_of
from recrawl.extraction.blocks import BODY_SIZE, HEADLINE_SIZE, PROSE_SIZE
from recrawl.extraction.fingerprint import full_hash, shares_in_common
from recrawl.extraction.reading import Line, Reading, Role
from recrawl.extraction.stamps import has_figure, is_appeal, is_notice, without_figures
from recrawl.parse.words import ends_sentence, size, words_of

_MOST_KEPT = 0.65  # of either page's styles, for the two to be in different templates
_MOST_FURNITURE_KEPT = 0.85
_MAX_APPEAL = BODY_SIZE // 2
_MAX_PAIRS = 400  # of lines tried as rewordings of each other
_SENTENCE_BREAK = re.compile(r"(?<=[.!?。！？])[\"”’]?\s*")


def is_set_apart(line: Line) -> bool:
    return line.role is not Role.STORY or bool(line.href)


class Versions:
    """Two readings of one page, and what the site's other pages show."""

    def __init__(self, old: Reading, new: Reading, host: HostProfile) -> None:
        self.old, self.new, self.host = old, new, host

    @cached_property
    def is_redesign(self) -> bool:
        """Whether both the styles and the furniture differ, or the story has another source."""
        old, new = self.old, self.new
        if not old.markup or not new.markup or old.selected or new.selected:
            return False
        if old.is_from_data != new.is_from_data:
            return True
        if max(shares_in_common(old.markup, new.markup)) >= _MOST_KEPT:
            return False
        # A build may rename every class and leave the page as it was.
        around = set(old.keys).difference(old.keys[line.position] for line in old.lines)
        return len(around.intersection(new.keys)) < _MOST_FURNITURE_KEPT * len(around)

    def is_same_story(self, removed: list[Line], added: list[Line]) -> bool:
        """After a redesign: whether only labels and boxes differ, and not the running text."""
        if any(is_notice(line.text) and self._is_lacking(line, self.old) for line in added):
            return False
        gone = [line for line in removed if self._is_lacking(line, self.new)]
        come = [line for line in added if self._is_lacking(line, self.old)]
        if self.old.is_from_data != self.new.is_from_data:  # data has no captions or subheadings
            gone, come = ([x for x in side if x.role is Role.STORY] for side in (gone, come))
        return not (
            any(self._is_running(line, self.old) for line in gone)
            or any(self._is_running(line, self.new) for line in come)
            or _has_rewording(gone, come)
        )

    def is_shared_box(self, removed: list[Line], added: list[Line]) -> bool:
        """Whether text that the site puts on many pages came, went or gave way to another."""
        is_common = self.host.is_common
        if not all(is_common(line.text) for line in removed or added):
            return False
        if removed and not added:  # a sentence that many stories share may be withdrawn from all
            return all(line.href or is_appeal(line.text) for line in removed)
        if removed and not all(is_set_apart(x) or is_appeal(x.text) for x in removed):
            return False
        # A heading or a table cell can be common too. A promotion has a link or comes in rotation.
        is_promotion = any(line.href or is_appeal(line.text) for line in removed)
        is_rotation = all(is_common(line.text) and size(line.text) >= PROSE_SIZE for line in added)
        return (is_promotion or is_rotation) and self.may_be_template(removed, added)

    def is_appeal(self, removed: list[Line], added: list[Line]) -> bool:
        """Whether a news story only gained or lost a few words that ask readers for something."""
        texts = [text_of(lines) for lines in (removed, added) if lines]
        return (
            self.new.is_news
            and all(size(text) <= _MAX_APPEAL and is_appeal(text) for text in texts)
            and not (removed and added and is_rewording(texts[0], texts[1]))
            and self._are_around(removed, added)
            and self.may_be_template(removed, added)
        )

    def may_be_template(self, removed: list[Line], added: list[Line]) -> bool:
        """Whether whole blocks came or went around the story. A correction is never that."""
        lines = [*removed, *added]
        if any(is_notice(line.text) for line in lines) or size(text_of(added)) > 2 * BODY_SIZE:
            return False
        if removed and added and is_rewording(text_of(removed), text_of(added)):
            return is_appeal(text_of(removed)) and is_appeal(text_of(added))
        is_apart = all(is_set_apart(line) or is_appeal(line.text) for line in lines)
        return is_apart or self._are_around(removed, added)

    def template_key(self, changes: list[tuple[list[Line], list[Line]]]) -> str:
        """Equal for pages that gained and lost the same blocks; empty if that is not all."""
        if not changes or not all(self.may_be_template(*change) for change in changes):
            return ""
        removed, added = (
            [x.text for lines in side for x in lines] for side in zip(*changes, strict=True)
        )
        is_most = 2 * sum(map(len, removed)) > len(self.old.document.text)
        return "" if is_most else full_hash(f"{sorted(set(removed))} {sorted(set(added))}")

    def _are_around(self, removed: list[Line], added: list[Line]) -> bool:
        """Whether the lines all stand before or after the rest of the running text."""
        for reading, lines in ((self.old, removed), (self.new, added)):
            changed = set(lines)
            run = [x.position for x in reading.lines if x.role is Role.STORY and x not in changed]
            if not run or any(run[0] < line.position < run[-1] for line in lines):
                return False
        return True

    def _is_running(self, line: Line, reading: Reading) -> bool:
        """A sentence of the story; in a document, also any line between two of them."""
        least = HEADLINE_SIZE if ends_sentence(line.text) else PROSE_SIZE
        if line.role is Role.STORY and size(line.text) >= least:
            return not (is_appeal(line.text) and size(line.text) <= _MAX_APPEAL)
        run = self._runs[reading is self.new]
        is_text = line.role is Role.STORY or (line.role is Role.INSET and not reading.is_news)
        has_substance = size(line.text) >= HEADLINE_SIZE or has_figure(line.text)
        return is_text and has_substance and line.position in run

    def _is_lacking(self, line: Line, other: Reading) -> bool:
        """Whether some sentence of the line is nowhere in the other reading."""
        letters = self._letters[other is self.new]
        if size(line.text) < HEADLINE_SIZE:
            return all(line.text != each.text for each in other.lines)
        return any("".join(words_of(x)) not in letters for x in _SENTENCE_BREAK.split(line.text))

    @cached_property
    def _runs(self) -> list[range]:
        sides = (self.old, self.new)
        runs = ([x.position for x in side.lines if x.role is Role.STORY] for side in sides)
        return [range(run[0], run[-1]) if run else range(0) for run in runs]

    @cached_property
    def _letters(self) -> list[str]:
        texts = (text_of((*side.lines, *side.asides)) for side in (self.old, self.new))
        return ["".join(words_of(text)) for text in texts]


def _has_rewording(gone: list[Line], come: list[Line]) -> bool:
    """Whether a sentence was reworded, or a figure changed in an otherwise equal line."""
    pairs = [(a, b) for a in gone[:_MAX_PAIRS] for b in come[: _MAX_PAIRS // len(gone) + 1]]
    return any(
        (min(size(a.text), size(b.text)) >= PROSE_SIZE and is_rewording(a.text, b.text))
        or without_figures(a.text) == without_figures(b.text)
        for a, b in pairs
        if Role.LINK not in (a.role, b.role)
    )
