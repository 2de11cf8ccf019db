"""Read text and CSV files as editors and spreadsheets save them. Lines are numbered from 1."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recrawl.decoding import encoding_and_text
from recrawl.errors import UsageError

DELIMITERS = "\t;,|"
_HEADER_WITHIN_LINES = 50
_HEADER_WITHIN_CHARACTERS = 2000


def decode(body: bytes, unmarked: str | None = None) -> str:
    """The text of a file, with `\\n` for each line end. What cannot be read shows in `unreadable`.

    A file with no byte-order mark is in the encoding `unmarked`, or else the one that a browser
    would take it for.
    """
    _, text = encoding_and_text(body, f"charset={unmarked}" if unmarked else "")
    # Files that were joined have a byte-order mark at each seam.
    text = re.sub(r"\r+\n|\r", "\n", text).replace("\ufeff", "").rstrip("\x1a\x00")
    # Copied from a page with its code fence.
    return re.sub(r"(?s)\A(\s*)```\w*(\n.*\n)```\s*\Z", r"\1\2", text)


def unreadable(text: str) -> str | None:
    """What to tell the user, if some of the bytes were not text."""
    if found := re.search("[\ufffd\x00]", text):
        line = text.count("\n", 0, found.start()) + 1
        return f"line {line} is not UTF-8 text: save the file as UTF-8"
    return None


class TextRow(NamedTuple):
    """One record of a CSV file."""

    line: int  # on which it starts
    cells: list[str]
    delimiter: str

    @property
    def names(self) -> list[str]:
        """The cells as headings: without case, spaces, punctuation or a unit in brackets."""
        return [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in self.cells]

    def overflow(self, header: "TextRow") -> str | None:
        """What to tell the user, if it has cells beyond the header's."""
        if any(self.cells[len(header.cells) :]):
            return f'has too many cells: quote any that holds "{self.delimiter}"'
        return None


def possible_headers(lines: Sequence[str]) -> Iterator[TextRow]:
    """Each of the first lines, split by each delimiter: titles may stand above a header."""
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES], 1):
        start = [line[:_HEADER_WITHIN_CHARACTERS]]
        for delimiter in DELIMITERS:
            cells = next(csv.reader(start, delimiter=delimiter, skipinitialspace=True), [])
            yield TextRow(number, [cell.strip() for cell in cells], delimiter)


def rows_below(lines: Sequence[str], header: TextRow) -> Iterator[TextRow]:
    """The rows under a header, less the copies of it that joining files leaves."""
    names = header.names
    for row in rows(lines, header.delimiter, after_line=header.line):
        if row.names != names:
            yield row


def rows(lines: Sequence[str], delimiter: str, after_line: int = 0) -> Iterator[TextRow]:
    """The rows after a line, less blank ones and the line in which Excel is told the delimiter."""
    source = (f"{line}\n" for line in lines[after_line:])
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    first = after_line + 1
    try:
        for raw in reader:
            last, cells = after_line + reader.line_num, [cell.strip() for cell in raw]
            if any("\n" in cell for cell in cells) and '"' not in lines[last - 1]:
                raise UsageError(f"line {first} opens a quote that is never closed")
            if any(cells) and not re.fullmatch("sep=.", lines[first - 1]):
                yield TextRow(first, cells, delimiter)
            first = last + 1
    except csv.Error as error:
        raise UsageError(f"line {first}: {error}") from None
