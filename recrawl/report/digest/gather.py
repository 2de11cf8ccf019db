"""From the history to a Digest."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import TypeVar

from recrawl.config.settings import Schedule
from recrawl.report.digest.changes import find_changes
from recrawl.report.digest.marks import Coverage, Mark
from recrawl.report.digest.model import BlindSpot, Digest, Item, TextChange, Totals
from recrawl.report.digest.trend import trend
from recrawl.report.health import Health, assess
from recrawl.report.plain import counted
from recrawl.report.settings import zone_of
from recrawl.report.spans import local, moment_text
from recrawl.report.status import disk_used
from recrawl.store import history
from recrawl.store.history import Connection
from recrawl.store.queries import coverage

T = TypeVar("T", bound=Item)


def gather(
    connection: Connection, data: Path, scope: Coverage, schedule: Schedule | None, now: float
) -> Digest:
    """`schedule` gives the watch rules and the time zone. Health is as of `now`, in any scope."""
    coverage.cover(connection, scope.after.seq, scope.since, scope.until, scope.sites)
    zone = zone_of(schedule)
    found = find_changes(connection, zone, schedule.watches if schedule else ())
    health = _within(assess(connection, now, zone, data, schedule), scope.sites)
    since = scope.after.at if scope.since is None else scope.since
    until = now if scope.until is None else min(now, scope.until)
    notices = coverage.notices(connection)
    titles = {rewrite.page_id: rewrite.title for rewrite in found.headlines}

    def current(items: Iterable[T]) -> tuple[T, ...]:
        """Under the latest headline, so that a page is the same in every section."""
        return _latest_first(replace(i, title=titles.get(i.page_id, i.title)) for i in items)

    return Digest(
        crawl_id=history.folder_id(connection),
        data=str(data),
        since=None if since is None else local(since, zone),
        until=local(until, zone),
        last_seq=coverage.last_seq(connection),
        ok=health.ok,
        health=_health_line(health, local(until, zone), zone),
        alarms=tuple(sorted({f"{p.kind} {p.site or ''}" for p in health.problems if p.is_alarm})),
        hits=current(found.hits),
        removed=_latest_first(found.removed),
        headlines=_latest_first(found.headlines),
        edits=tuple(sorted(current(found.edits), key=_weight)),
        details=current(found.details),
        new=tuple(sorted(current(found.new), key=lambda page: page.site)),
        backlog=coverage.backlog(connection),
        live_updates=current(found.live_updates),
        listings=_latest_first(found.listings),
        incidents=current(found.incidents),
        notices=len(notices),
        blind_spots=_blind_spots(health, notices, coverage.unseen(connection)),
        totals=_totals(connection, data, scope, len(found.listings)),
        trend=trend(connection, since, until, zone),
    )


def mark_after(digest: Digest) -> Mark:
    """Where the next digest begins, once this one has been read."""
    return Mark(digest.last_seq, digest.until.timestamp(), digest.alarms)


def _latest_first(items: Iterable[T]) -> tuple[T, ...]:
    return tuple(sorted(items, key=lambda item: -item.seq))


def _weight(edit: TextChange) -> tuple[bool, bool]:
    """Changed figures come first and, among equals, what was done without telling readers."""
    return not edit.number_changed, edit.notice_added


def _within(health: Health, sites: Sequence[str]) -> Health:
    if not sites:
        return health
    return replace(
        health,
        sites=tuple(each for each in health.sites if each.site in sites),
        problems=tuple(each for each in health.problems if each.site in (None, *sites)),
    )


def _health_line(health: Health, now: datetime, zone: tzinfo | None) -> str:
    facts = []
    if run := health.last_run:
        facts.append(f"last run {moment_text(local(run.started_at.timestamp(), zone), now)}")
    live = sum(site.live for site in health.sites)
    facts.append(f"{counted(live, 'page')} on {counted(len(health.sites), 'site')}")
    known = [
        (s.expected_freshness, s.live) for s in health.sites if s.expected_freshness is not None
    ]
    if pages := sum(count for _, count in known):
        fresh = sum(share * count for share, count in known) / pages
        facts.append(f"an estimated {fresh:.0%} up to date")
    serious = [problem for problem in health.problems if problem.serious]
    blind = [str(problem.site) for problem in serious if problem.site]
    troubles = [problem.message for problem in serious if not problem.site]
    if blind:
        named = ", ".join(blind) if len(blind) <= 3 else counted(len(blind), "site")
        troubles.append(f"{named} cannot be seen")
    if troubles:
        return f"PROBLEM: {'; '.join(troubles)} ({', '.join(facts)})."
    return f"{'No serious problem' if health.problems else 'All is well'}: {', '.join(facts)}."


def _blind_spots(
    health: Health,
    notices: list[tuple[str, str, str, int]],
    unseen: list[tuple[str, int, str]],
) -> tuple[BlindSpot, ...]:
    """One for each site, however many of its pages are affected."""
    messages: dict[str | None, list[str]] = defaultdict(list)
    serious = {problem.site for problem in health.problems if problem.serious}
    for problem in health.problems:
        if problem.site or not problem.serious:  # the others are the health line
            messages[problem.site].append(problem.brief or problem.message)
    for site, count, reason in unseen:
        if site not in serious:
            messages[site].append(f"{counted(count, 'page')} could not be seen ({reason})")
    for site, _, message, count in notices:
        messages[site].append(message + (f" (and {count - 1:,} like it)" if count > 1 else ""))
    return tuple(
        BlindSpot(site, site is not None and site in serious, tuple(said))
        for site, said in messages.items()
    )


def _totals(connection: Connection, data: Path, scope: Coverage, listings_told: int) -> Totals:
    runs, requests, visits, size, listing_changes = coverage.totals(connection)
    return Totals(
        runs=runs,
        # A run counts its requests at its end, if it gets there, and for all sites together.
        requests=visits if scope.sites else max(int(requests), visits),
        bytes=int(size),
        suppressed=coverage.suppressed(connection),
        listing_changes=listing_changes - listings_told,
        disk_bytes=disk_used(data),
    )
