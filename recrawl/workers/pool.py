"""Extraction workers: processes in which a crash or a hang costs only the call that caused it.

concurrent.futures' own pool cannot do that: it has no time limit, and one death fails every call.
"""

import gc
import resource
import signal
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from recrawl.errors import RecrawlError
from recrawl.workers.process import ChildProcess, ChildSetup

MAX_MEMORY_BYTES = 4 * 2**30
_CRASHED = "the extraction worker crashed ({})"


class ExtractionFailed(Exception):
    """The call raised, crashed or ran out of time. The message says which."""


def load_analyse() -> Callable[..., object]:
    """A worker's setup. Only workers pay for these imports, and outside any page's time limit."""
    import_module("trafilatura")
    from recrawl.workers.analyse import analyse

    return analyse


class Pool:
    """Calls the function that `setup` returns, in up to `size` workers that start when needed.

    It has no thread of its own: whichever hears a worker's answer gives it the next call.
    """

    def __init__(self, setup: ChildSetup, size: int, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        self._all = [ChildProcess("extraction", setup, _CRASHED, quiet=True) for _ in range(size)]
        self._idle = list(self._all)  # the last is the latest used, and so the warmest
        self._waiting = deque[tuple[object, Future[Any]]]()
        self._lock = threading.RLock()

    def warm_up(self, count: int) -> None:
        """Start some of the workers before their first call."""
        with self._lock:
            for worker in self._idle[::-1][:count]:
                worker.warm_up()

    def submit(self, argument: object) -> Future[Any]:
        with self._lock:
            self._waiting.append((argument, future := Future[Any]()))
            self._feed()
        return future

    def close(self) -> None:
        with self._lock:
            while self._waiting:
                self._waiting.pop()[1].cancel()
        for worker in self._all:
            worker.close(patience_s=0)

    def _feed(self) -> None:
        while self._idle and self._waiting:
            argument, future = self._waiting.popleft()
            if not future.set_running_or_notify_cancel():
                continue
            try:
                answer = self._idle[-1].call(_within_limits, argument, self._timeout_s)
            except Exception as error:
                future.set_exception(error)
            else:
                answer.add_done_callback(partial(self._hear, self._idle.pop(), future))

    def _hear(self, worker: ChildProcess, future: Future[Any], answer: Future[Any]) -> None:
        is_late = not worker.process and worker.exit_status == -signal.SIGALRM
        with self._lock:
            self._idle.append(worker)
            self._feed()
        if error := answer.exception():
            late = f"extraction took longer than the limit of {self._timeout_s:g} s"
            future.set_exception(ExtractionFailed(late if is_late else str(error)))
        else:
            future.set_result(answer.result())


def _within_limits(
    function: Callable[[object], object], argument: object, limit_s: float
) -> object:
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    # SIGALRM's default action ends the process even in the middle of C code.
    signal.setitimer(signal.ITIMER_REAL, limit_s)
    try:
        return function(argument)
    except RecrawlError:
        raise
    except BaseException as error:  # Rust panics are no Exception
        raise RecrawlError(f"extraction failed: {type(error).__name__}: {error}") from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        gc.collect(0)  # a page's boxes form cycles that hold its tree, and are still in the cache
