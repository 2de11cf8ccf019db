"""Simulated sitemaps: one for each site, dating its pages more or less truthfully."""

from enum import StrEnum

import numpy as np

from recrawl.errors import UsageError
from recrawl.policy.arrays import Floats, Rows
from recrawl.sim.trace import Moments, Trace

_TOLD_WHEN_NOISY = 0.8


class Hints(StrEnum):
    NONE = "none"  # no sitemap
    HONEST = "honest"
    NOISY = "noisy"  # misses a fifth of the changes, and raises as many false alarms as true ones
    LYING = "lying"  # dates every page now
    FROZEN = "frozen"  # never moves a date

    @classmethod
    def named(cls, name: str) -> "Hints":
        if name.lower() not in tuple(cls):
            raise UsageError(f'"{name}" is not a kind of hints. Choose from {", ".join(cls)}')
        return cls(name.lower())


class Dates:
    """The `lastmod` that a sitemap gives each page at any time."""

    def __init__(self, trace: Trace, hints: Hints, seed: int) -> None:
        self._always_now = hints is Hints.LYING
        pages, at = trace.changes.pages, trace.changes.at
        if hints is Hints.NOISY:
            random = np.random.default_rng(seed)
            told = random.random(len(at)) < _TOLD_WHEN_NOISY
            alarmed = random.integers(len(trace.urls), size=told.sum())
            alarms = random.uniform(trace.appears_at[alarmed], trace.end)
            pages, at = np.append(pages[told], alarmed), np.append(at[told], alarms)
        elif hints is Hints.FROZEN:
            pages, at = pages[:0], at[:0]
        everyone = np.arange(len(trace.urls))
        self._claims = Moments.of(np.append(everyone, pages), np.append(trace.appears_at, at))
        self._keys = self._claims.keys()

    def of(self, pages: Rows, now: float) -> Floats:
        if self._always_now:
            return np.full(len(pages), now)
        latest = np.searchsorted(self._keys, pages + 1j * now, "right") - 1
        return np.asarray(self._claims.at[latest])
