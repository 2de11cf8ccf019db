"""Advice on each budget, in the numbers that a user would set. It is kept for some hours."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from recrawl.crawl.plan.budget import Ledger
from recrawl.crawl.terms import RunTerms
from recrawl.durations import HOUR_S
from recrawl.model.revisit import Advice, Wake
from recrawl.policy.scheduler import Scheduler
from recrawl.policy.survey import Survey
from recrawl.store.state import State

_TOPIC = "advice"
_KEPT_S = 6 * HOUR_S
_SAME_WITHIN = 0.2  # of a budget, or of the time between runs


@dataclass(frozen=True, slots=True)
class _Given:
    """The latest advice on a budget, and the terms on which it was worked out."""

    advice: Advice
    at: float
    per_day: int
    gap_s: float


@dataclass(frozen=True, slots=True)
class Adviser:
    state: State
    scheduler: Scheduler
    survey: Survey
    ledger: Ledger
    terms: RunTerms

    def advice(self, pool: str, live: Mapping[str, int]) -> Advice | None:
        """For the pool whose sites have these numbers of live pages. None without evidence."""
        now, gap_s, account = self.terms.started_at, self.terms.gap_s, self.ledger.accounts[pool]
        if self.terms.mode.is_guest:  # it has only some of the pool's sites
            return None
        if self.terms.clock_jumped:  # changes would seem to have waited as long as the jump
            self.scheduler.forget_delays(pool)
        if given := self.state.recall(_Given, _TOPIC, pool):
            pairs = (given.per_day, account.per_day), (given.gap_s, gap_s)
            if not all(math.isclose(*pair, rel_tol=_SAME_WITHIN) for pair in pairs):
                self.scheduler.forget_delays(pool)
            elif 0 <= now - given.at < _KEPT_S:
                return given.advice
        revisits = self.ledger.revisits_per_day(pool)
        wake = Wake(now, gap_s, pool, revisits, 0.0, sum(live.values()))
        if not (advice := self.survey.advice(live, wake, self.scheduler.median_delay_s(pool))):
            return None
        if advice.halving_budget:
            first_fetches = max(account.per_day - revisits, account.news_per_day)
            advice = replace(advice, halving_budget=_rounded(advice.halving_budget + first_fetches))
        self.state.remember(_TOPIC, pool, _Given(advice, now, account.per_day, gap_s))
        return advice


def _rounded(budget: float) -> int:
    """Up, to the two figures that it is good for."""
    step: int = 10 ** max(int(math.log10(budget)) - 1, 0)
    return math.ceil(budget / step) * step
