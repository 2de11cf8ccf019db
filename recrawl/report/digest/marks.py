"""How far the history has been read or delivered.

A position is a `seq`, not a time: a run may commit an event after a digest was made, though its
visit ended before.
"""

import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from recrawl.errors import StoreError
from recrawl.store import codec, reader
from recrawl.store.folder import Folder, open_folder
from recrawl.store.history import Connection
from recrawl.store.lookup import memo
from recrawl.store.state import State, open_state

_TOPIC = "digest"
_FLUSH_PATIENCE_S = 1.0
KEEPS_FAILING = 2  # failures in a row, from which a destination is a serious problem


@dataclass(frozen=True, slots=True)
class DigestMark:
    seq: int = 0  # every row up to this one has been told
    at: float | None = None
    alarms: tuple[str, ...] = ()  # the serious problems that stood then
    served_at: float | None = None  # when this very destination last got a digest
    failures: int = 0  # deliveries to it, in a row
    refusals: int = 0  # of those, the ones in which it found fault with the message
    problem: str | None = None  # of the latest

    def without_failures(self) -> "DigestMark":
        return DigestMark(self.seq, self.at, self.alarms, self.served_at)


@dataclass(frozen=True, slots=True)
class Coverage:
    """The part of the history that one digest covers."""

    after: DigestMark = DigestMark()
    since: float | None = None
    until: float | None = None
    sites: tuple[str, ...] = ()  # all of them, if empty


# By the key of the destination. Where it has several recipients, each adds a space and its own.
Deliveries = dict[str, DigestMark]


def destination_of(key: str) -> str:
    return key.partition(" ")[0]


def read_mark(connection: Connection) -> DigestMark:
    """The end of the latest digest that was delivered or marked read."""
    return codec.decode(DigestMark, memo(connection, _TOPIC, "read") or "{}")


def delivery_marks(connection: Connection) -> Deliveries:
    return codec.decode(Deliveries, memo(connection, _TOPIC, "deliveries") or "{}")


def save(data: Path, read: DigestMark | None, deliveries: Deliveries | None = None) -> None:
    """Store these positions. It takes no lock, so that it and a run never keep each other out."""

    def write(folder: Folder) -> None:
        with folder.state.transaction():
            for name, value in (("read", read), ("deliveries", deliveries)):
                if value is not None:
                    folder.state.remember(_TOPIC, name, value, log=True)
        folder.flush(_FLUSH_PATIENCE_S)

    layout = reader.existing(data)
    if layout.state.exists():
        with suppress(StoreError, sqlite3.Error), closing(open_state(layout.state)) as database:
            return write(Folder(layout, State(database), []))
    with open_folder(data) as folder:  # which mends the working state, or says why it cannot
        return write(folder)
