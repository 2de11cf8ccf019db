"""The delay that a budget gives, and the budget and time between runs that would halve it.

Pages are sorted into bands by their rate. For the least delay, a page's interval is a scale, common
to all, over the square root of its rate. Each scale thus has a cost and a delay.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from recrawl.durations import DAY_S, HOUR_S
from recrawl.model.revisit import Advice, Wake
from recrawl.policy.arrays import Floats
from recrawl.policy.bayes import LEAST_GAIN_DAYS
from recrawl.policy.market import usable_per_day
from recrawl.policy.pages import Pages

_BANDS = np.geomspace(1e-6, 1e3, 64)  # changes a day, times the page's weight
_SCALES = math.sqrt(2 * LEAST_GAIN_DAYS) * np.geomspace(1, 1e4, 60)  # from the least worth a fetch
_MOMENTS_AGO_S = np.arange(0, DAY_S, 3 * HOUR_S)  # a day of them, or advice would vary by the hour
_SPEED_UPS = (1, 2, 3, 4)
_NEAREST_TO_THE_FLOOR = 1.1  # the last tenth of the way to the least possible delay costs too much
_MANY_OVERWRITTEN = 1 / 3


@dataclass(frozen=True, slots=True)
class _Demand:
    """What a pool's pages ask of its budget."""

    pages: Floats  # in each band
    changes: Floats  # a day in each band, that only a visit can find
    hinted: float  # changes a day that a list tells of: each takes one fetch, at the next run
    floor_days: float  # the shortest interval

    def intervals(self, scales: Floats) -> Floats:
        """Days between visits, with a row for each scale."""
        return np.asarray(np.maximum(scales[:, None] / np.sqrt(_BANDS), self.floor_days))

    def costs(self) -> Floats:
        return np.asarray((self.pages / self.intervals(_SCALES)).sum(axis=1) + self.hinted)

    def found_within(self, days: Floats | float, intervals: Floats) -> Floats:
        """The share of changes, for each row of `days` or of `intervals`."""
        days = np.reshape(days, (-1, 1))
        found = np.minimum(days / intervals, 1) @ self.changes
        found += self.hinted * np.minimum(days[:, 0] / self.floor_days, 1)
        return np.asarray(found / (self.changes.sum() + self.hinted))

    def overwritten(self, intervals: Floats) -> float:
        """The share of versions that are replaced before a visit."""
        means = self.changes / np.maximum(self.pages, 1e-9) * intervals
        seen = self.pages * -np.expm1(-means) / intervals
        return float((self.changes.sum() - seen.sum()) / (self.changes.sum() + self.hinted))


def advise(pages: Pages, stands_for: Floats, wake: Wake) -> Advice:
    """Advice in revisits a day. Each of `pages` stands for that many of the pool's."""
    shortest_s = float(np.median(pages.evidence.facts["min_interval_s"]))
    demand = _demand(pages, stands_for, wake.now, max(wake.next_in_s, shortest_s) / DAY_S)
    scale = np.interp(-usable_per_day(wake), -demand.costs(), _SCALES)
    intervals = demand.intervals(np.array([scale]))
    delays = np.geomspace(demand.floor_days / 4, intervals.max(), 200)
    delay_days = float(np.interp(0.5, demand.found_within(delays, intervals), delays))
    harmful = delay_days > 1 or demand.overwritten(intervals) > _MANY_OVERWRITTEN

    for speed_up in _SPEED_UPS:
        gap_s = wake.next_in_s / speed_up
        faster = replace(demand, floor_days=max(gap_s, shortest_s) / DAY_S)
        shares = faster.found_within(delay_days / 2, faster.intervals(_SCALES))
        if delay_days > _NEAREST_TO_THE_FLOOR * faster.floor_days and shares[0] >= 0.5:
            budget = math.ceil(np.interp(-0.5, -shares, faster.costs()))
            every_s = None if speed_up == 1 else gap_s
            return Advice(delay_days * DAY_S, budget, every_s, urgent=harmful and not every_s)
    return Advice(delay_days * DAY_S)


def _demand(pages: Pages, stands_for: Floats, now: float, floor_days: float) -> _Demand:
    moments = now - _MOMENTS_AGO_S
    rates = np.array([pages.rate_per_day(at) for at in moments])
    counts = (moments[:, None] >= pages.evidence.memory["first_at"]) * stands_for / len(moments)
    unhinted = rates * pages.belief["unannounced"]
    bands = np.searchsorted(np.sqrt(_BANDS[1:] * _BANDS[:-1]), unhinted * pages.weight).ravel()
    in_bands = (np.bincount(bands, x.ravel(), len(_BANDS)) for x in (counts, counts * unhinted))
    hinted = (counts * np.minimum(rates - unhinted, 1 / floor_days)).sum()
    in_pages, in_changes = (each.astype(float) for each in in_bands)
    return _Demand(in_pages, in_changes, float(hinted), floor_days)
