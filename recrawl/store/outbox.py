"""Rows that are committed, and not yet known to be in the history."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

OutboxRow = tuple[int, str, str]  # seq, table, the row as JSON

_CHUNK_CHARS = 16 * 2**20
_MAX_LOST_ROWS = 10**9  # more than any outbox holds
_MAX_CLOCK_US = 2**52  # so that no clock takes `seq` past 2^53, where JSON's readers round
NO_TABLE = ""  # of a row that only marks an end of a gap in `seq`


def chunks(database: sqlite3.Connection, after: int) -> Iterator[list[OutboxRow]]:
    """The rows past `after`, in order, in pieces of bounded size."""
    chunk: list[OutboxRow] = []
    size = 0
    query = "SELECT seq, name, row FROM outbox WHERE seq > ? ORDER BY seq"
    for row in database.execute(query, (after,)):
        chunk.append(row)
        size += len(row[2])
        if size >= _CHUNK_CHARS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def span(database: sqlite3.Connection) -> tuple[int, int]:
    """The last `seq` that has left the outbox, and the last that has entered it."""
    (entered,) = database.execute(
        "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'outbox'"
    ).fetchone()
    (first,) = database.execute("SELECT min(seq) FROM outbox").fetchone()
    return (entered if first is None else first - 1), entered


def belongs(database: sqlite3.Connection, folder_id: str, last_seq: int) -> bool:
    """Whether this outbox carries on from that history, with no gap and no other's rows."""
    row = database.execute("SELECT value FROM memos WHERE topic = 'folder'").fetchone()
    left, entered = span(database)
    return row == (folder_id.encode(),) and left <= last_seq <= entered


def size(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT count(*) FROM outbox").fetchone()[0])


def start(database: sqlite3.Connection, folder_id: str, last_seq: int, skip_to: int = 0) -> None:
    """Make a new outbox carry on from a history, leaving out the numbers up to `skip_to`."""
    database.execute("INSERT INTO memos VALUES ('folder', '', ?)", (folder_id.encode(),))
    database.execute("INSERT INTO sqlite_sequence VALUES ('outbox', ?)", (last_seq,))
    # A row at each end of the gap shows `belongs` that nothing is missing from it.
    for seq in (last_seq + 1, skip_to) if skip_to else ():
        database.execute("INSERT INTO outbox VALUES (?, ?, '{}')", (seq, NO_TABLE))


def seq_above_lost(floor: Path, last_seq: int) -> int:
    """A `seq` above any that readers may have seen in an outbox that has been lost.

    The history may not have heard of an earlier loss: the file `floor` remembers that. If the
    history alone was restored from a backup, only the clock is sure to have moved on.
    """
    with suppress(OSError, ValueError):
        last_seq = max(last_seq, int(floor.read_text()))
    seq = max(last_seq + _MAX_LOST_ROWS, min(int(time.time() * 1e6), _MAX_CLOCK_US))
    draft = floor.with_suffix(".draft")
    draft.write_text(str(seq))
    draft.replace(floor)
    return seq


def discard(database: sqlite3.Connection, through: int) -> None:
    database.execute("DELETE FROM outbox WHERE seq <= ?", (through,))
