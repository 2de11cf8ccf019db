"""`recrawl sql`."""

import sys
from pathlib import Path
from typing import Literal

from recrawl.cli.common import DATA, argument, data_folder, option

Format = Literal["table", "csv", "json"]


def sql(
    query: str = argument(None, "A query in DuckDB's SQL, or - to read it from stdin."),
    data: Path = DATA,
    form: Format = option(
        None, "How to print the rows.", "--format", default="table", case_sensitive=False
    ),
) -> None:
    """Query the history, read-only. `SHOW TABLES` lists the views."""
    from recrawl import textfiles
    from recrawl.report import tables
    from recrawl.store import reader

    if query == "-":
        query = textfiles.decode(sys.stdin.buffer.read())
    table = reader.query(data_folder(data), query)
    writers = {"table": tables.write_table, "csv": tables.write_csv, "json": tables.write_json}
    writers[form](table, sys.stdout)
