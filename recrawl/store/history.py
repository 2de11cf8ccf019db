"""history.duckdb: opening it briefly, migrating it, and appending to it exactly once.

DuckDB's lock is exclusive both ways, so every connection here is short. Never `open()` the file
in this process: closing any descriptor of it would drop a lock that the process holds.
"""

import json
import os
import re
import sqlite3
import tempfile
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import duckdb

from recrawl._version import __version__
from recrawl.errors import StoreError
from recrawl.steps import step
from recrawl.store import migrations, outbox, views
from recrawl.store.layout import script
from recrawl.store.outbox import OutboxRow
from recrawl.store.views import literal

Connection = duckdb.DuckDBPyConnection
Row = tuple[Any, ...]

_ROWS_AT_ONCE = 200
_RETRY_S = 0.02

# Without STORAGE_VERSION, DuckDB 1.x clients could not open the file. Small row groups keep an
# append from rewriting megabytes of bodies, and small blocks keep a small crawl small.
_WRITE = "ROW_GROUP_SIZE 2048"
CREATE = f"{_WRITE}, STORAGE_VERSION 'v1.4.0', BLOCK_SIZE 16384"

_DAMAGE = re.compile(
    r"not a valid DuckDB|not read (enough|all) bytes|corrupt|checksum|serialization error"
    r"|failed to deserialize|replaying WAL",
    re.IGNORECASE,
)
_RESTORE = (
    "restore {path.name} from a backup, and delete {path.name}.wal if there is one; nothing else "
    "needs restoring. Without a backup, move {path.parent} away to start afresh"
)


class Held(StoreError):
    """Another program has the history open."""


_idle_engines: dict[tuple[object, ...], Connection] = {}
_blank_history = bytearray()  # the bytes of a history with no rows, once one has been made


def connect(**settings: int) -> Connection:
    """Start an engine: an empty DuckDB in memory, which will never download an extension."""
    # What does not fit in memory would otherwise spill into the current folder.
    spill = str(Path(tempfile.gettempdir(), f"recrawl-{uuid.uuid4().hex}"))
    engine = duckdb.connect(
        config={"autoinstall_known_extensions": False, "temp_directory": spill, **settings}
    )
    # DuckDB 1 reads TZ only once, as it is imported. Unless TZ names a zone, that reading stands.
    with suppress(KeyError, ValueError, OSError, duckdb.NotImplementedException):
        engine.execute(f"SET GLOBAL TimeZone = {literal(ZoneInfo(os.environ['TZ']))}")
    return engine


@contextmanager
def borrowed_engine(**settings: int) -> Iterator[Connection]:
    """An engine that is kept for the next caller: starting one costs more than most queries."""
    # An engine keeps the time zone that it started in, and its threads do not survive a fork.
    key = (os.getpid(), os.environ.get("TZ"), *settings.items())
    engine = _idle_engines.pop(key, None) or connect(**settings)
    try:
        yield engine
    finally:
        try:
            engine.execute("DETACH DATABASE IF EXISTS history")
            _idle_engines[key] = engine
        except duckdb.Error:  # it has failed, or been closed
            engine.close()


def attach(
    connection: Connection,
    path: Path,
    options: str,
    patience_s: float = 0.0,
    shown_as: Path | None = None,
) -> None:
    """Attach the file as `history`. Raises Held if another has it open for all of `patience_s`."""
    give_up_at = time.monotonic() + patience_s
    while True:
        try:
            connection.execute(f"ATTACH {literal(path)} AS history (TYPE duckdb, {options})")
            return
        except duckdb.Error as error:
            if "version number" in str(error):
                raise StoreError(f"{path} was written by a newer DuckDB: upgrade recrawl") from None
            if "Conflicting lock" not in str(error) and "file handle conflict" not in str(error):
                raise failure("open", shown_as or path, error) from None
        if time.monotonic() >= give_up_at:
            raise Held(f"{path} is open in another program")
        time.sleep(_RETRY_S)


@contextmanager
def writing(
    path: Path,
    state: sqlite3.Connection | None = None,
    options: str = _WRITE,
    shown_as: Path | None = None,
    patience_s: float = 0.0,
) -> Iterator[Connection]:
    """Open the history for writing, and bring it up to our format and views.

    A migration takes in the rows that wait in the outbox of `state`, to migrate them too.
    """
    # Worker threads would not speed up an append, and would keep memory from run to run.
    with borrowed_engine(threads=1) as engine, engine.cursor() as connection:
        attach(connection, path, options, patience_s, shown_as)
        try:
            connection.execute("USE history")
            _upgrade(connection, shown_as or path, state, fresh=options == CREATE)
            yield connection
            connection.execute("CHECKPOINT history")  # closing would hide a failure
        except duckdb.Error as error:
            raise failure("write", shown_as or path, error) from None


def create(path: Path) -> None:
    """Make an empty history, under another name first, so that a kill never leaves half of one."""
    draft = path.with_suffix(".draft")
    remove(draft)
    try:
        if not _blank_history:
            with writing(draft, options=CREATE):
                pass  # which makes the tables and views, at ten times the cost of copying them
            _blank_history[:] = draft.read_bytes()
        draft.write_bytes(_blank_history)
        with writing(draft) as connection:
            connection.execute("INSERT INTO log.folder VALUES (?)", [uuid.uuid4().hex])
        draft.rename(path)
    finally:
        remove(draft)


def remove(path: Path) -> None:
    """Delete a DuckDB file and its log, if they are there."""
    for file in (path, Path(f"{path}.wal")):
        file.unlink(missing_ok=True)


