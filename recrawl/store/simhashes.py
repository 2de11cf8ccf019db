"""The near-duplicate index: pages by the keys of their latest SimHash."""

from collections.abc import Callable
from functools import cache

from recrawl.store.state import State

# Boilerplate can put thousands of pages under one key; a look-up must stay cheap all the same.
_MAX_CANDIDATES = 2000
_SIGN = 2**63  # SQLite's integers are signed

Flips = tuple[tuple[int, ...], ...]  # for each key, the masks of the bits that may differ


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


def near(state: State, keys: list[int], flips: Flips) -> dict[int, int]:
    """SimHash by page, for the pages filed under one of `keys` with one of its `flips` made."""
    rows = state.database.execute(_near(flips), keys)
    return {page_id: simhash + _SIGN for page_id, simhash in rows}


@cache
def _near(flips: Flips) -> str:
    """The flips are part of the query, which SQLite then prepares only once. It has no XOR."""
    parts = (
        f"SELECT page_id, simhash FROM (VALUES {', '.join(f'({flip})' for flip in each)}) "
        f"CROSS JOIN simhash_keys ON key = (?{n} | column1) - (?{n} & column1) "
        "CROSS JOIN simhashes USING (page_id)"
        for n, each in enumerate(flips, 1)
    )
    return f"{' UNION ALL '.join(parts)} LIMIT {_MAX_CANDIDATES}"
