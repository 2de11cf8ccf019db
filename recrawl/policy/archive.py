"""Keeps a growing archive of old stories from taking the visits that new pages need.

Each old story is worth little, but they keep coming. Left alone, together they would take ever more
of the budget, and the delay on everything else would grow with them.
"""

import math

import numpy as np

from recrawl.durations import DAY_S
from recrawl.policy.arrays import Floats
from recrawl.policy.pages import Pages

_AVERAGED_OVER_S = DAY_S  # there are fewer young stories at night


def archive_weight(weight: float, pages: Pages, now: float, gap_s: float) -> float:
    """The factor on the priority of settled pages from now on. `gap_s` has passed since it was set.

    It holds their share of the visits to the square root of their share of the changes. That is
    about what they would get if they were no more numerous than the other pages.
    """
    changes = pages.weight * pages.rate_per_day(now) * pages.belief["unannounced"]
    visits, settled = np.sqrt(changes), pages.settled  # the best visit rates, but for a factor
    wanted, others = visits[settled].sum(), visits[~settled].sum()
    target = 1.0
    if wanted and others:
        share = math.sqrt(changes[settled].sum() / changes.sum())
        target = min(share * others / max((1 - share) * wanted, 1e-12), 1.0) ** 2
    return float(weight * (target / weight) ** -math.expm1(-gap_s / _AVERAGED_OVER_S))


def max_intervals_s(pages: Pages, weight: float | Floats) -> Floats:
    """Each page's maximum interval. The default one grows for settled pages, as their waits do."""
    facts = pages.evidence.facts
    yields = pages.settled & ~facts["max_interval_is_set"] & ~facts["vital"]
    return np.asarray(facts["max_interval_s"] / np.where(yields, np.sqrt(weight), 1.0))
