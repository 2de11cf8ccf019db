"""Making a run in a process of its own, from which it can be told to stop.

A process that opens DuckDB again and again keeps a little more memory each time, and native code
can crash. Neither may matter to a daemon or a server.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing

from recrawl.model.report import RunReport
from recrawl.workers.process import ChildProcess

_STOP_POLL_S = 0.1

Run = Callable[..., RunReport]  # its first argument is the event that stops it


def process_for(role: str) -> closing[ChildProcess]:
    """A child process, which gives each call there an event of its own as the first argument."""
    return closing(ChildProcess(role, threading.Event, "its process crashed ({})"))


def run_in(child: ChildProcess, stop: threading.Event, run: Run, *arguments: object) -> RunReport:
    """Make a run in such a child and wait for it, passing on `stop` once that is set."""
    report: Future[RunReport] = child.call(_start, run, *arguments)
    while not wait([report], _STOP_POLL_S).done:
        if stop.is_set():
            child.call(threading.Event.set)
    return report.result()


def _start(stop: threading.Event, run: Run, *arguments: object) -> Future[RunReport]:
    """Start the run on a thread of the child, so that a later call can set `stop`."""
    return ThreadPoolExecutor(1).submit(run, stop, *arguments)
