"""The tables of state.sqlite whose rows end in a seal: a hash of the rest of the row.

SQLite has no checksums, so a bad byte would otherwise be believed. Rows of format 1 that the
migration leaves as they are have no seal until they are next written, and are checked by parsing.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import xxhash
import zstandard

from recrawl.errors import StoreError
from recrawl.model.page import Page
from recrawl.model.work import Packed, Stored
from recrawl.store import codec, packing
from recrawl.store.rows import SEARCHED, page_from_json, searched_values, working_row

StateRow = tuple[Any, ...]

_BUSY_TIMEOUT_S = 60
_OLDEST_SQLITE = (3, 35)  # for ON CONFLICT without a target
_FIRST_SEALED_FORMAT = 2


class Damaged(StoreError, sqlite3.DatabaseError):
    """A part of the working state is not as it was written."""

    def __init__(self, part: str) -> None:
        super().__init__(part)
        self.part = part

    def __str__(self) -> str:
        return f"state.sqlite is damaged in {self.part}: `recrawl run` mends it from the history"


def damage_in(error: BaseException) -> str | None:
    """The part of the working state that this error shows to be damaged, if it shows that."""
    if isinstance(error, Damaged):
        return error.part
    is_corrupt = getattr(error, "sqlite_errorname", "").startswith(
        ("SQLITE_CORRUPT", "SQLITE_NOTADB")
    )
    return f"its structure ({error})" if is_corrupt else None


def connect(address: Path | str) -> sqlite3.Connection:
    """Open a working state, by its path or by a `file:` address."""
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise StoreError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and recrawl needs 3.35 or later: "
            "use one that brings its own, such as uv's or conda's"
        )
    database = sqlite3.connect(
        address, uri=isinstance(address, str), isolation_level=None, timeout=_BUSY_TIMEOUT_S
    )
    # Debian's SQLite wipes what is deleted, which writes every row of the outbox once more.
    database.execute("PRAGMA secure_delete = OFF")
    # Bad UTF-8 then fails the seal of its own row, and not the whole query.
    database.text_factory = lambda text: text.decode(errors="replace")
    return database


def sealed(*values: object) -> StateRow:
    """The values with their seal. Each must be of the type that SQLite will give back."""
    return (*values, xxhash.xxh3_64_intdigest(codec.pack(values)) >> 33)  # which takes 4 bytes


@dataclass(frozen=True)
class SealedTable:
    name: str
    key: tuple[str, ...]
    others: tuple[str, ...]
    parse: Callable[..., object] | None = None  # it raises at the values of a bad unsealed row

    @cached_property
    def columns(self) -> str:
        return ", ".join((*self.key, *self.others))

    @cached_property
    def into(self) -> str:
        """The rest of an INSERT that takes `sealed` values."""
        places = "?, " * (len(self.key) + len(self.others))
        return f"INTO {self.name} ({self.columns}, seal) VALUES ({places}?)"

    def put(self, database: sqlite3.Connection, *values: object) -> None:
        database.execute(f"REPLACE {self.into}", sealed(*values))

    def get(self, database: sqlite3.Connection, *key: object) -> StateRow | None:
        """The other values of the row with this key. Raises Damaged."""
        row = database.execute(self._by_key, key).fetchone()
        return self.checked(row)[len(key) :] if row else None

    def checked(self, row: StateRow) -> StateRow:
        """The values of a row that was selected with its seal. Raises Damaged."""
        if not self._is_sound(row):
            raise Damaged(self.place_of(row))
        return row[:-1]

    def scan(
        self, database: sqlite3.Connection, condition: str = "true", *parameters: object
    ) -> Iterator[tuple[StateRow, bool]]:
        """Each row's values, and whether they are sound."""
        seal = "seal" if _has_seals(database) else "NULL"
        query = f"SELECT {self.columns}, {seal} FROM {self.name} WHERE {condition}"
        return ((row[:-1], self._is_sound(row)) for row in database.execute(query, parameters))

    def place_of(self, row: StateRow) -> str:
        parts = (part.hex() if isinstance(part, bytes) else part for part in row[: len(self.key)])
        key = " ".join(map(str, parts)).strip()
        return f"the row {key!r} of its table {self.name}"

    @cached_property
    def _by_key(self) -> str:
        has_key = " AND ".join(f"{name} = ?" for name in self.key)
        return f"SELECT {self.columns}, seal FROM {self.name} WHERE {has_key}"

    def _is_sound(self, row: StateRow) -> bool:
        if row[-1] is not None or self.parse is None:
            return bool(sealed(*row[:-1])[-1] == row[-1])
        try:
            self.parse(*row[:-1])
        except Exception:  # damage shows as any of many errors of msgspec, json and zstd
            return False
        return True


def page_row(page: Page) -> StateRow:
    """The page's row of PAGES, with its seal."""
    return sealed(page.page_id, *searched_values(page), working_row(page))


def stored_from(body: StateRow, reading: StateRow = (None, None)) -> Stored:
    """What a page's rows of BODIES and READINGS hold, given without their keys."""
    content_type, key_hash, key, delta_hash, delta = body
    newer = Packed(delta_hash, key_hash, delta) if delta_hash else None
    return Stored(Packed(key_hash, None, key), newer, content_type, *reading)


def tables_of(database: sqlite3.Connection) -> tuple[SealedTable, ...]:
    """The tables as a working state of any format has them."""
    pages = (PAGES, ADDRESSES) if _has_seals(database) else (_PAGES_OF_FORMAT_1,)
    return (*pages, MEMOS, BODIES, READINGS, OUTBOX)


def _has_seals(database: sqlite3.Connection) -> bool:
    return bool(database.execute("PRAGMA user_version").fetchone()[0] >= _FIRST_SEALED_FORMAT)


def _parse_reading(_page_id: int, _memory: bytes | None, links: bytes | None) -> object:
    return links and json.loads(zstandard.decompress(links))  # a memory's reader checks it itself


PAGES = SealedTable("pages", ("page_id",), (*SEARCHED, "page"))
_PAGES_OF_FORMAT_1 = SealedTable("pages", ("page_id",), ("page",), lambda _, j: page_from_json(j))
ADDRESSES = SealedTable("addresses", ("url_hash",), ("page_id",))
BODIES = SealedTable(
    "bodies",
    ("page_id",),
    ("content_type", "key_hash", "key", "delta_hash", "delta"),
    lambda _, *body: packing.current_body(stored_from(body)),
)
READINGS = SealedTable("readings", ("page_id",), ("memory", "links"), _parse_reading)
MEMOS = SealedTable("memos", ("topic", "name"), ("value",), lambda *row: memoryview(row[-1]))
OUTBOX = SealedTable("outbox", ("seq",), ("name", "row"), lambda *row: json.loads(row[-1]).keys())
