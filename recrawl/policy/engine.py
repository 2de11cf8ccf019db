"""Learning and choosing, over arrays. The crawler and the simulator both go through this."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from recrawl.durations import DAY_S
from recrawl.errors import UsageError
from recrawl.model.revisit import Wake
from recrawl.policy import archive, bursts, market, memory, objectives, staleness
from recrawl.policy.arrays import Flags, Floats, Rows, Times, numbered
from recrawl.policy.bayes import Bayes
from recrawl.policy.facts import Evidence
from recrawl.policy.learning import learn
from recrawl.policy.market import Market, Terms
from recrawl.policy.pages import Pages, believe
from recrawl.policy.protocol import Adaptive, Policy
from recrawl.policy.saved import Learned

_REFIT_GROWTH = 0.1  # of the time that the crawl has run
_REFIT_AT_LEAST_S = 7 * DAY_S
_REFIT_LOOKS = 500
_COLD_ROUNDS = 5
_NEARLY_ALL = 0.95


@dataclass(frozen=True, slots=True)
class Choice:
    rows: Rows  # to visit, most valuable first
    short: bool
    overdue: int


class Engine:
    """If the policy fails, `fallback` takes its place; without one, UsageError is raised."""

    def __init__(
        self, policy: Policy, learned: Learned | None = None, fallback: Policy | None = None
    ) -> None:
        self.fault: str | None = None  # why the fallback took over
        self._fallback = fallback
        self.policy = policy
        self.learned = learned or Learned()
        self._adaptive = policy if isinstance(policy, Adaptive) else None

    def observe(self, evidence: Evidence, at: Times, changed: Flags, changed_at: Floats) -> None:
        """Add a revisit of each page to its memory."""
        record = evidence.memory
        memory.record_look(record, at, changed, changed_at, evidence.facts["listed_in"] > 0)
        self.learned.looks_since_fit += len(evidence)
        if self._adaptive:
            quiet_s = np.where(changed, 0.0, at - memory.last_change_at(record))
            interval_s = record["interval_s"].astype(float)
            with self._blaming_the_policy():
                adapted = self._adaptive.adapt(interval_s, changed, quiet_s)
                adapted = np.broadcast_to(adapted, interval_s.shape)  # one number may serve all
                record["interval_s"] = _one_each("adapt", adapted, len(evidence))

    def refit_is_due(self, now: float) -> bool:
        """Often while the crawl is young, and after that for about every revisit of each page."""
        learned = self.learned
        if not 0 < learned.fitted_at <= now:
            return True
        if not learned.looks_since_fit or not learned.pooled.groups:
            return learned.looks_since_fit > 0
        wait_s = min(_REFIT_GROWTH * (now - learned.watching_since), _REFIT_AT_LEAST_S)
        enough = max(_REFIT_LOOKS, learned.pooled.sizes.max(initial=0))
        return now - learned.fitted_at >= wait_s or learned.looks_since_fit >= enough

    def refit(self, sample: Evidence, now: float) -> None:
        learned = self.learned
        learned.fitted_at, learned.looks_since_fit = now, 0
        sample = sample.take(np.flatnonzero(sample.memory["looks"] > 0))
        learned.watching_since = float(sample.memory["first_at"].min(initial=now))
        if len(sample):
            rounds = 1 if learned.pooled.groups else _COLD_ROUNDS
            learned.pooled = learn(sample, learned.pooled, rounds)

    def assess(self, evidence: Evidence) -> Pages:
        return Pages(evidence, believe(evidence, self.learned.pooled))

    def market(self, pool: str, now: float) -> Market:
        return self.learned.markets.get(pool) or Market(now, now)

    def terms(self, pages: Pages, pools: Sequence[str], now: float) -> Terms:
        """`pools` names each page's, or one for all."""
        names, places = numbered(pools)
        return market.terms(pages, [self.market(n, now) for n in names], places)

    def choose(self, pages: Pages, wake: Wake) -> Choice:
        """Spend one run's credit, and set the pool's going price."""
        if not len(pages):
            return Choice(np.zeros(0, np.intp), short=False, overdue=0)
        facts, now = pages.evidence.facts, wake.now
        round_s = max(DAY_S * wake.pages / market.usable_per_day(wake), wake.next_in_s, 1.0)
        state = market.stretched(self.market(wake.pool, now), pages, wake)
        if isinstance(self.policy, Bayes):
            state = _weighted(state, self.policy, pages, wake, round_s)
        terms = market.terms(pages, [state])
        pages = Pages(pages.evidence, pages.belief, bursts.surge(pages, now, round_s))

        # The choice is between this run and the next, so a page is judged between the two: by the
        # geometric mean of its waits, which is exact for delay and is nothing just after a visit.
        waited_s = pages.waited_s(now)
        judged_s = np.sqrt(waited_s * (waited_s + wake.next_in_s))
        shortest_s = market.shortest_wait_s(facts["min_interval_s"], wake.next_in_s)
        allowed = (waited_s >= shortest_s) & (waited_s > 0)
        priority = self.priority(pages, pages.last_visit_at + judged_s, terms)
        priority = np.maximum(priority, np.where(judged_s >= facts["max_interval_s"], 1.0, 0.0))
        priority[~allowed] = 0.0
        lateness = allowed * judged_s / terms.longest_s
        # Rounding must not decide between equal pages, or a replay would depend on batch sizes.
        rounded = np.minimum(priority, 1e30).astype(np.float32).astype(float)
        vital = facts["vital"] | pages.belief["trusted_list"]
        rows, self.learned.markets[wake.pool] = market.clear(state, rounded, lateness, vital, wake)
        left = allowed.copy()
        left[rows] = False
        is_overdue = waited_s > archive.max_intervals_s(pages, state.archive_weight)
        overdue = int(np.count_nonzero(left & is_overdue))
        return Choice(rows, bool((left & (rounded >= 1)).any()), overdue)

    def priority(self, pages: Pages, at: Floats, terms: Terms) -> Floats:
        policy = self.policy
        if isinstance(policy, Bayes):
            weighted = replace(
                policy, freshness_weight=terms.freshness_weight, archive_weight=terms.archive_weight
            )
            return weighted.priority(pages, at)
        with self._blaming_the_policy():
            priority = _one_each("priority", policy.priority(pages, at), len(pages))
            return np.asarray(np.nan_to_num(priority, posinf=1e30, neginf=0.0))
        return self.priority(pages, at, terms)

    def next_visits(self, pages: Pages, terms: Terms) -> Floats:
        """The wait after each page's last visit at which it reaches the going price."""
        facts = pages.evidence.facts
        shortest_s = np.maximum(facts["min_interval_s"], 1.0)
        longest_s = np.minimum(
            np.where(terms.price <= 1, facts["max_interval_s"], np.inf), terms.longest_s
        ).clip(shortest_s)

        def reached(wait_s: Floats) -> Flags:
            return self.priority(pages, pages.last_visit_at + wait_s, terms) >= terms.price

        low, high = shortest_s, longest_s
        for _ in range(12):
            middle = np.sqrt(low * high)
            due = reached(middle)
            low, high = np.where(due, low, middle), np.where(due, middle, high)
        return np.where(reached(shortest_s), shortest_s, high)

    @contextmanager
    def _blaming_the_policy(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:  # a user's policy can fail in any way
            name, cause = type(self.policy).__name__, f"{type(error).__name__}: {error}"
            if self._fallback is None:
                raise UsageError(f"the policy {name} failed: {cause}") from error
            self.fault = f"the policy {name} failed ({cause}), so the default policy took its place"
            self.policy, self._adaptive, self._fallback = self._fallback, None, None


def _one_each(method: str, result: object, pages: int) -> Floats:
    numbers = np.asarray(result, float)
    if numbers.shape != (pages,):
        raise ValueError(f"{method} must return an array with one number for each page")
    if np.isnan(numbers).any():
        raise ValueError(f"{method} returned NaN")
    return numbers


def _weighted(state: Market, policy: Bayes, pages: Pages, wake: Wake, round_s: float) -> Market:
    """The market with the terms that only the default policy heeds brought up to date."""
    now, gap_s = wake.now, max(wake.now - state.at, 0.0)
    lists = int(np.count_nonzero(pages.belief["trusted_list"]))
    state = replace(
        state,
        list_interval_s=market.list_interval_s(lists, wake),
        archive_weight=archive.archive_weight(state.archive_weight, pages, now, gap_s),
    )
    # The pages due soonest are the stalest, so only a whole pool can show how stale it is.
    if policy.gain is not objectives.delay or len(pages) < wake.pages * _NEARLY_ALL:
        return state
    weight = staleness.freshness_weight(state.freshness_weight, pages, now, round_s, gap_s)
    return replace(state, freshness_weight=weight)
