"""Read CSV as one line a row, the same whatever its delimiter, quoting and line ends."""

import csv
import re
from collections import Counter
from io import StringIO

from recrawl.extraction.formats.content import Content, row
from recrawl.model.document import Kind

_DELIMITERS = "\t;,|"  # at a tie the first wins: a comma may be a decimal one
_NAMED_DELIMITER = re.compile(r'"?sep=(.)"?\r?\n')  # a first line that Excel understands
_SAMPLE_CHARS = 64 * 1024
_LEAST_UNDECLARED = 3  # rows, and columns


def read_csv(text: str, *, is_declared: bool) -> Content | None:
    """None if it is not CSV. Text that is not declared so must be a full grid of values."""
    if named := _NAMED_DELIMITER.match(text):
        delimiter, text = named[1], text[named.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _even_rows(text[:_SAMPLE_CHARS], each))
    if not (is_declared or _even_rows(text[:_SAMPLE_CHARS], delimiter) >= _LEAST_UNDECLARED):
        return None
    rows = _rows(text, delimiter)
    if not rows or not (is_declared or _is_grid(rows, text, delimiter)):
        return None
    lines = tuple(filter(None, map(row, rows)))
    return Content(Kind.CSV, lines, owners=("table",) * len(lines))


def _rows(text: str, delimiter: str) -> list[list[str]]:
    """The rows that are not blank; none if a cell is too long for the csv module."""
    try:
        reader = csv.reader(StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        return [cells for cells in reader if cells]
    except (csv.Error, ValueError):
        return []


def _even_rows(sample: str, delimiter: str) -> int:
    """How many rows this delimiter cuts into the same number of cells."""
    widths = Counter(len(cells) for cells in _rows(sample, delimiter) if len(cells) > 1)
    return max(widths.values(), default=0)


def _is_grid(rows: list[list[str]], text: str, delimiter: str) -> bool:
    is_prose = 2 * text.count(f"{delimiter} ") > text.count(delimiter)
    return not is_prose and len(set(map(len, rows))) == 1 and len(rows[0]) >= _LEAST_UNDECLARED
