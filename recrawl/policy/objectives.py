"""What a visit gains, under each objective, for a Poisson page.

Each function takes the mean number of changes during a wait, and the wait in days. It gives the
loss that one more visit would save if all waits were that long, so the visits that make the
objective least are those that make this gain equal for all pages.
"""

from collections.abc import Callable

import numpy as np

from recrawl.policy.arrays import Floats, decayed

Gain = Callable[[Floats, Floats], Floats]


def delay(mean: Floats, days: Floats) -> Floats:
    """Days between each change and the visit that finds it."""
    return mean * days / 2


def freshness(mean: Floats, days: Floats) -> Floats:
    """Days for which the stored copy is out of date (Cho and Garcia-Molina)."""
    safe = np.maximum(mean, 1e-6)
    unchanged = decayed(safe)
    return np.asarray(days * np.minimum((1 - unchanged) / safe - unchanged, mean / 2))


def age(mean: Floats, days: Floats) -> Floats:
    """Days out of date, weighted by the hours since the copy became so."""
    safe = np.maximum(mean, 1e-3)
    share = np.where(mean < 1e-3, mean / 3, 0.5 - freshness(safe, np.ones(1)) / safe)
    return np.asarray(24 * days**2 * share)


def harmonic(mean: Floats, days: Floats) -> Floats:
    """Days out of date, with the nth missed change counting 1/n (Kolobov and others)."""
    return days * mean / (1 + mean) / 2


OBJECTIVES: dict[str, Gain] = {gain.__name__: gain for gain in (delay, freshness, age, harmonic)}


def stale_share(mean: Floats) -> Floats:
    """The share of a wait for which the copy is out of date, which is also its age at the end."""
    mean = np.maximum(mean, 1e-6)
    return np.asarray(1 - (1 - decayed(mean)) / mean)
