"""The scheduler applied to stored pages: what to revisit now, and when the rest will be due."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest

from recrawl.config.settings import SEED_MAX_INTERVAL_S, Schedule
from recrawl.crawl.plan.budget import Ledger
from recrawl.crawl.plan.forecasts import MATERIAL_SHIFT, is_outdated, with_forecast
from recrawl.crawl.plan.window import Window
from recrawl.crawl.sites import Sites
from recrawl.discover.order import importance
from recrawl.model.document import Kind
from recrawl.model.page import Page, Queue
from recrawl.model.revisit import (
    Forecast,
    Hint,
    Observation,
    Plan,
    Tracked,
    Unlisted,
    Wake,
)
from recrawl.model.values import replace
from recrawl.policy.explanation import Explanation
from recrawl.policy.scheduler import Scheduler
from recrawl.policy.survey import Survey
from recrawl.store import queues
from recrawl.store.state import State

_SURVEY_SHARE = 0.2  # of the window; learning takes all of it, but is seldom due
# A change to a seed that leads to other pages is a new story, whose first versions are lost while
# it waits. This weight halves the seed's interval.
_WAY_IN_WORTH = 4.0
_MIN_RETRIES = 20_000  # read, whatever the credit


class Planner:
    def __init__(self, state: State, schedule: Schedule) -> None:
        self._state = state
        self._sites = {site.name: site for site in schedule.sites}
        self._pools = {site.name: schedule.pool_of(site) for site in schedule.sites}
        self._paused = {site.name for site in schedule.sites if site.paused}
        self._news: dict[int, list[Observation | Hint | Unlisted]] = {}  # by page, not yet absorbed
        self._hinted: set[int] = set()  # those with news other than looks
        self._window = Window(state, schedule)
        # A stored schedule holds only the name of a policy that was given as an object.
        self._lacks_policy = isinstance(schedule.policy, str) and schedule.policy.startswith("<")
        self._policy = "bayes" if self._lacks_policy else schedule.policy, schedule.objective
        self.scheduler = Scheduler(*self._policy, state.blob("scheduler"), falls_back=True)
        self.plans: dict[str, Plan] = {}  # by pool
        # By site: the chance of a change that the model gave a revisit, and whether it found one.
        self.revisits: dict[str, list[tuple[float, bool]]] = defaultdict(list)

    def tracked(self, page: Page) -> Tracked:
        site = self._sites[page.site]
        options = site.options_for(page.url)
        is_set = "max_interval_s" in options.model_fields_set
        longest_s = SEED_MAX_INTERVAL_S if page.seed and not is_set else options.max_interval_s
        found, claims = page.provenance, page.claims
        born_at = page.published_at or (None if found.backlog else found.first_seen_at)
        is_signpost = page.is_source and page.depth < site.max_depth
        worth = _WAY_IN_WORTH if page.seed and is_signpost else 1.0
        return Tracked(
            page_id=page.page_id,
            url=page.url,
            site=page.site,
            kind=page.kind or Kind.ARTICLE,
            seed=page.seed,
            weight=worth * options.weight * importance(page.ranking.standing.backlinks),
            born_at=None if page.is_source else born_at,
            min_interval_s=options.min_interval_s,
            max_interval_s=max(longest_s, options.min_interval_s),
            memory=page.estimate.memory,
            listed_in=claims.listed_in,
            vouches_for=claims.vouches_for,
            scroll_s=claims.scroll_s,
            changefreq=claims.changefreq,
            priority=claims.priority,
            section=page.latest.section,
            max_interval_is_set=is_set,
            signpost=is_signpost,
        )

    def start_afresh(self) -> None:
        """Forget all that the scheduler has learned beside the pages' own memories."""
        self.scheduler = Scheduler(*self._policy, falls_back=True)

    def refit(self, now: float) -> None:
        if self.scheduler.refit_is_due(now):
            self.scheduler.refit(self._sample(), now)

    def plan(self, sites: Sites, ledger: Ledger, now: float, gap_s: float) -> list[Page]:
        """The revisits to make now, most valuable first, then the troubled pages to try again."""
        retries = self._due_retries(sites, ledger, now, gap_s)
        revisits: list[Page] = []
        passed_over: list[Page] = []
        sites_by_pool: dict[str, list[str]] = defaultdict(list)
        for name, pool in self._pools.items():
            if name not in self._paused:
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
        return revisits + [page for pages in retries.values() for page in pages]

    def note(self, page_id: int, news: Observation | Hint | Unlisted) -> None:
        """Keep a look or a hint for the next `absorb`: many cost hardly more than one."""
        self._news.setdefault(page_id, []).append(news)
        if not isinstance(news, Observation):
            self._hinted.add(page_id)

    @property
    def has_hints(self) -> bool:
        return bool(self._hinted)

    def absorb(self) -> None:
        """Put what has been noted into the memories of its pages."""
        for each in self._informed(self._noted()):
            self._state.put(_with_memory(self._state.page(each.page_id), each.memory), log=False)

    def reschedule(self, now: float, gap_s: float) -> list[Page]:
        """Absorb the news, and give its live pages a new estimate and next visit.

        Returns those that a hint has made due in this run.
        """
        noted, hinted, live, due = self._noted(), self._hinted, [], []
        self._check_predictions(noted)
        for each in self._informed(noted):
            if (page := self._state.page(each.page_id)).queue is Queue.REVISIT:
                live.append(each)
            else:
                self._state.put(_with_memory(page, each.memory), log=False)
        for each, forecast in zip(live, self._forecasts(live, now), strict=True):
            page = with_forecast(self._state.page(each.page_id), forecast, now, each.memory)
            self._state.put(page)
            if page.page_id in hinted and forecast.next_visit_at <= now + gap_s / 2:
                due.append(page)
        return due

    def refresh(self, pages: Sequence[Page], now: float, slack: float = MATERIAL_SHIFT) -> None:
        """Keep the stored forecasts of unvisited pages true to the model and the going price."""
        forecasts = self._forecasts(list(map(self.tracked, pages)), now)
        for page, forecast in zip(pages, forecasts, strict=True):
            if is_outdated(page, forecast, now, slack):
                self._state.put(with_forecast(page, forecast, now, page.estimate.memory))

    def survey(self) -> Survey:
        return self.scheduler.survey(self._sample(_SURVEY_SHARE))

    def explain(self, page: Page, now: float) -> Explanation | None:
        """None for a page that was never fetched, or whose site has left the schedule."""
        if not page.estimate.memory or page.site not in self._sites:
            return None
        found = self.scheduler.explain(self.tracked(page), now, self._pools[page.site])
        if not self._lacks_policy:
            return found
        due, why = page.condition.next_visit_at or now, page.condition.reason
        stored = replace(found.forecast, next_visit_at=due, reason=why)
        return dataclasses.replace(found, priority=None, forecast=stored)

    def save(self) -> None:
        self._state.put_blob("scheduler", "", self.scheduler.save())

    def _sample(self, share: float = 1.0) -> list[Tracked]:
        samples = (self._window.sample(site, share) for site in self._sites)
        return [self.tracked(page) for pages in samples for page in pages]

    def _noted(self) -> list[Tracked]:
        """The pages that there is news of, as they were before it."""
        return [self.tracked(self._state.page(page_id)) for page_id in self._news]

    def _informed(self, noted: list[Tracked]) -> list[Tracked]:
        """Those pages with the news in their memories. It is then forgotten."""
        news, self._news, self._hinted = self._news, {}, set()
        pages = list(noted)
        for turn in zip_longest(*news.values()):  # each page's first, then its second, ...
            looks, memories = {}, {}
            for row, each in enumerate(turn):
                if isinstance(each, Observation):
                    looks[row] = each
                elif isinstance(each, Hint):
                    memories[row] = self.scheduler.hint(pages[row], each)
                elif each:
                    memories[row] = self.scheduler.unlist(pages[row], each)
            if looks:
                observed = self.scheduler.observe([pages[row] for row in looks], [*looks.values()])
                memories.update(zip(looks, observed, strict=True))
            for row, memory in memories.items():
                pages[row] = replace(pages[row], memory=memory)
        return pages

    def _check_predictions(self, noted: list[Tracked]) -> None:
        """Set what the noted looks found beside what the model expected of them."""
        found = [
            (page, look)
            for page, (look, *_) in zip(noted, self._news.values(), strict=True)
            if isinstance(look, Observation) and look.changed is not None
        ]
        if found:
            pages, looks = zip(*found, strict=True)
            chances = self.scheduler.check(pages, looks, [self._pools[p.site] for p in pages])
            for (page, look), chance in zip(found, chances, strict=True):
                self.revisits[page.site].append((chance, bool(look.changed)))

    def _candidates(self, site: str, now: float, gap_s: float, credit: float) -> list[Page]:
        """The pages to offer the policy. With room in the budget, none is taken long before due."""
        far = self._window.fits(site) or self.scheduler.is_scarce(self._pools[site], now)
        return self._window.candidates(site, now + gap_s, credit, far=far)

    def _due_retries(
        self, sites: Sites, ledger: Ledger, now: float, gap_s: float
    ) -> dict[str, list[Page]]:
        """By pool, the troubled pages whose next try is nearer to this run than to the next."""
        most = int(sum(account.credit for account in ledger.accounts.values()))
        due: dict[str, list[Page]] = defaultdict(list)
        until, count = now + gap_s / 2, max(most, _MIN_RETRIES)
        for page in queues.retries(self._state, until, count, but=self._paused):
            if page.site in sites and sites[page.site].may_visit(page, now, gap_s):
                due[self._pools[page.site]].append(page)
        return due

    def _forecasts(self, pages: list[Tracked], now: float) -> list[Forecast]:
        pools = [self._pools[page.site] for page in pages]
        return self.scheduler.forecast(pages, now, pools)


def _with_memory(page: Page, memory: bytes) -> Page:
    return replace(page, estimate=replace(page.estimate, memory=memory))
