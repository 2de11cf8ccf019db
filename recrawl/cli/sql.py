"""`recrawl sql`."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from recrawl.cli.common import DEFAULT_DATA, DataOption, data_folder


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def sql(
    query: Annotated[
        str, typer.Argument(help="A query in DuckDB's SQL, or - to read it from stdin.")
    ],
    data: DataOption = DEFAULT_DATA,
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="How to print the rows.")
    ] = Format.TABLE,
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
