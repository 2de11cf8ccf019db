import numpy as np
import pytest

from recrawl.sim import Setup, world
from tests.sim.driver import runs

DAY = 86400.0


@pytest.mark.parametrize(("rate_per_day", "budget"), [(0.01, 30), (0.2, 80)])
def test_intervals_and_freshness_are_true_on_a_poisson_site(rate_per_day, budget):
    trace = world("poisson", pages=400, days=60, rate_per_day=rate_per_day, seed=1)
    pages, at, errors = trace.changes.pages, trace.changes.at, []
    for number, run in enumerate(runs(trace, Setup(budget, DAY))):
        if number >= 20 and number % 4 == 0:
            stale = len(set(pages[(at > run.last_at[pages]) & (at <= run.now)])) / len(trace.urls)
            estimate = run.scheduler.freshness(run.pages, run.now).expected_freshness
            errors.append(estimate - (1 - stale))
    assert abs(np.mean(errors)) < 0.03

    forecasts = run.scheduler.forecast(run.pages, run.now, "pool")
    pairs = zip(forecasts, trace.rates_per_day, strict=True)
    assert 0.85 <= np.mean([f.rate_low <= rate <= f.rate_high for f, rate in pairs]) <= 0.95
