"""Compare the items of two readings as sets, where only a new or rewritten one is a change."""

import re

from recrawl.detect import reasons
from recrawl.detect.memory import Memory
from recrawl.diff.passages import Passage, pair_items
from recrawl.extraction.blocks import PROSE_SIZE
from recrawl.extraction.fingerprint import short_hash
from recrawl.extraction.reading import UNORDERED, Line, Reading, Role
from recrawl.extraction.rules import without_ignored
from recrawl.extraction.stamps import is_appeal, without_live_values
from recrawl.model.document import Rules
from recrawl.parse.words import ends_sentence, size, tokens

MAX_RECENT_ITEMS = 600
_FEW_LINKS = 30
_LEAST_NOTICE = 25  # letters; a shorter line is a label
_RANK_OR_COUNT = re.compile(r"^\d\d?(?:[.)] |(?=[A-Z][a-z]))|[(\[]\d{1,3}[)\]]$")


def items_of(reading: Reading) -> list[Line]:
    """All the lines of a listing, or the teasers on a page that has prose too."""
    is_listing = reading.document.kind in UNORDERED
    return [line for line in reading.lines if is_listing or line.role is Role.ITEM]


def changed_items(memory: Memory, new: Reading, rules: Rules) -> tuple[list[Passage], str]:
    """The new and rewritten items and any withdrawn notice; or none, and the reason."""
    old, items = memory.reading, items_of(new)
    if not items:
        return [], reasons.NO_NEW_ITEM if new.document.kind in UNORDERED else ""
    old_texts, new_texts = ({line.text for line in side.lines} for side in (old, new))
    visible = {*old.keys, *memory.seen_keys}
    arrivals = (x for x in items if not new.keys or new.keys[x.position] not in visible)
    fresh = list(dict.fromkeys(x.text for x in arrivals if x.text not in old_texts))
    gone = list(dict.fromkeys(x.text for x in items_of(old) if x.text not in new_texts))
    known = {*memory.recent_items, *map(item_key, gone)}
    unknown = [x for x in fresh if item_key(x) not in known and short_hash(x) not in visible]
    ignored = {item_key(without_ignored(text, rules.ignore)) for text in ("", *gone)}
    added = [x for x in unknown if item_key(without_ignored(x, rules.ignore)) not in ignored]
    if not added and (withdrawn := _withdrawn(memory, new, rules)):
        return [Passage(text, "") for text in withdrawn], ""
    if not added:
        return [], reasons.IGNORED if unknown else reasons.NO_NEW_ITEM
    ticking = set(map(item_key, fresh))
    return pair_items([x for x in gone if item_key(x) not in ticking], added), ""


def recent_items(memory: Memory, new: Reading) -> tuple[int, ...]:
    """The items and links that have left a page, so that one that rotates back is not new."""
    staying = {line.text for line in new.lines}
    links = (line for line in memory.reading.lines if line.role is Role.LINK)
    gone = [x.text for x in (*items_of(memory.reading), *links) if x.text not in staying]
    keys = (*map(item_key, gone[:MAX_RECENT_ITEMS]), *memory.recent_items)
    return tuple(dict.fromkeys(keys))[:MAX_RECENT_ITEMS]


def _withdrawn(memory: Memory, new: Reading, rules: Rules) -> list[str]:
    """The unlinked lines that a listing has lost, where they were its own words and no teaser's."""
    old = memory.reading
    if not (old.keys and new.keys) or new.selected:
        return []
    staying, seen = set(new.keys), memory.seen_keys or old.keys
    gone = [
        (line, text)
        for line in items_of(old)
        if not line.href and (key := old.keys[line.position]) not in staying and key in seen
        if size(text := without_ignored(line.text, rules.ignore)) >= _LEAST_NOTICE
    ]
    if not gone:
        return []
    shown = {item_key(without_ignored(line.text, rules.ignore)) for line in new.lines}
    before, after = ([line.href for line in side.lines if line.href] for side in (old, new))
    has_few_links = len(set(before)) < _FEW_LINKS
    first_link = next((line.position for line in old.lines if line.href), 0)

    def is_own(line: Line, text: str) -> bool:
        if has_few_links and size(text) >= PROSE_SIZE:
            return True
        if item_key(line.text) in memory.recent_items or is_appeal(text):
            return False
        # Headings and summaries leave with their teasers, or when those are moved down.
        return before == after or (line.position < first_link and ends_sentence(text))

    return [line.text for line, text in gone if item_key(text) not in shown and is_own(line, text)]


def item_key(text: str) -> int:
    """Equal for items that read the same, bar their ranks, clocks and counters."""
    return short_hash("".join(tokens(_RANK_OR_COUNT.sub("", without_live_values(text)))))
