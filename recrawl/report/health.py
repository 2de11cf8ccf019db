"""Whether a crawl is doing its job: are runs happening, and can each site be seen?"""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any

from recrawl.durations import DAY_S, HOUR_S, format_duration
from recrawl.report.plain import counted, format_time
from recrawl.store.history import Connection
from recrawl.store.reader import table_of

_MISSED_RUNS = 2
_FAILURES_TO_BLIND = 3
# A site is unusually quiet when its silence is this many times its usual longest.
_QUIET_FACTOR = 3
_QUIET_MIN_EVENTS = 8

_RUNS = """
SELECT run_id, started_at, finished_at, failure, stopped_by, expected_gap_seconds, visits, new,
    changed, errors, blocked
FROM runs ORDER BY run_id DESC LIMIT 10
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
        count(*) FILTER (seed) AS seeds,
        count(*) FILTER (
            seed AND (failures >= $2 OR status IN ('excluded', 'removed') OR version = 0)
        ) AS dark_seeds,
        arg_max(url || ': ' || reason, failures) FILTER (
            seed AND (failures > 0 OR status = 'excluded')
        ) AS seed_trouble,
        list(DISTINCT regexp_extract(url, '//([^/]*)', 1)) FILTER (seed) AS seed_hosts,
        to_timestamp(min(next_visit_at) FILTER (status = 'live')) AS next_visit_at
    FROM log.current_pages WHERE merged_into IS NULL GROUP BY site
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
    (
        SELECT arg_max({'host': host, 'failures': failures, 'problem': problem}, failures)
        FROM hosts WHERE list_contains(seed_hosts, host) AND failures > 0
    ) AS sick_host
FROM latest JOIN known USING (site) LEFT JOIN rhythm USING (site) LEFT JOIN today USING (site)
ORDER BY site
"""


@dataclass(frozen=True, slots=True)
class Problem:
    kind: str  # stopped, failed and blind are serious; quiet, budget, seed and paused are not
    site: str | None
    message: str

    @property
    def serious(self) -> bool:
        return self.kind in ("stopped", "failed", "blind")


@dataclass(frozen=True, slots=True)
class LastRun:
    run_id: int
    started_at: datetime
    finished_at: datetime | None
    failure: str | None
    stopped_by: str | None
    expected_gap_seconds: float
    visits: int
    new: int
    changed: int
    errors: int
    blocked: int


@dataclass(frozen=True, slots=True)
class SiteHealth:
    site: str
    live: int
    pending: int
    troubled: int  # blocked or failing
    removed: int
    new_pages: int  # in the last 24 hours, backlog apart
    changes: int  # in the last 24 hours
    expected_freshness: float | None  # an estimate, as of the last run
    budget_per_day: int
    shared: bool
    short: bool
    overdue: int
    next_visit_at: datetime | None


@dataclass(frozen=True, slots=True)
class Health:
    last_run: LastRun | None
    sites: tuple[SiteHealth, ...]
    problems: tuple[Problem, ...]

    @property
    def ok(self) -> bool:
        return not any(problem.serious for problem in self.problems)


def assess(connection: Connection, now: float, zone: tzinfo | None = None) -> Health:
    """The sites are those of the last run that finished."""
    runs = [LastRun(*row) for row in table_of(connection, _RUNS).rows]
    rows = table_of(connection, _SITES, now, _FAILURES_TO_BLIND).dicts()
    problems = [*_run_problems(runs, now, zone), *(p for row in rows for p in _site_problems(row))]
    paused = "SELECT host, paused_until, problem FROM hosts WHERE epoch(paused_until) > ?"
    problems += [
        Problem("paused", None, f"{host} is left alone until {format_time(until, zone)} ({why})")
        for host, until, why in table_of(connection, paused, now).rows
    ]
    names = SiteHealth.__dataclass_fields__
    return Health(
        last_run=runs[0] if runs else None,
        sites=tuple(SiteHealth(**{name: row[name] for name in names}) for row in rows),
        problems=tuple(sorted(problems, key=lambda problem: not problem.serious)),
    )


def _run_problems(runs: list[LastRun], now: float, zone: tzinfo | None) -> list[Problem]:
    finished = next((run for run in runs if run.finished_at), None)
    if not runs or (finished is None and len(runs) > 1):
        return [Problem("stopped", None, "no recent run has finished")]
    last = finished or runs[0]
    at, gap_s = last.finished_at or last.started_at, last.expected_gap_seconds
    # Until the rhythm is known, the slowest usual one is assumed. A run may itself take hours.
    allowed_s = _MISSED_RUNS * (gap_s or DAY_S) + (2 * HOUR_S if not runs[0].finished_at else 600)
    if now - at.timestamp() > allowed_s:
        usual = f", though one is expected every {format_duration(gap_s)}" if gap_s else ""
        message = f"no run has finished since {format_time(at, zone)}{usual}"
        return [Problem("stopped", None, f"{message}: check cron or the daemon")]
    return [Problem("failed", None, f"the last run failed: {last.failure}")] if last.failure else []


def _site_problems(row: dict[str, Any]) -> list[Problem]:
    site, host, problems = row["site"], row["sick_host"], []

    def add(kind: str, message: str) -> None:
        problems.append(Problem(kind, site, f"{site} {message}"))

    if host and (host["failures"] >= _FAILURES_TO_BLIND or not row["live"]):
        add("blind", f"is blind: {host['host']} fails ({host['problem']})")
    elif row["seed_trouble"] and row["dark_seeds"] == row["seeds"]:
        add("blind", f"is blind: {row['seed_trouble']}")
    elif row["lost"] > row["live"]:
        add("blind", f"is blind: most of its pages cannot be seen ({row['trouble']})")
    elif row["seed_trouble"]:
        add("seed", f"has a seed in trouble: {row['seed_trouble']}")
    elif (row["events"] or 0) >= _QUIET_MIN_EVENTS:
        silence_s = row["measured_at"].timestamp() - row["last_at"]
        if silence_s > max(_QUIET_FACTOR * row["usual_gap_s"], DAY_S):
            usual = format_duration(row["usual_gap_s"])
            add(
                "quiet",
                f"is unusually quiet: nothing new for {format_duration(silence_s)}, where it "
                f"seldom goes {usual}",
            )
    # That worthwhile pages wait their turn is the usual state of a busy site, and no problem.
    if row["short"] and (row["pending"] or row["overdue"]):
        counts = {"yet to be fetched": row["pending"], "past the maximum interval": row["overdue"]}
        waiting = ", ".join(f"{counted(n, 'page')} {state}" for state, n in counts.items() if n)
        budget = f"{row['budget_per_day']:,} a day"
        add("budget", f"is short of budget at {budget}, so the best pages go first ({waiting})")
    return problems
