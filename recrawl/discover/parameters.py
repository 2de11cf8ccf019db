"""Learns which query parameters make no difference to a page, so that copies are not fetched.

A page wrongly taken for a copy is lost, while a copy wrongly fetched costs one request. So nothing
learned on one path is used on another, and an address is a copy in only two cases:

- several addresses like it were fetched, all had the same text, and between them they had each
  of its values (or, for a random token, many others); or
- it differs from a fetched address only in values that made no difference to several other pages.
"""

import json
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from typing import Any

_PROBES = 2  # possible copies that may be out at once on one path
_AGREEING = 6  # fetches with equal text before a mixture of their values is trusted
_WITNESSES = 4  # different pages that ignored a parameter before others are trusted to
_ANY_VALUE = 8  # values that made no difference before a new one is trusted not to
_SPOT_CHECK = 16  # every such would-be copy is fetched all the same

_MAX_SAMPLES = 64  # of one path
_MAX_NAMES = 32  # of one path
_MAX_PATHS = 512
_MAX_SAVED_BYTES = 128 * 1024

# These select content, however many of their values lead to the same empty page.
_PAGING = re.compile(
    r"p|pg|pn|.*pag(?:e|ed|ina|enum|eno|enumber|e_?index)|seite|sayfa|strona|.*start|offset|skip",
    re.IGNORECASE,
)
_SELECTING = re.compile(
    r"""(?! sid$ | .*(?:sess|visit|click|request|track|campaign) )
        (?: (?:.*[_.-])? (?: [a-z]?id | n | no | nr | num | number | slug | title | name | story
                | article | item | post | topic | thread | product | sku | doc | file | path | url
                | q | s | query | search | tag | cat | category | date | day | month | year )
          | (?:story|article|item|post|news|page|product|cat|doc|content)id | .*(?-i:[a-z]I[dD]) )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_LANGUAGE = re.compile(r"lang|language|lng|locale|hl", re.IGNORECASE)
_COUNTED = re.compile(r"(\D*)\d{1,9}(?:\D\d{1,4}){0,2}")  # a number or a date, but no timestamp
_TOKEN = re.compile(r"\d|[A-Za-z]{16}")  # as against a word, which may name a section

_ABSENT = "&"  # the value of a parameter that an address lacks; no real value holds this sign
_Query = dict[str, str]


class Action(StrEnum):
    FETCH = "fetch"
    WAIT = "wait"  # ask again after the next `record`
    COPY = "copy"


@dataclass(frozen=True, slots=True)
class FetchAdvice:
    """Whether to fetch an address, wait, or take it for a copy of another."""

    action: Action
    copy_of: str | None = None  # an address that has been fetched
    is_probe: bool = False  # the fetch is to learn whether its parameters matter


_WAIT = FetchAdvice(Action.WAIT)
_PROBE = FetchAdvice(Action.FETCH, is_probe=True)


@dataclass(frozen=True, slots=True)
class _Request:
    """A fetch that has been advised and not yet recorded."""

    query: _Query
    is_probe: bool


@dataclass(frozen=True, slots=True)
class _Sample:
    url: str
    text_hash: str
    query: _Query


@dataclass(slots=True)
class _Path:
    """What is known of the addresses that share everything before the `?`."""

    samples: list[_Sample] = field(default_factory=list)  # oldest first
    matters: set[str] = field(default_factory=set)
    ignored: set[str] = field(default_factory=set)  # parameters that a copy has differed in
    witnesses: dict[str, list[str]] = field(default_factory=dict)  # texts that ignored a parameter
    idle_values: dict[str, list[str]] = field(default_factory=dict)  # and the values they ignored
    copies: int = 0


class ParameterBook:
    """What one site's fetches have shown about its query parameters.

    `keep` names parameters that always matter, and `drop` those that never do. Each `Action.FETCH`
    must be followed by one `record` of the same address.
    """

    def __init__(
        self, saved: bytes | None = None, keep: Collection[str] = (), drop: Collection[str] = ()
    ) -> None:
        self._keep = frozenset(keep)
        self._drop = frozenset(drop) - self._keep
        self._paths: dict[str, _Path] = {}  # least recently used first
        self._out: dict[str, dict[str, _Request]] = {}  # by path and address
        for stem, entry in (json.loads(saved) if saved else {}).items():
            self._paths[stem] = self._restore(stem, entry)

    def advise(self, url: str) -> FetchAdvice:
        """Whether an address that has never been fetched needs to be."""
        stem, query = self._split(url)
        advice = self._consider(url, query, self._path(stem), self._out.get(stem, {}))
        if advice.action is Action.FETCH:
            self._out.setdefault(stem, {})[url] = _Request(query, advice.is_probe)
        return advice

    def record(self, url: str, text_hash: str | None) -> None:
        """Learn from the result of a fetch, which is None if it says nothing about the page."""
        stem, query = self._split(url)
        self._out.get(stem, {}).pop(url, None)
        if not self._out.get(stem):
            self._out.pop(stem, None)
        if text_hash is None:
            return
        path, new = self._path(stem), _Sample(url, text_hash, query)
        others = [sample for sample in path.samples if sample.url != url]
        for sample in others:
            self._learn(path, sample, new)
        path.samples = [*others, new][-_MAX_SAMPLES:]

    def save(self) -> bytes:
        """The book as bounded JSON: paths that have spared fetches first, then the latest."""
        entries: dict[str, object] = {}
        room = _MAX_SAVED_BYTES
        ranked = sorted(self._paths.items(), key=lambda item: bool(item[1].ignored))
        for stem, path in reversed(ranked):
            entry = {
                "samples": [(each.url[len(stem) :], each.text_hash) for each in path.samples],
                "matters": sorted(path.matters),
                "ignored": sorted(path.ignored),
                "witnesses": path.witnesses,
                "idle_values": path.idle_values,
                "copies": path.copies,
            }
            size = len(json.dumps({stem: entry}))
            if path.samples and size <= room:
                entries[stem], room = entry, room - size
        return json.dumps(dict(reversed(entries.items()))).encode()

    def _consider(
        self, url: str, query: _Query, path: _Path, out: dict[str, _Request]
    ) -> FetchAdvice:
        samples = [sample for sample in path.samples if sample.url != url]
        for sample in samples:
            if sample.query == query:  # but for dropped parameters, or their order
                return FetchAdvice(Action.COPY, sample.url)
        if any(request.query == query for request in out.values()):
            return _WAIT
        alike = [sample for sample in samples if self._may_be_same(path, query, sample.query)]
        awaited = sum(self._may_be_same(path, query, request.query) for request in out.values())
        if len({sample.text_hash for sample in alike}) > 1 or not (alike or awaited):
            return FetchAdvice(Action.FETCH)
        original = self._original(path, query, alike)
        if original is None:
            busy = sum(request.is_probe for request in out.values()) >= _PROBES
            may_decide = awaited > 0 and awaited + len(alike) >= _AGREEING
            return _WAIT if busy or may_decide else _PROBE
        if awaited:  # it may yet disagree
            return _WAIT
        path.copies += 1
        if path.copies % _SPOT_CHECK == 0:
            return FetchAdvice(Action.FETCH)
        names = sorted(_differences(query, original.query))
        path.ignored.update(names[: _MAX_NAMES - len(path.ignored)])
        return FetchAdvice(Action.COPY, original.url)

    def _original(self, path: _Path, query: _Query, alike: list[_Sample]) -> _Sample | None:
        for sample in alike:
            if self._ignored_elsewhere(path, query, sample.query):
                return sample
        if len(alike) < _AGREEING:
            return None
        tried = {
            name: {sample.query.get(name, _ABSENT) for sample in alike}
            for name in set(query).union(*(sample.query for sample in alike))
        }
        covered = all(_covers(values, query.get(name, _ABSENT)) for name, values in tried.items())
        return alike[0] if covered else None

    def _ignored_elsewhere(self, path: _Path, query: _Query, other: _Query) -> bool:
        """Whether other pages of the path have shown that what parts these two does not matter."""
        names = _differences(query, other)
        # One page says nothing of the next where some are untranslated, or where sorting makes
        # no difference only because a list has run empty.
        if any(map(_LANGUAGE.fullmatch, names)) or any(map(_PAGING.fullmatch, query)):
            return False
        return all(
            len(path.witnesses.get(name, ())) >= _WITNESSES
            and _covers(path.idle_values[name], query.get(name, _ABSENT))
            and _covers(path.idle_values[name], other.get(name, _ABSENT))
            for name in names
        )

    def _may_be_same(self, path: _Path, query: _Query, other: _Query) -> bool:
        return not any(
            name in path.matters or name in self._keep or _selects(name)
            for name in _differences(query, other)
        )

    def _learn(self, path: _Path, old: _Sample, new: _Sample) -> None:
        if not self._may_be_same(path, old.query, new.query):
            return
        names = _differences(old.query, new.query)
        if old.text_hash != new.text_hash:
            # Blame the one untried parameter; if there is none, whatever was trusted.
            suspects = names - path.ignored
            if len(suspects) <= 1:
                path.matters |= suspects or names
            return
        for name in names:
            if name in path.witnesses or len(path.witnesses) < _MAX_NAMES:
                values = (old.query.get(name, _ABSENT), new.query.get(name, _ABSENT))
                _extend(path.witnesses.setdefault(name, []), [new.text_hash], _WITNESSES)
                _extend(path.idle_values.setdefault(name, []), values, 2 * _ANY_VALUE)

    def _split(self, url: str) -> tuple[str, _Query]:
        stem, _, written = url.partition("?")
        query: _Query = {}
        for pair in filter(None, written.split("&")):
            name, sign, value = pair.partition("=")
            if name not in self._drop:
                # In `?7` the name is the value.
                name, value = (name, value) if sign else ("id", f"?{name}")
                query[name] = f"{query[name]}={value}" if name in query else value
        return stem, query

    def _path(self, stem: str) -> _Path:
        path = self._paths[stem] = self._paths.pop(stem, _Path())
        if len(self._paths) > _MAX_PATHS:
            older = list(self._paths)[: _MAX_PATHS // 2]
            del self._paths[min(older, key=lambda each: len(self._paths[each].samples))]
        return path

    def _restore(self, stem: str, entry: dict[str, Any]) -> _Path:
        texts = {stem + rest: text_hash for rest, text_hash in entry["samples"]}
        samples = [_Sample(url, text, self._split(url)[1]) for url, text in texts.items()]
        names = set(entry["matters"]), set(entry["ignored"])
        return _Path(samples, *names, entry["witnesses"], entry["idle_values"], entry["copies"])


def _differences(one: _Query, other: _Query) -> set[str]:
    return {name for name, _ in one.items() ^ other.items()}


@lru_cache(maxsize=1024)
def _selects(name: str) -> bool:
    return bool(_PAGING.fullmatch(name) or _SELECTING.fullmatch(name))


def _covers(idle: Collection[str], value: str) -> bool:
    """Whether `value` can be trusted to make no difference, given that `idle` ones made none."""
    if value in idle:
        return True
    if len(idle) < _ANY_VALUE:
        return False
    if counted := _COUNTED.fullmatch(value):
        # Anything counted may run empty at one end, so its first values must have agreed too.
        return all(f"{counted[1]}{number}" in idle for number in (1, 2, 3))
    return bool(_TOKEN.search(value))


def _extend(seen: list[str], more: Iterable[str], limit: int) -> None:
    seen[:] = list(dict.fromkeys([*seen, *more]))[:limit]
