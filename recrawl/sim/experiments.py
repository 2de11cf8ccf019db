"""Questions that a replay can answer."""

import csv
import itertools
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from recrawl.durations import DAY_S, format_duration
from recrawl.errors import UsageError
from recrawl.policy.arrays import Floats
from recrawl.policy.protocol import Policy
from recrawl.sim.course import course_of
from recrawl.sim.replay import Replay
from recrawl.sim.score import Score, score
from recrawl.sim.terms import Setup
from recrawl.sim.trace import Trace

_BUDGET_PRECISION = 1.05


@dataclass(frozen=True, slots=True)
class Result:
    """What one replay did."""

    setup: Setup
    score: Score
    visits: list[tuple[str, float]] = field(repr=False)  # every revisit, in order of time
    delays_s: Floats = field(repr=False)  # for each change; infinite if it was never found

    def caught_within(self, seconds: float) -> float:
        """The share of changes that were found in that time."""
        return float(np.mean(self.delays_s <= seconds)) if len(self.delays_s) else 1.0

    def row(self, within_s: float | None = None) -> dict[str, str | float]:
        """The terms and the score, flat, for a table or a DataFrame."""
        setup = self.setup
        terms = {"wake_s": setup.wake_s, "budget_per_day": setup.budget_per_day}
        caught = {} if within_s is None else {"caught_in_time": self.caught_within(within_s)}
        return {"policy": setup.policy_name, **terms, **asdict(self.score), **caught}

    def write_visits(self, path: str | Path) -> None:
        """Write `url,time` for every revisit, as CSV."""
        try:
            with Path(path).open("w", encoding="utf-8", newline="") as file:
                writer = csv.writer(file, lineterminator="\n")
                writer.writerow(["url", "time"])
                writer.writerows(
                    (url, datetime.fromtimestamp(at, UTC).isoformat()) for url, at in self.visits
                )
        except OSError as error:
            raise UsageError(f"cannot write {path}: {error.strerror}") from error


def simulate(trace: Trace, setup: Setup) -> Result:
    """Replay a trace. The same trace and setup always give the same visits."""
    course = course_of(trace, setup.wake_s)
    replay = Replay(trace, course, setup)
    pages, at = replay.run()
    urls = [replay.pages[page].url for page in pages.tolist()]
    result, delays_s = score(course, pages, at)
    return Result(setup, result, list(zip(urls, at.tolist(), strict=True)), delays_s)


def variations(
    setup: Setup,
    *,
    policies: Iterable[str | Policy] = (),
    budgets_per_day: Iterable[float] = (),
    wakes_s: Iterable[float] = (),
) -> list[Setup]:
    """`setup` with every combination of the values given."""
    combinations = itertools.product(
        list(wakes_s) or [setup.wake_s],
        list(budgets_per_day) or [setup.budget_per_day],
        list(policies) or [setup.policy],
    )
    return [
        replace(setup, wake_s=wake_s, budget_per_day=budget, policy=policy)
        for wake_s, budget, policy in combinations
    ]


def least_budget(trace: Trace, setup: Setup, share: float, within_s: float) -> Result:
    """The replay at about the smallest budget that finds `share` of the changes in `within_s`.

    The search starts from the setup's budget. If no budget is enough, the result is that of an
    unlimited one, and its `caught_within` is the most that this policy and wake interval can do.
    """
    if not 0 < share <= 1:
        raise UsageError("the share of changes to catch must be above 0% and at most 100%")
    if within_s <= 0:
        raise UsageError(f"no change can be caught within {format_duration(within_s)}")

    def attempt(budget: int) -> Result:
        return simulate(trace, replace(setup, budget_per_day=budget))

    # Twice the pages, since each may have a sitemap.
    enough = math.ceil(2 * len(trace.urls) * DAY_S / max(setup.wake_s, setup.min_interval_s))
    low, high, best = 0, enough + 1, None
    budget = min(math.ceil(setup.budget_per_day), enough)
    while high - low > 1 and high > low * _BUDGET_PRECISION:
        result = attempt(budget)
        if result.caught_within(within_s) >= share:
            high, best = budget, result
        else:
            low = budget
        budget = round(math.sqrt(low * high)) if low and best else 4 * low or high // 4
        budget = min(max(budget, low + 1), high - 1)
    return best or result