def is_open_here(path: Path) -> bool:
    """Whether this process has the file open. Opening and closing it again would drop its lock."""
    wanted = path.stat()
    for descriptor in Path("/dev/fd").iterdir():
        with suppress(OSError):
            if os.path.samestat(os.fstat(int(descriptor.name)), wanted):
                return True
    return False


def log_tables(connection: Connection) -> dict[str, list[str]]:
    """The tables of the schema `log`, each with the names of its columns."""
    query = """
    SELECT table_name, list(column_name) FROM duckdb_columns() SEMI JOIN duckdb_tables()
    USING (table_oid) WHERE database_name = 'history' AND schema_name = 'log' GROUP BY 1 ORDER BY 1
    """
    return dict(connection.execute(query).fetchall())


def format_of(connection: Connection, path: Path) -> int:
    try:
        return int(scalar(connection, "SELECT max(format) FROM history.log.formats"))
    except (duckdb.CatalogException, duckdb.BinderException):
        raise StoreError(
            f"{path} is a DuckDB file, but not a recrawl history. If it has taken the place of "
            f"one, {_RESTORE.format(path=path)}"
        ) from None


def has_our_views(connection: Connection) -> bool:
    query = "SELECT arg_max(digest, rowid) FROM history.log.view_sets"
    return bool(scalar(connection, query) == views.digest())


def folder_id(connection: Connection) -> str:
    return str(scalar(connection, "SELECT any_value(folder_id) FROM history.log.folder"))


def last_seq(connection: Connection) -> int:
    return int(scalar(connection, "SELECT coalesce(max(last_seq), 0) FROM history.log.batches"))


def waiting_rows(
    connection: Connection, state: sqlite3.Connection | None
) -> Iterator[list[OutboxRow]]:
    """The outbox's rows that the history lacks, in chunks. None if it is another's outbox."""
    if state and not outbox.is_empty(state) and (loss := outbox_loss(connection, state)):
        yield from outbox.chunks(state, last_seq(connection), loss)


def outbox_loss(connection: Connection, state: sqlite3.Connection) -> outbox.Loss | None:
    """What damage costs the outbox, which is usually nothing. None if no row of it is usable."""
    with suppress(sqlite3.DatabaseError):
        if outbox.belongs(state, folder_id(connection), last_seq(connection)):
            return outbox.loss_of(state)
    return None


def append(connection: Connection, rows: list[OutboxRow]) -> None:
    """Add those of `rows` that the history lacks, all or none."""
    known = last_seq(connection)
    if rows := [row for row in rows if row[0] > known]:
        connection.begin()
        _add_batch(connection, rows)
        connection.commit()


def insert(connection: Connection, schema: str, rows: Iterable[OutboxRow]) -> None:
    """Insert outbox rows into the tables of `schema`.

    Each table takes its rows as one JSON parameter, which is 60 times as fast as executemany.
    """
    by_table: dict[str, list[str]] = {}
    for seq, table, row in rows:
        by_table.setdefault(table, []).append(f'{{"seq":{seq},{row[1:]}')
    by_table.pop(outbox.NO_TABLE, None)
    for table, items in by_table.items():
        shape = connection.execute(f"FROM {schema}.{table} LIMIT 0").description
        types = {column[0]: str(column[1]) for column in shape}
        structure = {name: "VARCHAR" if kind == "BLOB" else kind for name, kind in types.items()}
        columns = ", ".join(
            f'from_base64(r."{name}")' if kind == "BLOB" else f'r."{name}"'
            for name, kind in types.items()
        )
        connection.execute(
            f"INSERT INTO {schema}.{table} SELECT {columns} "
            f"FROM (SELECT unnest(from_json(?, {literal(json.dumps([structure]))})) AS r)",
            [f"[{','.join(items)}]"],
        )


def scalar(connection: Connection, query: str, *parameters: object) -> Any:
    return connection.execute(query, parameters).fetchall()[0][0]


def stream(connection: Connection, query: str, *parameters: object) -> Iterator[Row]:
    """The rows of a query, a few at a time. The connection can run no other until they end."""
    result = connection.execute(query, parameters)
    while rows := result.fetchmany(_ROWS_AT_ONCE):
        yield from rows


def is_damage(error: duckdb.Error) -> bool:
    return bool(_DAMAGE.search(first_line(error)))


def failure(verb: str, path: Path, error: duckdb.Error) -> StoreError:
    """DuckDB's error on the history, reworded. For a damaged file, it says what to restore."""
    advice = f". It is cut short, overwritten or damaged: {_RESTORE.format(path=path)}"
    return StoreError(f"cannot {verb} {path}: {first_line(error)}{advice * is_damage(error)}")


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def _add_batch(connection: Connection, rows: list[OutboxRow]) -> None:
    insert(connection, "log", rows)
    connection.execute(f"INSERT INTO log.batches VALUES ({rows[-1][0]})")


def _upgrade(
    connection: Connection, path: Path, state: sqlite3.Connection | None, fresh: bool
) -> None:
    """Migrate the tables and replace the views in one transaction, so that a kill undoes all."""
    formats = migrations.formats_after(0 if fresh else format_of(connection, path), path)
    if not formats and has_our_views(connection):
        return
    with step("Creating the history" if fresh else "Migrating the history"):
        connection.begin()
        for number in formats:
            connection.execute(script(f"history_{number}"))
            connection.execute("INSERT INTO log.formats VALUES (?, ?)", [number, __version__])
        views.install(connection)
        connection.execute("INSERT INTO log.view_sets VALUES (?)", [views.digest()])
        if formats and not fresh:
            for chunk in waiting_rows(connection, state):
                _add_batch(connection, chunk)
            for number in formats:
                for backfill in migrations.BACKFILLS.get(number, ()):
                    backfill(connection)
        connection.commit()
