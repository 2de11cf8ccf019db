"""Why a page is scheduled as it is."""

from dataclasses import dataclass

from recrawl.model.revisit import Forecast


@dataclass(frozen=True, slots=True)
class ChangeWindow:
    """A change happened after `start`, and by `end`."""

    start: float
    end: float
    exact: bool  # the latest change was at `end` itself


@dataclass(frozen=True, slots=True)
class Prior:
    """What would be believed of a page of this age from its siblings alone."""

    group: tuple[str, ...]  # kind, then site, section and subsection as far as any are known
    pages: int  # that it was learned from; zero for the built-in prior
    rate_per_day: float
    rate_low: float
    rate_high: float


@dataclass(frozen=True, slots=True)
class Explanation:
    first_visit_at: float | None
    last_visit_at: float | None
    revisits: int  # that could tell whether the page had changed
    changes: int
    windows: tuple[ChangeWindow, ...]  # the latest, newest first
    prior: Prior
    age_multiplier: float
    restless: float  # the chance that the page's rate does not stay put
    hint: str | None  # the source of a hint since the last visit
    hint_trust: float  # the chance that this hint tells of a change
    covered: float  # the share of its changes that the list it is in is trusted to tell of
    change_chance: float  # that a visit now finds a change
    priority: float | None  # now; unknown for a policy that was given as an object
    price: float  # the priority at which pages on this budget are being visited
    forecast: Forecast
