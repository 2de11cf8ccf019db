"""A guard for the delay objective, which left alone would spend too much on the busiest pages.

Those are out of date again at once, while the copies of slower pages go stale for lack of visits.
So freshness is given more weight for as long as the pool is much staler than under round robin.
"""

import math

import numpy as np

from recrawl.policy.objectives import stale_share
from recrawl.policy.pages import Pages
from recrawl.policy.rates import RATES

_TOLERATED = 1.12  # times round robin's share of stale copies
_RESPONSE = 40.0  # change in the log of the weight, for each round and unit of excess
_MOST_EXCESS = 0.025  # so that the large, brief excess of a crawl's first rounds does little
_HEAVIEST = 100.0


def freshness_weight(
    weight: float, pages: Pages, now: float, round_s: float, gap_s: float
) -> float:
    """The weight from now on. `gap_s` has passed since it was last set."""
    posterior, importance = pages.belief["posterior"], pages.weight
    since = np.fmax(now - round_s, pages.born_at)
    even = stale_share(pages.own_days(since, now - since)[:, None] * RATES)
    stale_if_even = float(importance @ np.einsum("pr,pr->p", posterior, even))
    # Midway through the gap, since copies are at their stalest just before a run.
    stale = float(importance @ pages.change_chance(now - gap_s / 2))
    excess = min(stale / max(stale_if_even, 1e-12) - _TOLERATED, _MOST_EXCESS)
    moved = math.log1p(weight) + _RESPONSE * excess * min(gap_s / round_s, 1.0)
    return min(math.expm1(max(moved, 0.0)), _HEAVIEST)
