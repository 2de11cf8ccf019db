"""Published results for pages that change 1 to 5 times a day, with 5 fetches a day."""

import numpy as np
import pytest

from recrawl.policy import objectives, rates
from recrawl.policy.ageing import BINS, AgeClock
from recrawl.policy.baselines import bias_reduced_rate
from recrawl.policy.memory import unpack
from tests.policy.pages import HOUR, START, page, seen

RATES = np.arange(1.0, 6.0)


def bisect(is_too_low, low, high):
    for _ in range(60):
        middle = np.sqrt(low * high)
        too_low = is_too_low(middle)
        low, high = np.where(too_low, middle, low), np.where(too_low, high, middle)
    return high


def frequencies(gain):
    """Visit each page when its gain reaches the price at which the budget is just spent."""

    def at(price):
        days = bisect(lambda d: gain(RATES * d, d) < price, np.full(5, 1e-3), np.full(5, 1e9))
        return 1 / days

    return at(bisect(lambda price: at(price).sum() > 5, 1e-6, 1e6))


@pytest.mark.parametrize(
    ("objective", "published"),
    [
        ("freshness", [1.1499, 1.3584, 1.3538, 1.1379, 0]),
        ("age", [0.8349, 0.9679, 1.0335, 1.0706, 1.0931]),
        ("harmonic", [0.7829, 0.9472, 1.0372, 1.0956, 1.1371]),
        ("delay", 5 * np.sqrt(RATES) / np.sqrt(RATES).sum()),
    ],
)
def test_equal_gains_give_the_optimal_frequencies(objective, published):
    assert frequencies(objectives.OBJECTIVES[objective]) == pytest.approx(published, abs=1e-4)


def test_freshness_of_optimal_uniform_and_proportional_visits():
    allocations = (frequencies(objectives.freshness), np.ones(5), RATES / 3)
    fresh = [1 - objectives.stale_share(RATES / each).mean() for each in allocations]
    assert fresh == pytest.approx([0.3739, 0.3651, 0.3167], abs=1e-4)


def test_bias_reduced_estimate():
    assert bias_reduced_rate(np.array(6), np.array(10), np.array(1)) == pytest.approx(0.8473, 1e-4)


def test_the_likelihood_of_irregular_looks_peaks_at_the_published_rate():
    tracked = seen(page(), START, None)
    for hours, changed in ((6, True), (10, False), (13, True), (20, False)):
        tracked = seen(tracked, START + hours * HOUR, changed)
    per_hour = np.linspace(0.1, 0.2, 100_001)
    clock = AgeClock(np.array([np.nan]), np.ones((1, BINS)))
    logs = rates.likelihood(unpack([tracked.memory]), clock, 24 * per_hour).total()
    assert per_hour[logs.argmax()] == pytest.approx(0.13329, abs=1e-5)
