"""A small history with something of every age, and ways to meddle with it."""

import signal
import subprocess
import sys
from contextlib import contextmanager

import duckdb

from tests.support import pages

WORDS = ("seven", "eight", "nine", "ten")
_HOLD = "import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only={}); print(); input()"


def four_editions(crawler):
    """/news/0 is edited on days 10, 20 and 30; /news/1 never. The clock ends on day 31."""
    crawler.site.publish(2)
    for number, word in enumerate(WORDS):
        crawler.site.routes["/news/0"] = pages.story("/news/0", word)
        crawler.again(after="9d" if number else 0)
        crawler.again(after="1d")
    return crawler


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
