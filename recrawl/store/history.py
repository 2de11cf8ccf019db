"""history.duckdb: opening it briefly, migrating it, and appending to it exactly once.

DuckDB's lock is exclusive both ways, so every connection here is short. Never `open()` the file
in this process: closing any descriptor of it would drop a lock that the process holds.
"""

import json
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from recrawl._version import __version__
from recrawl.errors import StoreError
from recrawl.store import views
from recrawl.store.layout import migrations
from recrawl.store.views import literal

Connection = duckdb.DuckDBPyConnection
OutboxRow = tuple[int, str, str]  # seq, table, the row as JSON

# Without STORAGE_VERSION, DuckDB 1.x clients could not open the file. Small row groups keep an
# append from rewriting megabytes of bodies, and small blocks keep a small crawl small.
_WRITE = "ROW_GROUP_SIZE 2048"
CREATE = f"{_WRITE}, STORAGE_VERSION 'v1.4.0', BLOCK_SIZE 16384"


class Held(StoreError):
    """Another program has the history open."""


def connect(**settings: int) -> Connection:
    """An empty in-memory database that will never download an extension."""
    return duckdb.connect(config={"autoinstall_known_extensions": False, **settings})


def attach(connection: Connection, path: Path, options: str) -> None:
    """Attach the file as `history`."""
    try:
        connection.execute(f"ATTACH {literal(path)} AS history (TYPE duckdb, {options})")
    except duckdb.Error as error:
        if "Conflicting lock" in str(error) or "file handle conflict" in str(error):
            raise Held(f"{path} is open in another program") from None
        if "version number" in str(error):
            raise StoreError(f"{path} was written by a newer DuckDB: upgrade recrawl") from None
        raise StoreError(f"cannot open {path}: {first_line(error)}") from None


@contextmanager
def writing(
    path: Path, options: str = _WRITE, shown_as: Path | None = None
) -> Iterator[Connection]:
    """A connection to the history, brought up to our format and views."""
    # Each connection's worker threads would leave some memory behind, run after run.
    with connect(threads=1) as connection:
        attach(connection, path, options)
        try:
            connection.execute("USE history")
            _upgrade(connection, shown_as or path, fresh=options == CREATE)
            yield connection
            connection.execute("CHECKPOINT history")  # closing would hide a failure
        except duckdb.Error as error:
            raise StoreError(f"cannot write {path}: {first_line(error)}") from None


def create(path: Path) -> None:
    """Under another name first, so that a kill never leaves half a history."""
    draft = path.with_suffix(".draft")
    for leftover in (draft, Path(f"{draft}.wal")):
        leftover.unlink(missing_ok=True)
    with writing(draft, CREATE) as connection:
        connection.execute("INSERT INTO log.folder VALUES (?)", [uuid.uuid4().hex])
    draft.rename(path)


def format_of(connection: Connection, path: Path) -> int:
    try:
        return int(scalar(connection, "SELECT max(format) FROM history.log.formats"))
    except (duckdb.CatalogException, duckdb.BinderException):
        raise StoreError(f"{path} is a DuckDB file, but not a recrawl history") from None


def has_our_views(connection: Connection) -> bool:
    query = "SELECT arg_max(digest, rowid) FROM history.log.view_sets"
    return bool(scalar(connection, query) == views.digest())


def folder_id(connection: Connection) -> str:
    return str(scalar(connection, "SELECT any_value(folder_id) FROM history.log.folder"))


def last_seq(connection: Connection) -> int:
    return int(scalar(connection, "SELECT coalesce(max(last_seq), 0) FROM history.log.batches"))


def append(connection: Connection, rows: list[OutboxRow]) -> None:
    """Add those of `rows` that the history lacks, all or none."""
    known = last_seq(connection)
    if rows := [row for row in rows if row[0] > known]:
        connection.begin()
        insert(connection, "log", rows)
        connection.execute("INSERT INTO log.batches VALUES (?)", [rows[-1][0]])
        connection.commit()


def insert(connection: Connection, schema: str, rows: Iterable[OutboxRow]) -> None:
    """One statement a table, with the rows as one JSON parameter: 60 times executemany's speed."""
    by_table: dict[str, list[str]] = {}
    for seq, table, row in rows:
        by_table.setdefault(table, []).append(f'{{"seq":{seq},{row[1:]}')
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


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def _upgrade(connection: Connection, path: Path, fresh: bool) -> None:
    steps = migrations(path, "history", 0 if fresh else format_of(connection, path))
    if not steps and has_our_views(connection):
        return
    connection.begin()
    for number, step in steps:
        connection.execute(step)
        connection.execute("INSERT INTO log.formats VALUES (?, ?)", [number, __version__])
    views.install(connection)
    connection.execute("INSERT INTO log.view_sets VALUES (?)", [views.digest()])
    connection.commit()
