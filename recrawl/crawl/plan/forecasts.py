"""A page's stored forecast. Each rewrite is a row of the history, so small drifts are let be."""

from recrawl.crawl import status
from recrawl.durations import DAY_S, HOUR_S
from recrawl.model.page import Estimate, Page
from recrawl.model.revisit import Forecast
from recrawl.model.values import replace

MATERIAL_SHIFT = 0.25  # of the next visit, as a share of the wait
_MATERIAL_CHANCE = 0.1
_MATERIAL_FACTOR = 3.0  # on the rate
_SLIGHT_RATE = 0.01  # a day


def with_forecast(page: Page, forecast: Forecast, now: float, memory: bytes) -> Page:
    rates = forecast.rate_per_day, forecast.rate_low, forecast.rate_high, forecast.rate_shape
    estimate = Estimate(*rates, forecast.stale_chance, forecast.covered, now, memory)
    return status.scheduled(
        replace(page, estimate=estimate), forecast.next_visit_at, forecast.reason
    )


def is_outdated(page: Page, forecast: Forecast, now: float, slack: float) -> bool:
    """Whether the stored next visit, rate or chance of being stale is far from this forecast's."""
    condition, rate = page.condition, page.estimate.rate_per_day or 0.0
    old, new = max(condition.next_visit_at or now, now), max(forecast.next_visit_at, now)
    wait_s = min(old, new) - (condition.last_visit_at or now)
    slower, faster = sorted((rate, forecast.rate_per_day))
    return (
        abs(new - old) > max(slack * wait_s, HOUR_S)
        or faster > _MATERIAL_FACTOR * slower + _SLIGHT_RATE
        or abs(stale_chance(page, now) - forecast.stale_chance) > _MATERIAL_CHANCE
    )


def stale_chance(page: Page, now: float) -> float:
    """What `pages.p_stale` gives for the page during a run."""
    estimate = page.estimate
    if estimate.rate_per_day is None or not estimate.rate_shape:
        return 0.0
    since = estimate.estimated_at or page.latest.confirmed_at or now
    expected = estimate.rate_per_day * max(now - since, 0.0) / DAY_S
    power = -estimate.rate_shape * (1 - (estimate.covered or 0.0))
    unchanged: float = (1 + expected / estimate.rate_shape) ** power
    return 1 - (1 - (estimate.stale_chance or 0.0)) * unchanged
