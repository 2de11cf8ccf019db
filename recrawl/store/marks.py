"""The user's marks on events (read, starred, a note), on their way to the history.

Marking cannot wait for a run or a notebook to let go of a file. So each marking is first a small
file in `marks/`. Readers lay those over the history, and whoever next writes it takes them in.
"""

import os
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from recrawl.errors import StoreError
from recrawl.store import history, migrations
from recrawl.store.history import Connection
from recrawl.store.layout import Layout
from recrawl.store.locks import history_turn

_WAIT_FOR_READERS_S = 0.5
_INSERT = """
INSERT INTO {schema}.marks
SELECT (SELECT coalesce(max(serial), 0) FROM history.log.marks) + n, m.marking, m.marked_at,
    unnest(if(len(m.seqs) > 0, m.seqs, [NULL])), m.read, m.starred, m.note, m.undoes
FROM unnest(from_json(?, '[{{
    "marking": "BIGINT", "marked_at": "DOUBLE", "seqs": "BIGINT[]", "read": "BOOLEAN",
    "starred": "BOOLEAN", "note": "VARCHAR", "undoes": "BIGINT"
}}]')) WITH ORDINALITY AS waiting(m, n)
WHERE m.marking NOT IN (SELECT marking FROM history.log.marks)
"""


@dataclass(frozen=True, slots=True)
class Marking:
    """One act of the user's: it sets what is not None on some events, or undoes an earlier one."""

    seqs: tuple[int, ...] = ()
    read: bool | None = None
    starred: bool | None = None
    note: str | None = None
    undoes: int | None = None
    marking: int = field(default_factory=lambda: secrets.randbits(52))  # its id
    marked_at: float = field(default_factory=time.time)


Waiting = dict[Path, Marking]


def add(layout: Layout, marking: Marking) -> None:
    """Store a marking, so that it is on the disk once this returns."""
    try:
        layout.marks.mkdir(exist_ok=True)
        # The names give the order, whatever the clock does.
        last = max((int(file.name[:20]) for file in _files(layout)), default=0)
        draft = layout.marks / f"{last + 1:020}-{marking.marking}.draft"
        with draft.open("wb") as file:
            file.write(msgspec.json.encode(marking))
            file.flush()
            os.fsync(file.fileno())
        draft.rename(draft.with_suffix(".json"))
    except OSError as error:
        raise StoreError(f"cannot store the mark in {layout.marks}: {error.strerror}") from None


def waiting(layout: Layout) -> Waiting:
    """The markings that the history may lack. Read them before opening it, to miss none."""
    found = {}
    for file in _files(layout):
        with suppress(FileNotFoundError, msgspec.DecodeError):  # taken in just now; or damaged
            found[file] = msgspec.json.decode(file.read_bytes(), type=Marking)
    return found


def insert(connection: Connection, schema: str, markings: Waiting) -> None:
    """Add to `schema.marks` those markings that the history lacks."""
    if markings:
        rows = msgspec.json.encode(list(markings.values())).decode()
        connection.execute(_INSERT.format(schema=schema), [rows])


def discard(markings: Waiting) -> None:
    for file in markings:
        file.unlink(missing_ok=True)


def deliver(layout: Layout) -> bool:
    """Move the waiting markings into the history, without the run's lock. False if it is held."""
    markings = waiting(layout)
    with suppress(history.Held), history_turn(layout, _WAIT_FOR_READERS_S):
        if _is_ours(layout):
            with history.writing(layout.history, patience_s=_WAIT_FOR_READERS_S) as connection:
                insert(connection, "log", markings)
            discard(markings)
            return True
    return False


def _is_ours(layout: Layout) -> bool:
    """Whether the history is in our format. Only a run migrates it, with its outbox."""
    if history.is_open_here(layout.history):
        raise history.Held
    with history.borrowed_engine() as engine:
        history.attach(engine, layout.history, "READ_ONLY")
        return history.format_of(engine, layout.history) == migrations.FORMAT


def _files(layout: Layout) -> Sequence[Path]:
    return sorted(layout.marks.glob(f"{'[0-9]' * 20}-*.json"))
