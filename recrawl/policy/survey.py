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
    """`for_delay` says that visits are chosen for the least delay, which advice takes as given.

    Signposts change with every new story, and would drown out the pages that they lead to. So the
    estimates are of those pages, on any site that has some.
    """

    def __init__(self, pages: Pages, for_delay: bool) -> None:
        self._pages, self._for_delay = pages, for_delay
        sites, places = numbered(pages.site)
        ends = np.cumsum(np.bincount(places))
        self._places = places
        self._rows = dict(zip(sites, np.split(places.argsort(), ends), strict=False))  # by site
        led_to = ~pages.evidence.facts["signpost"]
        self._counted = led_to | (np.bincount(places, led_to) == 0)[places]

    def freshness(self, now: float) -> dict[str, Freshness]:
        """By site."""
        pages, places, counted = self._pages, self._places, self._counted
        outlook, belief, waited_s = pages.outlook(now), pages.belief, pages.waited_s(now)
        shares = stale_share(outlook.exposure_days[:, None] * rates.RATES)
        stale = pages.change_chance(now)
        age_s = (belief["posterior"] * shares).sum(axis=1) * waited_s
        # A young story's changes came early in the wait, and have been unseen for longer.
        half, whole = (pages.own_days(pages.last_visit_at, waited_s / n) for n in (2, 1))
        age_s = np.minimum(age_s * 2 * half / np.maximum(whole, 1e-12), stale * waited_s)
        since_hint_s = np.maximum(now - pages.evidence.memory["hint_at"], age_s)
        age_s += belief["announced"] * (since_hint_s - age_s)
        fresh, hours = (
            (np.bincount(places, each * counted) / np.bincount(places, counted)).tolist()
            for each in (1 - stale, age_s / HOUR_S)
        )
        return dict(zip(self._rows, map(Freshness, fresh, hours), strict=True))

    def advice(self, live: Mapping[str, int], wake: Wake, seen_s: float | None) -> Advice | None:
        """For the pool whose sites have these numbers of live pages. None without evidence.

        `seen_s` is the median delay of the changes lately found, if there were enough.
        """
        samples = {site: self._rows[site] for site in live if site in self._rows}
        if not (self._for_delay and wake.next_in_s and samples):
            return None
        rows, memory = np.concatenate(list(samples.values())), self._pages.evidence.memory
        if not memory["changes"][rows].any() or wake.now - memory["first_at"][rows].min() < DAY_S:
            return None
        stands_for = [live[site] / len(each) for site, each in samples.items() for _ in each]
        pages, counted = self._pages.take(rows), self._counted[rows]
        return advise(pages, np.array(stands_for), counted, wake, seen_s)
