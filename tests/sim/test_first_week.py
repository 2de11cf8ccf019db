"""A new crawl against round robin, on small made-up sites."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.first_weeks import delays_h
from recrawl.model.document import Kind
from recrawl.sim import Setup, simulate, world

HOUR, DAY = 3600.0, 86400.0


@pytest.mark.parametrize(("wake_s", "share"), [(3 * HOUR, 0.05), (3 * HOUR, 0.3), (DAY, 0.3)])
def test_busy_pages_wait_no_longer_than_under_round_robin(wake_s, share):
    week = world("poisson", pages=80, days=7, rate_per_day=5, seed=1)
    kinds = tuple(Kind.ARTICLE if number % 40 == 0 else Kind.FEED for number in range(80))
    (ours, even), spent = delays_h(replace(week, kinds=kinds), wake_s, share)
    assert spent > 0.9
    assert (ours < 1.05 * even).all()


def test_the_budget_is_spent_from_the_first_day():
    week = world("poisson", pages=80, days=4, rate_per_day=5)
    times = np.array([at for _, at in simulate(week, Setup(240, 2 * HOUR)).visits])
    per_day = np.bincount(((times - week.appears_at[0] - 1) // DAY).astype(int))[:3]
    assert per_day == pytest.approx(240, 0.1)
