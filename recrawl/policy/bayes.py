"""The default policy: visit where the expected gain under the posterior is greatest."""

from dataclasses import dataclass

import numpy as np

from recrawl.durations import DAY_S
from recrawl.policy import objectives
from recrawl.policy.arrays import Floats
from recrawl.policy.pages import Outlook, Pages
from recrawl.policy.rates import RATES

# However large the budget, a fetch has to be worth making. Either the page must have some chance of
# having changed, or its site must have had some news meanwhile. And the fetch must save some time:
# priorities count in this least saving.
LEAST_CHANCE = 0.01
LEAST_SITE_NEWS = 0.5
LEAST_GAIN_DAYS = 30 / DAY_S
_SPARE_PER_DAY = 1e-3  # enough to put the longest wait first, among visits on spare credit
_HINT_HORIZON_DAYS = 30.0
# No visit can tell this many changes from more, so what sets such pages apart is guesswork. Counted
# as equals, they take turns.
MOST_CHANGES = 25.0


@dataclass(frozen=True, slots=True)
class Bayes:
    gain: objectives.Gain = objectives.delay
    freshness_weight: float | Floats = 0.0  # of a day out of date, against the gain's own unit
    archive_weight: float | Floats = 1.0  # of settled pages, when they have to compete

    def priority(self, pages: Pages, now: Floats) -> Floats:
        outlook = pages.outlook(now).capped(MOST_CHANGES)
        gain = _expected(self.gain, pages, outlook)
        if np.any(self.freshness_weight):
            fresher = _expected(objectives.freshness, pages, outlook)
            gain = (gain + self.freshness_weight * fresher) / (1 + self.freshness_weight)
        # Changes found now would otherwise wait for the next visit, and the quieter the time ahead
        # than the time behind, the further off that is.
        gain *= outlook.expected / np.maximum(outlook.expected_next, 1e-12)
        priority = pages.weight * gain / LEAST_GAIN_DAYS
        # Settled pages that are worth a fetch stay so: they only stand further back in the queue.
        weight = np.where(pages.settled, self.archive_weight, 1.0)
        priority = np.minimum(priority, 1 + weight * (priority - 1))
        if pages.belief["announced"].any():
            priority += pages.weight * _hinted_gain(pages, now) / LEAST_GAIN_DAYS
        # Pages that no list vouches for are looked over daily, if nothing better wants the credit.
        unwatched_days = outlook.waited_days * pages.belief["unannounced"]
        lively = pages.belief["site_news_per_day"] * unwatched_days >= LEAST_SITE_NEWS
        spare = (lively & (unwatched_days >= 1)) * (1 + _SPARE_PER_DAY * unwatched_days)
        worthwhile = lively | (outlook.expected >= LEAST_CHANCE)
        return np.asarray(np.maximum(worthwhile * priority, spare))


def _hinted_gain(pages: Pages, now: Floats) -> Floats:
    """The days of delay saved by acting on a hint now, however recent the last visit.

    A hinted change needs a fetch sooner or later, so putting it off saves nothing until the next
    hint comes and one fetch serves both. The less a list is believed, the sooner that is.
    """
    believed = pages.belief["announced"]
    changes = pages.belief["rate"] * pages.own_days(now, _HINT_HORIZON_DAYS * DAY_S)
    days_to_next_hint = believed * _HINT_HORIZON_DAYS / (1 + changes)
    return np.asarray(believed * days_to_next_hint)


def _expected(gain: objectives.Gain, pages: Pages, outlook: Outlook) -> Floats:
    if gain is objectives.delay:  # linear in the rate, so the mean will do
        return gain(outlook.expected, outlook.waited_days)
    means = outlook.exposure_days[:, None] * RATES + outlook.certain[:, None]
    gains = gain(means, outlook.waited_days[:, None])
    return np.asarray(np.einsum("pr,pr->p", pages.belief["posterior"], gains))
