"""A trace as one wake interval sees it: when each page is first fetched, and what can be found."""

from dataclasses import dataclass

import numpy as np

from recrawl.durations import format_duration
from recrawl.errors import UsageError
from recrawl.policy.arrays import Floats
from recrawl.sim.trace import Moments, Trace

_MOST_WAKES = 5_000_000


@dataclass(frozen=True, slots=True)
class ReplayCourse:
    first_at: Floats  # the first wake at or after the page appears
    end_at: Floats  # when it goes, or the last wake; never before `first_at`
    changes: Moments  # those between the two
    wakes: Floats  # at which there may be revisits


def course_of(trace: Trace, wake_s: float) -> ReplayCourse:
    """A trace's course under wakes at whole multiples of the interval, as cron's are."""
    first_at = np.ceil(trace.appears_at / wake_s) * wake_s
    end_at = np.maximum(np.minimum(trace.gone_at, trace.end // wake_s * wake_s), first_at)
    watched = first_at < end_at
    if not watched.any():
        raise UsageError(
            f"no page of the trace lasts from one wake to the next, {format_duration(wake_s)} later"
        )
    first, last = round(first_at[watched].min() / wake_s), np.ceil(end_at[watched].max() / wake_s)
    if last - first > _MOST_WAKES:
        raise UsageError(
            f"the trace spans {last - first:,.0f} wakes: check its dates, or wake less often"
        )
    pages, at = trace.changes.pages, trace.changes.at
    findable = (at > first_at[pages]) & (at <= end_at[pages])
    changes = Moments(pages[findable], at[findable])
    return ReplayCourse(first_at, end_at, changes, np.arange(first + 1, last) * wake_s)
