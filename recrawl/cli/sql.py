"""`recrawl sql`."""

import sys
from pathlib import Path
from typing import Literal

from recrawl.cli.common import DATA, argument, data_folder, option, use_zone

Format = Literal["table", "csv", "json"]


def sql(
    query: str = argument(None, "A query in DuckDB's SQL, or - to read it from stdin."),
    data: Path = DATA,
    form: Format = option(
        None, "How to print the rows.", "--format", default="table", case_sensitive=False
    ),
    timezone: str | None = option(
        "ZONE", "The zone of the times and days in it, like Europe/Paris; by default the machine's."
    ),
) -> None:
    """Query the history, read-only. `SHOW TABLES` lists the views."""
    from recrawl import textfiles
    from recrawl.report import tables
    from recrawl.store import reader

    if timezone is not None:
        from recrawl.config.settings import check_zone

        use_zone(check_zone(timezone))
    if query == "-":
        query = textfiles.decode(sys.stdin.buffer.read())
    table = reader.query(data_folder(data), query)
    writers = {"table": tables.write_table, "csv": tables.write_csv, "json": tables.write_json}
    writers[form](table, sys.stdout)
