"""Reading a trace from CSV, however it was saved."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from recrawl.errors import UsageError
from recrawl.model.document import Kind
from recrawl.parse.charset import decode
from recrawl.sim.times import read_times
from recrawl.sim.trace import Event, Trace, What

_COLUMNS = {
    "url": ("url", "uri", "address", "page", "link"),
    "time": ("time", "timestamp", "datetime", "date", "at", "when"),
    "event": ("event",),
    "kind": ("kind",),
}
_HEADER_WITHIN_LINES = 50
_EVENTS = {what.value: what for what in What} | {"changed": What.CHANGE}
_KINDS = {kind.value: kind for kind in Kind}
_Choice = TypeVar("_Choice", What, Kind)


def read_trace(path: str | Path, dates: str | None = None) -> Trace:
    """Read the columns `url`, `event` and `time`, and `kind` if there is one.

    `dates` is `dmy`, `mdy` or `ymd`, for a file whose dates can be read in more than one order.
    """
    try:
        rows = list(_rows(_text(Path(path))))
        times = read_times({row["time"]: line for line, row in reversed(rows)}, dates)
        events = [
            Event(row["url"], _one_of(_EVENTS, row, "event", line), times[row["time"]])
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
    return decode(body, "text/plain").replace("\ufeff", "").rstrip("\x1a")


def _rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    lines = list(io.StringIO(text, newline=None))
    start, delimiter, header, columns = _header(lines)
    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
    try:
        for raw in reader:
            line, cells = start + 1 + reader.line_num, [cell.strip() for cell in raw]
            filled = [cell for cell in cells if cell]
            if not filled or filled[0].startswith("#") or _names(cells) == header:
                continue
            if any(cells[len(header) :]):
                raise UsageError(
                    f'line {line} has too many cells: quote any that holds "{delimiter}"'
                )
            row = {name: cells[n] if n < len(cells) else "" for name, n in columns.items()}
            for name in ("url", "event", "time"):
                if not row[name]:
                    raise UsageError(f'line {line} has no {name}: "{delimiter.join(cells)[:80]}"')
            yield line, row
    except csv.Error as error:
        raise UsageError(f"line {start + 1 + reader.line_num}: {error}") from error


def _header(lines: list[str]) -> tuple[int, str, list[str], dict[str, int]]:
    """The header's line, below any titles, with its delimiter, its names and where each is."""
    for start, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:1000]], delimiter=delimiter, skipinitialspace=True), [])
            names = _names(cells)
            columns = {
                column: names.index(found[0])
                for column, spellings in _COLUMNS.items()
                if (found := [name for name in spellings if name in names])
            }
            if {"url", "event", "time"} <= columns.keys():
                if twice := [names[n] for n in columns.values() if names.count(names[n]) > 1]:
                    raise UsageError(f'line {start + 1} has two columns named "{twice[0]}"')
                return start, delimiter, names, columns
    raise UsageError('no header row: a trace starts with "url,event,time"')


def _names(cells: list[str]) -> list[str]:
    """Column names without case, spaces, punctuation or a unit in brackets."""
    return [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in cells]


def _one_of(choices: dict[str, _Choice], row: dict[str, str], column: str, line: int) -> _Choice:
    if choice := choices.get(row[column].lower()):
        return choice
    known = ", ".join(dict.fromkeys(choices.values()))
    raise UsageError(f'line {line}: "{row[column]}" is not a known {column}; use one of {known}')
