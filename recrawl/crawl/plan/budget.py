"""The daily budget as a token bucket that revisits and discovery share, so that neither starves.

Half of what a budget earns is set aside for each. Either may spend what the other has no use for.
"""

import math
from collections import Counter

from recrawl.crawl.terms import RunTerms
from recrawl.durations import DAY_S
from recrawl.model.values import frozen, replace
from recrawl.model.work import Purpose
from recrawl.store import queues
from recrawl.store.state import State

_TOPIC = "budget"
_AVERAGED_OVER_S = 3 * DAY_S


@frozen
class Account:
    per_day: int
    credit: float  # never more than `per_day`
    at: float
    for_revisits: float = 0.0  # parts of the credit that are set aside
    for_discovery: float = 0.0
    news_per_day: float = 0.0  # a moving average of first fetches that were not backlog

    def earn(self, per_day: int, now: float, backlog: int, gap_s: float) -> "Account":
        elapsed_s = max(0.0, now - self.at)
        earned = per_day * elapsed_s / DAY_S
        raised = max(0, per_day - self.per_day)  # a raised budget is felt at once
        credit = min(self.credit + earned + raised, per_day)
        news_per_day = self.news_per_day * math.exp(-elapsed_s / _AVERAGED_OVER_S)
        # Twice the usual news between two runs, since it comes in bursts.
        wanted = backlog + 2 * news_per_day * max(gap_s, DAY_S / 24) / DAY_S + per_day // 100
        return Account(
            per_day=per_day,
            credit=credit,
            at=now,
            for_revisits=min(self.for_revisits + earned / 2, max(per_day / 2, 1), credit),
            for_discovery=min(self.for_discovery + (earned + raised) / 2, per_day / 2, wanted),
            news_per_day=news_per_day,
        )

    @property
    def revisit_credit(self) -> float:
        return min(self.credit, max(self.credit - self.for_discovery, self.for_revisits))

    def discovery_credit(self, planned: int, gap_s: float) -> float:
        # What is set aside for revisits is free to use if the next run's earnings would replace it.
        kept = min(self.for_revisits, self.per_day / 2 * (1 - min(gap_s / DAY_S, 1)))
        return min(self.credit - planned, max(self.credit - kept, self.for_discovery))

    def spend(self, fetches: int, *, first: bool) -> "Account":
        credit = min(max(0.0, self.credit - fetches), self.per_day)
        if first:
            return replace(
                self, credit=credit, for_discovery=max(0.0, self.for_discovery - fetches)
            )
        return replace(self, credit=credit, for_revisits=max(0.0, self.for_revisits - fetches))


class Ledger:
    """One run's spending. A fetch is charged when it is sent out, and refunded if never made."""

    def __init__(self, state: State, terms: RunTerms) -> None:
        schedule, now, gap_s = terms.schedule, terms.started_at, terms.gap_s
        self._state = state
        self._gap_s = gap_s
        self._forced = terms.mode.forced
        self._pools = {site.name: schedule.pool_of(site) for site in schedule.sites}
        self._wanting = {s.name for s in schedule.sites if not s.paused}  # more than their share
        self._backlog: Counter[str] = Counter()  # pending pages, by pool
        for site in self._wanting:
            self._backlog[self._pools[site]] += sum(queues.pending_hosts(state, site).values())
        self.accounts = {
            pool: (state.recall(Account, _TOPIC, pool) or Account(per_day, per_day, now)).earn(
                per_day, now, self._backlog[pool], gap_s
            )
            for pool, per_day in schedule.budgets().items()
        }
        self._unsaved = set(self.accounts)
        self._planned: Counter[str] = Counter()
        self._shares: dict[str, int] = {}
        self._ran_out: set[str] = set()  # pools that had to refuse a fetch

    def revisits_per_day(self, pool: str) -> float:
        account = self.accounts[pool]
        discovery_per_day = account.news_per_day + self._backlog[pool]
        return account.per_day - min(account.per_day / 2, discovery_per_day)

    def is_behind(self, pool: str, pending: int) -> bool:
        """Whether the budget has left more pages unfetched than the next run is sure to pay for."""
        earned = self.accounts[pool].per_day / 2 * min(self._gap_s / DAY_S, 1)
        return pool in self._ran_out and pending > earned

    def set_aside(self, pool: str, revisits: int) -> None:
        self._planned[pool] += revisits

    def share_out(self) -> set[str]:
        """Divide what discovery may still spend among the sites that want more; returns those."""
        rivals = Counter(self._pools[site] for site in self._wanting)
        granted = set()
        for site in self._wanting:
            pool = self._pools[site]
            if (credit := self._discovery_credit(pool)) >= 1:
                alone = rivals[pool] == 1
                self._shares[site] = 2**62 if alone else max(1, int(credit / rivals[pool]))
                granted.add(site)
        self._wanting -= granted
        return granted

    def release_plans(self) -> None:
        """Whatever was set aside and is still unspent will not be needed in this run."""
        self._planned.clear()

    def charge(self, site: str, purpose: Purpose) -> bool:
        pool, first = self._pools[site], purpose is Purpose.FIRST
        account = self.accounts[pool]
        if not self._forced:
            if first and self._discovery_credit(pool) < 1:
                self._ran_out.add(pool)
            if first and (self._discovery_credit(pool) < 1 or self._shares.get(site, 0) < 1):
                self._wanting.add(site)
                return False
            if not first and account.revisit_credit < 1:
                self._ran_out.add(pool)
                return False
        if first:
            self._shares[site] = self._shares.get(site, 0) - 1
        else:
            self._planned[pool] = max(0, self._planned[pool] - 1)
        self._set(pool, account.spend(1, first=first))
        return True

    def refund(self, site: str, purpose: Purpose) -> None:
        pool, first = self._pools[site], purpose is Purpose.FIRST
        if first:
            self._shares[site] += 1
        self._set(pool, self.accounts[pool].spend(-1, first=first))

    def count_news(self, site: str) -> None:
        account = self.accounts[self._pools[site]]
        news_per_day = account.news_per_day + DAY_S / _AVERAGED_OVER_S
        self._set(self._pools[site], replace(account, news_per_day=news_per_day))

    def save(self, *, final: bool = False) -> None:
        for pool in self.accounts if final else self._unsaved:
            self._state.remember(_TOPIC, pool, self.accounts[pool], log=final)
        self._unsaved.clear()

    def _discovery_credit(self, pool: str) -> float:
        return self.accounts[pool].discovery_credit(self._planned[pool], self._gap_s)

    def _set(self, pool: str, account: Account) -> None:
        self.accounts[pool] = account
        self._unsaved.add(pool)
