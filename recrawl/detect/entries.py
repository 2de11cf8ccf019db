"""Match the entries of two readings of a feed, to tell which are new and which were edited."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from recrawl.detect import reasons
from recrawl.detect.items import MAX_RECENT_ITEMS, item_key
from recrawl.detect.memory import Memory
from recrawl.diff.passages import Passage, pair_items
from recrawl.extraction.fingerprint import short_hash
from recrawl.extraction.formats.feeds import words_and_address
from recrawl.extraction.reading import Reading
from recrawl.extraction.rules import without_ignored
from recrawl.extraction.stamps import without_live_values
from recrawl.model.document import Rules
from recrawl.parse.words import tokens

_IDS_CHANGE_HANDS = 0  # kept among the recent items of a feed whose ids only number its places


@dataclass(frozen=True, eq=False, slots=True)
class _Entry:
    id: str  # empty if it has none, or shares it with another
    line: str
    words: str  # those that count
    address: str  # of its own page, if it has one
    is_ignored: bool  # whole, by the user's patterns

    @property
    def id_key(self) -> int:
        return short_hash(f"{self.id} {self.words}")


class Turnover:
    """What came, went and was edited in a feed since the last visit.

    Entries are matched by the surest signs first, so ids serve where they are steady, and do no
    harm where they are made anew at each fetch or only number the places.
    """

    def __init__(self, memory: Memory, new: Reading, rules: Rules) -> None:
        self._recent = memory.recent_items
        self._gone, self._come = _entries(memory.reading, rules), _entries(new, rules)
        old_ids = {entry.id for entry in self._gone if entry.id}
        steady = self._match(lambda entry: entry.id and (entry.id, entry.words))
        renamed = self._match(lambda entry: (entry.words, entry.address))
        if any(new.id in old_ids for _, new in renamed):
            self._recent = (_IDS_CHANGE_HANDS, *self._recent)
        self._has_steady_ids = bool(steady) and _IDS_CHANGE_HANDS not in self._recent
        staying = steady + renamed
        if not staying and len(self._come) > 1:  # every link may carry a new token
            staying += self._match(lambda entry: (entry.words, entry.address.partition("?")[0]))
        pairs = self._match(lambda entry: entry.id) + self._match(lambda entry: entry.address)
        pairs += self._match_reworded()
        self._edited = [(old, new) for old, new in pairs if not _reads_the_same(old, new)]
        self._is_ignored = bool(rules.ignore) and any(a.line != b.line for a, b in staying)

    def changes(self) -> tuple[list[Passage], str]:
        """The new and edited entries; or none, and the reason."""
        recent = set(self._recent)
        fresh = [entry for entry in self._come if self._key(entry) not in recent]
        passages = [Passage("", entry.line) for entry in fresh if not entry.is_ignored]
        passages += [Passage(old.line, new.line) for old, new in self._edited]
        if passages:
            return passages, ""
        return [], reasons.IGNORED if fresh or self._is_ignored else reasons.NO_NEW_ITEM

    def recent_items(self) -> tuple[int, ...]:
        """The entries that have left the feed, so that one that comes back is not new."""
        keys = (key for entry in self._gone for key in (entry.id_key, item_key(entry.line)))
        return tuple(dict.fromkeys((*keys, *self._recent)))[: 2 * MAX_RECENT_ITEMS]

    def _key(self, entry: _Entry) -> int:
        """Words that were used before are a new entry if a steady id says so."""
        is_known_by_id = self._has_steady_ids and entry.id and not entry.address
        return entry.id_key if is_known_by_id else item_key(entry.line)

    def _match(self, sign: Callable[[_Entry], Hashable]) -> list[tuple[_Entry, _Entry]]:
        """Pair the unmatched entries that have the same sign. An empty sign matches nothing."""
        waiting = defaultdict[Hashable, deque[_Entry]](deque)
        for entry in self._gone:
            waiting[sign(entry)].append(entry)
        signed = ((sign(entry), entry) for entry in self._come)
        return self._taken([(waiting[k].popleft(), new) for k, new in signed if k and waiting[k]])

    def _match_reworded(self) -> list[tuple[_Entry, _Entry]]:
        """Pair entries by their likeness, where neither an id nor a page tells them apart."""
        gone, come = (
            {entry.line: entry for entry in side if not (self._has_steady_ids and entry.id)}
            for side in (self._gone, self._come)
        )
        pairs = ((gone[a], come[b]) for a, b in pair_items(list(gone), list(come)) if a and b)
        return self._taken([(old, new) for old, new in pairs if not (old.address and new.address)])

    def _taken(self, pairs: list[tuple[_Entry, _Entry]]) -> list[tuple[_Entry, _Entry]]:
        matched = {entry for pair in pairs for entry in pair}
        self._gone = [entry for entry in self._gone if entry not in matched]
        self._come = [entry for entry in self._come if entry not in matched]
        return pairs


def _entries(reading: Reading, rules: Rules) -> list[_Entry]:
    lines = dict.fromkeys((line.href, line.text) for line in reading.lines)
    uses = Counter(identifier for identifier, _ in lines)
    entries = []
    for identifier, line in lines:
        counted = without_ignored(line, rules.ignore)
        words = " ".join(tokens(without_live_values(words_and_address(counted)[0])))
        own_id = identifier if uses[identifier] == 1 else ""
        address = words_and_address(line)[1]
        entries.append(_Entry(own_id, line, words, address, not counted.strip()))
    return entries


def _reads_the_same(old: _Entry, new: _Entry) -> bool:
    """An entry's line grows to its full text when another entry comes to share its link."""
    if bool(old.address) == bool(new.address):
        return old.words == new.words
    brief, full = (old, new) if old.address else (new, old)
    return full.words.startswith(brief.words.removesuffix("…").strip())
