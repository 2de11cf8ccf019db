"""What runs on a Dask worker: a local executor for each data folder that it serves."""

import pickle
import threading
import time
from pathlib import Path

from distributed import secede

from recrawl._version import __version__
from recrawl.errors import UsageError
from recrawl.model.work import BatchReport
from recrawl.workers.executor import Capacity
from recrawl.workers.local import LocalExecutor

# By folder, with the owner's id: what a killed coordinator left behind is closed by its successor.
_executors: dict[str, tuple[str, LocalExecutor]] = {}
_lock = threading.RLock()


def visit(folder: str, owner: str, capacity: Capacity, sent_at: float, batch: bytes) -> BatchReport:
    """`batch` comes pickled, or Dask would search every value in it for futures."""
    # A message is always late, so this clock is never ahead, and no pause comes out short.
    offset_s = sent_at - time.monotonic()
    with _lock:
        if folder not in _executors or _executors[folder][0] != owner:
            close(folder)
            _executors[folder] = owner, LocalExecutor(capacity).__enter__()
        _, executor = _executors[folder]
    secede()  # a batch mostly waits, and must not keep one of the worker's few threads
    return executor.submit(pickle.loads(batch), lambda: time.monotonic() + offset_s).result()


def interrupt(folder: str) -> None:
    with _lock:
        if folder in _executors:
            _executors[folder][1].interrupt()


def close(folder: str) -> None:
    with _lock:
        if folder in _executors:
            _executors.pop(folder)[1].__exit__()


def browser_problem(program: Path | None) -> str | None:
    """Why this worker cannot render, if it cannot."""
    from recrawl.render.chromium import find_browser

    try:
        find_browser(program)
    except UsageError as error:
        return str(error)
    return None


def version() -> str:
    return __version__
