"""The default policy: visit where the expected gain under the posterior is greatest."""

from dataclasses import dataclass

import numpy as np

from recrawl.durations import DAY_S
from recrawl.policy import objectives
from recrawl.policy.arrays import Floats
from recrawl.policy.pages import Outlook, Pages
from recrawl.policy.rates import RATES

# However large the budget, a fetch has to be worth making: it must have a chance of finding a
# change, and must save some time. Priorities count in this least saving.
LEAST_CHANCE = 0.01
LEAST_GAIN_DAYS = 30 / DAY_S


@dataclass(frozen=True, slots=True)
class Bayes:
    gain: objectives.Gain = objectives.delay
    freshness_weight: float | Floats = 0.0  # of a day out of date, against the gain's own unit

    def priority(self, pages: Pages, now: Floats) -> Floats:
        outlook = pages.outlook(now)
        gain = _expected(self.gain, pages, outlook)
        if np.any(self.freshness_weight):
            fresher = _expected(objectives.freshness, pages, outlook)
            gain = (gain + self.freshness_weight * fresher) / (1 + self.freshness_weight)
        # Changes found now would otherwise wait for the next visit, and the quieter the time ahead
        # than the time behind, the further off that is.
        gain *= outlook.expected / np.maximum(outlook.expected_next, 1e-12)
        worthwhile = outlook.expected >= LEAST_CHANCE
        return np.asarray(worthwhile * pages.weight * gain / LEAST_GAIN_DAYS)


def _expected(gain: objectives.Gain, pages: Pages, outlook: Outlook) -> Floats:
    if gain is objectives.delay:  # linear in the rate, so the mean will do
        return gain(outlook.expected, outlook.waited_days)
    means = outlook.exposure_days[:, None] * RATES + outlook.certain[:, None]
    gains = gain(means, outlook.waited_days[:, None])
    return np.asarray(np.einsum("pr,pr->p", pages.belief["posterior"], gains))
