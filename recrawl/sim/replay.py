"""The crawler's loop without the network: wake, plan, look, learn."""

import numpy as np

from recrawl.durations import DAY_S
from recrawl.model.document import Kind
from recrawl.model.revisit import Tracked, Wake
from recrawl.policy import memory
from recrawl.policy.arrays import Flags, Floats, Rows, numbered
from recrawl.policy.catalogue import objective_named, policy_named
from recrawl.policy.engine import Engine
from recrawl.policy.facts import evidence_of
from recrawl.policy.market import bucket_size, shortest_wait_s
from recrawl.policy.pages import BELIEF, Pages
from recrawl.policy.protocol import Policy
from recrawl.sim.course import ReplayCourse
from recrawl.sim.oracle import true_rates
from recrawl.sim.sitemaps import Dates, Hints
from recrawl.sim.terms import DEFAULT_MAX_INTERVAL_S, TRUE_RATES, Setup
from recrawl.sim.trace import Trace

POOL = "replay"


def tracked_pages(trace: Trace, setup: Setup) -> list[Tracked]:
    """The trace's pages, numbered from zero, and after them a sitemap for each site if asked."""
    listed_in = None if setup.hints is Hints.NONE else "sitemap"

    def tracked(number: int, url: str, kind: Kind, born_at: float, listed: str | None) -> Tracked:
        return Tracked(
            page_id=number,
            url=url,
            site=_site(url),
            kind=kind,
            seed=False,
            weight=1.0,
            born_at=None if np.isnan(born_at) else float(born_at),
            min_interval_s=setup.min_interval_s,
            max_interval_s=setup.max_interval_s,
            memory=b"",
            listed_in=listed,
            max_interval_is_set=setup.max_interval_s != DEFAULT_MAX_INTERVAL_S,
        )

    rows = zip(trace.urls, trace.kinds, trace.published_at, strict=True)
    pages = [tracked(number, *row, listed_in) for number, row in enumerate(rows)]
    for site in dict.fromkeys(page.site for page in pages) if listed_in else ():
        pages.append(tracked(len(pages), f"https://{site}/sitemap.xml", Kind.SITEMAP, np.nan, None))
    return pages


def _site(url: str) -> str:
    """The site of a trace's page. Unlike `urls.site_of`, it takes a name of any form."""
    host = url.partition("://")[2] if "://" in url else url if "/" in url else ""
    return host.partition("/")[0].lower().removeprefix("www.")


