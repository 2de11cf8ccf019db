"""Other crawlers' rules, and the textbook's, for comparison."""

from dataclasses import dataclass

import numpy as np

from recrawl.durations import DAY_S, HOUR_S, MINUTE_S
from recrawl.policy import objectives
from recrawl.policy.arrays import Flags, Floats
from recrawl.policy.bayes import LEAST_GAIN_DAYS
from recrawl.policy.pages import Pages


def bias_reduced_rate(changes: Floats, revisits: Floats, interval: Floats) -> Floats:
    """Cho and Garcia-Molina's estimate from evenly spaced revisits, per unit of `interval`."""
    return np.asarray(-np.log((revisits - changes + 0.5) / (revisits + 0.5)) / interval)


def _point_estimate(pages: Pages) -> Floats:
    watched_days = (pages.last_visit_at - pages.evidence.memory["first_at"]) / DAY_S
    interval_days = np.maximum(watched_days / np.maximum(pages.revisits, 1), 1e-9)
    return bias_reduced_rate(pages.changes, pages.revisits, interval_days)


def _measured_first(pages: Pages, now: Floats, priority: Floats) -> Floats:
    """A point estimate needs a revisit to start from, so pages with none go first after a day."""
    waited_days = pages.waited_s(now) / DAY_S
    return np.where(pages.revisits > 0, priority, 1e9 * waited_days * (waited_days >= 1))


class Uniform:
    """Round robin: the page that has waited longest."""

    def priority(self, pages: Pages, now: Floats) -> Floats:
        return pages.waited_s(now)


class Proportional:
    """Visits in proportion to the point estimate of the rate."""

    def priority(self, pages: Pages, now: Floats) -> Floats:
        return _measured_first(pages, now, _point_estimate(pages) * pages.waited_s(now))


class Cho:
    """The point estimate, with the allocation that would be best for freshness if it were true."""

    def priority(self, pages: Pages, now: Floats) -> Floats:
        days = pages.waited_s(now) / DAY_S
        gain = objectives.freshness(_point_estimate(pages) * days, days)
        return _measured_first(pages, now, pages.weight * gain / LEAST_GAIN_DAYS)


@dataclass(frozen=True, slots=True)
class Nutch:
    """Apache Nutch's AdaptiveFetchSchedule, with its default settings."""

    first_s: float = 30 * DAY_S
    shortest_s: float = MINUTE_S
    longest_s: float = 365 * DAY_S
    on_change: float = 0.8
    otherwise: float = 1.4
    sync: float = 0.3

    def priority(self, pages: Pages, now: Floats) -> Floats:
        head_start_s = self.sync * (pages.last_visit_at - pages.last_change_at)
        interval_s = _or(pages.interval_s, self.first_s) - head_start_s
        return np.asarray(pages.waited_s(now) / np.maximum(interval_s, self.shortest_s))

    def adapt(self, interval_s: Floats, changed: Flags, quiet_s: Floats) -> Floats:
        scaled = _or(interval_s, self.first_s) * np.where(changed, self.on_change, self.otherwise)
        return np.clip(np.maximum(scaled, quiet_s), self.shortest_s, self.longest_s)


@dataclass(frozen=True, slots=True)
class StormCrawler:
    """Apache StormCrawler's AdaptiveScheduler, with its default settings."""

    first_s: float = DAY_S
    shortest_s: float = HOUR_S
    longest_s: float = 14 * DAY_S

    def priority(self, pages: Pages, now: Floats) -> Floats:
        return pages.waited_s(now) / _or(pages.interval_s, self.first_s)

    def adapt(self, interval_s: Floats, changed: Flags, quiet_s: Floats) -> Floats:
        before = _or(interval_s, self.first_s)
        after = np.where(changed, (before + self.shortest_s) / 2, 1.5 * before)
        return np.clip(after, self.shortest_s, self.longest_s)


class NewsDiffs:
    """NewsDiffs' ladder: the longer since a page changed, the longer between visits."""

    _QUIET_S = np.array([3 * HOUR_S, DAY_S, 7 * DAY_S, 30 * DAY_S])
    _INTERVALS_S = np.array([15 * MINUTE_S, HOUR_S, 3 * HOUR_S, 3 * DAY_S, 30 * DAY_S])

    def priority(self, pages: Pages, now: Floats) -> Floats:
        rung = np.searchsorted(self._QUIET_S, pages.last_visit_at - pages.last_change_at, "right")
        return np.asarray(pages.waited_s(now) / self._INTERVALS_S[rung])


def _or(interval_s: Floats, first_s: float) -> Floats:
    return np.where(interval_s > 0, interval_s, first_s)
