"""Synthetic sites, whose true behaviour is known."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from recrawl.durations import DAY_S, HOUR_S
from recrawl.errors import UsageError
from recrawl.model.document import Kind
from recrawl.policy.arrays import Floats, Rows
from recrawl.sim.trace import Moments, Trace

_START = 1_735_689_600.0  # 2025-01-01
_SECTIONS = 8
_HALF_LIFE_S = HOUR_S  # an article's rate is halved at this age, and goes on falling
_Random = np.random.Generator


def world(
    name: str, *, pages: int = 500, days: float = 90, rate_per_day: float = 0.05, seed: int = 0
) -> Trace:
    """A site of one of the kinds in `WORLDS`, whose median page changes at about `rate_per_day`."""
    if (name := name.lower()) not in WORLDS:
        raise UsageError(f'"{name}" is not a world. Choose from {", ".join(WORLDS)}')
    if pages < 1 or seed < 0 or not (0 < days < np.inf and 0 < rate_per_day < np.inf):
        raise UsageError("a world needs pages, days and a rate above zero, and a seed from zero")
    if pages * days * rate_per_day > 1e7:
        raise UsageError("that world has too many changes to replay: use fewer pages or days")
    random = np.random.default_rng(seed)
    sections = np.arange(pages) % _SECTIONS
    spread = random.normal(0, 1, _SECTIONS)[sections] + random.normal(0, 1, pages)
    still = Trace(
        urls=tuple(f"https://{name}.example/{chr(97 + s)}/{n}" for n, s in enumerate(sections)),
        kinds=(Kind.ARTICLE,) * pages,
        appears_at=np.full(pages, _START),
        published_at=np.full(pages, np.nan),
        gone_at=np.full(pages, np.inf),
        changes=Moments(np.zeros(0, np.intp), np.zeros(0)),
        end=_START + days * DAY_S,
    )
    return WORLDS[name](still, rate_per_day * np.exp(spread), random)


def _poisson(still: Trace, rates_per_day: Floats, random: _Random) -> Trace:
    """Every page keeps one rate."""
    pages = _draw(rates_per_day * (still.end - _START) / DAY_S, random)
    changes = Moments.of(pages, random.uniform(_START, still.end, len(pages)))
    return replace(still, changes=changes, rates_per_day=rates_per_day)


def _ageing(still: Trace, rates_per_day: Floats, random: _Random) -> Trace:
    """Articles keep appearing, and have most of their changes in their first hours."""
    born_at = np.sort(random.uniform(_START, still.end, len(rates_per_day)))
    pages = _draw(rates_per_day * 20, random)
    at = born_at[pages] + _HALF_LIFE_S * random.pareto(0.7, len(pages))
    changes = Moments.of(pages[at < still.end], at[at < still.end])
    return replace(still, appears_at=born_at, published_at=born_at, changes=changes)


def _bursty(still: Trace, rates_per_day: Floats, random: _Random) -> Trace:
    """On top of each page's own changes, half of a section is now and then rewritten at once."""
    own = _poisson(still, rates_per_day / 2, random).changes
    bursts = np.full(_SECTIONS, np.median(rates_per_day) * (still.end - _START) / DAY_S)
    pages, at = [own.pages], [own.at]
    for section in _draw(bursts, random):
        members = np.arange(section, len(rates_per_day), _SECTIONS)
        pages.append(members[random.random(len(members)) < 0.5])
        at.append(np.full(len(pages[-1]), random.uniform(_START, still.end)))
    return replace(still, changes=Moments.of(np.concatenate(pages), np.concatenate(at)))


def _draw(means: Floats, random: _Random) -> Rows:
    """Each index, as many times as a Poisson draw with its mean."""
    return np.repeat(np.arange(len(means)), random.poisson(means))


WORLDS: dict[str, Callable[[Trace, Floats, _Random], Trace]] = {
    "poisson": _poisson,
    "ageing": _ageing,
    "bursty": _bursty,
}
