"""Addresses one to a line, or in a column of a spreadsheet."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace

from recrawl.durations import parse_duration
from recrawl.errors import UsageError
from recrawl.exchange.entry import Contents, Entry, texts

SCOPES = ("list", "host", "domain", "prefix")

_DELIMITERS = "\t;,|"
_HEADER_WITHIN_LINES = 50
# Spellings are in order of preference, without case, spaces or punctuation.
_COLUMNS = {
    "url": (
        *("url", "urls", "xmlurl", "feedurl", "pageurl", "uri", "link", "links", "webaddress"),
        *("siteurl", "websiteurl", "loc", "address", "website", "homepage", "feed", "domain"),
        *("page", "site"),
    ),
    "name": ("name", "sitename", "site", "outlet", "label"),
    "title": ("title", "pagetitle", "headline"),
    "tags": ("tags", "tag", "category", "folder", "group"),
    "scope": ("scope",),
    "select": ("select", "selector", "css", "cssselector", "xpath"),
    "drop": ("drop",),
    "ignore": ("ignore",),
    "interval": ("maxinterval", "interval", "every", "frequency"),
}
_WRAPPING = " \t\xa0\u200b<>\"'“”‘’"
_ADDRESS = re.compile(
    r"""[a-z][a-z0-9+.-]*:?//. | feed:
      | (?: localhost | \d{1,3}(?:\.\d{1,3}){3} | \[[0-9a-f:]+\]
          | (?:[\w-]+\.)+ (?!(?:txt|csv|tsv|xlsx?|html?|pdf|php)(?![\w.-])) [^\W\d_][\w-]+
        ) (?::\d+)? (?:[/?#]|$)""",
    re.VERBOSE | re.IGNORECASE,
)
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_MARKDOWN = re.compile(r"\[[^\]]*\]\((\S+)\)")
_HYPERLINK = re.compile(r'=HYPERLINK\(\s*"([^"]*)".*', re.IGNORECASE)
_NO_ADDRESS = "there is no address in it"

_Row = tuple[int, list[str]]  # its line, and its cells


def read_list(text: str, is_table: bool, scope: str) -> Contents:
    """`is_table` says what the file's name promises; a header row makes any file a table."""
    lines = text.split("\n")
    if header := _header(lines):
        return _read_table(lines, *header, scope)
    if is_table:
        return Contents("CSV", tuple(_read_cells(lines, scope)))
    entries = (each for n, line in enumerate(lines, 1) for each in _read_line(n, line, scope))
    return Contents("a list of addresses", tuple(entries))


def _read_line(number: int, line: str, scope: str) -> Iterator[Entry]:
    line, place = _BULLET.sub("", _COMMENT.sub("", line).strip()), f"line {number}"
    if link := _MARKDOWN.fullmatch(line):
        line = link[1]
    # A comma or a semicolon may be part of an address, but not before a space or another address.
    words = re.split(r"[,;]*(?:\s+|$)|[,;](?=https?://)", line)
    words = [word for each in words if (word := each.strip(_WRAPPING))]
    # Without a scheme, only a leading word counts: a title may well mention example.com.
    bare = all(map(_is_address, words))
    found = [w for n, w in enumerate(words) if _is_address(w) and (bare or not n or "//" in w)]
    losses = ("the words beside the address",) if len(found) < len(words) else ()
    yield from (Entry(place, address, scope=scope, losses=losses) for address in found)
    if words and not found:
        yield Entry(place, "", refusal=_NO_ADDRESS)


def _read_cells(lines: list[str], scope: str) -> Iterator[Entry]:
    """A table without a header: the first address in each row."""

    def fit(delimiter: str) -> tuple[int, bool]:
        rows = [cells for _, cells in _rows(lines, 0, delimiter) if any(map(_is_address, cells))]
        # A delimiter that only some rows have is part of their addresses.
        return (len(rows), all(len(cells) > 1 for cells in rows))

    for number, cells in _rows(lines, 0, max(_DELIMITERS, key=fit)):
        addresses = sorted(filter(_is_address, cells), key=lambda cell: "//" not in cell)
        if addresses:
            losses = (
                ("its other cells, which no header names",) if sum(map(bool, cells)) > 1 else ()
            )
            yield Entry(f"line {number}", addresses[0], scope=scope, losses=losses)
        else:
            yield Entry(f"line {number}", "", refusal=_NO_ADDRESS)


def _read_table(
    lines: list[str], start: int, delimiter: str, header: list[str], scope: str
) -> Contents:
    names = _names(header)
    rows = [row for row in _rows(lines, start + 1, delimiter) if _names(row[1]) != names]
    columns = _columns(names, rows)
    entries = []
    for number, cells in rows:
        if len(header) == 1:
            cells = [delimiter.join(cells)]
        if any(cells[len(header) :]):
            refusal = f'it has too many cells: quote any that holds "{delimiter}"'
            entries.append(Entry(f"line {number}", "", refusal=refusal))
        else:
            row = {column: cells[n] for column, n in columns.items() if n < len(cells) and cells[n]}
            entries.append(_entry(f"line {number}", row, scope))
    losses = [
        f'the column "{name or n + 1}"'
        for n, name in enumerate(header)
        if n not in columns.values() and any(any(cells[n : n + 1]) for _, cells in rows)
    ]
    above = [
        Entry(f"line {number}", "", refusal="it has an address, but is above the header row")
        for number, line in enumerate(lines[:start], 1)
        if _is_address(line.split(delimiter)[0])
    ]
    return Contents("CSV", (*above, *entries), tuple(losses))


def _entry(place: str, row: dict[str, str], scope: str) -> Entry:
    address = _HYPERLINK.sub(r"\1", row.get("url", ""))
    entry = Entry(
        place,
        address,
        name=row.get("name", ""),
        title=row.get("title", ""),
        tags=texts(re.split("[,;]", row.get("tags", ""))),
        scope=row.get("scope", scope).lower(),
        select=texts(row.get("select")),
        drop=texts(row.get("drop")),
        ignore=texts(row.get("ignore")),
        refusal=None if _is_address(address) or "@" in address else _NO_ADDRESS,
    )
    if entry.scope not in SCOPES:
        entry = replace(entry, scope=scope, losses=(f"a scope other than {', '.join(SCOPES)}",))
    try:
        return replace(entry, interval_s=parse_duration(row.get("interval", "0")) or None)
    except UsageError as error:
        return replace(entry, losses=(*entry.losses, f"the interval, since {error}"))


def _header(lines: list[str]) -> tuple[int, str, list[str]] | None:
    """The header's line, below any titles, with its delimiter and its cells."""
    found = []
    for start, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        splits = [(d, _cells(line[:2000], d)) for d in _DELIMITERS]
        if any(_is_address(cell) for _, cells in splits for cell in cells):
            break
        for delimiter, cells in splits:
            if {*_names(cells)} & {*_COLUMNS["url"]} and not line.startswith("# "):
                found.append((start, delimiter, cells))
    # A title such as "Links" is a header of one column, so the fullest and then the last one wins.
    return max(found, key=lambda h: (sum(map(bool, h[2])), h[0], len(h[2])), default=None)


def _columns(names: list[str], rows: list[_Row]) -> dict[str, int]:
    """Of the columns that might hold the address, the one that does so most often."""

    def addresses_in(n: int) -> int:
        return sum(_is_address(cells[n]) for _, cells in rows if n < len(cells))

    candidates = [names.index(name) for name in _COLUMNS["url"] if name in names]
    columns = {"url": max(candidates, key=addresses_in)}
    for column, spellings in _COLUMNS.items():
        free = (names.index(name) for name in spellings if name in names)
        if (n := next((n for n in free if n not in columns.values()), None)) is not None:
            columns.setdefault(column, n)
    return columns


def _rows(lines: list[str], start: int, delimiter: str) -> Iterator[_Row]:
    source = (f"{line}\n" for line in lines[start:])
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    number = start + 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            runs_on = any("\n" in cell for cell in cells)
            if runs_on and '"' not in lines[start + reader.line_num - 1]:
                raise UsageError(f"line {number} opens a quote that is never closed")
            # A cell may begin with the mark of a comment, as the selector `#main` does.
            is_comment = lines[number - 1].lstrip().startswith("#") and not (
                cells[0][1:2].strip() and any(map(_is_address, cells[1:]))
            )
            if any(cells) and not is_comment:
                yield number, cells
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"line {number}: {error}") from None


def _cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in cells]


def _is_address(text: str) -> bool:
    return bool(_ADDRESS.match(text.strip(_WRAPPING)))
