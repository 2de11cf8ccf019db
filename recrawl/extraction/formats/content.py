"""What the reader of every format returns, and the ways of writing lines that they share."""

from collections.abc import Iterable
from dataclasses import dataclass

import xxhash

from recrawl.model.document import Doubt, Kind
from recrawl.parse.words import tidy

CELL_BREAK = " | "  # stands between the values of one line

_MAX_PATH = 200  # characters
_PATH_END = 60
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")


@dataclass(frozen=True, slots=True)
class Content:
    """A body that is not HTML, as the lines that are stored and compared."""

    kind: Kind
    lines: tuple[str, ...] = ()
    title: str = ""
    owners: tuple[str, ...] = ()  # for each line, the id of its entry or the name of its table
    note: str = ""  # why the body is tracked by its hash, or could not be read
    is_broken: bool = False
    doubt: Doubt | None = None
    fields: tuple[tuple[str, str], ...] = ()  # (name, value)
    is_selected: bool = False  # the lines are those that the user's `select` chose
    matched: frozenset[str] = frozenset()  # the selectors that found something
    unmatched: tuple[str, ...] = ()  # those that did not, or cannot apply to this format


def lines_of(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(tidy, text.splitlines())))


def row(cells: Iterable[str]) -> str:
    """Some values as one line. Empty ones at its end are left out."""
    values = [tidy(cell).replace("|", "¦") for cell in cells]
    while values and not values[-1]:
        values.pop()
    return tidy(CELL_BREAK.join(values))


def short_path(path: str) -> str:
    """The path of a value in a tree, cut so that deep nesting does not swell every line."""
    if len(path) <= _MAX_PATH:
        return path
    return f"{xxhash.xxh32_hexdigest(path.encode(errors='replace'))}…{path[-_PATH_END:]}"


def fingerprint(data: bytes) -> str:
    """A hash that is spelt in letters, so that a new one is never taken for a changed figure."""
    return xxhash.xxh3_128_hexdigest(data).translate(_DIGITS_AS_LETTERS)


def by_hash(body: bytes, kind: Kind, note: str, doubt: Doubt | None = None) -> Content:
    """The content of a file whose words cannot be read: any changed byte is a change."""
    return Content(kind, (f"a file with the hash {fingerprint(body)}",), note=note, doubt=doubt)
