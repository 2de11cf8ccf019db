"""Reading a trace from CSV, however it was saved."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from recrawl import textfiles
from recrawl.errors import UsageError
from recrawl.model.document import Kind
from recrawl.sim.times import read_times
from recrawl.sim.trace import Trace, TraceRow, What

_COLUMNS = {
    "url": ("url", "uri", "address", "page", "link"),
    "time": ("time", "timestamp", "datetime", "date", "at", "when"),
    "event": ("event",),
    "kind": ("kind",),
}
_NEEDED = ("url", "event", "time")
_EVENTS = {what.value: what for what in What} | {"changed": What.CHANGE}
_KINDS = {kind.value: kind for kind in Kind}
_Choice = TypeVar("_Choice", What, Kind)


def read_trace(path: str | Path, *, dates: str | None = None) -> Trace:
    """Read the columns `url`, `event` and `time`, and `kind` if there is one.

    `dates` is `dmy`, `mdy` or `ymd`, for a file whose dates can be read in more than one order.
    """
    try:
        rows = list(_rows(_text(Path(path).expanduser())))
        first_lines = {row["time"]: line for line, row in reversed(rows)}
        times = read_times(first_lines, dates and dates.lower())
        events = [
            TraceRow(row["url"], _one_of(_EVENTS, row, "event", line), times[row["time"]])
            for line, row in rows
        ]
        kinds = {
            row["url"]: _one_of(_KINDS, row, "kind", line) for line, row in rows if row.get("kind")
        }
        return Trace.from_events(events, kinds)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error


def _text(path: Path) -> str:
    try:
        body = path.read_bytes()
        if body.startswith(b"\x1f\x8b"):
            body = gzip.decompress(body)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise UsageError(f"the gzip file is damaged or cut short ({error})") from error
    except OSError as error:
        raise UsageError(f"cannot read it: {error.strerror}") from error
    if body.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1")):
        raise UsageError("this is a workbook, zip or Parquet file: save the table as CSV")
    text = textfiles.decode(body)
    if problem := textfiles.unreadable(text):
        raise UsageError(problem)
    return text


def _rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    lines = text.split("\n")
    header, columns = _header(lines)
    for row in textfiles.rows_below(lines, header):
        line, cells, delimiter = row
        if next(filter(None, cells)).startswith("#"):
            continue
        if overflow := row.overflow(header):
            raise UsageError(f"line {line} {overflow}")
        named = {name: cells[n] if n < len(cells) else "" for name, n in columns.items()}
        for name in _NEEDED:
            if not named[name]:
                raise UsageError(f'line {line} has no {name}: "{delimiter.join(cells)[:80]}"')
        yield line, named


def _header(lines: list[str]) -> tuple[textfiles.TextRow, dict[str, int]]:
    """The header row, and the place of each column in it."""
    problem = 'no header row: a trace starts with "url,event,time"'
    for row in textfiles.possible_headers(lines):
        names = row.names
        columns = {
            column: names.index(found[0])
            for column, spellings in _COLUMNS.items()
            if (found := [name for name in spellings if name in names])
        }
        missing = [name for name in _NEEDED if name not in columns]
        if len(missing) == 1:
            problem = f'line {row.line} has no column "{missing[0]}": a trace needs url,event,time'
        if missing:
            continue
        if twice := [names[n] for n in columns.values() if names.count(names[n]) > 1]:
            raise UsageError(f'line {row.line} has two columns named "{twice[0]}"')
        return row, columns
    raise UsageError(problem)


def _one_of(choices: dict[str, _Choice], row: dict[str, str], column: str, line: int) -> _Choice:
    if choice := choices.get(row[column].lower()):
        return choice
    known = ", ".join(dict.fromkeys(choices.values()))
    raise UsageError(f'line {line}: "{row[column]}" is not a known {column}; use one of {known}')
