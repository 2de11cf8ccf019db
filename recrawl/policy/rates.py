"""A page's Poisson rate, as a posterior over a grid of rates."""

import numpy as np

from recrawl.durations import DAY_S
from recrawl.policy.ageing import Clock
from recrawl.policy.arrays import Floats, Records, normalised

LOG_RATES = np.linspace(np.log(1e-5), np.log(300.0), 48)
RATES = np.exp(LOG_RATES)  # changes a day
STEP = float(LOG_RATES[1] - LOG_RATES[0])


def log_likelihood(memory: Records, clock: Clock) -> Floats:
    """Of each page's looks, at each rate."""
    windows, older = memory["windows"], memory["older"]
    used = windows["length_s"] > 0
    ends = np.where(used, windows["end"], memory["since"][:, None])
    marks = np.column_stack([memory["first_at"], memory["since"], memory["last_at"]])
    first, since, last = clock.read(marks).T
    lengths = clock.read(ends) - clock.read(ends - windows["length_s"])
    pace = (since - first) / np.maximum(memory["since"] - memory["first_at"], 1.0)
    quiet = np.maximum(last - since - lengths.sum(axis=1), 0) + older["quiet_s"] * pace
    exact = windows["exact"].sum(axis=1) + older["exact"]
    total = exact[:, None] * LOG_RATES - quiet[:, None] * RATES
    typical = older["length_s"] * pace / np.maximum(older["windows"], 1)
    total += older["windows"][:, None] * _log_chance(typical)
    pages, slots = np.nonzero(used & ~windows["exact"])
    np.add.at(total, pages, _log_chance(lengths[pages, slots]))
    return np.asarray(total)


def _log_chance(days: Floats) -> Floats:
    return np.log(-np.expm1(-np.maximum(days, 1e-3 / DAY_S)[:, None] * RATES))


def likelihood(memory: Records, clock: Clock) -> Floats:
    logs = log_likelihood(memory, clock)
    return normalised(np.exp(logs - logs.max(axis=1, keepdims=True)))


def quantile(posterior: Floats, level: float) -> Floats:
    """The rate below which `level` of each posterior lies, spreading each cell over its width."""
    below = np.cumsum(posterior, axis=1)
    cell = np.minimum((below < level).sum(axis=1), len(RATES) - 1)
    rows = np.arange(len(cell))
    past = (below[rows, cell] - level) / posterior[rows, cell]
    return np.asarray(np.exp(LOG_RATES[cell] + STEP * (0.5 - past)))
