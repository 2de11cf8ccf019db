"""How the runs went, and how each site and host stands."""

from typing import Any

from recrawl.store import codec
from recrawl.store.history import Connection, Row, scalar
from recrawl.store.reader import table_of

WARNINGS = "warnings"  # the topic of a memo

# As in a run's own summary, a wrong guess at the address of a sitemap or feed is not counted.
_RUNS = """
WITH wrong AS (
    SELECT run_id, count(*) AS visits, count(*) FILTER (outcome = 'error') AS errors,
        count(*) FILTER (outcome = 'blocked') AS blocked
    FROM log.visits WHERE run_id >= $1 AND version IS NULL AND page_id IN (
        SELECT page_id FROM log.pages WHERE guessed GROUP BY page_id HAVING max(version) = 0
    ) GROUP BY run_id
)
SELECT run_id, started_at, finished_at, failure, stopped_by, expected_gap_seconds,
    runs.visits - coalesce(wrong.visits, 0), new, changed, runs.errors - coalesce(wrong.errors, 0),
    runs.blocked - coalesce(wrong.blocked, 0)
FROM runs LEFT JOIN wrong USING (run_id) WHERE run_id >= $1 AND mode <> 'page' ORDER BY run_id DESC
"""
_TENTH_LAST_RUN = """
SELECT min(run_id) FROM (
    SELECT DISTINCT run_id FROM log.runs WHERE mode <> 'page' ORDER BY run_id DESC LIMIT 10
)
"""


def _current(table: str, condition: str) -> str:
    """The rows of a table that meet a condition and are their page's latest. Quick if few do."""
    return f"""
    FROM log.{table} WHERE {condition} AND seq IN (
        SELECT max(seq) FROM log.{table}
        WHERE page_id IN (SELECT page_id FROM log.{table} WHERE {condition}) GROUP BY page_id
    )"""


