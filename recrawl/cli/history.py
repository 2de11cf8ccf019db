"""`recrawl history`."""

import time
from dataclasses import asdict
from typing import Annotated

import typer

from recrawl.cli.common import DEFAULT_DATA, DataOption, JsonOption, schedule_in


def history(
    url: Annotated[str, typer.Argument(help="The page's address; an old or loose one will do.")],
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """List a page's versions and events, with the words that changed."""
    from recrawl.report.history import history_lines, page_history
    from recrawl.report.settings import last_schedule, zone_of
    from recrawl.report.spans import local
    from recrawl.report.tables import to_json
    from recrawl.report.terminal import print_lines
    from recrawl.store.lookup import find_page
    from recrawl.store.reader import reading

    given = schedule_in(data)
    folder = given.data if given else data
    zone = zone_of(given or last_schedule(folder))
    with reading(folder) as connection:
        page = page_history(connection, find_page(connection, url)[0], zone)
    if as_json:
        print(to_json(asdict(page)))
    else:
        print_lines(lambda colour: history_lines(page, local(time.time(), zone), colour))
