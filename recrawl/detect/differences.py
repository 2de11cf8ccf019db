"""Which of the differences between two readings of a page are real."""

import re
from dataclasses import dataclass, field

from rapidfuzz.distance import Indel

from recrawl.detect import reasons
from recrawl.detect.memory import Memory
from recrawl.detect.profile import HostProfile
from recrawl.diff.align import hunks
from recrawl.diff.passages import Passage, pair_items
from recrawl.extraction.fingerprint import short_hash
from recrawl.extraction.headline import title_ends, without_end
from recrawl.extraction.reading import UNORDERED, Line, Reading, Role
from recrawl.extraction.rules import without_ignored
from recrawl.extraction.stamps import (
    TIME_OF_DAY,
    is_notice,
    is_stamp,
    without_figures,
    without_live_values,
)
from recrawl.model.document import Rules
from recrawl.parse.words import tokens

RESTLESS_VISITS = 3  # changes in a row that are reported before a place is written off
_MAX_RECENT_ITEMS = 600
_RANK_OR_COUNT = re.compile(r"^\d\d?(?:[.)] |(?=[A-Z][a-z]))|[(\[]\d{1,3}[)\]]$")


@dataclass(frozen=True, slots=True)
class Differences:
    passages: list[Passage]  # the real ones
    reason: str  # why the others were set aside; empty if there were none
    streaks: dict[int, int] = field(default_factory=dict)


def headline_changed(old: Reading, new: Reading, rules: Rules, host: HostProfile) -> bool:
    before, after = old.headline, new.headline
    if new.document.kind in UNORDERED and (
        min(old.headline_position, new.headline_position) < 0
        or new.keys[new.headline_position] in old.keys
    ):
        return False
    if old.headline_position < 0 or new.headline_position < 0:
        if old.selected or new.selected or not (before and after and new.keys):
            return False
        ends = zip(title_ends(before), title_ends(after), strict=False)
        for old_end, new_end in ends:
            if host.is_common(old_end) or host.is_common(new_end):
                before, after = without_end(before, old_end), without_end(after, new_end)
                break
    else:
        keys = old.keys[old.headline_position], new.keys[new.headline_position]
        if keys[0] != keys[1] and all(old.keys.count(key) == new.keys.count(key) for key in keys):
            return False  # both headings are on both pages, and only our choice between them moved
    return _wording(before, rules) != _wording(after, rules)


def text_differences(memory: Memory, new: Reading, rules: Rules, host: HostProfile) -> Differences:
    """For content that is read in order."""
    before, after = _comparable_lines(memory.reading, new)
    found: list[Passage] = []
    reason, streaks = "", {}
    changes = hunks([line.text for line in before], [line.text for line in after])
    for hunk in changes:
        removed, added = before[hunk.removed], after[hunk.added]
        if new.keys and not new.selected:
            neighbours = before[max(0, hunk.removed.start - 1) : hunk.removed.start]
            place = short_hash(neighbours[0].text if neighbours else "")
            if _may_be_restless(removed, added, new):
                streaks[place] = memory.streaks.get(place, 0) + 1
            if streaks.get(place, 0) > RESTLESS_VISITS:
                reason = reasons.RESTLESS
                continue
            if _is_template(removed, added, host):
                reason = reasons.TEMPLATE
                continue
        if tokens(_text(removed)) == tokens(_text(added)):
            reason = reason or reasons.TYPOGRAPHY
            continue
        passage = _without_swapped_links(removed, added)
        if tokens(passage[0]) == tokens(passage[1]):
            reason = reasons.LINKS
        elif _wording(passage[0], rules) == _wording(passage[1], rules):
            reason = reasons.IGNORED
        else:
            found.append(passage)
    # Re-wrapping can shift words from one passage to the next.
    if found and len(changes) > 1:
        removed = before[changes[0].removed.start : changes[-1].removed.stop]
        added = after[changes[0].added.start : changes[-1].added.stop]
        if _wording(_text(removed), rules) == _wording(_text(added), rules):
            return Differences([], reasons.TYPOGRAPHY, streaks)
    return Differences(found, reason, streaks)


