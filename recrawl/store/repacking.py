"""Move the pages and addresses of a working state of format 1 to their tables of format 2."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress

from recrawl.steps import counting, step
from recrawl.store import rows
from recrawl.store.seals import ADDRESSES, PAGES, StateRow, page_row, sealed

_PAGES = "SELECT page_id, site, host, queue, tier, rank, due_at, page FROM old_pages"


def repack(database: sqlite3.Connection) -> None:
    """Call it in the transaction of state_2.sql."""
    with step("Pages") as tell:
        (total,) = database.execute("SELECT max(page_id) FROM old_pages").fetchone()
        pages = counting(database.execute(_PAGES), tell, total)
        database.executemany(f"INSERT {PAGES.into}", (_repacked(*old) for old in pages))
    with step("Addresses") as tell:
        database.executemany(f"REPLACE {ADDRESSES.into}", counting(_address_rows(database), tell))
    database.execute("DROP TABLE old_pages")
    database.execute("DROP TABLE old_addresses")


def _repacked(page_id: int, *old: object) -> StateRow:
    """A damaged page keeps its place in its queue, under a broken seal: a run then mends it."""
    *queued, text = old
    with suppress(ValueError, AttributeError):
        page = rows.page_from_json(str(text))
        if page.page_id == page_id:
            return page_row(page)
    return (page_id, *queued, None, None, None, None, 0, b"", 0)


def _address_rows(database: sqlite3.Connection) -> Iterator[StateRow]:
    for url, page_id in database.execute("SELECT url, page_id FROM old_addresses"):
        row = sealed(rows.address_key(str(url)), page_id)
        yield row if isinstance(page_id, int) else (row[0], 0, 0)
