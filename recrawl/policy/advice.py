"""The delay that a budget gives, and the budget and time between runs that would halve it.

Pages are sorted into bands by their rate. For the least delay, a page's interval is a scale, common
to all, over the square root of its rate. Each scale thus has a cost and a delay.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from recrawl.durations import DAY_S, HOUR_S
from recrawl.model.revisit import Advice, Wake
from recrawl.policy.arrays import Flags, Floats
from recrawl.policy.bayes import LEAST_CHANCE, LEAST_GAIN_DAYS, LEAST_SITE_NEWS
from recrawl.policy.market import usable_per_day
from recrawl.policy.pages import Pages

_BANDS = np.geomspace(1e-6, 1e3, 64)  # changes a day, times the page's weight
_SCALES = math.sqrt(2 * LEAST_GAIN_DAYS) * np.geomspace(1, 1e4, 60)  # from the least worth a fetch
_MOMENTS_AGO_S = np.arange(0, DAY_S, 3 * HOUR_S)  # a day of them, or advice would vary by the hour
_SPEED_UPS = (1, 2, 3, 4)
_NEAREST_TO_THE_FLOOR = 1.1  # the last tenth of the way to the least possible delay costs too much
_MANY_OVERWRITTEN = 0.25  # of all versions, for want of budget


@dataclass(frozen=True, slots=True)
class _Demand:
    """What a pool's pages ask of its budget."""

    pages: Floats  # in each band
    counted: Floats  # those of them whose changes count
    changes: Floats  # a day in each band, that only a visit can find
    hinted: float  # changes a day that a list tells of: each takes one fetch, at the next run
    worthless_days: Floats  # in each band, the wait before which no budget would pay for a visit
    floor_days: float  # the shortest interval

    def intervals(self, scales: Floats) -> Floats:
        """Days between visits, with a row for each scale."""
        shortest_days = np.maximum(self.worthless_days, self.floor_days)
        return np.asarray(np.maximum(scales[:, None] / np.sqrt(_BANDS), shortest_days))

    def costs(self) -> Floats:
        return np.asarray((self.pages / self.intervals(_SCALES)).sum(axis=1) + self.hinted)

    def found_within(self, days: Floats | float, intervals: Floats) -> Floats:
        """The share of changes, for each row of `days` or of `intervals`."""
        days = np.reshape(days, (-1, 1))
        found = np.minimum(days / intervals, 1) @ self.changes
        found += self.hinted * np.minimum(days[:, 0] / self.floor_days, 1)
        return np.asarray(found / (self.changes.sum() + self.hinted))

    def captured(self, intervals: Floats) -> float:
        """The share of versions that a visit sees before they are replaced."""
        means = self.changes / np.maximum(self.counted, 1e-9) * intervals
        seen = self.counted * -np.expm1(-means) / intervals
        return float((seen.sum() + self.hinted) / (self.changes.sum() + self.hinted))


def advise(
    pages: Pages, stands_for: Floats, counted: Flags, wake: Wake, seen_s: float | None
) -> Advice | None:
    """Advice in revisits a day. Each of `pages` stands for that many of the pool's.

    All of them take visits, and the delay is that of the changes to the `counted` ones. The bands
    tell better how a delay moves than what it is, so `seen_s` is given in place of theirs.
    None if no change is expected of the counted ones.
    """
    shortest_s = float(np.median(pages.evidence.facts["min_interval_s"]))
    floor_days = max(wake.next_in_s, shortest_s) / DAY_S
    demand = _demand(pages, stands_for, counted, wake.now, floor_days)
    if not demand.changes.sum() + demand.hinted:
        return None
    scale = np.interp(-usable_per_day(wake), -demand.costs(), _SCALES)
    intervals = demand.intervals(np.array([scale]))
    delays = np.geomspace(floor_days / 4, intervals.max(), 200)
    delay_days = float(np.interp(0.5, demand.found_within(delays, intervals), delays))
    delay_s = seen_s or delay_days * DAY_S
    lost = demand.captured(demand.intervals(_SCALES[:1])) - demand.captured(intervals)
    is_harmful = delay_s > DAY_S or lost > _MANY_OVERWRITTEN

    for speed_up in _SPEED_UPS:
        gap_s = wake.next_in_s / speed_up
        faster = replace(demand, floor_days=max(gap_s, shortest_s) / DAY_S)
        shares = faster.found_within(delay_days / 2, faster.intervals(_SCALES))
        if delay_days > _NEAREST_TO_THE_FLOOR * faster.floor_days and shares[0] >= 0.5:
            budget = math.ceil(np.interp(-0.5, -shares, faster.costs()))
            every_s = None if speed_up == 1 else gap_s
            return Advice(delay_s, budget, every_s, urgent=is_harmful and not every_s)
    return Advice(delay_s)


def _demand(
    pages: Pages, stands_for: Floats, counted: Flags, now: float, floor_days: float
) -> _Demand:
    moments = now - _MOMENTS_AGO_S
    rates = np.array([pages.rate_per_day(at) for at in moments])
    counts = (moments[:, None] >= pages.evidence.memory["first_at"]) * stands_for / len(moments)
    unhinted = rates * pages.belief["unannounced"]
    bands = np.searchsorted(np.sqrt(_BANDS[1:] * _BANDS[:-1]), unhinted * pages.weight).ravel()

    def by_band(amounts: Floats | Flags) -> Floats:
        return np.bincount(bands, (counts * amounts).ravel(), len(_BANDS)).astype(float)

    in_bands = by_band(np.ones(len(pages)))
    site_news = by_band(pages.belief["site_news_per_day"] * pages.belief["unannounced"])
    lively_days = LEAST_SITE_NEWS * in_bands / np.maximum(site_news, 1e-9)
    return _Demand(
        pages=in_bands,
        counted=by_band(counted),
        changes=by_band(counted * unhinted),
        hinted=float((counts * counted * np.minimum(rates - unhinted, 1 / floor_days)).sum()),
        worthless_days=np.minimum(LEAST_CHANCE / _BANDS, lively_days),
        floor_days=floor_days,
    )
