"""From the history to a Digest."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import TypeVar

import xxhash

from recrawl.changes.muting import muted_pages
from recrawl.config.settings import Schedule
from recrawl.config.watch import Delivery
from recrawl.moments import local
from recrawl.report.digest.changes import find_changes
from recrawl.report.digest.choosing import chosen_by, conditions_of, wants_new_pages, without_muted
from recrawl.report.digest.marks import Coverage, DigestMark
from recrawl.report.digest.model import BlindSpot, Digest, Item, Totals, WatchHit
from recrawl.report.digest.ranking import leading, weightiest_first
from recrawl.report.digest.trend import trend
from recrawl.report.health import Health, assess
from recrawl.report.plain import counted
from recrawl.report.settings import zone_of
from recrawl.report.spans import moment_text
from recrawl.report.status import disk_used
from recrawl.store import history
from recrawl.store.history import Connection
from recrawl.store.queries import coverage

T = TypeVar("T", bound=Item)


def gather(
    connection: Connection,
    data: Path,
    scope: Coverage,
    schedule: Schedule | None,
    now: float,
    delivery: Delivery | None = None,
) -> Digest:
    """The digest of a part of the history, or what `delivery` chooses of it.

    `schedule` gives the watch rules, the muted pages, the time zone and the web interface's
    address. Health is as of `now`, in any scope.
    """
    if delivery:
        scope = replace(scope, sites=delivery.sites)
    muted_ids, zone = muted_pages(connection, schedule), zone_of(schedule)
    coverage.cover(connection, scope.after.seq, scope.since, scope.until, scope.sites, muted_ids)
    # Nothing is left out before this, or a front page would tell what its stories may not.
    every = find_changes(connection, zone, schedule.watches if schedule else ())
    found, muted = without_muted(chosen_by(delivery, every) if delivery else every, muted_ids)
    health = _within(assess(connection, now, zone, data, schedule), scope.sites)
    since = scope.after.at if scope.since is None else scope.since
    until = now if scope.until is None else min(now, scope.until)
    is_whole = not (delivery and delivery.wants_hits_alone)
    notices = coverage.notices(connection) if is_whole else []
    titles = {rewrite.page_id: rewrite.title for rewrite in every.headlines}
    web_url = schedule.web_url if schedule else None

    def told(items: Iterable[T], sort: str) -> tuple[T, ...]:
        return weightiest_first(_addressed(item, sort, web_url) for item in items)

    def current(items: Iterable[T], sort: str) -> tuple[T, ...]:
        """`told`, under each page's latest headline, so that it is the same in every section."""
        return told((replace(i, title=titles.get(i.page_id, i.title)) for i in items), sort)

    return Digest(
        crawl_id=history.folder_id(connection),
        data=str(data),
        since=None if since is None else local(since, zone),
        until=local(until, zone),
        last_seq=coverage.last_seq(connection),
        ok=health.ok,
        health=_health_line(health, local(until, zone), zone),
        alarms=tuple(sorted({f"{p.kind} {p.site or ''}" for p in health.problems if p.is_alarm})),
        hits=current(found.hits, "hit"),
        removed=told(found.removed, "removed"),
        headlines=told(found.headlines, "headline"),
        edits=current(found.edits, "edit"),
        details=current(found.details, "details"),
        new=tuple(sorted(current(found.new, "new"), key=lambda page: page.site)),
        backlog=coverage.backlog(connection) if not delivery or wants_new_pages(delivery) else {},
        live_updates=current(found.live_updates, "live"),
        listings=told(found.listings, "listing"),
        incidents=current(found.incidents, "event"),
        notices=len(notices),
        blind_spots=_blind_spots(health, notices, coverage.unseen(connection)) if is_whole else (),
        totals=_totals(connection, data, scope, len(every.listings)),
        trend=trend(connection, since, until, zone),
        leading=leading(found),
        muted=muted,
        sites=scope.sites,
        conditions=conditions_of(delivery) if delivery else (),
    )


def mark_after(digest: Digest) -> DigestMark:
    """Where the next digest begins, once this one has been read."""
    return DigestMark(digest.last_seq, digest.until.timestamp(), digest.alarms)


def _addressed(item: T, sort: str, web_url: str | None) -> T:
    """The item with its anchor and its links."""
    anchor = f"{sort}-{item.seq}"
    if isinstance(item, WatchHit):  # an event may give several
        anchor += "-" + xxhash.xxh32_hexdigest(ascii((item.rule, item.term, item.event)).encode())
    link = web_url and f"{web_url}changes/{item.seq}"
    page_link = web_url and f"{web_url}pages/{item.page_id}"
    return replace(item, anchor=anchor, link=link, page_link=page_link)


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
    """One blind spot for each site, however many of its pages are affected."""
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
