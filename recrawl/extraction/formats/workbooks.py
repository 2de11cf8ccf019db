"""Read an XLSX workbook with openpyxl, as one line for each row of each sheet."""

from datetime import datetime, time
from io import BytesIO

from recrawl.errors import RecrawlError
from recrawl.extraction.formats.content import Content, row
from recrawl.model.document import Kind
from recrawl.parse.words import tidy

MAX_CELLS = 1_000_000  # with the empty ones before and between them
_FIGURES_SHOWN = 15  # by a spreadsheet; those beyond differ between programs


def read_workbook(file: BytesIO) -> Content:
    """A cell is its value. A formula stands in for its result only where the file holds none."""
    sheets = _sheets(file, results=False)
    if any(cell.startswith("=") for rows in sheets.values() for cells in rows for cell in cells):
        for name, results in _sheets(file, results=True).items():
            sheets[name] = [
                [result or formula for formula, result in zip(*pair, strict=True)]
                for pair in zip(sheets[name], results, strict=True)
            ]
    lines, owners = list[str](), list[str]()
    for name, rows in sheets.items():
        if filled := list(filter(None, map(row, rows))):
            lines += (tidy(f"Sheet: {name}"), *filled)
            owners += [name] * (1 + len(filled))
    return Content(Kind.OFFICE, tuple(lines), owners=tuple(owners))


def _sheets(file: BytesIO, *, results: bool) -> dict[str, list[list[str]]]:
    from openpyxl import load_workbook

    sheets, count = dict[str, list[list[str]]](), 0
    for sheet in load_workbook(file, read_only=True, data_only=results).worksheets:
        sheet.reset_dimensions()  # files misstate them, and rows beyond would be lost
        rows = sheets[sheet.title] = []
        for values in sheet.iter_rows(values_only=True):
            count += len(values) or 1
            if count > MAX_CELLS:
                raise RecrawlError(f"over {MAX_CELLS:,} cells")
            rows.append(list(map(_shown, values)))
    return sheets


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.{_FIGURES_SHOWN}g}"
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value.replace(microsecond=0))
    # An array formula is an object that holds its text.
    return "" if value is None else str(getattr(value, "text", value))
