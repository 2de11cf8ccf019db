"""Which of the differences between two readings of a page are real."""

from dataclasses import dataclass, field
from functools import cached_property

from recrawl.detect import reasons
from recrawl.detect.asides import reworded_asides
from recrawl.detect.items import item_key
from recrawl.detect.memory import Memory
from recrawl.detect.template import Versions
from recrawl.detect.wording import is_rewording, text_of, wording
from recrawl.diff.align import hunks
from recrawl.diff.passages import Passage
from recrawl.extraction.fingerprint import short_hash
from recrawl.extraction.reading import UNORDERED, Line, Reading, Role
from recrawl.extraction.ruletable import Decision, RuleTable
from recrawl.extraction.stamps import (
    TIME_OF_DAY,
    is_notice,
    is_revision_date,
    is_stamp,
    without_dates,
    without_figures,
)
from recrawl.model.document import Rules
from recrawl.parse.words import tokens

RESTLESS_VISITS = 3  # changes in a row that are reported before a place is written off
_MAX_RESTLESS_LINES = 3
_MAX_RESTLESS_SHARE = 0.25  # of the text
_MAX_LINKS = 20  # to one target, tried as rewordings of each other


@dataclass
class Difference:
    """Some lines of the old reading, and those that took their place in the new."""

    removed: list[Line]
    added: list[Line]
    place: int  # names where on the page this is, from visit to visit
    versions: Versions
    memory: Memory
    rules: Rules

    @property
    def is_extracted(self) -> bool:
        """Whether the lines are of an HTML page, and not the user's own choice."""
        return bool(self.versions.new.keys) and not self.versions.new.selected

    @cached_property
    def passage(self) -> Passage:
        if self._lengthens_a_list():
            return Passage("", text_of(self.added))
        return _without_swapped_links(self.removed, self.added)

    def _lengthens_a_list(self) -> bool:
        """Whether a document gained links or cards and lost none, as no rotating rail does."""
        old, new = self.versions.old, self.versions.new
        if self.removed or new.is_news or not self.is_extracted or self.versions.is_redesign:
            return False
        before, after = ({x.text for x in side.lines if x.role is Role.LINK} for side in (old, new))
        links = [line for line in self.added if line.role is Role.LINK and line.text not in before]
        is_back = {item_key(line.text) for line in links} <= set(self.memory.recent_items)
        if is_back or not before <= after:
            return False
        targets = {line.href for line in links}
        has_card = len(links) > len(targets)  # a heading and its text lead to one page
        if has_card and (before or len(targets) == 1):  # several at once may be a rail that loads
            return True
        beside = (self.added[0].position - 1, self.added[-1].position + 1)
        return any(x.position in beside and x.text in before for x in new.lines)

    @cached_property
    def streak(self) -> int:
        """For a place that may be restless, how many visits in a row have changed it."""
        may_be = self.is_extracted and _may_be_restless(self.removed, self.added, self.versions.new)
        return self.memory.streaks.get(self.place, 0) + 1 if may_be else 0


@dataclass(frozen=True, slots=True)
class Differences:
    real: list[Difference] = field(default_factory=list)
    reason: str = ""  # why the others were set aside; empty if there were none
    streaks: dict[int, int] = field(default_factory=dict)


# Why a difference is set aside; the empty reason says that it is real.
DISMISSALS = RuleTable[Difference, str](Decision("", "a real difference"))
rule = DISMISSALS.rule


@rule("the same words", reasons.TYPOGRAPHY)
def _same_words(found: Difference) -> bool:
    return tokens(text_of(found.removed)) == tokens(text_of(found.added))


@rule("seen before the extractor changed", reasons.SEEN_BEFORE)
def _seen_before(found: Difference) -> bool:
    seen, old, new = set(found.memory.seen_keys), found.versions.old, found.versions.new
    return (
        bool(seen and old.keys and new.keys)
        and all(new.keys[line.position] in seen for line in found.added)
        and not any(old.keys[line.position] in seen for line in found.removed)
    )


@rule("a restless place", reasons.RESTLESS)
def _restless(found: Difference) -> bool:
    return found.streak > RESTLESS_VISITS


@rule("only links were swapped", reasons.LINKS)
def _links(found: Difference) -> bool:
    return tokens(found.passage.old) == tokens(found.passage.new)


@rule("the user's pattern", reasons.IGNORED)
def _ignored(found: Difference) -> bool:
    return wording(found.passage.old, found.rules) == wording(found.passage.new, found.rules)


@rule("only the date of revision moved", reasons.CLOCK)
def _revision_date(found: Difference) -> bool:
    before, after = found.passage
    is_date = found.is_extracted and is_revision_date(before) and is_revision_date(after)
    return is_date and without_dates(before) == without_dates(after)


