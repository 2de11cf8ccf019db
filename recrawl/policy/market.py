"""Spending a budget: which pages go now, and the going price that follows from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from recrawl.durations import DAY_S, HOUR_S
from recrawl.model.revisit import Wake
from recrawl.policy.archive import max_intervals_s
from recrawl.policy.arrays import Flags, Floats, Rows, Times
from recrawl.policy.pages import Pages

_SMOOTHING_S = 7 * DAY_S  # a whole cycle, so that nights and weekends save up for busier times
_FORECAST_SMOOTHING_S = DAY_S / 2
_GIVE = 1.5  # how far the log of the asking price moves between a full bucket and an empty one
_RESERVE = 0.15  # the share of the savings that is kept in hand for a rush
# A young market's price says little about the days ahead, so it saves little for them: the earnings
# of this share of its life, from two hours' up to a day's.
_SAVED_SHARE = 0.05
_LEAST_SAVED_S = 2 * HOUR_S
_LISTS_SHARE = 1 / 3  # of the budget, that trusted lists may claim for a visit at every wake
_JITTER = 0.1  # of the time between runs: how far a wake may stray and still be on time
_OVERDUE_SHARE = 0.5  # of the budget, and of a run, that maximum intervals may claim in full


@dataclass(frozen=True, slots=True)
class Market:
    """The state of one budget between runs. Prices are priorities, and never below 1."""

    opened_at: float
    at: float
    price: float = 1.0  # what a page has lately had to reach to be visited
    usual_price: float = 0.0  # a slower average of that; zero before the first run
    vital_stretch: float = 1.0  # how far the maximum intervals of seeds and feeds have yielded
    stretch: float = 1.0  # and those of other pages
    gap_s: float = 0.0  # the expected time between runs; zero when unknown
    list_interval_s: float = math.inf  # the longest wait of a trusted list
    freshness_weight: float = 0.0
    archive_weight: float = 1.0


@dataclass(frozen=True, slots=True)
class Terms:
    """What its market asks of each page. Pages on many budgets can so be worked on at once."""

    price: Floats
    gap_s: Floats
    longest_s: Floats  # the maximum interval, stretched; for a trusted list, shortened
    freshness_weight: Floats
    archive_weight: Floats


def terms(pages: Pages, markets: Sequence[Market], places: Rows | int = 0) -> Terms:
    """`places` says which of `markets` each page is in."""
    facts, places = pages.evidence.facts, np.broadcast_to(places, len(pages))

    def each(name: str) -> Floats:
        return np.asarray(np.array([getattr(market, name) for market in markets])[places])

    stretch = np.where(facts["vital"], each("vital_stretch"), each("stretch"))
    as_list_s = np.where(pages.belief["trusted_list"], each("list_interval_s"), np.inf)
    weights = each("freshness_weight"), each("archive_weight")
    longest_s = np.minimum(max_intervals_s(pages, weights[1]) * stretch, as_list_s)
    return Terms(each("price"), each("gap_s"), longest_s, *weights)


def shortest_wait_s(min_interval_s: Times, gap_s: float) -> Times:
    """The minimum interval, less what lets a wake that comes a little early count as on time."""
    return min_interval_s - _JITTER * np.minimum(min_interval_s, gap_s)


def list_interval_s(lists: int, wake: Wake) -> float:
    """How long trusted lists may wait: until the next wake, if the budget can pay for that."""
    affordable_s = DAY_S * lists / (_LISTS_SHARE * usable_per_day(wake))
    return max(wake.next_in_s, affordable_s) if wake.next_in_s else math.inf


def stretched(market: Market, pages: Pages, wake: Wake) -> Market:
    """Let maximum intervals yield, where keeping them all would leave little for anything else."""
    facts, longest_s = pages.evidence.facts, max_intervals_s(pages, market.archive_weight)
    visits_per_day = DAY_S / np.maximum(longest_s, wake.next_in_s)
    vital, others = visits_per_day[facts["vital"]], visits_per_day[~facts["vital"]]
    unoffered = max(wake.pages - len(facts), 0) * (others.min() if len(others) else 0.0)
    budget = usable_per_day(wake)
    vital_stretch = _stretch(vital.sum() / budget)
    left = budget - vital.sum() / vital_stretch
    stretch = _stretch((others.sum() + unoffered) / left)
    return replace(market, vital_stretch=vital_stretch, stretch=stretch, gap_s=wake.next_in_s)


def _stretch(claim: float) -> float:
    """One while the claim on the budget is modest. Beyond that, it tapers to half of that share."""
    return float(max(1.0, 2 * claim / _OVERDUE_SHARE - 1))


def clear(
    market: Market, priority: Floats, lateness: Floats, vital: Flags, wake: Wake
) -> tuple[Rows, Market]:
    """The rows to visit, in order, and the market afterwards.

    `lateness` is the wait over the stretched maximum interval. Equal priorities keep their order.
    """
    credit = max(int(wake.credit + 1e-9), 0)
    late = np.flatnonzero(lateness >= 1)
    late = late[np.lexsort((-lateness[late], ~vital[late]))]
    first = late[: math.ceil(credit * _OVERDUE_SHARE)]
    asking = _asking_price(market, wake)
    bids = priority.copy()
    bids[late], bids[first] = np.maximum(bids[late], asking), 0.0
    order = np.argsort(-bids, kind="stable")[: np.count_nonzero(bids >= 1)]

    # Credit that the next run could not keep is spent now, on the best that is worth anything.
    allowance = wake.budget_per_day * wake.next_in_s / DAY_S
    spilling = math.ceil(wake.credit + allowance - bucket_size(wake.budget_per_day) - 1e-9)
    wanted = int(np.count_nonzero(bids >= asking))
    count = min(max(wanted, spilling - len(first)), credit - len(first), len(order))
    if count == wanted and spilling < credit:
        price = asking
    else:
        price = float(bids[order[count]]) if count < len(order) else 1.0
    return np.concatenate([first, order[:count]]), _priced(market, price, wake.now)


def bucket_size(budget_per_day: float) -> float:
    """The most credit that can be saved up."""
    return max(budget_per_day, 1.0)


def usable_per_day(wake: Wake) -> float:
    """Only a day's worth can be saved up, so runs further apart than that have less to spend."""
    return max(wake.budget_per_day * DAY_S / max(wake.next_in_s, DAY_S), 1e-9)


def _asking_price(market: Market, wake: Wake) -> float:
    saved_s = max(_SAVED_SHARE * (wake.now - market.opened_at), _LEAST_SAVED_S, wake.next_in_s)
    fill = wake.credit / bucket_size(wake.budget_per_day * min(saved_s / DAY_S, 1.0))
    return max(market.usual_price * math.exp(_GIVE * (_RESERVE - fill)), 1.0)


def _priced(market: Market, price: float, now: float) -> Market:
    """The market after a run in which pages had to reach this price."""

    def averaged(before: float, memory_s: float) -> float:
        # A young market has little history to lean on, so its averages move faster.
        memory_s = min(memory_s, max(now - market.opened_at, 1.0))
        return float(before * (price / before) ** -math.expm1(min(market.at - now, 0) / memory_s))

    # It opens once the budget binds: days lived on the first savings tell nothing of prices.
    if market.usual_price <= 1:
        return replace(market, opened_at=now, at=now, price=price, usual_price=price)
    # One run without credit should not put off every forecast, but spare credit shows at once.
    going = averaged(market.price, _FORECAST_SMOOTHING_S) if price > 1 else 1.0
    usual = averaged(market.usual_price, _SMOOTHING_S)
    return replace(market, at=now, price=going, usual_price=usual)
