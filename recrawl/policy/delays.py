"""How long the changes that were lately found had waited.

A visit seldom learns when a change happened. So each is spread over the time since the visit
before, by the page's own clock: a young story's edit most likely came early.
"""

import math

import numpy as np

from recrawl.durations import DAY_S, MINUTE_S
from recrawl.policy.arrays import Floats, Records
from recrawl.policy.bayes import MOST_CHANGES
from recrawl.policy.memory import source_number
from recrawl.policy.pages import Pages
from recrawl.policy.pooled import TRUSTED

_DELAYS_S = np.geomspace(MINUTE_S, 365 * DAY_S, 40)
# Of one budget: the changes that were found within each of those delays, as they stood `at`.
DELAYS = np.dtype([("at", "f8"), ("within", "f4", len(_DELAYS_S))])
_FADING_S = 3 * DAY_S
_ALWAYS_KEPT = 30.0  # changes; a slow site's record fades only as new ones come
_ENOUGH = 10.0


def found_within(pages: Pages, at: Floats, changed_at: Floats) -> Floats:
    """For pages whose visits found a change: how many had waited no longer than each delay.

    `pages` are as they were before those visits. `changed_at` is NaN where it is not known.
    """
    memory, belief, last_at = pages.evidence.memory, pages.belief, pages.last_visit_at
    marks = np.maximum(at[:, None] - np.append(0.0, _DELAYS_S), last_at[:, None])
    days = -np.diff(pages.clock.read(marks)).cumsum(axis=1)
    spread = np.divide(days, days[:, -1:], out=np.ones_like(days), where=days[:, -1:] > 0)

    is_dated = (belief["announced"] >= TRUSTED) & (memory["hint_source"] != source_number("teaser"))
    known_at = np.where(is_dated, memory["hint_at"], changed_at)[:, None]
    one = np.where(known_at > last_at[:, None], at[:, None] - known_at <= _DELAYS_S, spread)
    mean = np.clip(belief["rate"] * days[:, -1] * ~is_dated, 1e-9, MOST_CHANGES)
    others = mean / -np.expm1(-mean) - 1
    return np.asarray(one + others[:, None] * spread)


def added(record: Records | None, within: Floats, now: float) -> Records:
    """The record with these changes in it, and the earlier ones faded."""
    if record is not None:
        by_time = math.exp(-max(now - float(record["at"]), 0.0) / _FADING_S)
        by_count = (_ALWAYS_KEPT - within[-1]) / max(float(record["within"][-1]), 1e-9)
        within = within + record["within"] * min(max(by_time, by_count), 1.0)
    return np.array((now, within), DELAYS)


def median_s(record: Records | None) -> float | None:
    """None until there are enough changes to go by."""
    if record is None or (count := record["within"][-1]) < _ENOUGH:
        return None
    return float(np.interp(count / 2, record["within"], _DELAYS_S))