@rule("a box that many pages share", reasons.TEMPLATE)
def _shared_box(found: Difference) -> bool:
    return found.is_extracted and found.versions.is_shared_box(found.removed, found.added)


@rule("an appeal around a news story", reasons.TEMPLATE)
def _appeal(found: Difference) -> bool:
    return found.is_extracted and found.versions.is_appeal(found.removed, found.added)


@rule("the same story in another template", reasons.REDESIGN)
def _redesign(found: Difference) -> bool:
    return found.versions.is_redesign and found.versions.is_same_story(found.removed, found.added)


def find_differences(memory: Memory, versions: Versions, rules: Rules) -> Differences:
    """Compare what is read in order, and what stands beside it. `items.py` compares the rest."""
    before, after = _comparable_lines(versions.old, versions.new)
    changes = hunks([line.text for line in before], [line.text for line in after])
    found = []
    for removed, added in changes:
        place = short_hash(before[removed.start - 1].text if removed.start else "")
        found.append(Difference(before[removed], after[added], place, versions, memory, rules))
    is_rewrapped = False
    if len(changes) > 1:  # re-wrapping can shift words from one passage to the next
        old_text = text_of(before[changes[0].removed.start : changes[-1].removed.stop])
        new_text = text_of(after[changes[0].added.start : changes[-1].added.stop])
        is_rewrapped = tokens(old_text) == tokens(new_text)
    if is_rewrapped:
        found.clear()
    if not versions.is_redesign:
        for old, new in reworded_asides(versions.old, versions.new, versions.host):
            place = short_hash(without_figures(new.text))
            found.append(Difference([old], [new], place, versions, memory, rules))
    judged = [(each, DISMISSALS.decide(each).result) for each in found]
    why = [reason for _, reason in judged if reason] or [reasons.TYPOGRAPHY * is_rewrapped]
    return Differences(
        real=[each for each, reason in judged if not reason],
        reason=max(why, key=lambda reason: reason != reasons.TYPOGRAPHY),
        streaks={each.place: each.streak for each in found if each.streak},
    )


def _in_order(reading: Reading) -> list[Line]:
    return [line for line in reading.lines if line.role is not Role.ITEM]


def _comparable_lines(old: Reading, new: Reading) -> tuple[list[Line], list[Line]]:
    """Both sides' lines, less those that stayed on the page but were extracted only once."""
    if new.document.kind in UNORDERED:
        return [], []
    before, after = _in_order(old), _in_order(new)
    if not old.keys or not new.keys or (old.selected and new.selected):
        return before, after
    if [line.text for line in before] == [line.text for line in after]:
        return before, after
    content = {old.keys[x.position] for x in before} | {new.keys[x.position] for x in after}
    a, b = ([at for at, key in enumerate(side.keys) if key in content] for side in (old, new))
    changes = hunks([old.keys[at] for at in a], [new.keys[at] for at in b])
    removed = {at for hunk in changes for at in a[hunk.removed]}
    added = {at for hunk in changes for at in b[hunk.added]}
    old_lines, new_lines = ({line.position for line in lines} for lines in (before, after))
    stayed = zip(
        (at for at in a if at not in removed), (at for at in b if at not in added), strict=True
    )
    for old_at, new_at in stayed:
        if old_at in old_lines and new_at in new_lines:
            removed.add(old_at)
            added.add(new_at)
    return (
        [line for line in before if line.position in removed],
        [line for line in after if line.position in added],
    )


def _without_swapped_links(removed: list[Line], added: list[Line]) -> Passage:
    """A link counts when it is reworded, not when it comes, goes or gives way to another."""

    def kept(lines: list[Line], others: list[Line]) -> list[Line]:
        by_target: dict[str, list[str]] = {}
        for other in others:
            by_target.setdefault(other.href, []).append(other.text)
        return [
            line
            for line in lines
            if line.role is not Role.LINK
            or any(
                is_rewording(line.text, text) for text in by_target.get(line.href, ())[:_MAX_LINKS]
            )
        ]

    return Passage(text_of(kept(removed, added)), text_of(kept(added, removed)))


def _may_be_restless(removed: list[Line], added: list[Line], new: Reading) -> bool:
    """A time stamp, a figure beside the content, or a small box with a wholly new text.

    Never an addition, as in a live blog.
    """
    before, after = text_of(removed), text_of(added)
    if not 0 < len(removed) == len(added) <= _MAX_RESTLESS_LINES:
        return False
    is_figure = without_figures(before) == without_figures(after)
    if added[0].role is Role.ASIDE:
        return is_figure
    if len(after) > _MAX_RESTLESS_SHARE * len(new.document.text):
        return False
    if is_figure:
        return is_stamp(after) and bool(TIME_OF_DAY.search(after))
    is_box = all(line.role is Role.INSET and not is_notice(line.text) for line in added)
    return is_box and not is_rewording(before, after)
