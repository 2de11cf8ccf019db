"""How the rate of a site's pages rises and falls with the hour of the week.

A rhythm is the heights of a few waves, each with a cosine and a sine. The rate's multiplier is one
plus their sum, so over a whole week it comes to one.
"""

import numpy as np

from recrawl.durations import DAY_S, HOUR_S
from recrawl.policy.arrays import Floats, Rows, sum_by

_WEEK_DAYS = 7
_WEEK_HOURS = 24 * _WEEK_DAYS
_CYCLES_A_WEEK = np.array([1, 2, 7, 14])
_RADIANS_A_DAY = 2 * np.pi * _CYCLES_A_WEEK / _WEEK_DAYS
WAVES = 2 * len(_CYCLES_A_WEEK)
_UNLIKE = np.exp(np.arange(WAVES) / WAVES)  # weights under which no two rhythms have the same sum
_SHARED_SPREAD = 0.3  # of a wave's height that all sites have in common
_OWN_SPREAD = 0.15  # of how far one site's strays from that
_LOWEST = 0.2  # no hour's multiplier is less


def areas(at: Floats) -> Floats:
    """The area under each wave up to each time, in days. The waves are along a new last axis."""
    angles = (at / DAY_S % _WEEK_DAYS)[..., None] * _RADIANS_A_DAY
    waves = np.concatenate([np.sin(angles), -np.cos(angles)], axis=-1)
    return np.asarray(waves / np.tile(_RADIANS_A_DAY, 2))


class SiteTime:
    """The time of each page's site, in days, which runs fast in its busy hours.

    It is read from a table for each distinct rhythm, at a tenth of the cost of the waves.
    """

    def __init__(self, rhythms: Floats) -> None:
        _, examples, tables = np.unique(rhythms @ _UNLIKE, return_index=True, return_inverse=True)
        self._starts = tables * _WEEK_HOURS
        self._leads = (rhythms[examples] @ _AREAS[:-1].T).ravel()
        self._gains = (rhythms[examples] @ _HOURLY.T).ravel() / 24

    def days(self, at: Floats, rows: Rows | slice = slice(None)) -> Floats:
        """At each time in a page's row. NaN stays NaN."""
        hours = at / HOUR_S
        whole = np.fmax(hours, 0).astype(np.intp)
        cells = whole % _WEEK_HOURS + self._starts[rows, None]
        lead = self._leads.take(cells) + (hours - whole) * self._gains.take(cells)
        return np.asarray(at / DAY_S + lead)


def improved(
    rhythms: Floats, groups: Rows, kinds: Rows, slopes: Floats, curvatures: Floats
) -> Floats:
    """One Newton step for each group's rhythm, which leans on those of the same kind of page.

    `slopes` and `curvatures` are of the log-likelihood, with a row for each of `groups`' entries.
    `kinds` has an entry for each group.
    """
    count = len(rhythms)
    precision = sum_by(groups, curvatures, count)
    pull = sum_by(groups, slopes, count) + precision * rhythms  # its own estimate, times precision
    doubt = 1 + precision * _OWN_SPREAD**2
    shared_precision = sum_by(kinds, precision / doubt, count) + _SHARED_SPREAD**-2
    shared = (sum_by(kinds, pull / doubt, count) / shared_precision)[kinds]
    best = (shared + pull * _OWN_SPREAD**2) / doubt
    deepest = -(best @ _HOURLY.T).min(axis=1, keepdims=True)
    return np.asarray(best * (1 - _LOWEST) / np.maximum(deepest, 1 - _LOWEST))


_AREAS = areas(np.arange(_WEEK_HOURS + 1.0) * HOUR_S)
_HOURLY = np.diff(_AREAS, axis=0) * 24  # the mean of each wave in each hour
