"""How well some visits kept up with the changes."""

from dataclasses import dataclass

import numpy as np

from recrawl.durations import HOUR_S
from recrawl.policy.arrays import Floats, Rows
from recrawl.sim.course import ReplayCourse
from recrawl.sim.trace import Moments


@dataclass(frozen=True, slots=True)
class Score:
    changes: int
    mean_delay_hours: float  # a change never found counts until its page goes or the trace ends
    p90_delay_hours: float
    freshness: float  # share of page-time for which the stored copy was current
    mean_age_hours: float  # time since the copy went out of date, zero while it is current
    versions_captured: float  # share of versions fetched before the next one replaced them
    revisits: int  # sitemap fetches included
    first_fetches: int


def score(course: ReplayCourse, pages: Rows, at: Floats) -> tuple[Score, Floats]:
    """The score, and the seconds that each change waited: infinite if it was never found."""
    count, changes = len(course.first_at), course.changes
    looks = Moments.of(np.append(pages, np.arange(count)), np.append(at, course.end_at))
    look = np.searchsorted(looks.keys(), changes.keys())
    delays_s = looks.at[look] - changes.at
    found = looks.at[look] < course.end_at[changes.pages]
    earliest = np.diff(look, prepend=-1) > 0  # the change that put a copy out of date
    watched_s = float((course.end_at - course.first_at).sum())
    hours = delays_s / HOUR_S if len(changes) else np.zeros(1)
    result = Score(
        changes=len(changes),
        mean_delay_hours=float(hours.mean()),
        p90_delay_hours=float(np.quantile(hours, 0.9)),
        freshness=1 - float(delays_s[earliest].sum()) / watched_s,
        mean_age_hours=float((delays_s[earliest] ** 2).sum()) / 2 / watched_s / HOUR_S,
        versions_captured=float((earliest & found).mean()) if len(changes) else 1.0,
        revisits=len(at),
        first_fetches=int(np.count_nonzero(course.first_at < course.end_at)),
    )
    return result, np.where(found, delays_s, np.inf)
