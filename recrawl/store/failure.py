"""Why the last run broke off, kept in a file of its own: the databases may be the very cause."""

import os
import re
import socket
from contextlib import suppress
from pathlib import Path

from recrawl.errors import RecrawlError
from recrawl.store.layout import Layout

# The file always has this size, and is written in place, so that a full disk has room for it.
_SIZE = 2048
_HOLDER = re.compile(r"process (\d+) on (\S+),")


def record(data: Path, cause: str) -> None:
    """Note the cause, if there is a data folder that can be written to. An empty one clears it."""
    layout = Layout(data)
    with suppress(OSError):
        if layout.history.exists():
            descriptor = os.open(layout.run_failure, os.O_WRONLY | os.O_CREAT, 0o666)
            with os.fdopen(descriptor, "wb") as file:
                file.write(cause.encode(errors="replace")[:_SIZE].ljust(_SIZE))


def cause_of(error: Exception) -> str:
    return str(error) if isinstance(error, RecrawlError) else f"{type(error).__name__}: {error}"


def last(data: Path) -> str | None:
    """Why the last run broke off, if it did."""
    layout = Layout(data)
    with suppress(OSError):
        if _was_killed(layout):
            return "it was killed, perhaps for lack of memory; what it had committed is safe"
    with suppress(OSError):
        return layout.run_failure.read_text("utf-8", errors="replace").strip() or None
    return None


def _was_killed(layout: Layout) -> bool:
    """Whether the lock's holder has gone without a word. Trying the lock could keep a run out."""
    holder = _HOLDER.match(text := layout.run_holder.read_text(errors="replace"))
    if not holder or holder[2] != socket.gethostname():
        return False
    try:
        os.kill(int(holder[1]), 0)
    except ProcessLookupError:
        return layout.run_holder.read_text(errors="replace") == text  # or it has just ended well
    return False
