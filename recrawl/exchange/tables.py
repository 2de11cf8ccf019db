"""One view as Parquet, CSV or JSON Lines. Each writer returns the number of rows."""

import csv
from pathlib import Path

from recrawl.report.tables import csv_cell, to_json_line
from recrawl.steps import counting, step
from recrawl.store.history import scalar
from recrawl.store.queries.selection import Selection
from recrawl.store.views import literal


def write_parquet(selection: Selection, view: str, path: Path) -> int:
    # A row group is held in memory until it is full, and a version can be a whole book.
    rows = 2048 if view == "versions" else 122_880
    options = f"FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE {rows}"
    copy = f"COPY ({selection.query(view)}) TO {literal(path)} ({options})"
    return int(scalar(selection.connection, copy))


def write_csv(selection: Selection, view: str, path: Path) -> int:
    count = 0
    # Without the byte-order mark, Excel reads UTF-8 as a legacy code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file, step(f"Rows of {view}") as tell:
        writer = csv.writer(file)
        writer.writerow(_columns(selection, view))
        for row in counting(selection.rows(selection.query(view)), tell):
            writer.writerow(map(csv_cell, row))
            count += 1
    return count


def write_jsonl(selection: Selection, view: str, path: Path) -> int:
    count, columns = 0, _columns(selection, view)
    with path.open("w", encoding="utf-8") as file, step(f"Rows of {view}") as tell:
        for row in counting(selection.rows(selection.query(view)), tell):
            file.write(to_json_line(dict(zip(columns, row, strict=True))))
            count += 1
    return count


def _columns(selection: Selection, view: str) -> list[str]:
    return selection.connection.sql(selection.query(view)).columns
