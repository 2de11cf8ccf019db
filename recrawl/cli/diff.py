"""`recrawl diff`."""

import time
from dataclasses import asdict
from typing import Annotated

import typer

from recrawl.cli.common import DEFAULT_DATA, DataOption, JsonOption


def diff(
    url: Annotated[str, typer.Argument(help="The page's address; an old or loose one will do.")],
    old: Annotated[
        str | None,
        typer.Argument(
            metavar="[A]",
            help='A version number, "first", or a time like "yesterday 18:00". By default the '
            "version before the latest.",
        ),
    ] = None,
    new: Annotated[
        str | None, typer.Argument(metavar="[B]", help="The same; by default the latest version.")
    ] = None,
    data: DataOption = DEFAULT_DATA,
    full: Annotated[
        bool, typer.Option("--full", help="Print the whole text, not only changed sentences.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Show the words that differ between two versions of a page."""
    from recrawl.cli.source import source_of
    from recrawl.report.history import compare_versions, comparison_lines
    from recrawl.report.spans import local
    from recrawl.report.tables import to_json
    from recrawl.report.terminal import print_lines
    from recrawl.store.lookup import find_page
    from recrawl.store.reader import reading

    source = source_of(data)
    zone, now = source.zone, time.time()
    with reading(source.folder) as connection:
        page_id, _ = find_page(connection, url)
        found = compare_versions(connection, page_id, (old, new), now, zone, whole=full)
    if as_json:
        print(to_json(asdict(found)))
    else:
        print_lines(lambda colour: comparison_lines(found, local(now, zone), colour))
