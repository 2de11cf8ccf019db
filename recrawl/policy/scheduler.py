"""The crawler's view of the policy: pages in, visits and forecasts out."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recrawl.durations import DAY_S
from recrawl.errors import UsageError
from recrawl.model.revisit import Forecast, Freshness, Hint, Observation, Plan, Tracked, Wake
from recrawl.policy import ageing, memory, pooling, rates
from recrawl.policy.arrays import Floats, normalised
from recrawl.policy.facts import Evidence, evidence_of

_FLOOR = 1 / 1440


@dataclass(frozen=True, slots=True)
class Explanation:
    forecast: Forecast


class Scheduler:
    def __init__(
        self, policy: str = "bayes", objective: str = "delay", saved: bytes | None = None
    ) -> None:
        if policy != "bayes":
            raise UsageError(f'unknown policy "{policy}": choose bayes')
        self._pooled = pooling.Pooled()
        try:
            self._prices = {str(k): float(v) for k, v in json.loads(saved or b"{}").items()}
        except (ValueError, TypeError, AttributeError):
            self._prices = {}

    def save(self) -> bytes:
        return json.dumps(self._prices).encode()

    def observe(self, page: Tracked, observation: Observation) -> bytes:
        if not observation.seen:
            return page.memory
        record = memory.unpack([page.memory])
        if observation.changed is None or not record["format"][0]:
            memory.begin(record, observation.at)
        else:
            exact = np.array([observation.changed_at], float)
            changed, listed = np.array([observation.changed]), np.array([bool(page.listed_in)])
            memory.record_look(record, observation.at, changed, exact, listed)
        return memory.pack(record)

    def hint(self, page: Tracked, hint: Hint) -> bytes:
        record = memory.unpack([page.memory])
        if not record["format"][0]:
            return b""
        memory.record_hint(record, hint.at, hint.source, np.array([hint.modified_at], float))
        return memory.pack(record)

    def refit(self, sample: Sequence[Tracked], now: float) -> None:
        if sample:
            self._pooled = pooling.fit(evidence_of(sample))

    def plan(self, pages: Sequence[Tracked], wake: Wake) -> Plan:
        evidence, _, rate, last = self._assess(pages, wake.now)
        facts, waited_s = evidence.facts, np.maximum(wake.now - last, 0)
        ahead_s = np.sqrt(waited_s * (waited_s + wake.next_in_s))
        worth = facts["weight"] * rate * (ahead_s / DAY_S) ** 2 / 2
        worth[(ahead_s >= facts["max_interval_s"]) | (evidence.memory["hint_source"] > 0)] += 1e3
        worth[waited_s < facts["min_interval_s"]] = 0
        due = np.argsort(-worth, kind="stable")[: int((worth >= _FLOOR).sum())]
        count = max(int(wake.credit), 0)
        self._prices[wake.pool] = float(worth[due[count]]) if len(due) > count else _FLOOR
        return Plan(tuple(facts["page_id"][due[:count]].tolist()), len(due) > count)

    def forecast(self, pages: Sequence[Tracked], now: float, pool: str) -> list[Forecast]:
        evidence, posterior, rate, last = self._assess(pages, now)
        facts, pace = evidence.facts, rate / (posterior @ rates.RATES)
        price = self._prices.get(pool, _FLOOR)
        wait_s = DAY_S * np.sqrt(2 * price / rate / np.maximum(facts["weight"], 1e-9))
        due = last + np.clip(wait_s, facts["min_interval_s"] + 1e-3, facts["max_interval_s"])
        low, high = (pace * rates.quantile(posterior, level) for level in (0.05, 0.95))
        return [
            Forecast(float(r), float(a), float(b), 1.0, float(t), "reaches the going price")
            for r, a, b, t in zip(rate, low, high, due, strict=True)
        ]

    def freshness(self, pages: Sequence[Tracked], now: float) -> Freshness:
        chances = self.change_chances(pages, now)
        return Freshness(1 - float(np.mean(chances)) if chances else 1.0, 0.0)

    def change_chances(self, pages: Sequence[Tracked], now: float) -> list[float]:
        _, _, rate, last = self._assess(pages, now)
        return [float(x) for x in 1 - 1 / (1 + rate * np.maximum(now - last, 0) / DAY_S)]

    def explain(self, page: Tracked, now: float, pool: str) -> Explanation:
        return Explanation(self.forecast([page], now, pool)[0])

    def _assess(
        self, pages: Sequence[Tracked], now: float
    ) -> tuple[Evidence, Floats, Floats, Floats]:
        evidence = evidence_of(pages)
        memory_, count = evidence.memory, len(pages)
        clock = ageing.Clock(evidence.facts["born_at"], np.tile(ageing.USUAL, (count, 1)))
        prior = np.array([self._pooled.prior(f) for f in evidence.families])
        prior = prior.reshape(count, len(rates.RATES))
        posterior = normalised(prior * rates.likelihood(memory_, clock))
        pace = np.diff(clock.read(np.tile([now, now + DAY_S], (count, 1))))[:, 0]
        last = np.where(memory_["format"] > 0, memory_["last_at"], now)
        return evidence, posterior, pace * (posterior @ rates.RATES), last
