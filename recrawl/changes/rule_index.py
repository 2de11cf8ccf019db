"""Which events each watch rule has hit, worked out a slice at a time and kept in a file.

Trying a rule means reading an event's texts, which is too slow to do for every event whenever the
inbox is filtered. The file is derived: without it the work is just done again.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import xxhash

from recrawl._version import __version__
from recrawl.changes.hits import hits_by_seq
from recrawl.config.watch import Watch
from recrawl.store import history, reader
from recrawl.store.history import Connection
from recrawl.store.layout import Layout
from recrawl.store.queries import inbox as queries

_SLICE = 200  # events at one opening of the history


@dataclass(frozen=True, slots=True)
class _Tried:
    """A rule has been tried on the events from `low` through `high`. A `low` of 0 is the start."""

    low: int
    high: int
    hits: frozenset[int] = frozenset()


class RuleIndex:
    """The hits found so far. One thread calls `advance`, and any may ask."""

    def __init__(self) -> None:
        self._folder = ""  # its id, and the release that did the trying
        self._tried: dict[str, _Tried] = {}  # by the key of a rule

    def hits(self, watches: Sequence[Watch]) -> dict[str, frozenset[int]]:
        """By the name of a rule, the `seq` of the events that it is known to hit."""
        tried, none = self._tried, _Tried(0, 0)
        return {name: tried.get(_key(same), none).hits for name, same in _by_name(watches).items()}

    def covers(self, watches: Sequence[Watch], last_seq: int) -> bool:
        """Whether every rule has been tried on every event."""
        each = (self._tried.get(_key(same)) for same in _by_name(watches).values())
        return all(tried and not tried.low and tried.high >= last_seq for tried in each)

    def advance(self, data: Path, watches: Sequence[Watch]) -> bool:
        """Try one more slice: of new events, or else of older ones. False once none is left."""
        if not watches:
            return False
        rules = {_key(same): same for same in _by_name(watches).values()}
        with reader.reading(data) as connection:
            folder, last_seq = history.folder_id(connection), queries.last_event(connection)
            known = self._known(Layout(data), f"{folder} {__version__}")
            tried = {key: known.get(key, _Tried(last_seq + 1, last_seq)) for key in rules}
            behind = [each.high for each in tried.values() if each.high < last_seq]
            edge = min(behind) if behind else max(each.low for each in tried.values())
            if has_work := bool(behind or edge):
                tried |= _one_slice(connection, rules, tried, edge, is_above=bool(behind))
        if tried != self._tried:
            self._tried = tried
            self._save(Layout(data))
        return has_work

    def _known(self, layout: Layout, folder: str) -> dict[str, _Tried]:
        if folder != self._folder:
            self._folder, self._tried = folder, {}
            with suppress(OSError, msgspec.DecodeError):
                kind = dict[str, dict[str, _Tried]]
                stored = msgspec.json.decode(layout.rule_hits.read_bytes(), type=kind)
                self._tried = stored.get(folder, {})
        return self._tried

    def _save(self, layout: Layout) -> None:
        with suppress(OSError):  # a read-only folder
            layout.rule_hits.write_bytes(msgspec.json.encode({self._folder: self._tried}))


def _one_slice(
    connection: Connection,
    rules: dict[str, list[Watch]],
    tried: dict[str, _Tried],
    edge: int,
    is_above: bool,
) -> dict[str, _Tried]:
    """Take the rules that have got as far as `edge` one slice further."""
    keys = [key for key, each in tried.items() if (each.high if is_above else each.low) == edge]
    seqs = queries.events_beside(connection, edge, is_above, _SLICE)
    found = hits_by_seq(connection, seqs, [watch for key in keys for watch in rules[key]])
    reached = seqs[-1] if len(seqs) == _SLICE else queries.last_event(connection) * is_above
    further = {}
    for key in keys:
        name, before = rules[key][0].name, tried[key]
        hits = before.hits | {seq for seq in found if any(hit.rule == name for hit in found[seq])}
        span = (before.low, reached) if is_above else (reached, before.high)
        further[key] = _Tried(*span, hits)
    return further


def _by_name(watches: Sequence[Watch]) -> dict[str, list[Watch]]:
    named = defaultdict[str, list[Watch]](list)
    for watch in watches:
        named[watch.name].append(watch)
    return named


def _key(watches: list[Watch]) -> str:
    return xxhash.xxh3_64_hexdigest("".join(each.model_dump_json() for each in watches).encode())
