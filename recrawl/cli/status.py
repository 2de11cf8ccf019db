"""`recrawl status`."""

import time
from dataclasses import asdict
from typing import Annotated

import typer

from recrawl.cli.common import DEFAULT_DATA, DataOption, JsonOption, say


def status(
    data: DataOption = DEFAULT_DATA,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 if runs have stopped or a site is blind.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Show the last run, each site's pages, freshness and budget, and anything that is wrong."""
    from recrawl.cli.source import source_of
    from recrawl.report.health import assess
    from recrawl.report.status import status_text
    from recrawl.report.tables import to_json
    from recrawl.store.reader import reading

    folder, now = source_of(data).folder, time.time()
    with reading(folder) as connection:
        health = assess(connection, now)
    if as_json:
        print(to_json({"ok": health.ok, **asdict(health)}))
    else:
        say(status_text(health, folder, now).rstrip())
    if check and not health.ok:
        raise typer.Exit(1)
