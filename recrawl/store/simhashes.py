"""The near-duplicate index: pages by the keys of their latest SimHash."""

import json
from collections.abc import Callable

from recrawl.store.state import State

# Boilerplate can put thousands of pages under one key; a look-up must stay cheap all the same.
_MAX_CANDIDATES = 2000
_SIGN = 2**63  # SQLite's integers are signed


def index(state: State, page_id: int, simhash: int, keys_of: Callable[[int], list[int]]) -> None:
    database = state.database
    old = database.execute("SELECT simhash FROM simhashes WHERE page_id = ?", (page_id,)).fetchone()
    database.executemany(
        "DELETE FROM simhash_keys WHERE key = ? AND page_id = ?",
        ((key, page_id) for key in (keys_of(old[0] + _SIGN) if old else ())),
    )
    database.execute("INSERT OR REPLACE INTO simhashes VALUES (?, ?)", (page_id, simhash - _SIGN))
    database.executemany(
        "INSERT OR IGNORE INTO simhash_keys VALUES (?, ?)",
        ((key, page_id) for key in keys_of(simhash)),
    )


def under(state: State, keys: list[int]) -> dict[int, int]:
    """SimHash by page, for the pages filed under any of `keys`."""
    rows = state.database.execute(
        "SELECT page_id, simhash FROM simhash_keys JOIN simhashes USING (page_id) "
        "WHERE key IN (SELECT value FROM json_each(?)) LIMIT ?",
        (json.dumps(keys), _MAX_CANDIDATES),
    )
    return {page_id: simhash + _SIGN for page_id, simhash in rows}