# All pages are gone through once, in `tallies`, which reads no long column and has few rows.
_SITES = f"""
WITH latest AS (
    FROM freshness JOIN budgets USING (site, run_id, measured_at)
    WHERE run_id = (SELECT max(run_id) FROM freshness)
), tallies AS MATERIALIZED (
    SELECT site, status, guessed, version > 0 AS is_stored,
        -- Content is what is stored for its own sake, and not only for where it leads.
        version > 0 AND kind NOT IN ('feed', 'sitemap')
            AND NOT (seed AND kind = 'listing') AS is_content,
        if(NOT backlog, floor(first_seen_at / 600) * 600, NULL) AS news_at,
        count(*) AS pages, count(*) FILTER (first_seen_at > $1 - 86400) AS of_today,
        min(first_seen_at) AS known_since, min(next_visit_at) AS next_visit_at
    FROM log.current_pages WHERE merged_into IS NULL GROUP BY ALL
), counts AS (
    SELECT site,
        coalesce(sum(pages) FILTER (status = 'live'), 0) AS live,
        coalesce(sum(pages) FILTER (status = 'pending'), 0) AS pending,
        coalesce(sum(pages) FILTER (status IN ('blocked', 'failing') AND NOT guessed), 0)
            AS troubled,
        coalesce(sum(pages) FILTER (status IN ('blocked', 'failing') AND is_stored), 0) AS lost,
        coalesce(sum(pages) FILTER (status = 'removed'), 0) AS removed,
        coalesce(sum(pages) FILTER (is_content AND status IN ('live', 'retired')), 0) AS content,
        coalesce(sum(pages) FILTER (is_content), 0) AS ever_content,
        min(known_since) AS known_since,
        to_timestamp(min(next_visit_at) FILTER (status = 'live')) AS next_visit_at
    FROM tallies GROUP BY site
), reasons AS (
    SELECT site, mode(reason) FILTER (status <> 'excluded') AS trouble,
        mode(reason) FILTER (status = 'excluded' AND NOT seed) AS exclusion
    FROM ({_current("pages", "status IN ('blocked', 'failing', 'excluded')")})
    WHERE merged_into IS NULL AND NOT guessed GROUP BY site
), seeded AS (
    SELECT site, count(*) AS seeds,
        count(*) FILTER (
            failures >= $2 OR status IN ('excluded', 'removed') OR version = 0
        ) AS dark_seeds,
        arg_max(url || ': ' || reason, failures) FILTER (
            failures > 0 OR status = 'excluded'
        ) AS seed_trouble,
        list(DISTINCT regexp_extract(url, '//([^/]*)', 1)) AS seed_hosts
    FROM ({_current("pages", "seed")}) WHERE merged_into IS NULL GROUP BY site
), known AS (
    SELECT * REPLACE (coalesce(seeds, 0) AS seeds, coalesce(dark_seeds, 0) AS dark_seeds)
    FROM counts LEFT JOIN reasons USING (site) LEFT JOIN seeded USING (site)
), cut AS (
    -- Links that were too old would have been followed, and so will the next ones.
    SELECT site, arg_max(reason, links) AS reason FROM log.skipped
    WHERE site IN (SELECT site FROM known WHERE ever_content = 0) GROUP BY site
    HAVING NOT bool_or(reason IN ('older than backfill', 'too deep'))
), changed AS (
    -- As in log.owners, but only for the pages that have changed.
    SELECT page_id, arg_max(coalesce(merged_into, page_id), seq) AS owner_id FROM log.identities
    WHERE page_id IN (SELECT page_id FROM log.changes) GROUP BY page_id
), owners AS (
    SELECT page_id AS owner_id, arg_max(site, seq) AS site FROM log.identities
    WHERE page_id IN (SELECT owner_id FROM changed) GROUP BY page_id
), news AS (
    SELECT site, news_at AS at, of_today AS new_pages, 0 AS changes
    FROM tallies WHERE news_at IS NOT NULL AND status <> 'alias'
    UNION ALL SELECT site, floor(detected_at / 600) * 600, 0,
        count(*) FILTER (detected_at > $1 - 86400)
    FROM log.changes JOIN changed USING (page_id) JOIN owners USING (owner_id) GROUP BY ALL
), rhythm AS (
    SELECT site, count(*) AS events, max("at") AS last_at, quantile_cont(gap, 0.95) AS usual_gap_s
    FROM (
        SELECT site, "at", "at" - lag("at") OVER (PARTITION BY site ORDER BY "at") AS gap
        FROM (SELECT DISTINCT site, "at" FROM news)
    ) GROUP BY site
), today AS (
    SELECT site, sum(new_pages) AS new_pages, sum(changes) AS changes FROM news GROUP BY site
)
SELECT latest.* EXCLUDE (pending), known.* EXCLUDE (site), rhythm.* EXCLUDE (site),
    coalesce(new_pages, 0) AS new_pages, coalesce(changes, 0) AS changes,
    coalesce(exclusion, (SELECT reason FROM cut WHERE cut.site = known.site)) AS skipped,
    (
        SELECT arg_max(struct_pack(host, failures, problem), failures)
        FROM hosts WHERE list_contains(seed_hosts, host) AND failures > 0
    ) AS sick_host
FROM latest JOIN known USING (site) LEFT JOIN rhythm USING (site) LEFT JOIN today USING (site)
ORDER BY site
"""


def recent_runs(connection: Connection) -> list[Row]:
    """The last ten runs, latest first."""
    return table_of(connection, _RUNS, scalar(connection, _TENTH_LAST_RUN)).rows


def sites(connection: Connection, now: float, failures_to_blind: int) -> list[dict[str, Any]]:
    """The figures of each site of the last run that finished."""
    return table_of(connection, _SITES, now, failures_to_blind).dicts()


def doubts(connection: Connection) -> list[Row]:
    """For each site and doubt about its live pages: those two, how many pages, and one address."""
    query = f"""
    SELECT site, doubt, count(*), arg_min(url, (NOT seed, page_id))
    FROM ({_current("pages", "doubt IS NOT NULL")})
    WHERE status = 'live' AND merged_into IS NULL GROUP BY ALL ORDER BY ALL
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
