"""Estimates over a random sample of pages: how fresh each site is, and what each budget gives."""

from collections.abc import Mapping

import numpy as np

from recrawl.durations import DAY_S, HOUR_S
from recrawl.model.revisit import Advice, Freshness, Wake
from recrawl.policy import rates
from recrawl.policy.advice import advise
from recrawl.policy.arrays import numbered
from recrawl.policy.objectives import stale_share
from recrawl.policy.pages import Pages


class Survey:
    """`for_delay` says that visits are chosen for the least delay, which advice takes as given."""

    def __init__(self, pages: Pages, for_delay: bool) -> None:
        self._pages, self._for_delay = pages, for_delay
        self._sites, self._places = numbered(pages.site)
        self._numbers = {site: place for place, site in enumerate(self._sites)}

    def freshness(self, now: float) -> dict[str, Freshness]:
        """By site."""
        pages, places = self._pages, self._places
        outlook, belief = pages.outlook(now), pages.belief
        shares = stale_share(outlook.exposure_days[:, None] * rates.RATES)
        stale = pages.change_chance(now)
        age_s = (belief["posterior"] * shares).sum(axis=1) * pages.waited_s(now)
        # A young story's changes came early in the wait, and have been unseen for longer.
        half = pages.own_days(pages.last_visit_at, pages.waited_s(now) / 2)
        early = half / np.maximum(pages.own_days(pages.last_visit_at, pages.waited_s(now)), 1e-12)
        age_s = np.minimum(age_s * 2 * early, stale * pages.waited_s(now))
        since_hint_s = np.maximum(now - pages.evidence.memory["hint_at"], age_s)
        age_s += belief["announced"] * (since_hint_s - age_s)
        fresh, hours = (
            (np.bincount(places, each) / np.bincount(places)).tolist()
            for each in (1 - stale, age_s / HOUR_S)
        )
        return dict(zip(self._sites, map(Freshness, fresh, hours), strict=True))

    def advice(self, live: Mapping[str, int], wake: Wake) -> Advice | None:
        """For the pool whose sites have these numbers of live pages. None without evidence."""
        sizes = np.zeros(len(self._sites))
        for site in live.keys() & self._numbers.keys():
            sizes[self._numbers[site]] = live[site]
        rows = np.flatnonzero(sizes[self._places])
        pages, places = self._pages.take(rows), self._places[rows]
        if not (self._for_delay and wake.next_in_s and pages.changes.any()):
            return None
        if wake.now - pages.evidence.memory["first_at"].min() < DAY_S:
            return None
        return advise(pages, sizes[places] / np.bincount(places)[places], wake)