def item_differences(memory: Memory, new: Reading, rules: Rules) -> Differences:
    """For a set of items, where only a new or rewritten one is a change."""
    old = memory.reading
    old_texts, new_texts = ({line.text for line in side.lines} for side in (old, new))
    visible = set(old.keys)
    fresh = [
        text
        for text in dict.fromkeys(line.text for line in new.lines)
        if text not in old_texts and short_hash(text) not in visible
    ]
    gone = [
        text for text in dict.fromkeys(line.text for line in old.lines) if text not in new_texts
    ]
    known = {*memory.recent_items, *map(_item_key, gone)}
    unknown = [text for text in fresh if _item_key(text) not in known]
    ignored = {_item_key(without_ignored(text, rules.ignore)) for text in ("", *gone)}
    added = [
        text for text in unknown if _item_key(without_ignored(text, rules.ignore)) not in ignored
    ]
    if not added:
        return Differences([], reasons.IGNORED if unknown else reasons.NO_NEW_ITEM)
    ticking = set(map(_item_key, fresh))
    return Differences(pair_items([x for x in gone if _item_key(x) not in ticking], added), "")


def recent_items(memory: Memory, new: Reading) -> tuple[int, ...]:
    """The items that have left a listing, so that one that rotates back is not new."""
    if new.document.kind not in UNORDERED:
        return ()
    staying = {line.text for line in new.lines}
    gone = [line.text for line in memory.reading.lines if line.text not in staying]
    keys = (*map(_item_key, gone[:_MAX_RECENT_ITEMS]), *memory.recent_items)
    return tuple(dict.fromkeys(keys))[:_MAX_RECENT_ITEMS]


def _comparable_lines(old: Reading, new: Reading) -> tuple[list[Line], list[Line]]:
    """Both sides' lines, less those that stayed on the page but were extracted only once."""
    before, after = list(old.lines), list(new.lines)
    if not old.keys or not new.keys or (old.selected and new.selected):
        return before, after
    if [line.text for line in before] == [line.text for line in after]:
        return before, after
    content = {side.keys[line.position] for side in (old, new) for line in side.lines}
    a, b = ([at for at, key in enumerate(side.keys) if key in content] for side in (old, new))
    changes = hunks([old.keys[at] for at in a], [new.keys[at] for at in b])
    removed = {at for hunk in changes for at in a[hunk.removed]}
    added = {at for hunk in changes for at in b[hunk.added]}
    old_lines, new_lines = ({line.position for line in side.lines} for side in (old, new))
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
            or any(_is_rewording(line.text, text) for text in by_target.get(line.href, ())[:20])
        ]

    return Passage(_text(kept(removed, added)), _text(kept(added, removed)))


def _is_rewording(old: str, new: str) -> bool:
    a, b = tokens(old[:10_000]), tokens(new[:10_000])
    return Indel.distance(a, b) <= max(2, 0.4 * (len(a) + len(b)))


def _is_template(removed: list[Line], added: list[Line], host: HostProfile) -> bool:
    """A box that the site puts in many articles came, went or was swapped for another."""
    if any(is_notice(line.text) for line in (*removed, *added)):
        return False
    if not removed:
        return all(line.href and host.is_common(line.text) for line in added)
    return (
        all(is_set_apart(line) and host.is_common(line.text) for line in removed)
        and all(map(is_set_apart, added))
        and len(added) <= len(removed)
        # A heading or a table cell can be common too. A promotion has a link or comes in rotation.
        and (any(line.href for line in removed) or bool(added and host.is_common(_text(added))))
        and not (added and _is_rewording(_text(removed), _text(added)))
    )


def is_set_apart(line: Line) -> bool:
    return line.role is not Role.STORY or bool(line.href)


def _may_be_restless(removed: list[Line], added: list[Line], new: Reading) -> bool:
    """A time stamp, or a small box with a wholly new text. Never an addition, as in a live blog."""
    if not 0 < len(removed) == len(added) <= 3 or 4 * len(_text(added)) > len(new.document.text):
        return False
    before, after = _text(removed), _text(added)
    if without_figures(before) == without_figures(after):
        return is_stamp(after) and bool(TIME_OF_DAY.search(after))
    return all(
        line.role is Role.INSET and not is_notice(line.text) for line in added
    ) and not _is_rewording(before, after)


def _item_key(text: str) -> int:
    return short_hash("".join(tokens(_RANK_OR_COUNT.sub("", without_live_values(text)))))


def _wording(text: str, rules: Rules) -> list[str]:
    if rules.ignore:
        text = "\n".join(without_ignored(line, rules.ignore) for line in text.splitlines())
    return tokens(text)


def _text(lines: list[Line]) -> str:
    return "\n".join(line.text for line in lines)
