"""Looking for damage in the working state.

A row is checked whenever it is read, but damage can also keep it from being read: a page with a bad
due time is never picked. So each run checks a slice of every table, carrying on from the last one.
"""

import sqlite3
from collections.abc import Iterator

from recrawl.store import codec, outbox, seals
from recrawl.store.seals import Damaged, SealedTable, StateRow
from recrawl.store.state import State

TOPIC = "patrol"  # of the memos that hold the last key checked in each table

# Rows in one slice, which takes some milliseconds.
_SLICES = {
    seals.PAGES: 2000,
    seals.ADDRESSES: 2000,
    seals.MEMOS: 250,
    seals.BODIES: 250,
    seals.READINGS: 250,
}
_COUNTED = "SELECT site, queue, host, pages FROM queue_sizes WHERE pages"
_QUEUED = "SELECT site, queue, host, count(*) FROM pages WHERE queue NOT NULL GROUP BY 1, 2, 3"


def check_next_slice(state: State) -> None:
    """Check the outbox and the next slice of the other tables. Raises Damaged."""
    try:
        for part in _damage_in_next_slice(state):
            raise Damaged(part)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname != "SQLITE_ERROR":  # which is a column or a table that has gone
            raise
        raise Damaged(f"its structure ({error})") from None


def all_damage(database: sqlite3.Connection) -> Iterator[str]:
    """Every damaged part. It only reads, and takes a working state of any format."""
    try:
        for table in seals.tables_of(database):
            yield from (
                table.place_of(row) for row, is_sound in table.scan(database) if not is_sound
            )
        yield from _damage_in_structure(database, "integrity_check(1)")
    except sqlite3.DatabaseError as error:
        yield f"its structure ({error})"


def _damage_in_next_slice(state: State) -> Iterator[str]:
    database = state.database
    outbox.check(database)
    for table, size in _SLICES.items():
        last_key = state.blob(TOPIC, table.name)
        start = codec.unpack(last_key) if last_key else ()
        rows = list(_slice(database, table, start, size))
        yield from (table.place_of(key) for key, is_sound in rows if not is_sound)
        if len(rows) == size:
            state.put_blob(TOPIC, table.name, codec.pack(rows[-1][0]))
        elif start:
            state.forget(TOPIC, table.name)
        if table is seals.PAGES and len(rows) < size:
            # It reads every page, but only once in a round, and so adds a constant to each slice.
            yield from _damage_in_structure(database, "integrity_check(pages)")


def _slice(
    database: sqlite3.Connection, table: SealedTable, start: StateRow, size: int
) -> Iterator[tuple[StateRow, bool]]:
    """The keys that follow `start`, each with whether its row is sound."""
    key = ", ".join(table.key)
    after = f"({key}) > ({', '.join('?' * len(table.key))})" if start else "true"
    rows = table.scan(database, f"{after} ORDER BY {key} LIMIT {size}", *start)
    return ((row[: len(table.key)], is_sound) for row, is_sound in rows)


def _damage_in_structure(database: sqlite3.Connection, check: str) -> Iterator[str]:
    if (verdict := database.execute(f"PRAGMA {check}").fetchone()[0]) != "ok":
        yield f"its structure ({verdict.splitlines()[-1]})"
    if set(database.execute(_COUNTED)) != set(database.execute(_QUEUED)):
        yield "its table queue_sizes"
    if not outbox.owner(database):
        yield "the id of its history"
