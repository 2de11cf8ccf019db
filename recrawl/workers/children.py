"""What recrawl's processes have in common."""

import fcntl
import gc
import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

from recrawl.errors import RecrawlError

# numpy's threads would spin while they wait for work, and our arrays are too small to give any.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}


def start_child(module: str, *arguments: str, **pipes: Any) -> subprocess.Popen[bytes]:
    """Not multiprocessing: a fork would share our locks, and a spawn re-runs the user's script."""
    # The child imports what this process would, wherever that was found.
    path = os.pathsep.join(filter(None, sys.path))
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", module, *arguments],
            env=os.environ | ONE_THREAD | {"PYTHONPATH": path},
            process_group=0,  # a terminal's Ctrl-C is for the parent, which passes it on
            **pipes,
        )
    except OSError as error:
        raise RecrawlError(
            f"cannot start a process: {error.strerror}. Lower `workers` or `max_hosts`, or raise "
            "the limits that `ulimit -a` shows"
        ) from None


def settle_in() -> int:
    """A child's first call. Returns the descriptor on which it answers."""
    answers = os.dup(1)
    os.dup2(2, 1)  # a library that prints must not corrupt the answers
    signal.signal(signal.SIGTERM, lambda *_: None)  # a service manager may signal every process
    collect_garbage_seldom()
    return answers


def collect_garbage_seldom() -> None:
    """For a process of our own. A page is many small objects, which seldom form cycles."""
    gc.set_threshold(50_000, 20, 20)


def widen_pipe(descriptor: int) -> None:
    """So that a page passes in one piece, not in turns with its reader. Only Linux allows it."""
    with suppress(AttributeError, OSError):
        fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, 2**20)


def describe_exit(status: int) -> str | None:
    return signal.strsignal(-status) if status < 0 else f"exit status {status}"
