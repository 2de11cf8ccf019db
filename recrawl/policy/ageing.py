"""How a page's rate falls with its age: a multiplier for each doubling of age."""

import numpy as np

from recrawl.durations import DAY_S, MINUTE_S
from recrawl.policy.arrays import Floats

BINS = 16
_FIRST_DAYS = 15 * MINUTE_S / DAY_S
EDGES_DAYS = _FIRST_DAYS * (2.0 ** np.arange(BINS) - 1)  # the last bin, from 341 days, is open
_WIDTHS_DAYS = np.append(np.diff(EDGES_DAYS), np.inf)
# Until a site shows otherwise, the rate falls with the square root of age for the first month.
USUAL = (1 + 30 / (EDGES_DAYS + _FIRST_DAYS)) ** 0.5


class AgeClock:
    """Each page's own time, in days, which runs fast while the page is young."""

    def __init__(self, born_at: Floats, curves: Floats) -> None:
        self._dated = np.flatnonzero(~np.isnan(born_at))
        self._born_at = born_at[self._dated, None]
        self._curves = curves[self._dated]
        self._totals = np.zeros_like(self._curves)
        np.cumsum(self._curves[:, :-1] * _WIDTHS_DAYS[:-1], axis=1, out=self._totals[:, 1:])

    def read(self, at: Floats) -> Floats:
        """The reading at each time in a page's row. Only differences mean anything."""
        days = at / DAY_S
        if len(self._dated):
            age = (at[self._dated] - self._born_at) / DAY_S
            bins = np.minimum(np.log2(np.maximum(age, 0) / _FIRST_DAYS + 1), BINS - 1).astype(int)
            cells = bins + BINS * np.arange(len(bins))[:, None]
            within = (age - EDGES_DAYS[bins]) * self._curves.take(cells)
            days[self._dated] = self._totals.take(cells) + within
        return days


def days_in_bins(born_at: Floats, start: Floats, end: Floats) -> Floats:
    """How each span of time divides among the bins of age."""
    ages = np.stack([start - born_at, end - born_at]) / DAY_S
    within = np.clip(ages[..., None] - EDGES_DAYS, 0, _WIDTHS_DAYS)
    return np.asarray(within[1] - within[0])


def improved(curves: Floats, observed: Floats, expected: Floats) -> Floats:
    """One Newton step of a smoothed Poisson regression of each curve on the counts in its bins."""
    departure = np.log(curves / USUAL)
    curvature = _PENALTY + np.maximum(observed, expected)[:, :, None] * np.eye(BINS)
    slope = observed - expected - departure @ _PENALTY
    step = np.linalg.solve(curvature, slope[:, :, None])[:, :, 0]
    return np.asarray(curves * np.exp(np.clip(step, -1, 1)))


def _penalty() -> Floats:
    """Departures from the usual curve should be smooth, and vanish for pages of any great age."""
    slopes, bends = (np.diff(np.eye(BINS), order, axis=0) for order in (1, 2))
    anchor = np.diag(np.append(np.full(BINS - 1, 0.1), 10.0))
    return np.asarray(3 * slopes.T @ slopes + 9 * bends.T @ bends + anchor)


_PENALTY = _penalty()
