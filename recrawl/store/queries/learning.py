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
