"""What has been learned from many pages together, and how a page looks up its part of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile

import numpy as np

from recrawl.policy import ageing, rates, rhythm
from recrawl.policy.arrays import Floats, Records, from_logs, normalised
from recrawl.policy.facts import HUBS, Family
from recrawl.policy.memory import SOURCES

Group = tuple[str, ...]  # the first one to four parts of a family

# How far the typical rate of a site strays from its kind's, a section's from its site's, and a
# subsection's from its section's. How far pages stray from that is learned for each site.
_SECTION_SPREAD = 0.85 * rates.spread(0.2) + 0.15 * rates.spread(1.2)  # mostly alike, a few not
GROUP_SPREADS = [rates.spread(2.0), _SECTION_SPREAD, _SECTION_SPREAD]
_PAGE_WIDTHS = np.geomspace(0.3, 2.0, 6)
PAGE_SPREADS = np.array([rates.spread(width) for width in _PAGE_WIDTHS])
_LIKE_OTHER_KINDS = 0.5  # the chance of that, for a kind of page that has never been revisited

# Of the pages of one kind on one site.
HABITS = np.dtype(
    [
        ("curve", "f8", ageing.BINS),
        ("rhythm", "f8", rhythm.WAVES),
        ("spreads", "f8", len(PAGE_SPREADS)),  # the chance of each of PAGE_SPREADS
        ("restless_share", "f8"),
        ("news_per_day", "f8"),  # changes found and pages published, among them all
    ]
)
_USUAL_SPREADS = from_logs(-2 * np.log(_PAGE_WIDTHS) ** 2)
USUAL_HABITS = np.array((ageing.USUAL, 0.0, _USUAL_SPREADS, 0.5, 0.0), HABITS)

# Of the hints of one site. Each array has a place for no source, then one for each source.
TRUST = np.dtype(
    [
        ("earned", "f8", len(SOURCES) + 1),  # share of hints that tell of a change, beyond chance
        ("covered", "f8", len(SOURCES) + 1),  # share of changes that a hint tells of
        ("announced_per_day", "f8"),  # changes that a list tells of, for each page in it
    ]
)
USUAL_TRUST = np.array(([0] + [0.5] * len(SOURCES), [0] + [0.5] * len(SOURCES), 0.01), TRUST)
TRUSTED = 0.7  # a list has earned trust once it covers this share of changes


def typical_rate(kind: str) -> Floats:
    """The belief about a kind of page before any evidence: lists change daily, others seldom."""
    centre = np.log(1.0 if kind in HUBS else 0.01)
    return from_logs(-0.5 * ((rates.LOG_RATES - centre) / 2) ** 2)


def page_prior(typical: Floats, depth: int, spreads: Floats) -> Floats:
    """The prior for a page somewhere in a group `depth` deep, from the group's typical rate."""
    for spread in GROUP_SPREADS[depth - 1 :]:
        typical = typical @ spread
    return np.asarray(np.einsum("gs,sgr->gr", spreads, typical @ PAGE_SPREADS))


@dataclass(frozen=True, slots=True)
class Pooled:
    groups: dict[Group, int] = field(default_factory=dict)  # rows of `priors` and `sizes`
    priors: Floats = field(default_factory=lambda: np.zeros((0, len(rates.RATES))))
    sizes: Floats = field(default_factory=lambda: np.zeros(0))  # pages that taught each group
    kinds_on_sites: dict[Group, int] = field(default_factory=dict)  # rows of `habits`
    habits: Records = field(default_factory=lambda: np.zeros(0, HABITS))
    sites: dict[Group, int] = field(default_factory=dict)  # rows of `trust`
    trust: Records = field(default_factory=lambda: np.zeros(0, TRUST))

    def closest(self, family: Family) -> Group:
        """The narrowest group of siblings that anything has been learned about."""
        return next((family[:n] for n in (4, 3, 2) if family[:n] in self.groups), family[:1])

    def priors_for(self, families: Records) -> Floats:
        groups = [self.closest(family) for family in families]
        rows = np.array([self.groups.get(group, -1) for group in groups], np.intp)
        priors = np.empty((len(rows), len(rates.RATES)))
        priors[rows >= 0] = self.priors[rows[rows >= 0]]
        for row in np.flatnonzero(rows < 0):
            priors[row] = _built_in_prior(groups[row][0])
        # A kind that seems slow would never be revisited, and so never be found to be otherwise.
        # Until a few of its pages have been, it may as well be like the kinds that are known.
        kinds = {group[0]: row for group, row in self._kinds()}
        if known := list(kinds.values()):
            taught = np.array([self.sizes[kinds[g[0]]] if g[0] in kinds else 0 for g in groups])
            doubt = _LIKE_OTHER_KINDS / (1 + taught[:, None]) ** 2
            priors += doubt * (np.average(self.priors[known], 0, self.sizes[known]) - priors)
        return normalised(priors)

    def _kinds(self) -> Iterator[tuple[Group, int]]:
        """The groups that are whole kinds, which come first, each with its row."""
        return takewhile(lambda item: len(item[0]) == 1, self.groups.items())

    def habits_for(self, families: Records) -> Records:
        rows = [self.kinds_on_sites.get(family[:2], -1) for family in families]
        return _rows_or(self.habits, rows, USUAL_HABITS)

    def trust_for(self, families: Records) -> Records:
        rows = [self.sites.get(family[1:2], -1) for family in families]
        return _rows_or(self.trust, rows, USUAL_TRUST)


@cache
def _built_in_prior(kind: str) -> Floats:
    return np.asarray(page_prior(typical_rate(kind)[None], 1, USUAL_HABITS["spreads"][None])[0])


def _rows_or(table: Records, rows: list[int], default: Records) -> Records:
    places = np.array(rows, np.intp)
    found = table.take(places) if len(table) else np.empty(len(places), table.dtype)
    found[places < 0] = default
    return found
