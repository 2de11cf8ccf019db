"""Query results as a table for people, CSV or JSON."""

import base64
import csv
import json
import math
import re
import shutil
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import TextIO

from rich.cells import cell_len, set_cell_size

from recrawl.report.plain import for_spreadsheet, for_terminal
from recrawl.store.reader import Table

_NARROWEST = 16
_RAW_CONTROL = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")  # json escapes only the rest


def write_table(table: Table, out: TextIO) -> None:
    """Write aligned columns. Cells are cut only to fit a terminal, and never for a pipe."""
    cells = [list(table.columns), *([_shown(value) for value in row] for row in table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    if out.isatty():
        room, cap = shutil.get_terminal_size().columns - 2 * (len(widths) - 1), max(widths)
        while cap > _NARROWEST and sum(min(width, cap) for width in widths) > room:
            cap = min(cap - 1, room)
        widths = [min(width, max(cap, _NARROWEST)) for width in widths]
    numeric = [
        all(isinstance(row[n], int | float | Decimal | None) for row in table.rows)
        for n in range(len(widths))
    ]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        line = "  ".join(map(_fitted, row, widths, numeric))
        out.write(line.rstrip() + "\n")


def write_csv(table: Table, out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(table.columns)
    for row in table.rows:
        writer.writerow(map(csv_cell, row))


def write_json(table: Table, out: TextIO) -> None:
    rows = ",\n ".join(map(to_json, table.dicts()))
    out.write(f"[{rows}]\n")


def to_json(value: object) -> str:
    text = json.dumps(_plain(value), ensure_ascii=False)
    return _RAW_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def to_json_line(value: object) -> str:
    """A line of JSON Lines, with the two characters escaped at which some readers end one."""
    return to_json(value).replace("\u2028", "\\u2028").replace("\u2029", "\\u2029") + "\n"


def _plain(value: object) -> object:
    match value:
        case None | bool() | int() | str():
            return value
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case dict():
            return {str(key): _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case datetime() | date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case bytes():
            return base64.b64encode(value).decode()
    return str(value)


def csv_cell(value: object) -> object:
    plain = _plain(value)
    if isinstance(plain, str):
        return for_spreadsheet(plain)
    return to_json(plain) if isinstance(plain, dict | list | bool) else plain


def _shown(value: object) -> str:
    match value:
        case None:
            return ""
        case datetime():
            return f"{value.astimezone() if value.tzinfo else value:%Y-%m-%d %H:%M:%S}"
        case float():
            return f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"
        case timedelta():
            return str(timedelta(seconds=round(value.total_seconds())))
        case bool() | dict() | list():
            return to_json(value)
    return for_terminal(" ".join(str(_plain(value)).split()))


def _fitted(text: str, width: int, right: bool) -> str:
    if cell_len(text) > width:
        return set_cell_size(text, width - 1) + "…"
    padding = " " * (width - cell_len(text))
    return padding + text if right else text + padding
