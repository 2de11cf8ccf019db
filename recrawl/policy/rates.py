"""A page's Poisson rate, as a posterior over a grid of rates.

Two accounts of a page compete. A steady page keeps one rate. A restless page may take a new rate
whenever it changes, which is how flicker starts and stops and how a dormant page wakes up. The
posterior weighs the two by how well each explains the page's looks.
"""

from dataclasses import dataclass

import numpy as np

from recrawl.policy.ageing import Clock
from recrawl.policy.arrays import Floats, Records, Rows, from_logs, normalised, sum_by

LOG_RATES = np.linspace(np.log(1e-5), np.log(300.0), 40)
RATES = np.exp(LOG_RATES)  # changes a day
_STEP = float(LOG_RATES[1] - LOG_RATES[0])
_JUMP_CHANCE = 0.3  # that a restless page takes a new rate at a change
_MOST_RESTLESS = 0.75  # however restless a page looks, its long-run rate keeps some say
_SHORTEST_DAYS = 1e-9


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
    slots: Rows
    days: Floats  # the window's length on its page's clock
    windows: Floats  # the window together with the quiet before it
    since: Floats  # a row a page: the quiet since its newest window

    def total(self) -> Floats:
        return self.older + sum_by(self.pages, self.windows, len(self.older)) + self.since


def likelihood(memory: Records, clock: Clock, rates: Floats = RATES) -> Likelihood:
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

    pages, slots = np.nonzero(used)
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
    return np.asarray(np.log(-np.expm1(-np.maximum(days, _SHORTEST_DAYS)[:, None] * rates)))


@dataclass(frozen=True, slots=True)
class Posterior:
    now: Floats  # a distribution over RATES for each page
    long_run_rate: Floats  # its mean if the page is steady
    restless: Floats  # the chance that it is not


def posterior(looks: Likelihood, prior: Floats, restless_share: Floats) -> Posterior:
    start = from_logs(np.log(prior) + looks.older)
    steady, steady_fit = _updated(start, looks.total() - looks.older)
    moving, moving_fit = start, np.zeros(len(prior))
    fresh = prior @ _JUMP
    for slot in range(looks.slots.max(initial=-1), -1, -1):
        picked = looks.slots == slot
        rows = looks.pages[picked]
        after, fit = _updated(moving[rows], looks.windows[picked])
        moving[rows] = after + _JUMP_CHANCE * (fresh[rows] - after)
        moving_fit[rows] += fit
    moving, fit = _updated(moving, looks.since)
    odds_against = np.exp(np.clip(steady_fit - moving_fit - fit, -50, 50))
    restless = restless_share / (restless_share + (1 - restless_share) * odds_against)
    mixed = steady + _MOST_RESTLESS * restless[:, None] * (moving - steady)
    return Posterior(mixed, steady @ RATES, restless)


def _updated(belief: Floats, logs: Floats) -> tuple[Floats, Floats]:
    """Bayes' rule: the new belief, and the log of the chance that the old one gave the evidence."""
    top = logs.max(axis=1)
    weights = belief * np.exp(logs - top[:, None]) + 1e-200
    total = weights.sum(axis=1)
    return weights / total[:, None], np.log(total) + top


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
