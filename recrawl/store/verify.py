"""Checking every stored version against its hashes, a few rows at a time."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb

from recrawl.errors import StoreError
from recrawl.model.work import Packed
from recrawl.steps import Tell, counting, step
from recrawl.store import history, packing, patrol, reader
from recrawl.store.history import Connection, stream
from recrawl.store.layout import Layout

_BODIES_AT_ONCE = 64
_VERSIONS_AT_ONCE = 512
_MAX_STATE_FAULTS = 20  # one mending sees to them all

_MISCOUNTED = """
WITH stored AS (
    SELECT o.page_id, v.version + o.version_shift AS version, count(*) AS copies
    FROM log.versions AS v JOIN log.owners AS o ON o.logged_id = v.page_id GROUP BY ALL
)
SELECT url, stored.version, 'it is stored ' || copies || ' times'
FROM stored JOIN pages USING (page_id) WHERE copies > 1
UNION ALL
SELECT url, versions, 'this current version is missing' FROM pages
ANTI JOIN stored ON stored.page_id = pages.page_id AND stored.version = pages.versions
WHERE versions > 0
ORDER BY ALL
"""


@dataclass(frozen=True, slots=True)
class Damage:
    place: str  # a page's address, a table or a file
    version: int | None
    cause: str


@dataclass(frozen=True, slots=True)
class Verification:
    versions: int
    without_body: int  # of those: their raw bodies were pruned
    damage: tuple[Damage, ...]

    @property
    def ok(self) -> bool:
        return not self.damage


def verify(data: str | Path) -> Verification:
    """Check all that is stored, the outbox included. It changes nothing, and works during a run."""
    layout = reader.existing(data)
    with step("Verifying"), ExitStack() as stack:
        connection = stack.enter_context(reader.reading(data, frugal=True))
        connection.execute("SET threads = 1")
        # A nameless SQLite database spills to a temporary file, and so holds any number of keys.
        check = _Check(connection, stack.enter_context(closing(sqlite3.connect(""))))
        check.run()
    with step("Verifying the working state"):
        damage = (*check.damage, *_state_damage(layout))
    return Verification(check.versions, check.without_body, damage)


class _Check:
    def __init__(self, connection: Connection, scratch: sqlite3.Connection) -> None:
        self._connection = connection
        self._scratch = scratch
        self.versions = 0
        self.without_body = 0
        self.damage: list[Damage] = []
        scratch.executescript(
            "CREATE TABLE keys (hash TEXT PRIMARY KEY, data BLOB);"
            "CREATE TABLE bodies (hash TEXT PRIMARY KEY, fault TEXT) WITHOUT ROWID"
        )

    def run(self) -> None:
        with step("Raw bodies") as tell:
            self._attempt("log.bodies", partial(self._bodies, tell))
        with step("Versions") as tell:
            self._attempt("log.versions", partial(self._versions, tell))
        self._attempt("log.pages", self._counts)
        for name in sorted(history.log_tables(self._connection).keys() - {"bodies", "versions"}):
            table = f"log.{name}"
            # DuckDB checks the checksum of every block that it reads.
            self._attempt(table, partial(self._all, f"SELECT max(hash(t)) FROM {table} AS t"))

    def _attempt(self, table: str, check: Callable[[], object]) -> None:
        try:
            check()
        except duckdb.Error as error:
            damage = Damage(table, None, f"it cannot be read: {history.first_line(error)}")
            self.damage += [] if damage in self.damage else [damage]

    def _bodies(self, tell: Tell) -> None:
        """Unpack every body in the order of writing, in which a key comes before its deltas."""
        bases = "SELECT DISTINCT base_hash FROM log.bodies WHERE base_hash IS NOT NULL"
        for (base_hash,) in stream(self._connection, bases):
            self._scratch.execute("INSERT INTO keys VALUES (?, NULL)", (base_hash,))
        for seq, row in self._rows("bodies", "body_hash, base_hash, data", _BODIES_AT_ONCE, tell):
            if row:
                packed = Packed(*row)
                body_hash, fault = packed.body_hash, self._fault_of(packed)
            else:
                ((body_hash,),) = self._all("SELECT body_hash FROM log.bodies WHERE seq = ?", seq)
                fault = "its raw body is in a damaged part of the file"
            # The same body may be stored more than once, and a reader may come upon any copy.
            self._scratch.execute(
                "INSERT INTO bodies VALUES (?, ?) "
                "ON CONFLICT DO UPDATE SET fault = coalesce(fault, excluded.fault)",
                (body_hash, fault),
            )

    def _fault_of(self, packed: Packed) -> str | None:
        query = "SELECT hash, NULL, data FROM keys WHERE hash = ? AND data IS NOT NULL"
        key = self._scratch.execute(query, (packed.base_hash,)).fetchone()
        if packed.base_hash is None:
            query = "UPDATE keys SET data = ? WHERE hash = ?"
            self._scratch.execute(query, (packed.data, packed.body_hash))
        try:
            packing.unpack(packed, key and Packed(*key))
        except StoreError as error:
            return str(error)
        except (MemoryError, OverflowError, TypeError):  # an absurd size in its header; or NULL
            return f"the stored body {packed.body_hash} is damaged"
        return None

    def _versions(self, tell: Tell) -> None:
        columns = "title, text, checksum, body_hash, served_hash"
        for seq, row in self._rows("versions", columns, _VERSIONS_AT_ONCE, tell):
            self.versions += 1
            for fault in self._faults_of(*row) if row else ["it is in a damaged part of the file"]:
                ((url, version),) = self._all(
                    "SELECT coalesce(o.url, 'page ' || v.page_id), "
                    "v.version + coalesce(o.version_shift, 0) FROM log.versions AS v "
                    "LEFT JOIN log.owners AS o ON o.logged_id = v.page_id WHERE v.seq = ? LIMIT 1",
                    seq,
                )
                self.damage.append(Damage(url, version, fault))

    def _faults_of(
        self, title: str, text: str, checksum: str, body_hash: str | None, served_hash: str | None
    ) -> Iterator[str]:
        if packing.checksum(title, text) != checksum:
            yield "its text does not match its hash"
        if body_hash is None:
            self.without_body += 1
            return
        for each in dict.fromkeys(filter(None, (body_hash, served_hash))):
            found = self._scratch.execute("SELECT fault FROM bodies WHERE hash = ?", (each,))
            (fault,) = found.fetchone() or (f"the stored body {each} is missing",)
            if fault:
                yield fault

    def _counts(self) -> None:
        self.damage += [Damage(*row) for row in self._all(_MISCOUNTED)]

    def _rows(
        self, table: str, columns: str, at_once: int, tell: Tell
    ) -> Iterator[tuple[int, tuple[Any, ...] | None]]:
        """Each row's `seq` with its values, or with None where the file is damaged."""
        query = f"SELECT seq, {columns} FROM log.{table} WHERE seq BETWEEN ? AND ? ORDER BY seq"

        def between(first: int, last: int) -> Iterator[tuple[int, tuple[Any, ...] | None]]:
            try:
                rows = self._all(query, first, last)
            except duckdb.Error:
                if first == last:
                    yield first, None
                    return
                each = f"SELECT seq FROM log.{table} WHERE seq BETWEEN ? AND ? ORDER BY seq"
                for (seq,) in self._all(each, first, last):
                    yield from between(seq, seq)
            else:
                yield from ((row[0], row[1:]) for row in rows)

        lots = self._all(
            f"SELECT min(seq), max(seq) FROM (SELECT seq, row_number() OVER (ORDER BY seq) // ? "
            f"AS lot FROM log.{table}) GROUP BY lot ORDER BY lot",
            at_once,
        )
        ((total,),) = self._all(f"SELECT count(*) FROM log.{table}")
        return counting((row for lot in lots for row in between(*lot)), tell, total)

    def _all(self, query: str, *parameters: object) -> list[tuple[Any, ...]]:
        return self._connection.execute(query, parameters).fetchall()


def _state_damage(layout: Layout) -> list[Damage]:
    if not layout.state.exists():
        return []
    with ExitStack() as stack:
        state = reader.pin_state(layout, stack)
        parts = (
            list(islice(patrol.all_damage(state), _MAX_STATE_FAULTS))
            if state
            else ["its structure"]
        )
    advice = "`recrawl run` mends that from the history"
    return [Damage(str(layout.state), None, f"it is damaged in {part}: {advice}") for part in parts]
