"""A page's Poisson rate, as a posterior over a grid of rates.

Two accounts of a page compete. A steady page keeps one rate. A restless page may take a new rate
whenever it changes, which is how flicker starts and stops and how a dormant page wakes up. The
posterior weighs the two by how well each explains the page's looks.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from recrawl.policy.ageing import AgeClock
from recrawl.policy.arrays import Floats, Records, Rows, decayed, from_logs, normalised, sum_by
from recrawl.policy.memory import WINDOWS

LOG_RATES = np.linspace(np.log(1e-5), np.log(300.0), 40)
RATES = np.exp(LOG_RATES)  # changes a day
_ONES = np.ones(len(RATES))
_STEP = float(LOG_RATES[1] - LOG_RATES[0])
_JUMP_CHANCE = 0.3  # that a restless page takes a new rate at a change
_MOST_RESTLESS = 0.75  # however restless a page looks, its long-run rate keeps some say
_SHORTEST_DAYS = 1e-7  # shorter windows would be lost to rounding at the lowest rate


def spread(width: float) -> Floats:
    """The matrix that blurs a distribution by `width` in the log of the rate."""
    distance = (LOG_RATES[:, None] - LOG_RATES) / width
    return normalised((1 + distance**2 / 100) ** -50.5)


_JUMP = spread(1.2)


@dataclass(frozen=True, slots=True)
class Likelihood:
    """The log-likelihood of some pages' looks at each rate, piece by piece."""

    older: Floats  # a row a page: all that came before its windows
    pages: Rows  # a row a window, here and in the next three
    slots: Rows  # its place among its page's windows; the rows are in this order
    days: Floats  # the window's length on its page's clock
    windows: Floats  # the window together with the quiet before it
    since: Floats  # a row a page: the quiet since its newest window

    def total(self) -> Floats:
        return self.older + sum_by(self.pages, self.windows, len(self.older)) + self.since


def likelihood(memory: Records, clock: AgeClock, rates: Floats = RATES) -> Likelihood:
    depth = max(int((memory["windows"]["length_s"] > 0).any(axis=0).sum()), 1)
    windows, older = memory["windows"][:, :depth], memory["older"]
    used = windows["length_s"] > 0
    ends = np.where(used, windows["end"], memory["since"][:, None])
    # Columns run back in time, so that a quiet stretch lies between a start and the end beside it.
    starts = np.column_stack([memory["last_at"], ends - windows["length_s"]])
    ends = np.column_stack([ends, memory["since"]])
    readings = clock.read(np.column_stack([starts, ends, memory["first_at"]]))
    start_days, end_days = readings[:, : depth + 1], readings[:, depth + 1 : -1]
    blind_s = np.column_stack([memory["blind_s"], windows["blind_s"]])
    judged = np.maximum(1 - blind_s / np.maximum(starts - ends, 1e-3), 0)
    quiet = np.maximum(start_days - end_days, 0) * judged

    slots, pages = np.nonzero(used.T)
    days = end_days[pages, slots] - start_days[pages, slots + 1]
    found = _log_chance(days, rates)
    found[windows["exact"][pages, slots]] = np.log(rates)
    found -= quiet[pages, slots + 1, None] * rates

    before = np.zeros((len(memory), len(rates)))
    rows = np.flatnonzero(memory["since"] > memory["first_at"])
    if len(rows):
        older, span_s = older[rows], (memory["since"] - memory["first_at"])[rows]
        days_per_s = (end_days[rows, -1] - readings[rows, -1]) / span_s
        typical = older["length_s"] * days_per_s / np.maximum(older["windows"], 1e-3)
        before[rows] = (
            older["windows"][:, None] * _log_chance(typical, rates)
            + older["exact"][:, None] * np.log(rates)
            - (older["quiet_s"] * days_per_s)[:, None] * rates
        )
    return Likelihood(before, pages, slots, days, found, -quiet[:, :1] * rates)


def _log_chance(days: Floats, rates: Floats) -> Floats:
    """Of at least one change."""
    return np.log(1 - decayed(np.maximum(days, _SHORTEST_DAYS)[:, None] * rates))


@dataclass(frozen=True, slots=True)
class Posterior:
    now: Floats  # a distribution over RATES for each page
    long_run_rate: Floats  # its mean if the page is steady
    restless: Floats  # the chance that it is not
    steadiness: Floats  # how many times likelier its looks are if it is steady


def posterior(looks: Likelihood, prior: Floats, restless_share: Floats) -> Posterior:
    start = from_logs(np.log(prior) + looks.older)
    # Both accounts are scored against the same scaled pieces, so the scales cancel.
    windows, since = (x - x.max(axis=1, keepdims=True) for x in (looks.windows, looks.since))
    together = sum_by(looks.pages, windows, len(prior)) + since
    best = together.max(axis=1)
    steady, steady_fit = _updated(start, decayed(best[:, None] - together))

    moving, fresh, chances = start, _JUMP_CHANCE * prior @ _JUMP, decayed(-windows)
    fits = np.empty(len(windows))
    bounds = np.searchsorted(looks.slots, np.arange(WINDOWS + 1)).tolist()
    for first, last in reversed(list(itertools.pairwise(bounds))):
        if first < last:
            rows = looks.pages[first:last]
            after, fits[first:last] = _updated(moving[rows], chances[first:last])
            moving[rows] = (1 - _JUMP_CHANCE) * after + fresh[rows]
    moving, fit = _updated(moving, decayed(-since))
    moving_log_fit = np.log(fit) + np.bincount(looks.pages, np.log(fits), len(prior))

    steadiness = np.exp(np.clip(np.log(steady_fit) + best - moving_log_fit, -50, 50))
    restless = restless_chance(restless_share, steadiness)
    mixed = steady + _MOST_RESTLESS * restless[:, None] * (moving - steady)
    return Posterior(mixed, steady @ RATES, restless, steadiness)


def restless_chance(share: Floats, steadiness: Floats) -> Floats:
    return share / (share + (1 - share) * steadiness)


def _updated(belief: Floats, chances: Floats) -> tuple[Floats, Floats]:
    """Bayes' rule: the new belief, and the chance that the old one gave the evidence."""
    weights = belief * chances
    total = weights @ _ONES
    return weights / total[:, None], total


def quantile(distributions: Floats, level: float) -> Floats:
    """The rate below which `level` of each row lies, spreading each cell over its width."""
    below = np.cumsum(distributions, axis=1)
    cell = np.minimum((below < level).sum(axis=1), len(RATES) - 1)
    rows = np.arange(len(cell))
    past = (below[rows, cell] - level) / distributions[rows, cell]
    return np.asarray(np.exp(LOG_RATES[cell] + _STEP * (0.5 - past)))


def gamma_shape(expected: Floats, no_change: Floats) -> Floats:
    """The k for which `(1 + expected / k) ** -k` is the chance `no_change`."""
    low, high = np.full(len(expected), 1e-3), np.full(len(expected), 1e3)
    for _ in range(16):
        shape = np.sqrt(low * high)
        too_low = (1 + expected / shape) ** -shape > no_change
        low, high = np.where(too_low, shape, low), np.where(too_low, high, shape)
    return np.asarray(np.sqrt(low * high))
