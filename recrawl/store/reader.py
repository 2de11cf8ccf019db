"""Reading all that is committed, whoever holds the history and whatever waits in the outbox."""

import os
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from recrawl.errors import StoreError, UsageError
from recrawl.store import history, migrations, outbox, views
from recrawl.store.history import Connection
from recrawl.store.layout import Layout
from recrawl.store.locks import history_turn

_WAIT_FOR_WRITER_S = 60
_COPY_ATTEMPTS = 5
_READING = {"SELECT", "EXPLAIN", "MULTI", "PRAGMA", "CALL"}  # PIVOT parses as MULTI
# In a process of its own: were the holder this very process, closing the file would unlock it.
_COPY = """
import os, shutil, sys
for suffix in ("", ".wal"):
    if os.path.exists(sys.argv[1] + suffix):
        shutil.copyfile(sys.argv[1] + suffix, sys.argv[2] + suffix)
"""


@dataclass(frozen=True, slots=True)
class Table:
    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]

    def dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


def query(data: str | Path, sql: str, parameters: Sequence[object] = ()) -> Table:
    """Run read-only SQL on a data folder. No lock is held once this returns."""
    with querying(data, sql) as connection:
        return table_of(connection, sql, *parameters)


@contextmanager
def querying(data: str | Path, sql: str) -> Iterator[Connection]:
    """A connection on which to run the user's `sql`, once that is known only to read."""
    with reading(data) as connection:
        try:
            statements = connection.extract_statements(sql)
            if not statements:
                raise UsageError("the query is empty")
            for statement in statements:
                if statement.type.name not in _READING:
                    raise UsageError(f"the history is read-only: {statement.type.name} is refused")
            yield connection
        except duckdb.CatalogException as error:
            names = ", ".join(view.name for view in views.public_views())
            raise UsageError(f"{history.first_line(error)}\nThe views are: {names}") from None
        except duckdb.Error as error:
            raise UsageError(str(error).strip()) from None


def table_of(connection: Connection, sql: str, *parameters: object) -> Table:
    result = connection.execute(sql, parameters)
    names: list[str] = []
    for name, *_ in result.description:
        # A join may repeat a name, and a JSON object would then keep only one of the values.
        candidates = (f"{name}_{n}" if n else name for n in range(len(names) + 1))
        names.append(next(candidate for candidate in candidates if candidate not in names))
    return Table(tuple(names), result.fetchall())


def existing(data: str | Path) -> Layout:
    layout = Layout(Path(data))
    if not layout.history.is_file():
        others = sorted(str(found.parent) for found in Path().glob("*/history.duckdb"))
        advice = f"try --data {others[0]}" if others else "name the data folder with --data"
        raise UsageError(f"there is no history in {layout.root}: {advice}, or run a crawl first")
    return layout


@contextmanager
def reading(data: str | Path) -> Iterator[Connection]:
    """A read-only connection that shows the public views and the schema `log`.

    While it is open, a run's rows wait in the outbox: keep it short.
    """
    layout = existing(data)
    with ExitStack() as stack:
        # The outbox is pinned first: what leaves it from now on is then in the history we open.
        state = pin_state(layout, stack)
        connection = stack.enter_context(attached(layout, state))
        last_seq = history.last_seq(connection)
        if (
            state
            and outbox.span(state)[1] > last_seq
            and outbox.belongs(state, history.folder_id(connection), last_seq)
        ):
            _overlay(connection, outbox.chunks(state, last_seq))
        elif not history.has_our_views(connection):
            _overlay(connection, iter(()))
        else:
            connection.execute("USE history")
        if state:
            state.close()
        try:
            yield connection
        except duckdb.IOException as error:
            cause = history.first_line(error)
            raise StoreError(
                f"cannot read {layout.history} ({cause}): try recrawl verify"
            ) from None


@contextmanager
def attached(layout: Layout, state: sqlite3.Connection | None = None) -> Iterator[Connection]:
    """The history alone, read-only and in our format, as the database `history`."""
    with ExitStack() as stack:
        with history_turn(layout, _WAIT_FOR_WRITER_S):
            connection = stack.enter_context(history.connect())
            try:
                if _is_open_here(layout.history):
                    raise history.Held("by this very process")
                history.attach(connection, layout.history, "READ_ONLY")
                found = history.format_of(connection, layout.history)
                usable = not migrations.formats_after(found, layout.history)
                if not usable:
                    connection.execute("DETACH history")
            except history.Held:
                usable = False
            if not usable:
                copy = _scratch_copy(layout, stack)
                with history.writing(copy, state, shown_as=layout.history):
                    pass  # which migrates the copy
                history.attach(connection, copy, "READ_ONLY")
        yield connection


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
        raise StoreError(f"cannot read {layout.state} ({error}): is the disk full?") from None
    except sqlite3.DatabaseError:
        return None  # damaged: the next run sets it aside


def _begin_reading(layout: Layout, how: str, stack: ExitStack) -> sqlite3.Connection:
    address = f"{layout.state.absolute().as_uri()}?{how}"
    state = sqlite3.connect(address, uri=True, isolation_level=None, timeout=30)
    stack.enter_context(closing(state))
    state.execute("BEGIN")
    migrations.state_steps(state, layout.state)  # which refuses a newer format
    outbox.span(state)
    return state


def _is_open_here(path: Path) -> bool:
    """DuckDB lets a process read a file twice, but closing either drops the lock of both."""
    wanted = path.stat()
    for descriptor in Path("/dev/fd").iterdir():
        with suppress(OSError):
            if os.path.samestat(os.fstat(int(descriptor.name)), wanted):
                return True
    return False


def _scratch_copy(layout: Layout, stack: ExitStack) -> Path:
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="recrawl-")), "copy.duckdb")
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


def _stamps(path: Path) -> list[tuple[int, int]]:
    found = (file.stat() for file in (path, Path(f"{path}.wal")) if file.exists())
    return [(stat.st_size, stat.st_mtime_ns) for stat in found]


def _overlay(connection: Connection, waiting: Iterator[list[outbox.OutboxRow]]) -> None:
    """Define the views in memory, over the history's tables plus the outbox's rows."""
    connection.execute("CREATE SCHEMA log; CREATE SCHEMA waiting")
    tables = connection.execute(
        "SELECT table_name FROM duckdb_tables() "
        "WHERE database_name = 'history' AND schema_name = 'log'"
    )
    for (table,) in tables.fetchall():
        connection.execute(
            f"CREATE TABLE waiting.{table} AS FROM history.log.{table} LIMIT 0;"
            f"CREATE VIEW log.{table} AS FROM history.log.{table} UNION ALL FROM waiting.{table}"
        )
    for chunk in waiting:
        history.insert(connection, "waiting", chunk)
    views.install(connection)
    connection.execute("SET search_path = 'memory.main,history.main'")  # the user's own tables
