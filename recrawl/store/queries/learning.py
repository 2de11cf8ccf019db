"""What a run learns from the history: rates of change, duplicates and the graph of links."""

from collections.abc import Iterator
from typing import Any

from recrawl.store.history import Connection, Row, stream

_OBSERVATIONS = """
SELECT o.page_id, v.visited_at, v.changed, v.changed_at
FROM log.visits AS v JOIN log.owners AS o ON o.logged_id = v.page_id
WHERE v.version IS NOT NULL AND v.run_id NOT IN (SELECT unnest({}::BIGINT[])) ORDER BY v.visited_at
"""
_RUN_TIMES = """
SELECT run_id, min(started_at), greatest(min(started_at), max(finished_at), max(last_visit_at))
FROM log.runs LEFT JOIN (
    SELECT run_id, max(visited_at) AS last_visit_at FROM log.visits GROUP BY run_id
) USING (run_id) GROUP BY run_id ORDER BY run_id
"""
_SIMHASHES = """
SELECT page_id, kind, words, simhash FROM log.owned_versions
QUALIFY version = max(version) OVER (PARTITION BY page_id)
"""
_EDGES = """
SELECT l.page_id AS source, coalesce(p.alias_of, p.page_id) AS target
FROM links AS l JOIN pages AS p ON p.url = l.to_url WHERE NOT l.nofollow
"""
# Of the 2,000 pages likeliest to be hubs. A link counts for less the more pages have it, so menus
# hold no community together. Past 30,000 links, the least telling are left out.
_HUB_EDGES = """
WITH sources AS (
    SELECT page_id, bool_or(kind IN ('listing', 'feed')) AS is_listing FROM log.pages
    WHERE version > 0 AND kind <> 'sitemap' GROUP BY page_id
    ORDER BY is_listing DESC, max(standing.backlinks) DESC, page_id LIMIT 2000
), addresses AS (
    SELECT url, page_id FROM log.identities UNION SELECT url, page_id FROM log.current_aliases
), edges AS (
    SELECT DISTINCT l.page_id AS source, a.page_id AS target, is_listing FROM (
        SELECT page_id, is_listing, unnest(string_split(urls, chr(10))) AS url
        FROM log.links JOIN sources USING (page_id)
    ) AS l JOIN addresses AS a USING (url) WHERE l.page_id <> a.page_id
)
SELECT source, target, 1 / count(*) OVER (PARTITION BY target) AS weight FROM edges
ORDER BY row_number() OVER (PARTITION BY source ORDER BY hash(target)) > 5, NOT is_listing,
    weight = 1, hash(target), source
LIMIT 30000
"""


def hub_graph(connection: Connection) -> list[Row]:
    """The links that tell hubs' communities apart: two page ids and a weight."""
    return connection.execute(_HUB_EDGES).fetchall()


def observations(connection: Connection, but_for_runs: list[int]) -> Iterator[Row]:
    """Each visit that saw its page, oldest first: page_id, visited_at, changed, changed_at."""
    return stream(connection, _OBSERVATIONS.format(but_for_runs))


def run_times(connection: Connection) -> list[Row]:
    """Each run's id, start and end, in the order in which they were made."""
    return connection.execute(_RUN_TIMES).fetchall()


def latest_simhashes(connection: Connection) -> Iterator[Row]:
    """For each page's latest version: page_id, kind, words, simhash."""
    return stream(connection, _SIMHASHES)


def link_graph(connection: Connection) -> dict[str, Any]:
    """The links between known pages, as two arrays of page ids: `source` and `target`."""
    return connection.execute(_EDGES).fetchnumpy()
