"""Learn which values of a file change at every visit, such as the time of the request in each row.

Only a stamp is ever written off: a time, a token that fills a column, or a value whose name says
that it is about the request. A price or a count that moves at every visit stays a change.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from recrawl.detect.differences import RESTLESS_VISITS
from recrawl.detect.memory import Memory
from recrawl.extraction.fingerprint import short_hash
from recrawl.extraction.formats.content import CELL_BREAK
from recrawl.extraction.lexicon import pattern
from recrawl.extraction.reading import Line, Reading
from recrawl.model.document import Kind
from recrawl.parse.words import words_of

_LEAST_COLUMN = 2  # values that make a column
_MAX_PLACES = 2000  # that are followed in one file
_MAX_TOLD = 200  # values of one place that an edit lists, where most of them moved
_MAX_NAME = 80  # characters before a value that are taken for its name
_DAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_MONTH = r"[^\W\d]{3,9}\.?"
_DATE = (
    rf"{_DAY}(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d){{1,2}}"
    rf"|\d\d?\.?[ -]{_MONTH}[ -]\d{{4}}|{_MONTH} \d\d?,? \d{{4}})"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?:z| ?[+-]\d\d:?\d\d)?"
_STAMP = re.compile(
    rf"(?<![\w.])(?:{_DATE}(?:(?:t|,? | at ){_TIME})?|{_DAY}{_MONTH} \d\d? {_TIME} \d{{4}}|{_TIME}"
    r"|20\d{6}t?\d{6}z?|[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?"  # compact, and since 1970
    r"|(?P<token>(?=[a-f\d-]*[a-f])[a-f\d]{8}[a-f\d-]{4,}))(?!\w)",
    re.IGNORECASE,
)
_DIGIT = re.compile(r"\d")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")


@dataclass(frozen=True, slots=True)
class _Stamp:
    place: int  # names its column or key, from visit to visit
    start: int  # in its line
    end: int
    text: str
    is_token: bool = False  # with no telling name, so it may be an id or a file's checksum


def settled(memory: Memory, new: Reading) -> tuple[Memory, dict[int, int]]:
    """The memory with its restless values moved on to the new ones, and each place's streak.

    Comparing that memory with `new` finds only the other differences.
    """
    old = memory.reading
    if old.document.kind is not new.document.kind or new.document.kind is Kind.SITEMAP:
        return memory, {}
    before, after = _stamps(old.lines), _stamps(new.lines)
    streaks = {place: memory.streaks.get(place, 0) + 1 for place in _moved(before, after)}
    streaks = dict(Counter(streaks).most_common(_MAX_PLACES))
    restless = {place for place, streak in streaks.items() if streak > RESTLESS_VISITS}
    lines = list(old.lines)
    if streaks and not _is_only_a_stamp(new.lines, after):
        # Until a place is written off its first values are told, which bounds the cost of the diff.
        told = {place: 0 if place in restless else _MAX_TOLD for place in streaks}
        lines = list(_moved_on(old.lines, _untold(before, told), new.lines, _untold(after, told)))
    if new.document.kind is Kind.CSV:
        lines = _in_order_of(new.lines, lines)
    return replace(memory, reading=replace(old, lines=tuple(lines))), streaks


def _untold(lines: list[list[_Stamp]], told: dict[int, int]) -> list[list[_Stamp]]:
    """The stamps of the places in `told`, less so many at the start of each."""
    met, found = Counter[int](), []
    for stamps in lines:
        met.update(stamp.place for stamp in stamps)
        found.append([x for x in stamps if x.place in told and met[x.place] > told[x.place]])
    return found


def _is_only_a_stamp(lines: Sequence[Line], stamps: list[list[_Stamp]]) -> bool:
    """Whether the file is one stamp and at most its name, which must then be what is watched."""
    return len(lines) == 1 and len(words_of(_filled(lines[0].text, stamps[0], {}))) <= 1


def _stamps(lines: Sequence[Line]) -> list[list[_Stamp]]:
    """The stamps of each line. The first row of a table gives the names of its columns."""
    headers: dict[str, list[str]] = {}
    found = []
    for line in lines:
        cells, offset, stamps = line.text.split(CELL_BREAK.strip()), 0, list[_Stamp]()
        names = headers.get(line.href, [])
        if len(cells) > 1 and line.href:
            headers.setdefault(line.href, cells)
        for column, cell in enumerate(cells):
            name = names[column] if column < len(names) else ""
            stamps += _in_cell(cell, name, f"{line.href} {column}", offset)
            offset += len(cell) + 1
        found.append(stamps)
    return found


def _in_cell(cell: str, header: str, column: str, offset: int) -> Iterator[_Stamp]:
    key, _, value = cell.partition(": ") if not header else (header, "", cell)
    if value.strip() and len(key) <= _MAX_NAME and _is_named("of_the_request", key):
        start = offset + len(cell) - len(value.lstrip())
        value = value.strip()
        yield _Stamp(short_hash(f"{column} {key}"), start, start + len(value), value)
    elif _DIGIT.search(cell):
        for number, match in enumerate(_STAMP.finditer(cell)):
            before = cell[max(0, match.start() - _MAX_NAME) : match.start()]
            if not _is_named("meant", f"{header} {before}"):
                shape = _DIGIT.sub("", _STAMP.sub("", before)).strip()
                place = short_hash(f"{column} {number} {shape}")
                span = offset + match.start(), offset + match.end()
                yield _Stamp(place, *span, match[0], bool(match["token"]))


@lru_cache(maxsize=1024)
def _is_named(sort: str, name: str) -> bool:
    return bool(pattern("values", sort).search(_WORD_BREAK.sub(" ", name).strip().lower()))


def _moved(before: list[list[_Stamp]], after: list[list[_Stamp]]) -> Iterator[int]:
    """The places in which most values are new."""
    old, new = _by_place(before), _by_place(after)
    for place in old.keys() & new.keys():
        known, stamps = {stamp.text for stamp in old[place]}, new[place]
        is_lone_token = stamps[0].is_token and len(stamps) < _LEAST_COLUMN
        if not is_lone_token and 2 * sum(x.text not in known for x in stamps) > len(stamps):
            yield place


def _by_place(lines: Iterable[list[_Stamp]]) -> dict[int, list[_Stamp]]:
    places = defaultdict(list)
    for stamps in lines:
        for stamp in stamps:
            places[stamp.place].append(stamp)
    return places


def _moved_on(
    old: Sequence[Line], before: list[list[_Stamp]], new: Sequence[Line], after: list[list[_Stamp]]
) -> Iterator[Line]:
    """The old lines with the new lines' stamps: those of the same line, where it is still there."""
    waiting = defaultdict(list)
    for line, stamps in reversed(list(zip(new, after, strict=True))):
        waiting[_filled(line.text, stamps, {})].append(stamps)
    blanked = (_filled(line.text, stamps, {}) for line, stamps in zip(old, before, strict=True))
    twins = [waiting[text].pop() if waiting[text] else None for text in blanked]
    spare = _by_place(stamps for left in waiting.values() for stamps in left)
    for line, stamps, twin in zip(old, before, twins, strict=True):
        if twin is None:
            twin = [spare[x.place].pop() if spare.get(x.place) else x for x in stamps]
        yield line._replace(text=_filled(line.text, stamps, {x.place: x.text for x in twin}))


def _filled(text: str, stamps: list[_Stamp], values: dict[int, str]) -> str:
    for stamp in reversed(stamps):
        text = text[: stamp.start] + values.get(stamp.place, "") + text[stamp.end :]
    return text


def _in_order_of(new: Sequence[Line], old: list[Line]) -> list[Line]:
    """The old rows in the order of the new. One that is gone goes where a new one has come."""
    staying = Counter(line.text for line in old) & Counter(line.text for line in new)
    unclaimed, gone = staying.copy(), []
    for line in old:
        unclaimed[line.text] -= 1
        if unclaimed[line.text] < 0:
            gone.append(line)
    gone.reverse()
    ordered = []
    for line in new:
        staying[line.text] -= 1
        if staying[line.text] >= 0:
            ordered.append(line)
        elif gone:
            ordered.append(gone.pop())
    return ordered + gone[::-1]
