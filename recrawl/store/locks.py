"""The locks of a data folder. The kernel drops each when its process dies."""

import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from filelock import FileLock, Timeout

from recrawl.errors import StoreError
from recrawl.store.layout import Layout

_POLL_S = 0.005
_LONGEST_ERRAND_S = 120


class Busy(StoreError):
    """Another recrawl is writing to the folder."""


@contextmanager
def sole_writer(layout: Layout, *, briefly: bool = False) -> Iterator[None]:
    """Hold the folder for one run. Raises Busy, which names the holder, if another has it.

    One who holds it only `briefly` is waited for, so that no run is lost to a visit of one page.
    """
    lock, errand = FileLock(layout.run_lock), FileLock(layout.errand_lock)
    try:
        errand.acquire(timeout=_LONGEST_ERRAND_S, poll_interval=_POLL_S)
        lock.acquire(blocking=False)
    except Timeout:
        errand.release()
        holder = "another process"
        with suppress(OSError):
            holder = layout.run_holder.read_text() or holder
        raise Busy(
            f"another run holds the lock on {layout.root}: {holder}. Nothing was done."
        ) from None
    try:
        if not briefly:
            errand.release()
        since = datetime.now(UTC).astimezone().isoformat(" ", "seconds")
        layout.run_holder.write_text(
            f"process {os.getpid()} on {socket.gethostname()}, running since {since}"
        )
        yield
    finally:
        layout.run_holder.unlink(missing_ok=True)
        lock.release()
        errand.release()


def is_held(layout: Layout) -> bool:
    """Whether a run has the folder. One that starts just now only waits for this look."""
    if not layout.run_holder.exists():  # which a kill leaves behind
        return False
    try:
        with FileLock(layout.errand_lock, timeout=0), FileLock(layout.run_lock, timeout=0):
            return False
    except OSError:  # a timeout is one
        return True


@contextmanager
def history_turn(layout: Layout, wait_s: float) -> Iterator[None]:
    """Wait for a turn to open the history, among our readers and writers in any thread or process.

    It is a courtesy: after `wait_s`, or in a read-only folder, the caller goes ahead without it.
    """
    lock = FileLock(layout.history_lock)
    with suppress(Timeout, OSError):
        lock.acquire(timeout=wait_s, poll_interval=_POLL_S)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def index_lock(layout: Layout, *, shared: bool = False) -> Iterator[bool]:
    """Wait for the search index: `shared` to read it, or alone to change or delete it.

    Gives False, and goes ahead, in a read-only folder that has no lock file.
    """
    try:
        descriptor = os.open(layout.search_lock, os.O_RDONLY | os.O_CREAT, 0o666)
    except OSError:
        descriptor = None
    if descriptor is None:
        yield False
        return
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield True
    finally:
        os.close(descriptor)
