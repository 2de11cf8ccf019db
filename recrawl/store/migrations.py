"""The steps that bring the files of a data folder from an older format to ours.

Format N is reached from format N - 1 by sql/state_N.sql, sql/history_N.sql and the functions in
STATE_BACKFILLS[N] and BACKFILLS[N]. A released step is never edited. To add a column to the
history, add it to the script and to its class in model/records.py; if older rows need a value, add
a backfill too.

A backfill of the history runs once the scripts have run, the views exist and the outbox's rows have
joined it, all in one transaction. Some of those rows may be of the new format already, so it must
fill in only what is missing.
"""

import sqlite3
from collections.abc import Callable
from pathlib import Path

from duckdb import DuckDBPyConnection as Connection

from recrawl._version import __version__
from recrawl.errors import StoreError
from recrawl.steps import step
from recrawl.store.layout import script
from recrawl.store.repacking import repack

FORMAT = 2


def _fill_reason_codes(connection: Connection) -> None:
    gone = "left(reason, 8) IN ('HTTP 404', 'HTTP 410')"
    for table, code, condition in (
        ("visits", "same_bytes", "reason = 'same bytes'"),
        ("visits", "gone", gone),
        ("pages", "gone", gone),
    ):
        connection.execute(
            f"UPDATE log.{table} SET reason_code = '{code}' "
            f"WHERE reason_code IS NULL AND {condition}"
        )


def _weigh_changes(connection: Connection) -> None:
    from recrawl.store.reweighing import weigh_old_changes  # heavy, and seldom needed

    weigh_old_changes(connection)


BACKFILLS: dict[int, tuple[Callable[[Connection], None], ...]] = {
    2: (_fill_reason_codes, _weigh_changes),
}
STATE_BACKFILLS: dict[int, tuple[Callable[[sqlite3.Connection], None], ...]] = {2: (repack,)}


def formats_after(found: int, path: Path) -> range:
    """The formats that the file at `path` has yet to go through. Refuses one newer than ours."""
    if found > FORMAT:
        raise StoreError(
            f"{path} is in format {found}, written by a newer recrawl; this one ({__version__}) "
            f"reads up to format {FORMAT}. Upgrade recrawl. Nothing was changed."
        )
    return range(found + 1, FORMAT + 1)


def state_formats(database: sqlite3.Connection, path: Path) -> range:
    """The formats that this working state has yet to go through."""
    return formats_after(database.execute("PRAGMA user_version").fetchone()[0], path)


def migrate_state(database: sqlite3.Connection, formats: range) -> None:
    """Take a working state through these formats, each in one transaction."""
    if not formats:
        return
    with step("Migrating the working state" if formats[0] > 1 else "Creating the working state"):
        for number in formats:
            database.executescript(f"BEGIN IMMEDIATE; {script(f'state_{number}')}")
            for backfill in STATE_BACKFILLS.get(number, ()):
                backfill(database)
            database.execute(f"PRAGMA user_version = {number}")
            database.commit()
        database.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")
