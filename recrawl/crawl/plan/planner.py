"""The scheduler applied to stored pages: what to revisit now, and when the rest will be due."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from recrawl.config.settings import SEED_MAX_INTERVAL_S, Schedule
from recrawl.crawl.plan.budget import Ledger
from recrawl.crawl.plan.window import Window
from recrawl.discover.order import importance
from recrawl.durations import HOUR_S
from recrawl.model.document import Kind
from recrawl.model.page import Page, Queue
from recrawl.model.revisit import Forecast, Freshness, Hint, Observation, Plan, Tracked, Wake
from recrawl.model.values import replace
from recrawl.policy.explanation import Explanation
from recrawl.policy.scheduler import Scheduler
from recrawl.store import queues
from recrawl.store.state import State

_FRESHNESS_SHARE = 0.2  # of the window; learning takes all of it, but is seldom due
_MIN_RETRIES = 20_000  # read, whatever the credit
# A stored next visit is rewritten, and logged, only when it has moved by this share of the wait.
_MATERIAL_SHIFT = 0.25


class Planner:
    def __init__(self, state: State, schedule: Schedule) -> None:
        self._state = state
        self._sites = {site.name: site for site in schedule.sites}
        self._pools = {site.name: schedule.pool_of(site) for site in schedule.sites}
        self._looks: dict[int, list[Observation]] = {}  # not yet in their pages' memories
        self._window = Window(state, schedule)
        self.scheduler = Scheduler(schedule.policy, schedule.objective, state.blob("scheduler"))
        self.plans: dict[str, Plan] = {}

    def tracked(self, page: Page) -> Tracked:
        options = self._sites[page.site].options_for(page.url)
        longest_s = options.max_interval_s
        if page.seed and "max_interval_s" not in options.model_fields_set:
            longest_s = SEED_MAX_INTERVAL_S
        born_at = page.published_at or (None if page.backlog else page.first_seen_at)
        return Tracked(
            page_id=page.page_id,
            url=page.url,
            site=page.site,
            kind=page.kind or Kind.ARTICLE,
            seed=page.seed,
            weight=options.weight * importance(page.standing.backlinks),
            born_at=None if page.is_source else born_at,
            min_interval_s=options.min_interval_s,
            max_interval_s=max(longest_s, options.min_interval_s),
            memory=page.memory,
            listed_in=page.listed_in,
            vouches_for=page.vouches_for,
            scroll_s=page.scroll_s,
            changefreq=page.changefreq,
            priority=page.priority,
        )

    def pool_of(self, page: Page) -> str:
        return self._pools[page.site]

    def refit(self, now: float) -> None:
        if self.scheduler.refit_is_due(now):
            self.scheduler.refit(self._sample(), now)

    def plan(self, ledger: Ledger, now: float, gap_s: float) -> tuple[list[Page], list[Page]]:
        """The revisits to make now, most valuable first, and the troubled pages to try again."""
        retries = self._due_retries(ledger, now, gap_s)
        revisits: list[Page] = []
        passed_over: list[Page] = []
        sites_by_pool: dict[str, list[str]] = defaultdict(list)
        for name, pool in self._pools.items():
            sites_by_pool[pool].append(name)
        for pool, names in sites_by_pool.items():
            account = ledger.accounts[pool]
            pages = {
                page.page_id: page
                for name in names
                for page in self._candidates(name, now, gap_s, account.revisit_credit)
            }
            # Retries are sure of a quarter of the credit, and get more only if it is left over.
            for_retries = min(len(retries[pool]), int(account.revisit_credit / 4))
            wake = Wake(
                now=now,
                next_in_s=gap_s,
                pool=pool,
                budget_per_day=ledger.revisits_per_day(pool),
                credit=account.revisit_credit - for_retries,
                pages=sum(queues.live_count(self._state, name) for name in names),
            )
            plan = self.plans[pool] = self.scheduler.plan(
                list(map(self.tracked, pages.values())), wake
            )
            ledger.set_aside(pool, len(plan.page_ids) + for_retries)
            revisits += [pages.pop(page_id) for page_id in plan.page_ids]
            passed_over += pages.values()
        self.refresh(passed_over, now)
        return revisits, [page for pages in retries.values() for page in pages]

    def observe(self, page_id: int, look: Observation) -> None:
        """It counts from the next `reschedule` or `hint`: many cost hardly more than one."""
        self._looks.setdefault(page_id, []).append(look)

    def hint(self, page: Page, hint: Hint) -> Page:
        (page,) = self._caught_up([page])
        return replace(page, memory=self.scheduler.hint(self.tracked(page), hint))

    def remember_looks(self) -> None:
        for page in self._caught_up(list(map(self._state.page, self._looks))):
            self._state.put(page, log=False)

    def reschedule(self, page_ids: Iterable[int], now: float) -> list[Page]:
        """Give the live ones of these pages a new estimate and next visit, and store them."""
        self.remember_looks()
        live = [page for page in map(self._state.page, page_ids) if page.queue is Queue.REVISIT]
        done = [_with(page, forecast) for page, forecast in self._forecasts(live, now)]
        for page in done:
            self._state.put(page)
        return done

    def refresh(self, pages: Sequence[Page], now: float, slack: float = _MATERIAL_SHIFT) -> None:
        """Keep the stored next visits of unvisited pages true to the going price."""
        for page, forecast in self._forecasts(pages, now):
            old, new = max(page.next_visit_at or now, now), max(forecast.next_visit_at, now)
            wait_s = min(old, new) - (page.last_visit_at or now)
            if abs(new - old) > max(slack * wait_s, HOUR_S):
                self._state.put(_with(page, forecast))

    def freshness(self, now: float) -> dict[str, Freshness]:
        return self.scheduler.freshness(self._sample(_FRESHNESS_SHARE), now)

    def explain(self, page: Page, now: float) -> Explanation | None:
        """None for a page that was never fetched, or whose site has left the schedule."""
        if not page.memory or page.site not in self._sites:
            return None
        return self.scheduler.explain(self.tracked(page), now, self.pool_of(page))

    def may_visit(self, page: Page, now: float) -> bool:
        least_s = self._sites[page.site].options_for(page.url).min_interval_s
        return page.last_visit_at is None or now - page.last_visit_at >= least_s

    def save(self) -> None:
        self._state.put_blob("scheduler", "", self.scheduler.save())

    def _sample(self, share: float = 1.0) -> list[Tracked]:
        samples = (self._window.sample(site, share) for site in self._sites)
        return [self.tracked(page) for pages in samples for page in pages]

    def _caught_up(self, pages: list[Page]) -> list[Page]:
        """With the looks that wait for them in their memories."""
        looks = [self._looks.pop(page.page_id, []) for page in pages]
        while rows := [row for row, waiting in enumerate(looks) if waiting]:
            tracked = [self.tracked(pages[row]) for row in rows]
            memories = self.scheduler.observe(tracked, [looks[row].pop(0) for row in rows])
            for row, memory in zip(rows, memories, strict=True):
                pages[row] = replace(pages[row], memory=memory)
        return pages

    def _candidates(self, site: str, now: float, gap_s: float, credit: float) -> list[Page]:
        """Where the budget has room, no page of a large site wins a visit long before it is due."""
        far = self._window.fits(site) or self.scheduler.is_scarce(self._pools[site], now)
        return self._window.candidates(site, now + gap_s, credit, far=far)

    def _due_retries(self, ledger: Ledger, now: float, gap_s: float) -> dict[str, list[Page]]:
        """Those nearer to this run than to the next."""
        most = int(sum(account.credit for account in ledger.accounts.values()))
        due: dict[str, list[Page]] = defaultdict(list)
        for page in queues.retries(self._state, now + gap_s / 2, max(most, _MIN_RETRIES)):
            if page.site in self._sites and self.may_visit(page, now):
                due[self.pool_of(page)].append(page)
        return due

    def _forecasts(self, pages: Sequence[Page], now: float) -> Iterable[tuple[Page, Forecast]]:
        tracked, pools = list(map(self.tracked, pages)), list(map(self.pool_of, pages))
        return zip(pages, self.scheduler.forecast(tracked, now, pools), strict=True)


def _with(page: Page, forecast: Forecast) -> Page:
    return replace(
        page,
        next_visit_at=forecast.next_visit_at,
        reason=forecast.reason,
        rate_per_day=forecast.rate_per_day,
        rate_low=forecast.rate_low,
        rate_high=forecast.rate_high,
        rate_shape=forecast.rate_shape,
    )