class Replay:
    """One replay. Unlike the crawler, it keeps each page's belief until new evidence comes."""

    def __init__(self, trace: Trace, course: ReplayCourse, setup: Setup) -> None:
        self._course, self._setup = course, setup
        self._change_keys = course.changes.keys()
        self.pages = tracked_pages(trace, setup)
        self._evidence = evidence_of(self.pages)
        self._belief = np.zeros(len(self.pages), BELIEF)
        self._believed = np.zeros(len(self.pages), bool)
        self._engine = Engine(_policy(trace, course, setup, len(self.pages)))

        self._count = len(trace.urls)  # rows from here on are sitemaps
        self._sitemap = self._count + numbered(page.site for page in self.pages[: self._count])[1]
        self._dates = Dates(trace, setup.hints, setup.seed)
        self._first_at = np.append(course.first_at, np.full(len(self.pages) - self._count, np.inf))
        self._end_at = np.append(course.end_at, np.full(len(self.pages) - self._count, np.inf))
        if setup.hints is not Hints.NONE:
            np.minimum.at(self._first_at, self._sitemap, course.first_at)
            self._evidence.memory["claimed_at"][: self._count] = trace.appears_at
        memory.record_baseline(self._evidence.memory, self._first_at)

    def run(self) -> tuple[Rows, Floats]:
        """The page and the time of every revisit, in order."""
        budget, wake_s = self._setup.budget_per_day, self._setup.wake_s
        allowance = budget * wake_s / DAY_S
        credit, visits = 0.0, [np.zeros(0, np.intp)]
        for now in self._course.wakes.tolist():
            credit = min(credit + allowance, bucket_size(budget))
            live = np.flatnonzero((self._first_at < now) & (now < self._end_at))
            self._refit(now)
            pages = self._assess(live)
            choice = self._engine.choose(pages, Wake(now, wake_s, POOL, budget, credit, len(live)))
            rows = live[choice.rows]
            if len(sitemaps := rows[rows >= self._count]):
                # As in a crawl, pages that a sitemap makes due go now, ahead of the plan.
                hinted = np.concatenate([self._read_sitemap(row, live, now) for row in sitemaps])
                rows = np.concatenate([sitemaps, self._due(hinted, now), rows])
                rows = rows[np.sort(np.unique(rows, return_index=True)[1])][: int(credit + 1e-9)]
            self._visit(rows[rows < self._count], now)
            credit -= len(rows)
            visits.append(rows)
        return np.concatenate(visits), np.repeat(self._course.wakes, [len(v) for v in visits[1:]])

    def _refit(self, now: float) -> None:
        if self._engine.refit_is_due(now):
            self._engine.refit(self._evidence, now)
            self._believed[:] = False

    def _assess(self, rows: Rows) -> Pages:
        if len(stale := rows[~self._believed[rows]]):
            self._belief[stale] = self._engine.assess(self._evidence.take(stale)).belief
            self._believed[stale] = True
        return Pages(self._evidence.take(rows), self._belief.take(rows))

    def _due(self, rows: Rows, now: float) -> Rows:
        pages = self._assess(rows)
        wait_s = self._engine.next_visits(pages, self._engine.terms(pages, [POOL], now))
        waited_s, wake_s = pages.waited_s(now), self._setup.wake_s
        allowed = waited_s >= shortest_wait_s(self._setup.min_interval_s, wake_s)
        return rows[(wait_s <= waited_s + wake_s / 2) & allowed]

    def _visit(self, rows: Rows, now: float) -> None:
        if not len(rows):
            return
        last_at = self._evidence.memory["last_at"][rows]
        before, after = (
            np.searchsorted(self._change_keys, rows + 1j * at, "right") for at in (last_at, now)
        )
        changed, changed_at = after > before, np.full(len(rows), np.nan)
        if self._setup.last_modified:
            changed_at[changed] = self._course.changes.at[after[changed] - 1]
        self._observe(rows, now, changed, changed_at)

    def _read_sitemap(self, sitemap: int, live: Rows, now: float) -> Rows:
        """Visit a sitemap, and return the pages whose dates have moved."""
        pages = live[live < self._count]
        listed = pages[self._sitemap[pages] == sitemap]
        dates, record = self._dates.of(listed, now), self._evidence.memory
        moved = dates != record["claimed_at"][listed]
        hinted = record[listed[moved]]
        memory.record_hint(hinted, now, "sitemap", dates[moved])
        record[listed[moved]], self._believed[listed[moved]] = hinted, False
        self._evidence.facts["vouches_for"][sitemap] = len(listed)
        self._evidence.facts["lists_as"][sitemap] = memory.source_number("sitemap")
        grew = (self._first_at[listed] >= record["last_at"][sitemap]).any()
        self._observe(np.array([sitemap]), now, np.array([grew]), np.array([np.nan]))
        return np.asarray(listed[moved])

    def _observe(self, rows: Rows, now: float, changed: Flags, changed_at: Floats) -> None:
        seen = self._evidence.take(rows)
        self._engine.observe(seen, now, changed, changed_at)
        self._evidence.memory[rows], self._believed[rows] = seen.memory, False


def _policy(trace: Trace, course: ReplayCourse, setup: Setup, page_ids: int) -> Policy:
    if not isinstance(setup.policy, str):
        return setup.policy
    if setup.policy.strip().lower() == TRUE_RATES:
        return true_rates(trace, course, objective_named(setup.objective), page_ids)
    return policy_named(setup.policy, setup.objective, also=[TRUE_RATES])
