"""`recrawl demo`."""

import shlex
import time
from pathlib import Path

from recrawl.cli.common import option, say, warn
from recrawl.steps import step

_TOTALS = """
SELECT (SELECT count(*) FROM visits), (SELECT count(*) FROM pages WHERE versions > 0),
    (SELECT count(*) FROM versions)
"""


def demo(
    data: Path = option("DIR", "The data folder to leave behind.", default=Path("demo-data")),
) -> None:
    """Crawl a small news site on loopback through two weeks, and leave its history to query."""
    from recrawl.demo.fortnight import DAYS, EVERY_H, run_demo
    from recrawl.report.digest.compose import write_page
    from recrawl.store.reader import query

    warn(f"crawling a news site on loopback every {EVERY_H} hours for {DAYS} days of a fast clock")
    with step("Runs") as progress:
        run_demo(data, progress)
    page = data / "digest.html"
    say(write_page(data, page, time.time()))
    ((visits, pages, versions),) = query(data, _TOTALS).rows
    say(f"{visits:,} visits to {pages} pages kept {versions} versions. To ask them questions:")
    say(f'  recrawl sql --data {shlex.quote(str(data))} "FROM changes WHERE number_changed"')
    say(f"To read them in a browser: recrawl serve --data {shlex.quote(str(data))}")
    say(f"This digest as a page: {page.absolute()}")
