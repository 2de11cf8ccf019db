"""Rows that are committed, and not yet known to be in the history."""

import sqlite3
from collections.abc import Iterator

OutboxRow = tuple[int, str, str]  # seq, table, the row as JSON

_CHUNK_CHARS = 16 * 2**20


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


def start(database: sqlite3.Connection, folder_id: str, last_seq: int) -> None:
    database.execute("INSERT INTO memos VALUES ('folder', '', ?)", (folder_id.encode(),))
    database.execute("INSERT INTO sqlite_sequence VALUES ('outbox', ?)", (last_seq,))


def discard(database: sqlite3.Connection, through: int) -> None:
    database.execute("DELETE FROM outbox WHERE seq <= ?", (through,))
