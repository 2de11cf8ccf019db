"""How a page's rate falls with its age: two multipliers for each doubling of age."""

import numpy as np

from recrawl.durations import DAY_S, MINUTE_S
from recrawl.policy import rhythm
from recrawl.policy.arrays import Floats, Rows, Times

_PER_DOUBLING = 2
BINS = 15 * _PER_DOUBLING + 1
_FIRST_DAYS = 15 * MINUTE_S / DAY_S
EDGES_DAYS = _FIRST_DAYS * (
    2.0 ** (np.arange(BINS) / _PER_DOUBLING) - 1
)  # the last bin, from 341 days, is open
_WIDTHS_DAYS = np.append(np.diff(EDGES_DAYS), np.inf)
# Until a site shows otherwise, the rate falls with the square root of age for the first month.
USUAL = (1 + 30 / (EDGES_DAYS + _FIRST_DAYS)) ** 0.5
_SLOPE_COST = 0.25  # of departures from it, in the log of the likelihood
_BEND_COST = 10.0
_DAMPING = 0.01  # keeps a step small where there is no evidence at all


class AgeClock:
    """Each page's own time, in days, which runs fast while the page is young.

    A page of unknown age counts as old. Ages are in the site's time, which runs fast in its busy
    hours: a story that appears late at night is still young in the morning.
    """

    def __init__(self, born_at: Floats, curves: Floats, rhythms: Floats | None = None) -> None:
        self._when_old = curves[:, -1:]
        rhythms = np.zeros((len(born_at), rhythm.WAVES)) if rhythms is None else rhythms
        self.site_days = rhythm.SiteTime(rhythms).days
        self._dated = np.flatnonzero(~np.isnan(born_at))
        self._born_days = self.site_days(born_at[self._dated, None], self._dated)
        self._curves = curves[self._dated]
        self._totals = np.zeros_like(self._curves)
        np.cumsum(self._curves[:, :-1] * _WIDTHS_DAYS[:-1], axis=1, out=self._totals[:, 1:])

    def read(self, at: Floats) -> Floats:
        """The reading at each time in a page's row. Only differences mean anything."""
        days = self.site_days(at)
        age = days[self._dated] - self._born_days
        days *= self._when_old
        if len(self._dated):
            bins = _bins(age)
            cells = bins + BINS * np.arange(len(bins))[:, None]
            within = (age - EDGES_DAYS[bins]) * self._curves.take(cells)
            days[self._dated] = self._totals.take(cells) + within
        return days


def multipliers(born_at: Floats, curves: Floats, now: Times) -> Floats:
    """Each page's curve at its present age."""
    age_days = np.nan_to_num((now - born_at) / DAY_S, nan=2 * EDGES_DAYS[-1])
    return np.asarray(curves[np.arange(len(curves)), _bins(age_days)])


def _bins(age_days: Floats) -> Rows:
    doublings = np.log2(np.maximum(age_days, 0) / _FIRST_DAYS + 1)
    return np.asarray(np.minimum(_PER_DOUBLING * doublings, BINS - 1).astype(np.intp))


def days_in_bins(born_at: Floats, start: Floats, end: Floats) -> Floats:
    """How each span of time divides among the bins of age."""
    born_at = np.where(np.isnan(born_at), start - EDGES_DAYS[-1] * DAY_S, born_at)
    ages = np.stack([start - born_at, end - born_at]) / DAY_S
    within = np.clip(ages[..., None] - EDGES_DAYS, 0, _WIDTHS_DAYS)
    return np.asarray(within[1] - within[0])


def improved(curves: Floats, observed: Floats, expected: Floats) -> Floats:
    """One Newton step of a smoothed Poisson regression of each curve on the counts in its bins."""
    departure = np.log(curves / USUAL)
    curvature = _PENALTY + (np.maximum(observed, expected) + _DAMPING)[:, :, None] * np.eye(BINS)
    slope = observed - expected - departure @ _PENALTY
    step = np.linalg.solve(curvature, slope[:, :, None])[:, :, 0]
    return np.asarray(curves * np.exp(np.clip(step, -1, 1)))


def _penalty() -> Floats:
    """Departures from the usual curve should be smooth, and so carry on where evidence ends."""
    slopes, bends = (np.diff(np.eye(BINS), order, axis=0) for order in (1, 2))
    return np.asarray(_SLOPE_COST * slopes.T @ slopes + _BEND_COST * bends.T @ bends)


_PENALTY = _penalty()
