"""Deleting old rows and whole sites from the history, and giving the space back.

DuckDB never shrinks a file, so what is kept is written to a new one, which takes the old one's
name. Until that rename nothing has changed, and after it everything has.
"""

import os
import shutil
from contextlib import closing, suppress
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path

import duckdb

from recrawl.errors import StoreError
from recrawl.steps import Tell, counting, step
from recrawl.store import history, reader, sharing
from recrawl.store.dropping import Dropped
from recrawl.store.folder import Folder, open_folder
from recrawl.store.history import Connection, Held, scalar
from recrawl.store.locks import history_turn, index_lock
from recrawl.store.rebuild import rebuild
from recrawl.store.retention import Retention, kept_rows
from recrawl.store.seals import MEMOS
from recrawl.store.state import State, open_state
from recrawl.store.views import literal

_WAIT_FOR_READERS_S = 3.0
_CACHE = "1GiB"

# In the order of their creation, in which a foreign key's target comes first.
_TABLES = """
SELECT schema_name, table_name, (
    SELECT list(column_name ORDER BY ordinal_position) FROM information_schema.columns AS c
    WHERE (c.table_catalog, c.table_schema, c.table_name)
        = (t.database_name, t.schema_name, t.table_name)
), array(
    SELECT r.table_name FROM duckdb_constraints() AS k JOIN duckdb_tables() AS r USING (schema_oid)
    WHERE k.table_oid = t.table_oid AND r.table_oid <> t.table_oid
        AND lower(r.table_name) = lower(k.referenced_table)
) FROM duckdb_tables() AS t WHERE database_name = 'draft'
"""


@dataclass(frozen=True, slots=True)
class Pruning:
    deleted: dict[str, int]  # rows by table, of those that lose any
    bytes_before: int
    bytes_after: int | None  # None in a dry run


def preview(data: str | Path, retention: Retention, now: float) -> Pruning:
    """What `prune` would delete. It works whoever holds the folder."""
    layout = reader.existing(data)
    with step("Counting what would go"), reader.reading(data) as connection:
        try:
            dropped = Dropped.of(connection, retention.sites)
            deleted = _losses(connection, kept_rows(connection, retention, dropped, now))
        except duckdb.Error as error:
            raise StoreError(f"cannot read {layout.history}: {history.first_line(error)}") from None
    return Pruning(deleted, layout.history.stat().st_size, None)


def prune(data: str | Path, retention: Retention, now: float) -> Pruning:
    """Delete what `retention` does not keep. It needs the folder and the history to itself."""
    layout = reader.existing(data)
    with step("Pruning"), open_folder(layout.root) as folder:
        pruning, dropped = _rewrite(folder, retention, now)
        if retention.sites:
            _renew_state(folder, dropped)
    return pruning


def _rewrite(folder: Folder, retention: Retention, now: float) -> tuple[Pruning, Dropped]:
    path = folder.layout.history.resolve()  # it may be a link to another disk
    draft = path.with_suffix(".draft")
    history.remove(draft)
    try:
        with history.connect() as connection:
            _take(folder, connection)
            dropped = Dropped.of(connection, retention.sites)
            size, kept = path.stat().st_size, kept_rows(connection, retention, dropped, now)
            if deleted := _losses(connection, kept):
                with step("Tables copied") as tell:
                    _write(connection, kept, draft, tell)
                if retention.sites:
                    # It must not outlive the pages that it names. After a kill, a run rebuilds it.
                    folder.layout.state.unlink()
                with index_lock(folder.layout):
                    if retention.sites or "versions" in deleted:
                        folder.layout.remove_search_index()  # it holds their texts
                    _swap(draft, path)
    except duckdb.Error as error:
        if history.is_damage(error):
            raise history.failure("read", path, error) from None
        raise StoreError(
            f"cannot write a pruned copy of {path}: {history.first_line(error)}. It needs a sound "
            "history, and room for what is kept. Nothing was deleted."
        ) from None
    finally:
        history.remove(draft)
    return Pruning(deleted, size, path.stat().st_size), dropped


