"""recrawl from Python. docs/python.md is the guide; import these names from `recrawl` itself.

Wherever a function takes `data`, that is a data folder, a schedule file or a loaded schedule.
No function keeps the history open once it has returned.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from recrawl.api.extraction import extract as extract
from recrawl.api.following import events as events
from recrawl.api.following import search as search
from recrawl.api.trials import try_rules as try_rules
from recrawl.config.data import Data, data_folder, listed
from recrawl.config.load import load_schedule as load_schedule
from recrawl.config.load import schedule_from
from recrawl.config.settings import Schedule as Schedule
from recrawl.detect.compare import compare as compare
from recrawl.errors import StoreError, UsageError
from recrawl.exchange.export import export as export
from recrawl.extras import require
from recrawl.links.outlinks import read_links as read_links
from recrawl.model.document import Rules as Rules
from recrawl.model.report import RunReport
from recrawl.store import bodies, lookup, reader
from recrawl.store.history import scalar
from recrawl.store.layout import Layout

if TYPE_CHECKING:
    import pandas


def run(
    *targets: str | Path | Schedule,
    visit_all: bool = False,
    snapshot: str | None = None,
    size: int | None = None,
    **settings: object,
) -> RunReport:
    """Make one pass, as `recrawl run` does, over a schedule or some addresses.

    `settings` are keys of a schedule, such as `data`, `budget` or `delay`, and win over the file's.
    It blocks until the pass and its deliveries are over, and works inside a running event loop.
    """
    from recrawl.crawler import Crawler

    with Crawler(schedule_from(targets, settings)) as crawler:
        return crawler.run(visit_all, snapshot=snapshot, size=size)


def query(data: Data, sql: str, parameters: Sequence[object] = ()) -> reader.Table:
    """The rows of a read-only query. Each `?` in it takes one of `parameters`."""
    return reader.query(data_folder(data), sql, listed(parameters))


def dataframe(data: Data, sql: str, parameters: Sequence[object] = ()) -> "pandas.DataFrame":
    """`query`, as a pandas DataFrame. It needs `recrawl[notebooks]`."""
    require("pandas", "notebooks", "a DataFrame")
    with reader.querying(data_folder(data), sql, listed(parameters)) as connection:
        return connection.execute(sql, listed(parameters)).df()


def raw_body(data: Data, url: str, version: int | None = None, *, rendered: bool = False) -> bytes:
    """The bytes of a stored version, by default the latest. `url` may be typed loosely.

    They are the server's. With `rendered`, they are the browser's if the version was read in one.
    """
    with reader.reading(data_folder(data)) as connection:
        page_id, url = lookup.find_page(connection, url)
        column = "body_hash" if rendered else "served_hash"
        stored = f"SELECT version, {column} FROM versions WHERE page_id = ?"
        hashes = dict(connection.execute(stored, [page_id]).fetchall())
        if not hashes:
            raise UsageError(f"{url} has no stored version")
        version = max(hashes) if version is None else version
        if version not in hashes:
            raise UsageError(f"{url} has no version {version}: its latest is {max(hashes)}")
        if hashes[version] is None:
            raise StoreError(f"the raw body of version {version} of {url} has been pruned")
        return bodies.raw_body(connection, hashes[version])


def make_demo(data: str | Path = "demo-data") -> Path:
    """The folder of the demo's history, which is crawled first unless it is there already."""
    from recrawl.demo.fortnight import PASSES, run_demo

    folder = Path(data).expanduser()
    if Layout(folder).history.exists():
        with reader.reading(folder) as connection:
            if scalar(connection, "SELECT count(*) FROM runs") == PASSES:
                return folder
    run_demo(folder)
    return folder
