"""`recrawl history`."""

import time
from dataclasses import asdict
from typing import Annotated

import typer

from recrawl.cli.common import DEFAULT_DATA, DataOption, JsonOption


def history(
    url: Annotated[str, typer.Argument(help="The page's address; an old or loose one will do.")],
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """List a page's versions and events, with the words that changed."""
    from recrawl.cli.source import source_of
    from recrawl.report.history import history_lines, page_history
    from recrawl.report.spans import local
    from recrawl.report.tables import to_json
    from recrawl.report.terminal import print_lines
    from recrawl.store.lookup import find_page
    from recrawl.store.reader import reading

    source = source_of(data)
    with reading(source.folder) as connection:
        page = page_history(connection, find_page(connection, url)[0], source.zone)
    if as_json:
        print(to_json(asdict(page)))
    else:
        print_lines(lambda colour: history_lines(page, local(time.time(), source.zone), colour))
