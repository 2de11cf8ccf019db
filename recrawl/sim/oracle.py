"""A policy that is told each page's true mean rate, which only a replay can do."""

from dataclasses import dataclass

import numpy as np

from recrawl.durations import DAY_S
from recrawl.policy.arrays import Floats
from recrawl.policy.bayes import LEAST_GAIN_DAYS
from recrawl.policy.objectives import Gain
from recrawl.policy.pages import Pages
from recrawl.sim.course import ReplayCourse
from recrawl.sim.trace import Trace


@dataclass(frozen=True, slots=True)
class TrueRates:
    rates_per_day: Floats  # by page id
    gain: Gain

    def priority(self, pages: Pages, now: Floats) -> Floats:
        days = pages.waited_s(now) / DAY_S
        rates = self.rates_per_day[pages.evidence.facts["page_id"]]
        return self.gain(rates * days, days) / LEAST_GAIN_DAYS


def true_rates(trace: Trace, course: ReplayCourse, gain: Gain, page_ids: int) -> TrueRates:
    """The policy for a trace. In a real one, each page gets the rate that it proved to have."""
    rates = trace.rates_per_day
    if rates is None:
        counts = np.bincount(course.changes.pages, minlength=len(trace.urls))
        rates = counts * DAY_S / np.maximum(course.end_at - course.first_at, 1.0)
    return TrueRates(np.pad(rates, (0, page_ids - len(rates))), gain)
