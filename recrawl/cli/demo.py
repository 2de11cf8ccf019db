"""`recrawl demo`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from recrawl.cli.common import progress_bar, say, warn

_FOUND = """
SELECT strftime(detected_at, '%a %d %H:%M') AS seen, kind, new_title AS headline,
    CASE WHEN kind = 'edit' THEN concat_ws(' ', '[-' || nullif(removed_text, '') || '-]',
        '{+' || nullif(left(added_text, 40), '') || '+}') END AS words
FROM changes WHERE kind <> 'listing' ORDER BY detected_at, kind
"""
_TOTALS = """
SELECT (SELECT count(*) FROM visits), (SELECT count(*) FROM pages WHERE versions > 0),
    (SELECT count(*) FROM versions), (SELECT coalesce(sum(visits), 0) FROM suppressed)
"""


def demo(
    data: Annotated[
        Path, typer.Option(metavar="DIR", help="The data folder to leave behind.")
    ] = Path("demo-data"),
) -> None:
    """Crawl a small news site on loopback through two weeks, and leave its history to query."""
    from recrawl.demo.fortnight import DAYS, EVERY_H, run_demo
    from recrawl.report.tables import write_table
    from recrawl.store.reader import query

    warn(f"crawling a news site on loopback every {EVERY_H} hours for {DAYS} days of a fast clock")
    with progress_bar("Runs") as progress:
        run_demo(data, progress)
    write_table(query(data, _FOUND), sys.stdout)
    ((visits, pages, versions, hidden),) = query(data, _TOTALS).rows
    say(f"\n{visits} visits to {pages} pages kept {versions} versions; {hidden} showed only noise.")
    say(f'Try: recrawl sql --data {shlex.quote(str(data))} "FROM changes WHERE number_changed"')
