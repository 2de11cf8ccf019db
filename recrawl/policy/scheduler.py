"""The crawler's way in: tracked pages and observations go in, plans and forecasts come out."""

from collections.abc import Sequence

import numpy as np

from recrawl.durations import DAY_S
from recrawl.model.revisit import (
    Forecast,
    Freshness,
    Hint,
    Observation,
    Plan,
    Tracked,
    Unlisted,
    Wake,
    policy_name,
)
from recrawl.policy import delays, memory, rates
from recrawl.policy.arrays import Floats, decayed, numbered, sum_by
from recrawl.policy.bayes import Bayes
from recrawl.policy.catalogue import policy_of
from recrawl.policy.engine import Engine
from recrawl.policy.explanation import ChangeWindow, Explanation, Prior
from recrawl.policy.facts import evidence_of
from recrawl.policy.market import Terms
from recrawl.policy.objectives import delay
from recrawl.policy.pages import Pages
from recrawl.policy.pooled import TRUSTED
from recrawl.policy.saved import dump, load
from recrawl.policy.survey import Survey

_INTERVAL = (0.05, 0.95)
_NEARLY_FREE = 1.05  # as a price: an average only ever nears the floor of 1


class Scheduler:
    def __init__(
        self,
        policy: object = "bayes",
        objective: str = "delay",
        saved: bytes | None = None,
        *,
        falls_back: bool = False,
    ) -> None:
        """`policy` is a name or a `Policy`. With `falls_back`, the default one replaces it if it
        fails: see `fault`.
        """
        fallback = policy_of("bayes", objective) if falls_back else None
        self._name = f"{policy_name(policy)} {objective}"
        self._engine = Engine(policy_of(policy, objective), load(saved, self._name), fallback)

    @property
    def fault(self) -> str | None:
        """How the policy failed, if the default one has taken over."""
        return self._engine.fault

    def save(self) -> bytes:
        return dump(self._engine.learned, self._name)

    def observe(self, pages: Sequence[Tracked], looks: Sequence[Observation]) -> list[bytes]:
        """Each page's memory after one look at it."""
        evidence = evidence_of(pages)
        fields = [(look.at, look.seen, look.changed, look.changed_at) for look in looks]
        at, seen, changed, changed_at = np.array(fields, float).reshape(-1, 4).T  # None is NaN
        telling = ~np.isnan(changed) & (evidence.memory["format"] > 0)
        if len(rows := np.flatnonzero((seen > 0) & ~telling)):
            records = evidence.memory[rows]
            memory.record_baseline(records, at[rows])
            evidence.memory[rows] = records
        if len(rows := np.flatnonzero((seen > 0) & telling)):
            revisited = evidence.take(rows)
            self._engine.observe(revisited, at[rows], changed[rows] > 0, changed_at[rows])
            evidence.memory[rows] = revisited.memory
        return memory.pack(evidence.memory)

    def hint(self, page: Tracked, hint: Hint) -> bytes:
        """The page's memory after a hint about it."""
        record = memory.unpack([page.memory])
        if record["format"][0]:
            memory.record_hint(record, hint.at, hint.source, np.array([hint.modified_at], float))
        return memory.pack(record)[0]

    def unlist(self, page: Tracked, unlisted: Unlisted) -> bytes:
        """The page's memory after it has left a list. Only a trusted list's silence counts."""
        evidence = evidence_of([page])
        covered = self._engine.learned.pooled.trust_for(evidence.families)["covered"][0]
        if page.memory and covered[memory.source_number(unlisted.source)] >= TRUSTED:
            memory.record_unlisting(evidence.memory, unlisted.at)
        return memory.pack(evidence.memory)[0]

    def refit_is_due(self, now: float) -> bool:
        """Whether `refit` would do anything, for a caller whose sample is costly to draw."""
        return self._engine.refit_is_due(now)

    def refit(self, sample: Sequence[Tracked], now: float) -> None:
        if self.refit_is_due(now):
            self._engine.refit(evidence_of(sorted(sample, key=_page_id)), now)

    def is_scarce(self, pool: str, now: float) -> bool:
        """Whether the budget holds pages back, or lately did."""
        market = self._engine.market(pool, now)
        return max(market.price, market.usual_price) > _NEARLY_FREE

    def plan(self, pages: Sequence[Tracked], wake: Wake) -> Plan:
        if not pages:
            return Plan((), short=False)
        assessed = self._assess(sorted(pages, key=_page_id))
        choice = self._engine.choose(assessed, wake)
        page_ids = assessed.evidence.facts["page_id"][choice.rows]
        return Plan(tuple(page_ids.tolist()), choice.short, choice.overdue)

    def forecast(
        self, pages: Sequence[Tracked], now: float, pools: Sequence[str]
    ) -> list[Forecast]:
        """`pools` names each page's, or one for all."""
        if not pages:
            return []
        assessed = self._assess(pages)
        return self._forecasts(assessed, now, self._engine.terms(assessed, pools, now))

    def survey(self, pages: Sequence[Tracked]) -> Survey:
        """Those of a sample that have a stored copy, ready for estimates over all of them."""
        assessed = self._assess(pages)
        policy = self._engine.policy
        for_delay = isinstance(policy, Bayes) and policy.gain is delay
        return Survey(assessed.take(np.flatnonzero(assessed.evidence.memory["format"])), for_delay)

    def freshness(self, pages: Sequence[Tracked], now: float) -> dict[str, Freshness]:
        """By site, of the pages that have a stored copy."""
        return self.survey(pages).freshness(now)

    def check(
        self, pages: Sequence[Tracked], looks: Sequence[Observation], pools: Sequence[str]
    ) -> list[float]:
        """The chance that each look had of finding a change. Call it before they are observed.

        The changes that they did find go into their pools' records of delays.
        """
        assessed, records = self._assess(pages), self._engine.learned.delays
        fields = [(look.at, look.changed, look.changed_at) for look in looks]
        at, changed, changed_at = np.array(fields, float).T
        counted = (changed > 0) & ~assessed.evidence.facts["signpost"]
        if len(rows := np.flatnonzero(counted & (assessed.evidence.memory["format"] > 0))):
            names, places = numbered(pools[row] for row in rows.tolist())
            found = delays.found_within(assessed.take(rows), at[rows], changed_at[rows])
            for pool, within in zip(names, sum_by(places, found, len(names)), strict=True):
                records[pool] = delays.added(records.get(pool), within, at.max())
        return [float(chance) for chance in assessed.change_chance(at)]

    def median_delay_s(self, pool: str) -> float | None:
        """Of the changes that were lately found, if there are enough."""
        return delays.median_s(self._engine.learned.delays.get(pool))

    def forget_delays(self, pool: str) -> None:
        """For when its budget, or the time between runs, has changed."""
        self._engine.learned.delays.pop(pool, None)

    def explain(self, page: Tracked, now: float, pool: str) -> Explanation:
        assessed = self._assess([page])
        terms = self._engine.terms(assessed, [pool], now)
        record, belief = assessed.evidence.memory[0], assessed.belief[0]
        seen, hint = bool(record["format"]), int(record["hint_source"])
        return Explanation(
            first_visit_at=float(record["first_at"]) if seen else None,
            last_visit_at=float(record["last_at"]) if seen else None,
            revisits=int(record["looks"]),
            changes=int(record["changes"]),
            windows=tuple(
                ChangeWindow(end - length_s, end, exact)
                for end, length_s, exact, _ in record["windows"].tolist()
                if length_s
            ),
            prior=self._prior(assessed, now),
            age_multiplier=float(assessed.pace(now)[0] / belief["curve"][-1]),
            restless=float(belief["restless"]),
            hint=memory.SOURCES[hint - 1] if hint else None,
            hint_trust=float(belief["announced"]),
            covered=float(1 - belief["unannounced"]),
            change_chance=float(assessed.change_chance(now)[0]),
            priority=float(self._engine.priority(assessed, np.array([now]), terms)[0]),
            price=float(terms.price[0]),
            forecast=self._forecasts(assessed, now, terms)[0],
        )

    def _assess(self, pages: Sequence[Tracked]) -> Pages:
        return self._engine.assess(evidence_of(pages))

    def _prior(self, page: Pages, now: float) -> Prior:
        pooled, families = self._engine.learned.pooled, page.evidence.families
        group, prior = pooled.closest(families[0]), pooled.priors_for(families)
        size = int(pooled.sizes[pooled.groups[group]]) if group in pooled.groups else 0
        mean, low, high = _summary(prior, page.pace(now))
        return Prior(group, size, float(mean[0]), float(low[0]), float(high[0]))

    def _forecasts(self, pages: Pages, now: float, terms: Terms) -> list[Forecast]:
        posterior, seen = pages.belief["posterior"], pages.evidence.memory["format"] > 0
        wait_s = self._engine.next_visits(pages, terms)
        next_at = np.where(seen, pages.last_visit_at + np.maximum(wait_s, terms.gap_s), now)
        pace = pages.pace(now)
        mean, low, high = _summary(posterior, pace)
        # The shape is matched halfway to the next visit, where it will mostly be used.
        ahead_s = np.maximum(wait_s / 2, terms.gap_s)
        means = pages.own_days(now, ahead_s)[:, None] * rates.RATES
        shape = rates.gamma_shape(mean * ahead_s / DAY_S, (posterior * decayed(means)).sum(axis=1))
        stale, covered = seen * pages.change_chance(now), 1 - pages.belief["unannounced"]
        columns = [each.tolist() for each in (mean, low, high, shape, stale, covered, next_at)]
        return list(map(Forecast, *columns, self._reasons(pages, wait_s, terms)))

    def _reasons(self, pages: Pages, wait_s: Floats, terms: Terms) -> list[str]:
        facts, belief = pages.evidence.facts, pages.belief
        heeds_hints = isinstance(self._engine.policy, Bayes)
        soonest = wait_s <= np.maximum(facts["min_interval_s"], 1)
        stretched = wait_s == terms.longest_s
        vouched = heeds_hints & (belief["unannounced"] < 0.5)
        cases = {
            "not fetched yet": pages.evidence.memory["format"] == 0,
            "a hint says that it has changed": heeds_hints & (belief["announced"] > 0.1),
            "a trusted list of changes": heeds_hints & belief["trusted_list"] & stretched,
            "as soon as the minimum interval allows": soonest,
            "at the maximum interval": wait_s == facts["max_interval_s"],
            "at the maximum interval, stretched to fit the budget": stretched,
            "later than usual, since it is listed as not modified": vouched,
            "when its priority reaches the going price": terms.price > 1,
            "when it is worth a fetch; the budget has room": np.full(len(pages), True),
        }
        reasons = list(cases)
        return [reasons[first] for first in np.argmax(list(cases.values()), axis=0).tolist()]


def _page_id(page: Tracked) -> int:
    return page.page_id


def _summary(distributions: Floats, pace: Floats) -> tuple[Floats, Floats, Floats]:
    """Mean and 90% interval. A long tail can put the mean past it, and then it is widened."""
    mean = distributions @ rates.RATES
    low, high = (rates.quantile(distributions, level) for level in _INTERVAL)
    return pace * mean, pace * np.minimum(low, mean), pace * np.maximum(high, mean)
