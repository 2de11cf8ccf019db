"""How each site stands, and how it has gone over the last weeks."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from statistics import fmean
from typing import Literal

from recrawl.config.settings import Schedule, Site
from recrawl.discover.admission import TOO_OLD
from recrawl.discover.scope import OUT_OF_SCOPE
from recrawl.durations import DAY_S
from recrawl.model.document import Doubt
from recrawl.report.health import Health, Problem, SiteHealth
from recrawl.report.plain import counted
from recrawl.store import lookup
from recrawl.store.history import Connection
from recrawl.store.queries import sites as queries

DAYS = 30
RECENT_DAYS = 14

SiteCondition = Literal["blind", "doubtful", "well", "waiting", "paused", "former"]
_BY_URGENCY: tuple[SiteCondition, ...] = ("blind", "doubtful", "waiting", "well", "paused")
_TO_FOLLOW = {
    OUT_OF_SCOPE: "To watch these, widen “What to watch”, or add them as a site of their own.",
    TOO_OLD: "To watch these, read feeds and sitemaps further back, under “Which pages”.",
    "too deep": "To watch these, allow more links away from its addresses, under “Which pages”.",
    "excluded by": "To watch these, take that pattern out, under “Which pages”.",
    "matches no include": "To watch these, add a pattern for them, under “Which pages”.",
}


@dataclass(frozen=True, slots=True)
class SiteStanding:
    name: str
    settings: Site | None  # None where only the history is known
    health: SiteHealth | None  # None before a run has finished with it
    problems: tuple[Problem, ...]

    @property
    def condition(self) -> SiteCondition:
        if (source := self.settings or self.health) and source.paused:
            return "paused"
        if not source:
            return "former"
        if any(problem.serious for problem in self.problems):
            return "blind"
        return "waiting" if not self.health else "doubtful" if self.problems else "well"


@dataclass(frozen=True, slots=True)
class Day:
    day: date
    new: int  # pages, backlog apart
    changes: int  # those of listings apart
    freshness: float | None  # an estimate: the mean after that day's runs

    @property
    def total(self) -> int:
        return self.new + self.changes

    @property
    def summary(self) -> str:
        counts = f"{counted(self.changes, 'change')}, {counted(self.new, 'new page')}"
        return f"{self.day.day} {self.day:%b}: {counts}"


@dataclass(frozen=True, slots=True)
class Skip:
    """Links that were not followed, for one reason."""

    reason: str
    links: int
    examples: list[str]

    @property
    def advice(self) -> str | None:
        """Which setting would have them followed."""
        return next((v for start, v in _TO_FOLLOW.items() if self.reason.startswith(start)), None)


@dataclass(frozen=True, slots=True)
class Unseen:
    """Pages that cannot be seen, or may not be seen whole, for one cause."""

    doubt: Doubt | None  # None if they are blocked or failing
    reason: str | None
    pages: int
    examples: list[tuple[int, str]]  # ids and addresses


@dataclass(frozen=True, slots=True)
class SiteFigures:
    days: tuple[Day, ...] = ()
    unseen: tuple[Unseen, ...] = ()
    skipped: tuple[Skip, ...] = ()
    notices: tuple[tuple[datetime, str], ...] = ()  # the latest first


def standings(schedule: Schedule | None, health: Health | None) -> list[SiteStanding]:
    """The schedule's sites, or without one those of the last run; the most troubled first."""
    measured = {each.site: each for each in health.sites} if health else {}
    problems = defaultdict[str | None, list[Problem]](list)
    for problem in health.problems if health else ():
        if problem.kind != "paused":  # as of the last run, and the file may say otherwise by now
            problems[problem.site].append(problem)
    sites = {site.name: site for site in schedule.sites} if schedule else {}
    found = (
        SiteStanding(name, sites.get(name), measured.get(name), tuple(problems[name]))
        for name in sites or measured
    )
    return sorted(found, key=lambda s: (_BY_URGENCY.index(s.condition), s.name.casefold()))


def former_site(connection: Connection, name: str) -> SiteStanding | None:
    """A site that is only in the history, if that has one of this name."""
    is_known = name in lookup.site_names(connection)
    return SiteStanding(name, None, None, ()) if is_known else None


def recent_changes(connection: Connection, now: float) -> dict[str, list[int]]:
    """By site, the changes of each of the last `RECENT_DAYS` spans of 24 hours, oldest first."""
    counts = defaultdict[str, list[int]](lambda: [0] * RECENT_DAYS)
    for site, age, changes in queries.changes_by_age(connection, now, RECENT_DAYS):
        counts[site][-1 - age] = changes
    return dict(counts)


def figures(connection: Connection, site: str, now: datetime) -> SiteFigures:
    """A site's last `DAYS` days, which are those of the time zone of `now`."""
    since = now.timestamp() - DAYS * DAY_S
    new, changes, freshness = Counter[date](), Counter[date](), defaultdict[date, list[float]](list)
    for at, pages, changed, fresh in queries.quarter_hours(connection, site, since):
        day = datetime.fromtimestamp(at, now.tzinfo).date()
        new[day] += pages
        changes[day] += changed
        freshness[day] += [] if fresh is None else [fresh]
    days = (now.date() - timedelta(age) for age in reversed(range(DAYS)))
    return SiteFigures(
        days=tuple(
            Day(day, new[day], changes[day], fmean(freshness[day]) if freshness[day] else None)
            for day in days
        ),
        unseen=tuple(
            Unseen(doubt and Doubt(doubt), reason, pages, examples)
            for doubt, reason, pages, examples in queries.unseen(connection, site)
        ),
        skipped=tuple(Skip(*row) for row in queries.skipped(connection, site, since)),
        notices=tuple(
            (datetime.fromtimestamp(at, now.tzinfo), message)
            for at, message in queries.notices(connection, site, since)
        ),
    )
