import numpy as np
import pytest

from recrawl.sim import Setup, world
from tests.sim.driver import runs

DAY = 86400.0


def measure(trace, budget):
    """The share of true rates inside their intervals, and the mean error of expected freshness."""
    pages, at, errors = trace.changes.pages, trace.changes.at, []
    for number, run in enumerate(runs(trace, Setup(budget, 2 * DAY))):
        if number >= 10 and number % 2 == 0:
            stale = len(set(pages[(at > run.last_at[pages]) & (at <= run.now)])) / len(trace.urls)
            (estimate,) = run.scheduler.freshness(run.pages, run.now).values()
            errors.append(estimate.expected_freshness - (1 - stale))
    forecasts = run.scheduler.forecast(run.pages, run.now, ["pool"])
    pairs = zip(forecasts, trace.rates_per_day, strict=True)
    return np.mean([f.rate_low <= rate <= f.rate_high for f, rate in pairs]), np.mean(errors)


@pytest.mark.slow
def test_intervals_and_freshness_are_true_on_poisson_sites():
    # The pages of a site share a prior and so err together: coverage is a property of many sites.
    sites = [
        measure(world("poisson", pages=300, days=60, rate_per_day=rate, seed=seed), budget)
        for seed, (rate, budget) in enumerate([(0.01, 40), (0.01, 40), (0.05, 60), (0.2, 100)])
    ]
    covered, errors = np.transpose(sites)
    assert 0.85 <= covered.mean() <= 0.95
    assert np.abs(errors).max() < 0.03
