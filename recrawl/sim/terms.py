"""The terms of a replay."""

import math
from dataclasses import dataclass

from recrawl.durations import DAY_S, HOUR_S, MINUTE_S
from recrawl.errors import UsageError
from recrawl.policy.protocol import Policy
from recrawl.sim.sitemaps import Hints

TRUE_RATES = "true-rates"
DEFAULT_MAX_INTERVAL_S = 30 * DAY_S


@dataclass(frozen=True, slots=True)
class Setup:
    budget_per_day: float  # revisits; first fetches are free
    wake_s: float = HOUR_S
    policy: str | Policy = "bayes"  # a name, an import path, or an object of your own
    objective: str = "delay"
    min_interval_s: float = 15 * MINUTE_S
    max_interval_s: float = DEFAULT_MAX_INTERVAL_S
    hints: Hints = Hints.NONE
    last_modified: bool = False  # whether a visit learns when the latest change happened
    seed: int = 0  # for noisy hints

    def __post_init__(self) -> None:
        if not 0 < self.budget_per_day < math.inf:
            raise UsageError("the budget must be a number of fetches a day, above zero")
        if not 1 <= self.wake_s < math.inf:
            raise UsageError("the wake interval must be at least a second")
        if not 0 <= self.min_interval_s <= self.max_interval_s:
            raise UsageError("the minimum interval cannot be longer than the maximum interval")
        object.__setattr__(self, "hints", Hints.named(self.hints))

    @property
    def policy_name(self) -> str:
        return self.policy if isinstance(self.policy, str) else type(self.policy).__name__
