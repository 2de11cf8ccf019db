"""Reading all that is committed: the history, whoever holds it, plus the rows in the outbox."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb

from recrawl.errors import StoreError, UsageError
from recrawl.store import history, marks, migrations, outbox, readonly, seals, sharing, views
from recrawl.store.history import Connection
from recrawl.store.layout import Layout, script


@dataclass(frozen=True, slots=True)
class Table:
    """The result of a query."""

    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]

    def dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


def query(data: str | Path, sql: str, parameters: Sequence[object] = ()) -> Table:
    """Run read-only SQL on a data folder. No lock is held once this returns."""
    with querying(data, sql, parameters) as connection:
        return table_of(connection, sql, *parameters)


@contextmanager
def querying(data: str | Path, sql: str, parameters: Sequence[object] = ()) -> Iterator[Connection]:
    """A connection on which to run the user's `sql`, once that is known only to read."""
    with reading(data) as connection:
        try:
            readonly.check(connection, sql, parameters)
            yield connection
        except duckdb.CatalogException as error:
            names = ", ".join(view.name for view in views.public_views())
            raise UsageError(f"{history.first_line(error)}\nThe views are: {names}") from None
        except duckdb.Error as error:
            if history.is_damage(error) and ("checksum" in str(error) or "history." in str(error)):
                raise  # as against damage to a file that the query names
            raise UsageError(str(error).strip()) from None


def table_of(connection: Connection, sql: str, *parameters: object) -> Table:
    """Run a query, and fetch all of its rows."""
    result = connection.execute(sql, parameters)
    names: list[str] = []
    for name, *_ in result.description:
        # A join may repeat a name, and a JSON object would then keep only one of the values.
        candidates = (f"{name}_{n}" if n else name for n in range(len(names) + 1))
        names.append(next(candidate for candidate in candidates if candidate not in names))
    return Table(tuple(names), result.fetchall())


def existing(data: str | Path) -> Layout:
    """The layout of a data folder, which must hold a history."""
    layout = Layout(Path(data))
    if not layout.history.is_file():
        others = sorted(str(found.parent) for found in Path().glob("*/history.duckdb"))
        advice = f"try --data {others[0]}" if others else "name the data folder with --data"
        raise UsageError(f"there is no history in {layout.root}: {advice}, or run a crawl first")
    return layout


@contextmanager
def reading(data: str | Path, *, frugal: bool = False) -> Iterator[Connection]:
    """A read-only connection for one thread, which shows the public views and the schema `log`.

    While it is open, a run's rows wait in the outbox: keep it short. `frugal` caps the memory of
    queries that go through the whole history.
    """
    layout = existing(data)
    with ExitStack() as stack, _reworded_damage(layout):
        with ExitStack() as pin:
            # The outbox is pinned first: what leaves it from now on is in the history we open.
            state, markings = pin_state(layout, pin), marks.waiting(layout)
            attachment = stack.enter_context(sharing.joined(layout, state))
            connection = stack.enter_context(attachment.engine.cursor())
            waiting = history.waiting_rows(connection, state)
            if (first := next(waiting, [])) or markings or not history.has_our_views(connection):
                _overlay(connection, chain([first], waiting), markings, stack)
            else:
                connection.execute("USE history")
        if frugal:
            attachment.be_frugal()
        yield connection


@contextmanager
def _reworded_damage(layout: Layout) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        if history.is_damage(error) or isinstance(error, duckdb.IOException):
            raise history.failure("read", layout.history, error) from None
        raise


def pin_state(layout: Layout, stack: ExitStack) -> sqlite3.Connection | None:
    """The working state as it is at this instant, for as long as `stack` lasts."""
    if not layout.state.is_file():
        return None
    try:
        try:
            return _begin_reading(layout, "mode=rw", stack)
        except sqlite3.OperationalError:
            # In a full or read-only folder SQLite cannot index its log. With no log, it need not.
            log = Path(f"{layout.state}-wal")
            if log.exists() and log.stat().st_size:
                raise
            return _begin_reading(layout, "immutable=1", stack)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname == "SQLITE_ERROR":
            return None  # it has no outbox, as when the file is empty
        raise StoreError(f"cannot read {layout.state} ({error}): is the disk full?") from None
    except sqlite3.DatabaseError:
        return None  # damaged: the next run sets it aside


def _begin_reading(layout: Layout, how: str, stack: ExitStack) -> sqlite3.Connection:
    state = stack.enter_context(closing(seals.connect(f"{layout.state.absolute().as_uri()}?{how}")))
    state.execute("BEGIN")
    migrations.state_formats(state, layout.state)  # which refuses a newer format
    outbox.span(state)
    return state


def _overlay(
    connection: Connection,
    waiting: Iterator[list[outbox.OutboxRow]],
    markings: marks.Waiting,
    stack: ExitStack,
) -> None:
    """Define the views in a database in memory, over the history's tables plus what waits."""
    name = f"overlay_{uuid4().hex}"
    connection.execute(f"ATTACH ':memory:' AS {name}; USE {name}; CREATE SCHEMA log")
    connection.execute("CREATE SCHEMA waiting")
    stack.callback(_detach, connection, name)
    filled: set[str] = set()

    def make_room(tables: set[str]) -> None:
        for table in tables - filled - {outbox.NO_TABLE}:
            connection.execute(f"CREATE TABLE waiting.{table} AS FROM history.log.{table} LIMIT 0")
            filled.add(table)

    make_room({"marks"} if markings else set())
    marks.insert(connection, f"{name}.waiting", markings)
    for chunk in waiting:
        make_room({table for _, table, _ in chunk})
        history.insert(connection, f"{name}.waiting", chunk)
    tables = "".join(
        f"CREATE OR REPLACE VIEW log.{table} AS FROM history.log.{table}"
        + f" UNION ALL FROM {name}.waiting.{table}" * (table in filled)
        + ";"
        for table in history.log_tables(connection)
    )
    connection.execute(f"BEGIN; {tables} {script('views')} COMMIT")
    connection.execute(f"SET search_path = '{name}.main,history.main'")  # the user's own tables


def _detach(connection: Connection, database: str) -> None:
    with suppress(duckdb.Error):  # an engine that has failed is not used again
        connection.execute(f"USE memory; DETACH {database}")
