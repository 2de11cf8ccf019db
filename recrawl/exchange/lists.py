"""Addresses one to a line, or in a column of a spreadsheet."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import inf

from recrawl import textfiles
from recrawl.durations import parse_duration
from recrawl.errors import UsageError
from recrawl.exchange.entry import Contents, Entry, texts
from recrawl.textfiles import TextRow

SCOPES = ("list", "host", "domain", "prefix")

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


def read_list(text: str, is_table: bool, scope: str) -> Contents:
    """The addresses in a list or a table.

    `is_table` says what the file's name promises; a header row makes any file a table.
    """
    lines = text.split("\n")
    header = _header(lines)
    if header and (is_table or len(header.cells) > 1):
        return _read_table(lines, header, scope)
    if is_table:
        return Contents("CSV", tuple(_read_cells(lines, scope)))
    start = header.line if header else 0  # one word alone, such as "Links", is only a heading
    numbered = enumerate(lines[start:], start + 1)
    entries = (each for n, line in numbered for each in _read_line(n, line, scope))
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
    """Read a table that has no header, taking the first address in each row."""

    def rows_by(delimiter: str) -> list[TextRow]:
        return _uncommented(textfiles.rows(lines, delimiter), lines)

    def fit(delimiter: str) -> tuple[int, bool]:
        rows = [row.cells for row in rows_by(delimiter) if any(map(_is_address, row.cells))]
        # A delimiter that only some rows have is part of their addresses.
        return (len(rows), all(len(cells) > 1 for cells in rows))

    for number, cells, _ in rows_by(max(textfiles.DELIMITERS, key=fit)):
        addresses = sorted(filter(_is_address, cells), key=lambda cell: "//" not in cell)
        if addresses:
            filled = sum(map(bool, cells))
            losses = ("its other cells, which no header names",) if filled > 1 else ()
            yield Entry(f"line {number}", addresses[0], scope=scope, losses=losses)
        else:
            yield Entry(f"line {number}", "", refusal=_NO_ADDRESS)


def _read_table(lines: list[str], header: TextRow, scope: str) -> Contents:
    rows = _uncommented(textfiles.rows_below(lines, header), lines)
    if len(header.cells) == 1:
        rows = [row._replace(cells=[row.delimiter.join(row.cells)]) for row in rows]
    columns = _columns(header.names, rows)
    entries = [
        Entry(f"line {number}", "", refusal="it has an address, but is above the header row")
        for number, line in enumerate(lines[: header.line - 1], 1)
        if _is_address(line.split(header.delimiter)[0])
    ]
    for row in rows:
        place, cells = f"line {row.line}", row.cells
        if overflow := row.overflow(header):
            entries.append(Entry(place, "", refusal=f"it {overflow}"))
        else:
            named = {name: cells[n] for name, n in columns.items() if n < len(cells) and cells[n]}
            entries.append(_entry(place, named, scope))
    losses = [
        f'the column "{name or n + 1}"'
        for n, name in enumerate(header.cells)
        if n not in columns.values() and any(any(row.cells[n : n + 1]) for row in rows)
    ]
    return Contents("CSV", tuple(entries), tuple(losses))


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


def _header(lines: list[str]) -> TextRow | None:
    splits = list(textfiles.possible_headers(lines))
    first_data = next((row.line for row in splits if any(map(_is_address, row.cells))), inf)
    found = [
        row
        for row in splits
        if row.line < first_data
        and {*row.names} & {*_COLUMNS["url"]}
        and not lines[row.line - 1].startswith("# ")
    ]
    # A title such as "Links" is a header of one column, so the fullest and then the last one wins.
    return max(found, key=lambda h: (sum(map(bool, h.cells)), h.line, len(h.cells)), default=None)


def _columns(names: list[str], rows: list[TextRow]) -> dict[str, int]:
    """The column of each setting. The address is in the candidate that most often holds one."""

    def addresses_in(n: int) -> int:
        return sum(_is_address(cells[n]) for _, cells, _ in rows if n < len(cells))

    candidates = [names.index(name) for name in _COLUMNS["url"] if name in names]
    columns = {"url": max(candidates, key=addresses_in)}
    for column, spellings in _COLUMNS.items():
        free = (names.index(name) for name in spellings if name in names)
        if (n := next((n for n in free if n not in columns.values()), None)) is not None:
            columns.setdefault(column, n)
    return columns


def _uncommented(rows: Iterable[TextRow], lines: list[str]) -> list[TextRow]:
    """The rows that are not comments, though a cell may begin with `#`, as a selector does."""
    return [
        row
        for row in rows
        if not lines[row.line - 1].lstrip().startswith("#")
        or (row.cells[0][1:2].strip() and any(map(_is_address, row.cells[1:])))
    ]


def _is_address(text: str) -> bool:
    return bool(_ADDRESS.match(text.strip(_WRAPPING)))
