"""How the runs went, and how each site and host stands."""

from typing import Any

from recrawl.store import codec
from recrawl.store.history import Connection, Row, scalar
from recrawl.store.reader import table_of

WARNINGS = "warnings"  # the topic of a memo

_RUNS = """
SELECT run_id, started_at, finished_at, failure, stopped_by, expected_gap_seconds, visits, new,
    changed, errors, blocked
FROM runs WHERE mode <> 'page' ORDER BY run_id DESC LIMIT 10
"""
_SITES = """
WITH latest AS (
    FROM freshness JOIN budgets USING (site, run_id, measured_at)
    WHERE run_id = (SELECT max(run_id) FROM freshness)
), known AS (
    SELECT site,
        count(*) FILTER (status = 'live') AS live,
        count(*) FILTER (status = 'pending') AS pending,
        count(*) FILTER (status IN ('blocked', 'failing') AND NOT guessed) AS troubled,
        count(*) FILTER (status IN ('blocked', 'failing') AND version > 0) AS lost,
        mode(reason) FILTER (status IN ('blocked', 'failing') AND NOT guessed) AS trouble,
        count(*) FILTER (status = 'removed') AS removed,
        count(*) FILTER (is_content AND status IN ('live', 'retired')) AS content,
        count(*) FILTER (is_content) AS ever_content,
        mode(reason) FILTER (status = 'excluded' AND NOT (seed OR guessed)) AS exclusion,
        min(first_seen_at) AS known_since,
        count(*) FILTER (seed) AS seeds,
        count(*) FILTER (
            seed AND (failures >= $2 OR status IN ('excluded', 'removed') OR version = 0)
        ) AS dark_seeds,
        arg_max(url || ': ' || reason, failures) FILTER (
            seed AND (failures > 0 OR status = 'excluded')
        ) AS seed_trouble,
        list(DISTINCT regexp_extract(url, '//([^/]*)', 1)) FILTER (seed) AS seed_hosts,
        to_timestamp(min(next_visit_at) FILTER (status = 'live')) AS next_visit_at
    FROM (
        -- Content is what is stored for its own sake, and not only for where it leads.
        SELECT *, version > 0 AND kind NOT IN ('feed', 'sitemap')
            AND NOT (seed AND kind = 'listing') AS is_content
        FROM log.current_pages WHERE merged_into IS NULL
    ) GROUP BY site
), cut AS (
    -- Links that were too old would have been followed, and so will the next ones.
    SELECT site, arg_max(reason, links) AS reason FROM log.skipped
    WHERE site IN (SELECT site FROM known WHERE ever_content = 0) GROUP BY site
    HAVING NOT bool_or(reason IN ('older than backfill', 'too deep'))
), news AS (
    SELECT site, epoch(first_seen_at) AS at, false AS is_change
    FROM pages WHERE NOT backlog AND status <> 'alias'
    UNION ALL SELECT site, epoch(detected_at), true FROM changes
), rhythm AS (
    SELECT site, count(*) AS events, max("at") AS last_at, quantile_cont(gap, 0.95) AS usual_gap_s
    FROM (
        SELECT site, "at", "at" - lag("at") OVER (PARTITION BY site ORDER BY "at") AS gap
        FROM (SELECT DISTINCT site, floor("at" / 600) * 600 AS "at" FROM news)
    ) GROUP BY site
), today AS (
    SELECT site, count(*) FILTER (NOT is_change) AS new_pages,
        count(*) FILTER (is_change) AS changes
    FROM news WHERE "at" > $1 - 86400 GROUP BY site
)
SELECT latest.* EXCLUDE (pending), known.* EXCLUDE (site), rhythm.* EXCLUDE (site),
    coalesce(new_pages, 0) AS new_pages, coalesce(changes, 0) AS changes,
    coalesce(exclusion, (SELECT reason FROM cut WHERE cut.site = known.site)) AS skipped,
    (
        SELECT arg_max({'host': host, 'failures': failures, 'problem': problem}, failures)
        FROM hosts WHERE list_contains(seed_hosts, host) AND failures > 0
    ) AS sick_host
FROM latest JOIN known USING (site) LEFT JOIN rhythm USING (site) LEFT JOIN today USING (site)
ORDER BY site
"""


def recent_runs(connection: Connection) -> list[Row]:
    """The last ten runs, latest first."""
    return table_of(connection, _RUNS).rows


def sites(connection: Connection, now: float, failures_to_blind: int) -> list[dict[str, Any]]:
    """The figures of each site of the last run that finished."""
    return table_of(connection, _SITES, now, failures_to_blind).dicts()


def doubts(connection: Connection) -> list[Row]:
    """For each site and doubt about its live pages: those two, how many pages, and one address."""
    query = """
    SELECT site, doubt, count(*), arg_min(url, (NOT seed, page_id)) FROM pages
    WHERE status = 'live' AND doubt IS NOT NULL GROUP BY ALL ORDER BY ALL
    """
    return table_of(connection, query).rows


def paused_hosts(connection: Connection, now: float) -> list[Row]:
    """Each host that is being left alone: its name, until when, and why."""
    query = "SELECT host, paused_until, problem FROM hosts WHERE epoch(paused_until) > ?"
    return table_of(connection, query, now).rows


def first_run_at(connection: Connection) -> float | None:
    started_at: float | None = scalar(connection, "SELECT min(started_at) FROM log.runs")
    return started_at


def last_whole_run_at(connection: Connection) -> float:
    """When the latest run began that was neither killed nor interrupted; 0 if there is none."""
    whole = "finished_at IS NOT NULL AND stopped_by IS DISTINCT FROM 'signal'"
    return float(
        scalar(connection, f"SELECT arg_max(started_at, seq) FROM log.runs WHERE {whole}") or 0
    )


def last_schedule_file(connection: Connection) -> str | None:
    file: str | None = scalar(connection, "SELECT arg_max(schedule, seq) FROM log.runs")
    return file


def warnings(connection: Connection) -> list[str]:
    """What the last run warned of, which did not make it fail."""
    query = "SELECT arg_max(value, seq) FROM log.memos WHERE topic = ?"
    return codec.decode(list[str], scalar(connection, query, WARNINGS) or "[]")
