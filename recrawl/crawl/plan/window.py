"""The pages that a run reads in order to plan and to learn, so that its cost does not grow.

A site that fits its share of the window is read whole.
"""

from recrawl.config.settings import Schedule
from recrawl.durations import HOUR_S
from recrawl.model.page import Page, Queue
from recrawl.store import queues
from recrawl.store.state import State

WINDOW = 20_000
_MIN_PER_SITE = 50
_NEAR_S = 6 * HOUR_S  # a page that is due within this time may be brought forward by a burst


class Window:
    def __init__(self, state: State, schedule: Schedule) -> None:
        self._state = state
        self._seeds = {site.name: site.seeds for site in schedule.sites}
        self._per_site = max(_MIN_PER_SITE, WINDOW // len(self._seeds))

    def fits(self, site: str) -> bool:
        return queues.live_count(self._state, site) <= self._per_site

    def sample(self, site: str, share: float = 1.0) -> list[Page]:
        """Random pages, as many as that share of the site's part of the window."""
        return queues.sample(self._state, site, max(1, round(share * self._per_site)))

    def candidates(self, site: str, until: float, credit: float, *, far: bool) -> list[Page]:
        """The pages due soonest. Without `far`, only those that are due or nearly so."""
        state, count = self._state, self._per_site
        due = queues.due_count(state, site, until, count + 2 * int(credit) + 1)
        if due > count:
            count = max(count, min(due, 2 * int(credit)))
        elif not far:
            count = queues.due_count(state, site, until + _NEAR_S, count)
        pages = queues.soonest(state, site, count)
        if due > count:
            # A backlog of slow pages must not hide the seeds, or busy pages that just fell due.
            seeds = map(state.page_at, self._seeds[site][: self._per_site])
            pages += queues.lately_due(state, site, until, self._per_site // 4)
            pages += [p for p in seeds if p and p.queue is Queue.REVISIT and p.site == site]
        return pages
