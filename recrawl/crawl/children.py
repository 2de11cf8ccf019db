"""What recrawl's processes have in common."""

import fcntl
import gc
import os
import signal
import sys
from contextlib import suppress

# numpy's threads would spin while they wait for work, and our arrays are too small to give any.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}


def child_environment() -> dict[str, str]:
    """The child imports what this process would, wherever that was found."""
    return os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}


def collect_garbage_seldom() -> None:
    """For a process of our own. A page is many small objects, which seldom form cycles."""
    gc.set_threshold(50_000, 20, 20)


def widen_pipe(descriptor: int) -> None:
    """So that a page passes in one piece, not in turns with its reader. Only Linux allows it."""
    with suppress(AttributeError, OSError):
        fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, 2**20)


def describe_exit(status: int) -> str | None:
    return signal.strsignal(-status) if status < 0 else f"exit status {status}"
