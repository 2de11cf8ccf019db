"""`recrawl history`."""

import time
from dataclasses import asdict
from pathlib import Path

from recrawl.cli.common import AS_JSON, DATA, PAGE, print_json
from recrawl.moments import local


def history(url: str = PAGE, data: Path = DATA, as_json: bool = AS_JSON) -> None:
    """List a page's versions and events, with the words that changed."""
    from recrawl.changes.naming import page_named
    from recrawl.cli.source import source_of
    from recrawl.report.history import history_lines, page_history
    from recrawl.report.terminal import print_lines
    from recrawl.store.reader import reading

    source = source_of(data)
    with reading(source.folder) as connection:
        page = page_history(connection, page_named(connection, url)[0], source.zone)
    if as_json:
        print_json(asdict(page))
    else:
        print_lines(lambda colour: history_lines(page, local(time.time(), source.zone), colour))
