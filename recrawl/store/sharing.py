"""The one read-only attachment of a history, which all the readers in a process share.

The first reader attaches the file and the last one detaches it. Each joins only in its turn, so a
writer that waits for the file keeps new readers out until it has had it.
"""

import os
import sqlite3
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from recrawl.errors import StoreError
from recrawl.steps import step
from recrawl.store import history, migrations
from recrawl.store.history import Connection
from recrawl.store.layout import Layout
from recrawl.store.locks import history_turn

_WAIT_FOR_WRITER_S = 60
_COPY_ATTEMPTS = 5
_FRUGAL_MEMORY = "512MiB"  # DuckDB would keep all that it reads, up to most of the memory
# In a process of its own: were the holder this very process, closing the file would unlock it.
_COPY = """
import os, shutil, sys
for suffix in ("", ".wal"):
    if os.path.exists(sys.argv[1] + suffix):
        shutil.copyfile(sys.argv[1] + suffix, sys.argv[2] + suffix)
"""


@dataclass(slots=True)
class Attachment:
    """An engine that has the history, or a copy in our format, as the database `history`."""

    engine: Connection  # each reader takes a cursor of its own from it
    resources: ExitStack
    readers: int = 0
    is_frugal: bool = False
    is_copy: bool = False

    def be_frugal(self) -> None:
        """Cap the engine's memory. It is closed after its last reader, to be rid of the cap."""
        with _lock, self.engine.cursor() as cursor:
            if not self.is_frugal:
                self.is_frugal = True
                self.resources.callback(self.engine.close)
                cursor.execute(f"SET threads = 2; SET memory_limit = '{_FRUGAL_MEMORY}'")


_lock = threading.Lock()
_attachments: dict[tuple[object, ...], Attachment] = {}
_keeps_copies = threading.Event()


@contextmanager
def joined(layout: Layout, state: sqlite3.Connection | None = None) -> Iterator[Attachment]:
    """The history's attachment. An older format is migrated in a copy, with `state`'s outbox."""
    with history_turn(layout, _WAIT_FOR_WRITER_S), _lock:
        # With the stamps, since a copy is out of date once the file has changed.
        key = (os.getpid(), *_stamps(layout.history))
        attachment = _attachments[key] = _attachments.get(key) or _attach(layout, state)
        attachment.readers += 1
    try:
        yield attachment
    finally:
        with _lock:
            attachment.readers -= 1
            _close_unused(but=attachment if _keeps_copies.is_set() else None)


@contextmanager
def keeping_copies() -> Iterator[None]:
    """For a server: keep the copy of a held or older history until the file changes.

    A copy locks nothing, and making one for each request would take too long.
    """
    _keeps_copies.set()
    try:
        yield
    finally:
        _keeps_copies.clear()
        with _lock:
            _close_unused()


def _close_unused(but: Attachment | None = None) -> None:
    for key, each in list(_attachments.items()):
        is_kept = each is but and each.is_copy and not each.is_frugal
        if key[0] == os.getpid() and not (each.readers or is_kept):
            _attachments.pop(key).resources.close()


@contextmanager
def attached(layout: Layout) -> Iterator[Connection]:
    """A read-only connection to the history alone, without the rows that wait in the outbox."""
    with joined(layout) as attachment, attachment.engine.cursor() as connection:
        yield connection.execute("USE history")


def _attach(layout: Layout, state: sqlite3.Connection | None) -> Attachment:
    path = layout.history
    with ExitStack() as stack:
        engine = stack.enter_context(history.borrowed_engine())
        if not history.is_open_here(path):
            with suppress(history.Held):
                history.attach(engine, path, "READ_ONLY")
                if not migrations.formats_after(history.format_of(engine, path), path):
                    return Attachment(engine, stack.pop_all())
                engine.execute("DETACH history")
        with step("Making a scratch copy of the history"):
            copy = _scratch_copy(layout, stack)
            with history.writing(copy, state, shown_as=path):
                pass  # which migrates the copy
        history.attach(engine, copy, "READ_ONLY")
        return Attachment(engine, stack.pop_all(), is_copy=True)


def _scratch_folder(stack: ExitStack) -> Path:
    return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="recrawl-")))


def _scratch_copy(layout: Layout, stack: ExitStack) -> Path:
    copy = _scratch_folder(stack) / "copy.duckdb"
    for _ in range(_COPY_ATTEMPTS):
        before = _stamps(layout.history)
        Path(f"{copy}.wal").unlink(missing_ok=True)
        command = [sys.executable, "-IS", "-c", _COPY, str(layout.history), str(copy)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if _stamps(layout.history) != before:
            continue
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2]
            raise StoreError(
                f"{layout.history} is open in another program, and a scratch copy failed "
                f"({cause}): close that program, or point TMPDIR at a disk with room"
            )
        return copy
    raise StoreError(f"another program keeps writing to {layout.history}: try again in a moment")


def _stamps(path: Path) -> list[tuple[int, ...]]:
    found = (file.stat() for file in (path, Path(f"{path}.wal")) if file.exists())
    return [(stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns) for stat in found]
