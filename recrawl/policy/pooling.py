"""What pages teach about one another."""

from dataclasses import dataclass, field

import numpy as np

from recrawl.policy import ageing, rates
from recrawl.policy.arrays import Floats, normalised, sum_by
from recrawl.policy.facts import Evidence, Family

Group = tuple[str, ...]


def _spread(width: float) -> Floats:
    return normalised((1 + ((rates.LOG_RATES[:, None] - rates.LOG_RATES) / width) ** 2 / 8) ** -4.5)


def _start(kind: str) -> Floats:
    centre = np.log(0.01 if kind not in ("feed", "listing", "sitemap") else 1.0)
    return normalised(np.exp(-0.5 * ((rates.LOG_RATES - centre) / 2) ** 2))


_SPREADS = [_spread(width) for width in (1.5, 0.5, 0.5, 1.0)]


@dataclass(frozen=True)
class Pooled:
    priors: dict[Group, Floats] = field(default_factory=dict)

    def prior(self, family: Family) -> Floats:
        for depth in range(4, 0, -1):
            if (found := self.priors.get(family[:depth])) is not None:
                return found
        return _downwards(_start(family[0]), 0)


def _downwards(level: Floats, depth: int) -> Floats:
    for spread in _SPREADS[depth:]:
        level = level @ spread
    return level


def fit(evidence: Evidence) -> Pooled:
    curves = np.tile(ageing.USUAL, (len(evidence), 1))
    message = rates.likelihood(evidence.memory, ageing.Clock(evidence.facts["born_at"], curves))
    members, levels = list(evidence.families), []
    for depth in range(4, 0, -1):
        index: dict[Group, int] = {}
        parents = np.array([index.setdefault(member[:depth], len(index)) for member in members])
        upward = np.log(message @ _SPREADS[depth - 1].T)
        logs = sum_by(parents, upward, len(index))
        message = normalised(np.exp(logs - logs.max(axis=1, keepdims=True)))
        members = list(index)
        levels.append((members, logs, parents, upward))
    priors: dict[Group, Floats] = {}
    above = np.log([_start(kind) for (kind,) in members])
    for depth, (groups, logs, parents, upward) in enumerate(reversed(levels)):
        total = above + logs
        belief = normalised(np.exp(total - total.max(axis=1, keepdims=True)))
        priors.update(zip(groups, _downwards(belief, depth), strict=True))
        others = total[parents] - upward
        others = normalised(np.exp(others - others.max(axis=1, keepdims=True)))
        above = np.log(others @ _SPREADS[depth])
    return Pooled(priors)
