"""Changes and freshness over time: the digest's own stretch, and the fortnight before its end."""

from datetime import datetime, time, timedelta, tzinfo
from itertools import pairwise

from recrawl.durations import DAY_S, HOUR_S
from recrawl.moments import local
from recrawl.report.digest.model import Period
from recrawl.store.history import Connection
from recrawl.store.queries import coverage, health

_LEAST_S = 14 * DAY_S
_MAX_PERIODS = 60
_STEPS_H = (1, 3, 6, 12, 24, 7 * 24, 28 * 24)


def trend(
    connection: Connection, since: float | None, until: float, zone: tzinfo | None
) -> tuple[Period, ...]:
    began_at = health.first_run_at(connection)
    if began_at is None or began_at > until:
        return ()
    start = began_at if since is None else max(began_at, min(since, until - _LEAST_S))
    edges = _edges(start, until, zone)
    counts = coverage.counts_by_period(connection, edges)
    return tuple(
        Period(local(edge, zone), local(end, zone), *counts.get(edge, (0, 0, 0, 0, None)))
        for edge, end in pairwise(edges)
    )


def _edges(start: float, until: float, zone: tzinfo | None) -> list[float]:
    """The periods' edges: round times on the user's clock, even when the clocks change."""
    needed_h = (until - start) / HOUR_S / _MAX_PERIODS
    step = timedelta(hours=next((h for h in _STEPS_H if h >= needed_h), _STEPS_H[-1]))
    edge, edges = datetime.combine(local(start, zone).date(), time(), zone), list[float]()
    while not edges or edges[-1] <= until:
        if edge.timestamp() <= start:
            edges.clear()
        if edge.timestamp() not in edges:
            edges.append(edge.timestamp())
        edge += step
    return edges
