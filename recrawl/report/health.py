"""Whether a crawl is doing its job: are runs happening, and can each site be seen?"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

from recrawl.config.settings import Schedule
from recrawl.durations import DAY_S, HOUR_S, format_duration
from recrawl.errors import UsageError
from recrawl.model.document import Doubt
from recrawl.model.revisit import Advice
from recrawl.report import upkeep
from recrawl.report.digest.marks import KEEPS_FAILING
from recrawl.report.plain import counted, format_time
from recrawl.store import failure
from recrawl.store.history import Connection
from recrawl.store.queries import health

_SERIOUS = ("stopped", "failed", "blind", "delivery")
_MISSED_RUNS = 2
_FAILURES_TO_BLIND = 3
# A site is unusually quiet when its silence is this many times its usual longest.
_QUIET_FACTOR = 3
_QUIET_MIN_EVENTS = 8


@dataclass(frozen=True, slots=True)
class Problem:
    kind: str  # one of _SERIOUS, or else that of a note
    site: str | None
    message: str
    brief: str = ""  # the message without the name of its site, if it has one

    @property
    def serious(self) -> bool:
        return self.kind in _SERIOUS

    @property
    def is_alarm(self) -> bool:
        """Whether its coming or going is reason enough to send a digest."""
        return self.serious and self.kind != "delivery"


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
    median_delay_hours: float | None = None  # estimates for its budget, as in the view `budgets`
    halving_budget: int | None = None
    halving_every_seconds: float | None = None
    paused: bool = False

    @property
    def advice(self) -> str | None:
        """The delay that its budget gives, and what would halve it."""
        if self.median_delay_hours is None:
            return None
        delay_s = self.median_delay_hours * HOUR_S
        advice = Advice(delay_s, self.halving_budget, self.halving_every_seconds)
        return advice.text(self.budget_per_day)


@dataclass(frozen=True, slots=True)
class Health:
    last_run: LastRun | None
    sites: tuple[SiteHealth, ...]
    problems: tuple[Problem, ...]

    @property
    def ok(self) -> bool:
        return not any(problem.serious for problem in self.problems)


def assess(
    connection: Connection,
    now: float,
    zone: tzinfo | None = None,
    data: Path | None = None,
    schedule: Schedule | None = None,
) -> Health:
    """The health of the crawl, and of each site of the last run that finished.

    The folder `data` tells of failures that never reached the history, and `schedule` of what is
    meant to be stored and delivered.
    """
    runs = [LastRun(*row) for row in health.recent_runs(connection)]
    rows = health.sites(connection, now, _FAILURES_TO_BLIND)
    lone = {site.name for site in schedule.sites if not site.max_depth} if schedule else set()
    problems = [
        *(_upkeep_problems(connection, data, schedule) if data else ()),
        *_run_problems(runs, now, zone),
        *(each for row in rows for each in _site_problems(row, row["site"] not in lone)),
        *(Problem("pattern", None, warning) for warning in health.warnings(connection)),
    ]
    problems += [
        Problem("paused", None, f"{host} is left alone until {format_time(until, zone)} ({why})")
        for host, until, why in health.paused_hosts(connection, now)
    ]
    watched = {row["site"] for row in rows if not row["paused"]}
    problems += [_doubt(*row) for row in health.doubts(connection) if row[0] in watched]
    return Health(
        last_run=runs[0] if runs else None,
        sites=tuple(map(_site, rows)),
        problems=tuple(sorted(problems, key=lambda problem: not problem.serious)),
    )


def _doubt(site: str, code: str, pages: int, url: str) -> Problem:
    doubt, which = Doubt(code), url if pages == 1 else f"{pages:,} pages, such as {url}"
    brief = f"doubt about {which}: {doubt.wording}; {doubt.advice}"
    return Problem("doubt", site, f"{site}: {brief}", brief)


def _upkeep_problems(
    connection: Connection, data: Path, schedule: Schedule | None
) -> Iterator[Problem]:
    if cause := failure.last(data):
        yield Problem("failed", None, f"the last run failed: {cause}")
    on_file = None
    try:
        on_file = upkeep.schedule_on_file(connection, data)
    except UsageError as error:
        yield Problem("failed", None, f"the schedule does not load: {error}")
    for number, mark in upkeep.failing_destinations(connection, schedule, on_file):
        if mark.failures >= KEEPS_FAILING:
            yield Problem("delivery", None, f"deliver {number} keeps failing: {mark.problem}")
        else:
            yield Problem("retrying", None, f"deliver {number}: {mark.problem}")


def _site(row: dict[str, Any]) -> SiteHealth:
    return SiteHealth(**{name: row[name] for name in SiteHealth.__dataclass_fields__})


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


def _why_nothing_is_stored(row: dict[str, Any], follows_links: bool) -> str | None:
    """Why a site has no readable page beside those that only lead to others, if that is so."""
    if row["content"]:
        return None
    if row["troubled"] > row["pending"] and (follows_links or not row["live"]):
        return f"its pages cannot be seen ({row['trouble']})"
    if not row["live"]:
        waited_s = row["measured_at"].timestamp() - row["known_since"]
        return None if row["pending"] and waited_s < DAY_S else "no page of it can be read"
    if follows_links and row["skipped"] and not (row["pending"] or row["ever_content"]):
        advice = "see the view `skipped`, or set depth = 0 if its seeds are all that you want"
        return f"none of its links is followed ({row['skipped']}); {advice}"
    return None


def _site_problems(row: dict[str, Any], follows_links: bool) -> list[Problem]:
    site, host, problems = row["site"], row["sick_host"], []

    def add(kind: str, brief: str, verb: str = "is ") -> None:
        problems.append(Problem(kind, site, f"{site} {verb}{brief}", brief))

    if row["paused"]:
        add("paused", "paused: it is not visited until `paused = true` is taken out")
    elif host and (host["failures"] >= _FAILURES_TO_BLIND or not row["live"]):
        add("blind", f"blind: {host['host']} fails ({host['problem']})")
    elif row["seed_trouble"] and row["dark_seeds"] == row["seeds"]:
        add("blind", f"blind: {row['seed_trouble']}")
    elif row["lost"] > row["live"]:
        add("blind", f"blind: most of its pages cannot be seen ({row['trouble']})")
    elif cause := _why_nothing_is_stored(row, follows_links):
        add("blind", f"blind: nothing is being stored, as {cause}")
    elif row["seed_trouble"]:
        add("seed", f"has a seed in trouble: {row['seed_trouble']}", verb="")
    elif (row["events"] or 0) >= _QUIET_MIN_EVENTS:
        silence_s = row["measured_at"].timestamp() - row["last_at"]
        if silence_s > max(_QUIET_FACTOR * row["usual_gap_s"], DAY_S):
            usual = format_duration(row["usual_gap_s"])
            silence = f"nothing new for {format_duration(silence_s)}"
            add("quiet", f"unusually quiet: {silence}, where it seldom goes {usual}")
    # That worthwhile pages wait their turn is the usual state of a busy site, and no problem.
    if row["short"] and (row["pending"] or row["overdue"] or row["median_delay_hours"]):
        counts = {"yet to be fetched": row["pending"], "past the maximum interval": row["overdue"]}
        waiting = ", ".join(f"{counted(n, 'page')} {state}" for state, n in counts.items() if n)
        budget = f"{row['budget_per_day']:,} a day" + (f" ({waiting})" if waiting else "")
        add(
            "budget",
            f"short of budget at {budget}: {_site(row).advice or 'the best pages go first'}",
        )
    return problems
