"""`recrawl status`."""

import time
from dataclasses import asdict
from pathlib import Path

import typer

from recrawl.cli.common import AS_JSON, DATA, flag, print_json, say


def status(
    data: Path = DATA,
    check: bool = flag(
        "--check",
        "Exit with 1 if runs fail or have stopped, a site is blind or a destination keeps failing.",
    ),
    as_json: bool = AS_JSON,
) -> None:
    """Show the last run, each site, and anything that is wrong."""
    from recrawl.cli.source import source_of
    from recrawl.report.health import assess
    from recrawl.report.status import status_text
    from recrawl.store.reader import reading

    source, now = source_of(data), time.time()
    folder = source.folder
    with reading(folder) as connection:
        health = assess(connection, now, data=folder, schedule=source.schedule)
    if as_json:
        print_json({"ok": health.ok, **asdict(health)})
    else:
        say(status_text(health, folder, now).rstrip())
    if check and not health.ok:
        raise typer.Exit(1)
