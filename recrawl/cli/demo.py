"""`recrawl demo`."""

import shlex
import time
from importlib.util import find_spec
from pathlib import Path

from recrawl.cli.common import option, own_command, say, warn
from recrawl.cli.search import print_hits
from recrawl.extras import install_command
from recrawl.steps import step

_TOTALS = """
SELECT (SELECT count(*) FROM visits), (SELECT count(*) FROM pages WHERE versions > 0),
    (SELECT count(*) FROM versions)
"""
_QUERY = "SELECT part, removed, added FROM edits WHERE significance > 0.7"
_TAKEN_OUT = "Ratepayers"


def demo(
    data: Path = option("DIR", "The data folder to leave behind.", default=Path("demo-data")),
) -> None:
    """Crawl a made-up news site on loopback through two weeks.

    It prints the digest and a search, and leaves the history to query or to open in a browser.
    """
    from recrawl.changes.search import Filters, search
    from recrawl.demo.fortnight import DAYS, EVERY_H, run_demo
    from recrawl.report.digest.compose import write_page
    from recrawl.store.reader import query

    def command(*words: str) -> str:
        return shlex.join([*own_command(), *words, "--data", str(data)])

    warn(f"crawling a news site on loopback every {EVERY_H} hours for {DAYS} days of a fast clock")
    with step("Runs") as progress:
        run_demo(data, progress)
    page = data / "digest.html"
    say(write_page(data, page, time.time()))
    ((visits, pages, versions),) = query(data, _TOTALS).rows
    say(f"{visits:,} visits to {pages} pages kept {versions} versions. All can be searched:\n")
    say(f"$ {command('search', _TAKEN_OUT, '--removed')}")
    hits = search(data, _TAKEN_OUT, Filters(removed=True), limit=1)
    print_hits(hits, None, time.time(), None)
    say(f"\nTo ask questions in SQL:\n  {command('sql', _QUERY)}")
    say("To read, star and search the changes in a browser:")
    if not find_spec("starlette"):
        say(f"  {install_command('web')}")
    say(f"  {command('serve')}")
    say(f"This digest as a page: {page.absolute()}")
