"""Extraction workers: processes in which a crash or a hang costs only the call that caused it.

concurrent.futures' own pool cannot do that: it has no time limit, and one death fails every call.
"""

import resource
import signal
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import LifoQueue
from typing import Any

from recrawl.errors import RecrawlError
from recrawl.workers.process import ChildProcess, ChildSetup

MAX_MEMORY_BYTES = 4 * 2**30
_CRASHED = "the extraction worker crashed ({})"


class ExtractionFailed(Exception):
    """The call raised, crashed or ran out of time. The message says which."""


def load_analyse() -> Callable[..., object]:
    """A worker's setup. Only workers pay for this import, and outside any page's time limit."""
    from recrawl.workers.analyse import analyse

    return analyse


class Pool:
    """Calls the function that `setup` returns, in up to `size` workers that start when needed."""

    def __init__(self, setup: ChildSetup, size: int, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        self._threads = ThreadPoolExecutor(size, thread_name_prefix="recrawl-pool")
        self._idle: LifoQueue[ChildProcess] = LifoQueue()  # the latest used is the warmest
        self._all = [ChildProcess("extraction", setup, _CRASHED, quiet=True) for _ in range(size)]
        for worker in self._all:
            self._idle.put(worker)

    def submit(self, argument: object) -> Future[Any]:
        return self._threads.submit(self._call, argument)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._all:
            worker.close(patience_s=0)
        self._threads.shutdown()
        for worker in self._all:  # a call that was just beginning may have started one again
            worker.close(patience_s=0)

    def _call(self, argument: object) -> Any:
        worker = self._idle.get()
        try:
            answer = worker.call(_within_limits, argument, self._timeout_s)
            if not (error := answer.exception()):
                return answer.result()
            late = f"extraction took longer than the limit of {self._timeout_s:g} s"
            is_late = not worker.process and worker.exit_status == -signal.SIGALRM
            raise ExtractionFailed(late if is_late else str(error))
        finally:
            self._idle.put(worker)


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
