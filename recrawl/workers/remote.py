"""What runs on a Dask worker: the same executor as in a local run, one for each run it serves."""

import pickle
import threading
import time
from contextlib import ExitStack

from recrawl._version import __version__
from recrawl.model.work import BatchReport
from recrawl.workers.executor import Capacity
from recrawl.workers.local import LocalExecutor


class _Post:
    """One run's executor, on the coordinator's clock as nearly as can be told from here."""

    def __init__(self, run: str, capacity: Capacity) -> None:
        self.run = run
        self._offset_s = float("-inf")
        self._stack = ExitStack()
        self.executor = self._stack.enter_context(LocalExecutor(capacity, self.now))

    def now(self) -> float:
        return time.monotonic() + self._offset_s

    def set_clock(self, sent_at: float) -> None:
        # A message is always late, so this clock is never ahead, and no pause comes out short.
        self._offset_s = max(self._offset_s, sent_at - time.monotonic())

    def close(self) -> None:
        self._stack.close()


# By crawl, not by run: what a killed coordinator left behind is closed by its next run.
_posts: dict[str, _Post] = {}
_lock = threading.Lock()


def visit(crawl: str, run: str, capacity: Capacity, sent_at: float, batch: bytes) -> BatchReport:
    """`batch` comes pickled, or Dask would search every value in it for futures."""
    from distributed import secede

    with _lock:
        post = _posts.get(crawl)
        if post is None or post.run != run:
            if post:
                post.close()
            post = _posts[crawl] = _Post(run, capacity)
        post.set_clock(sent_at)
    secede()  # a batch mostly waits, and must not keep one of the worker's few threads
    return post.executor.submit(pickle.loads(batch)).result()


def interrupt(crawl: str) -> None:
    if post := _posts.get(crawl):
        post.executor.interrupt()


def close(crawl: str) -> None:
    with _lock:
        if post := _posts.pop(crawl, None):
            post.close()


def version() -> str:
    return __version__
