"""The queries on one page. Most take the ids that `logged_ids` gives.

They name those ids outright and go to the tables. Through the views, DuckDB would read the texts
and visits of many other pages too.
"""

from typing import Any

from recrawl.store.history import Connection, Row, scalar
from recrawl.store.reader import table_of

Ids = dict[int, int]  # each with what to add to its version numbers

_IDS = """
SELECT page_id, arg_max(version_shift, seq) FROM log.identities
WHERE page_id IN (SELECT page_id FROM log.identities WHERE page_id = $1 OR merged_into = $1)
GROUP BY page_id HAVING arg_max(coalesce(merged_into, page_id), seq) = $1
"""
_FORMER = """
SELECT page_id, list(DISTINCT url) FILTER (url <> latest) FROM (
    SELECT page_id, url, arg_max(url, seq) OVER (PARTITION BY page_id) AS latest FROM log.identities
    WHERE page_id IN (
        SELECT page_id FROM log.identities WHERE page_id = coalesce(?, page_id)
        GROUP BY page_id HAVING min(url) <> max(url)
    )
) GROUP BY page_id
"""
_PAGE = """
SELECT page_id, url, site, title, kind, status, reason, doubt, section, found_via, found_on, seed,
    alias_of, first_seen_at, last_visit_at, next_visit_at, rate_per_day, rate_low, rate_high
FROM log.pages WHERE seq = ?
"""
_VERSIONS = """
SELECT page_id, version, seq, v.first_seen_at, coalesce(seen.last_at, v.first_seen_at),
    coalesce(seen.visits, 0), kind, title, words, body_hash IS NOT NULL
FROM log.versions AS v LEFT JOIN (
    SELECT page_id, version, max(visited_at) AS last_at, count(*) AS visits
    FROM log.visits WHERE page_id IN ({0}) GROUP BY ALL
) AS seen USING (page_id, version)
WHERE page_id IN ({0}) ORDER BY seq
"""
_FIELDS = """
SELECT page_id, version, name, value FROM log.fields WHERE page_id IN ({}) ORDER BY seen_at, seq
"""
# Runs of visits that did not show the page: in that time, an edit would have gone unseen.
_SPELLS = """
SELECT outcome, min(visited_at), max(visited_at), count(*), mode(reason) FROM (
    SELECT outcome, visited_at, reason, row_number() OVER (ORDER BY visited_at)
        - row_number() OVER (PARTITION BY outcome ORDER BY visited_at) AS spell
    FROM log.visits WHERE page_id IN ({})
) WHERE outcome IN ('blocked', 'missing', 'error') GROUP BY outcome, spell
"""
_CHANGES = """
SELECT page_id, version, kind, detected_at, detail, details FROM log.changes
WHERE page_id IN ({}) ORDER BY seq
"""


def logged_ids(connection: Connection, page_id: int) -> Ids:
    """The page's id and those of the pages merged into it."""
    return dict(table_of(connection, _IDS, page_id).rows)


def former_addresses(connection: Connection, only_id: int | None = None) -> dict[int, list[str]]:
    """By id, those of every page that has moved, or of just one."""
    return dict(table_of(connection, _FORMER, only_id).rows)


def page(connection: Connection, page_id: int) -> dict[str, Any]:
    seq = scalar(connection, "SELECT max(seq) FROM log.pages WHERE page_id = ?", page_id)
    return table_of(connection, _PAGE, seq).dicts()[0]


def versions(connection: Connection, ids: Ids) -> list[Row]:
    """Number, seq, first and last sight, visits, kind, headline, words, and if it has its body."""
    numbered = {row[0]: row for row in _numbered(connection, _VERSIONS, ids)}
    return [numbered[number] for number in sorted(numbered)]


def version(connection: Connection, seq: int, *columns: str) -> dict[str, Any]:
    """These columns of one version."""
    query = f"SELECT {', '.join(columns)} FROM log.versions WHERE seq = ?"
    return table_of(connection, query, seq).dicts()[0]


def first_version(connection: Connection, page_id: int, *columns: str) -> dict[str, Any] | None:
    """These columns of a page's first version, if the history has it."""
    query = "SELECT max(seq) FROM log.versions WHERE page_id = ? AND version = 1"
    seq = scalar(connection, query, page_id)
    return None if seq is None else version(connection, seq, *columns)


def fields(connection: Connection, ids: Ids, version: int) -> dict[str, str]:
    """The values that the named fields had in a version, in the order of their names."""
    rows = _numbered(connection, _FIELDS, ids)
    return dict(sorted({name: value for at, name, value in rows if at <= version}.items()))


def changes(connection: Connection, ids: Ids) -> list[Row]:
    """In order: version, kind, time, `detail` and `details`."""
    return _numbered(connection, _CHANGES, ids)


def spells(connection: Connection, ids: Ids) -> list[Row]:
    """Outcome, first and last time, number of visits, and the usual reason."""
    return table_of(connection, _SPELLS.format(_listed(ids))).rows


def _numbered(connection: Connection, query: str, ids: Ids) -> list[Row]:
    """Rows that begin with an id and a version, with the page's own number in place of those."""
    rows = table_of(connection, query.format(_listed(ids))).rows
    return [(number + ids[logged_id], *rest) for logged_id, number, *rest in rows]


def _listed(ids: Ids) -> str:
    return ", ".join(map(str, ids)) or "NULL"
