"""Two weeks of real passes over the demo's site, on a clock that skips the waits."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import getproxies

from recrawl.config.settings import Schedule, Site
from recrawl.crawler import Crawler
from recrawl.demo.markup import PAPER
from recrawl.demo.newsroom import Newsroom
from recrawl.demo.server import serving
from recrawl.durations import DAY_S, HOUR_S
from recrawl.errors import StoreError, UsageError
from recrawl.store.folder import open_folder
from recrawl.store.layout import Layout
from recrawl.store.locks import sole_writer
from recrawl.store.lookup import site_names
from recrawl.store.reader import reading

DAYS = 14
EVERY_H = 2
BUDGET = 80
PASSES = DAYS * 24 // EVERY_H + 1
_WATCH = {"words": ["admit*", "resign*"]}
_MARKER = "made-by-the-demo"


def run_demo(data: Path, progress: Callable[[int, int], None] | None = None) -> None:
    """Crawl into `data`, which must be new or an earlier demo's. The fortnight ends about now."""
    _clear(data)
    began_at, skipped_s = time.time() - DAYS * DAY_S - 120, 0.0

    def clock() -> float:
        return time.time() + skipped_s

    with serving(Newsroom(began_at), clock) as origin:
        site = Site.model_validate({"url": origin, "name": PAPER, "delay": 0, "budget": BUDGET})
        schedule = Schedule.model_validate(
            {"sites": [site], "data": data, "every": f"{EVERY_H}h", "watch": [_WATCH]}
        )
        with open_folder(data):
            (data / _MARKER).write_text("The next `recrawl demo` replaces this folder's history.\n")
        with _past_any_proxy(), Crawler(schedule, clock=clock) as crawler:
            for number in range(PASSES):
                skipped_s = began_at + number * EVERY_H * HOUR_S - time.time()
                crawler.run(flush=False)
                if progress:
                    progress(number + 1, PASSES - number - 1)


@contextmanager
def _past_any_proxy() -> Iterator[None]:
    """Bypass any proxy for loopback, which it cannot reach; undone after, for later crawls."""
    before = os.environ.get("no_proxy")
    os.environ["no_proxy"] = ",".join(filter(None, ("127.0.0.1", getproxies().get("no"))))
    try:
        yield
    finally:
        del os.environ["no_proxy"]
        if before is not None:
            os.environ["no_proxy"] = before


def _clear(data: Path) -> None:
    layout = Layout(data)
    if not layout.history.exists() and not layout.state.exists():
        return
    if not (data / _MARKER).exists() or _has_other_sites(data):
        raise UsageError(f"{data} holds a real crawl: give the demo another folder with --data")
    try:
        with sole_writer(layout):
            for database in (layout.state, layout.history):
                for file in list(data.glob(f"{database.name}*")):
                    file.unlink()
    except OSError as error:
        raise StoreError(f"cannot replace the demo in {data}: {error.strerror}") from None


def _has_other_sites(data: Path) -> bool:
    if not Layout(data).history.exists():
        return False
    with reading(data) as connection:
        return any(name != PAPER for name in site_names(connection))
