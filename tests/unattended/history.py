"""A small history with something of every age, and ways to meddle with it."""

import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import duckdb

from tests.support import pages
from tests.support.web import Site

WORDS = ("seven", "eight", "nine", "ten")
_CRAWLED = {}  # by the clock's start: each history is crawled once, and copied for later tests
_HOLD = "import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only={}); print(); input()"


def four_editions(crawler):
    """/news/0 is edited on days 10, 20 and 30; /news/1 never. The clock ends on day 31."""
    start_s = crawler.clock.skipped_s
    if start_s not in _CRAWLED:
        crawler.site = Site(clock=crawler.clock)  # it outlives the test, since the history names it
        _crawl_four_editions(crawler)
        kept = shutil.copytree(crawler.data, crawler.folder.with_name(f"editions{start_s}"))
        _CRAWLED[start_s] = kept, crawler.site, dict(crawler.site.routes), crawler.clock.skipped_s
        return crawler
    kept, crawler.site, routes, crawler.clock.skipped_s = _CRAWLED[start_s]
    shutil.copytree(kept, crawler.data)
    crawler.site.routes = dict(routes)
    return crawler


def _crawl_four_editions(crawler):
    crawler.site.publish(2)
    for number, word in enumerate(WORDS):
        crawler.site.routes["/news/0"] = pages.story("/news/0", word)
        crawler.again(after="9d" if number else 0)
        crawler.again(after="1d")


def alter(crawler, sql):
    with duckdb.connect(crawler.data / "history.duckdb") as connection:
        connection.execute(sql)


@contextmanager
def notebook(data, read_only=True):
    command = [sys.executable, "-uc", _HOLD.format(read_only), data / "history.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        try:
            assert holder.stdout.readline()
            yield
        finally:
            holder.kill()


def die(*_):
    signal.raise_signal(signal.SIGKILL)
