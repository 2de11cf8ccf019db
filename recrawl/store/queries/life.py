"""The queries on one page's life. Each takes the ids that `logged_ids` gives."""

from typing import Any

from recrawl.store.history import Connection, Row
from recrawl.store.reader import table_of

_PAGE = """
SELECT page_id, url, site, title, kind, status, reason, doubt, section, found_via, found_on, seed,
    alias_of, first_seen_at, last_visit_at, next_visit_at, rate_per_day, rate_low, rate_high
FROM log.pages WHERE seq = ?
"""
_VERSIONS = """
SELECT page_id, version, first_seen_at, title, words, body_hash IS NOT NULL AS has_body
FROM log.versions WHERE page_id IN ({}) ORDER BY seq
"""
# Runs of visits that did not show the page: in that time, an edit would have gone unseen.
_SPELLS = """
SELECT outcome, min(visited_at), max(visited_at), count(*), mode(reason) FROM (
    SELECT outcome, visited_at, reason, row_number() OVER (ORDER BY visited_at)
        - row_number() OVER (PARTITION BY outcome ORDER BY visited_at) AS spell
    FROM log.visits WHERE page_id IN ({})
) WHERE outcome IN ('blocked', 'missing', 'error') GROUP BY outcome, spell
"""


def logged_ids(connection: Connection, page_id: int) -> dict[int, int]:
    """The page's id and those of the pages merged into it, each with its version shift."""
    query = "SELECT logged_id, version_shift FROM log.owners WHERE page_id = ?"
    return dict(table_of(connection, query, page_id).rows)


def page(connection: Connection, page_id: int) -> dict[str, Any]:
    ((seq,),) = table_of(
        connection, "SELECT max(seq) FROM log.pages WHERE page_id = ?", page_id
    ).rows
    return table_of(connection, _PAGE, seq).dicts()[0]


def versions(connection: Connection, ids: dict[int, int]) -> list[Row]:
    """Number, first sight, headline, words, and whether the raw body is stored."""
    rows = table_of(connection, _VERSIONS.format(_listed(ids))).rows
    numbered = {number + ids[logged_id]: rest for logged_id, number, *rest in rows}
    return [(number, *numbered[number]) for number in sorted(numbered)]


def spells(connection: Connection, ids: dict[int, int]) -> list[Row]:
    """Outcome, first and last time, number of visits, and the usual reason."""
    return table_of(connection, _SPELLS.format(_listed(ids))).rows


def _listed(ids: dict[int, int]) -> str:
    return ", ".join(map(str, ids))