def _take(folder: Folder, connection: Connection) -> None:
    """Attach the history for writing: DuckDB's lock then keeps all others out until the swap."""
    path = folder.layout.history
    try:
        if not folder.flush(_WAIT_FOR_READERS_S):
            raise Held(f"{path} is open in another program")
        with history_turn(folder.layout, _WAIT_FOR_READERS_S):
            history.attach(connection, path, "READ_WRITE", _WAIT_FOR_READERS_S)
    except Held as error:
        raise Held(f"{error}: close it first. Nothing was deleted.") from None
    spill = literal(folder.layout.root / "prune.tmp")
    connection.execute(f"SET memory_limit = '{_CACHE}'; SET temp_directory = {spill}")
    # A log left beside the old file would be replayed into the new one.
    connection.execute("USE history; CHECKPOINT history")


def _losses(connection: Connection, kept: dict[str, str]) -> dict[str, int]:
    losses = {
        table: scalar(connection, f"SELECT count(*) FROM log.{table}")
        - scalar(connection, f"SELECT count(*) FROM ({query})")
        for table, query in kept.items()
        if table != "batches"  # its rows count flushes, which a dry run cannot foresee
    }
    return {table: count for table, count in losses.items() if count}


def _write(connection: Connection, kept: dict[str, str], draft: Path, tell: Tell) -> None:
    connection.execute(f"ATTACH {literal(draft)} AS draft (TYPE duckdb, {history.CREATE})")
    connection.execute("COPY FROM DATABASE history TO draft (SCHEMA)")
    tables = _tables(connection)
    for (schema, table), columns in counting(tables.items(), tell, len(tables)):
        name = f"{_quoted(schema)}.{_quoted(table)}"
        if schema == "log" and table in kept:
            # The order is what lets a query skip most of a table by its times.
            rows = f"{kept[table]} ORDER BY rowid"
        else:
            stored = [c for c in map(_quoted, columns) if not _is_generated(connection, name, c)]
            rows = f"SELECT {', '.join(stored)} FROM history.{name}"
        connection.execute(f"INSERT INTO draft.{name} {rows}")
    connection.execute("CHECKPOINT draft; DETACH draft")


def _tables(connection: Connection) -> dict[tuple[str, str], list[str]]:
    """The columns of the draft's tables. A table comes after those that its foreign keys name."""
    columns, order = {}, TopologicalSorter[tuple[str, str]]()
    for schema, table, names, referenced in connection.execute(_TABLES).fetchall():
        columns[schema, table] = names
        order.add((schema, table), *((schema, each) for each in referenced))
    return {each: columns[each] for each in order.static_order()}


def _is_generated(connection: Connection, table: str, column: str) -> bool:
    """Whether a column of the draft is computed from others. DuckDB 1's catalog does not say."""
    try:
        connection.execute(f"EXPLAIN INSERT INTO draft.{table} ({column}) VALUES (NULL)")
    except duckdb.BinderException as error:
        if "generated column" in str(error):
            return True
        raise
    return False


def _swap(draft: Path, path: Path) -> None:
    old = path.stat()
    shutil.copymode(path, draft)
    with suppress(PermissionError):
        os.chown(draft, old.st_uid, old.st_gid)
    draft.replace(path)
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)


def _renew_state(folder: Folder, dropped: Dropped) -> None:
    """Rebuild the working state, keeping the memos that the history lacks, such as robots.txt."""
    memos = dropped.remaining(
        memo for memo, is_sound in MEMOS.scan(folder.state.database) if is_sound
    )
    with sharing.attached(folder.layout) as connection:
        rebuild(connection, folder.layout, lost=False)
    with closing(open_state(folder.layout.state)) as database, State(database).transaction():
        for memo in memos:
            MEMOS.put(database, *memo)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
