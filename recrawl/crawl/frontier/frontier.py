"""What each host should be asked next in this run."""

from collections import deque
from contextlib import closing
from dataclasses import dataclass, field, replace

from recrawl import urls
from recrawl.crawl.frontier.hosts import Hosts
from recrawl.crawl.plan.budget import Ledger
from recrawl.crawl.record.identity import make_alias
from recrawl.crawl.sites import Sites
from recrawl.detect.validators import AUDIT_EVERY
from recrawl.discover.parameters import Action
from recrawl.model.document import Kind
from recrawl.model.page import Page, Status
from recrawl.model.work import Purpose, Task
from recrawl.store import queues
from recrawl.store.state import State

# Addresses that wait for a probe's result are passed over, but only so many for one batch.
_MAX_PASSED_OVER = 500


@dataclass(slots=True)
class Lane:
    """One host's work. Pages wait as ids, and become tasks only when they are sent out."""

    delay_s: float = 0.0
    resumed: deque[Task] = field(default_factory=deque)  # redirects, and tasks handed back
    urgent: deque[tuple[int, Purpose]] = field(default_factory=deque)
    planned: deque[tuple[int, Purpose]] = field(default_factory=deque)
    last: deque[tuple[int, Purpose]] = field(default_factory=deque)
    sites_with_pending: set[str] = field(default_factory=set)
    discovery_turn: bool = False  # known pages first: they are the ones that show up a wall

    def __len__(self) -> int:
        waiting = (self.resumed, self.urgent, self.planned, self.last, self.sites_with_pending)
        return sum(len(queue) for queue in waiting)


class Frontier:
    """Without `draws_pending`, only pages that were asked for by name are fetched."""

    def __init__(
        self, state: State, sites: Sites, hosts: Hosts, ledger: Ledger, *, draws_pending: bool
    ) -> None:
        self._state = state
        self._sites = sites
        self._hosts = hosts
        self._ledger = ledger
        self._draws_pending = draws_pending
        self._room: dict[str, int] = {}  # under max_pages
        self.lanes: dict[str, Lane] = {}
        self.taken: set[int] = set()  # pages sent out in this run, whether back yet or not
        self._advised: dict[int, str] = {}  # addresses whose result a ParameterBook awaits
        self._audits: dict[int, str] = {}  # pages whose audit has yet to be made

    def want(self, page: Page, *, urgent: bool = False) -> None:
        """Visit a page in this run, budget permitting, unless it has been visited already."""
        if page.page_id in self.taken:
            return
        lane = self._lane(page.site, urls.host_of(page.url))
        purpose, queue = Purpose.REVISIT, lane.planned
        if page.status is Status.PENDING:
            purpose = Purpose.FIRST
        elif page.failures or not page.version:
            # Last, so that a few broken pages cannot back a host off before the rest is done.
            purpose, queue = Purpose.RETRY, lane.last
        (lane.urgent if urgent or page.seed else queue).append((page.page_id, purpose))

    def audit(self, page: Page, issuer: str) -> None:
        """Fetch a page again, without the validators that `issuer` has just answered with 304."""
        self._set_unaudited(issuer, 0)
        self._audits[page.page_id] = issuer
        self._lane(page.site, urls.host_of(page.url)).urgent.appendleft(
            (page.page_id, Purpose.AUDIT)
        )

    def resume(self, *tasks: Task) -> None:
        for task in reversed(tasks):
            site = self._state.page(task.page_id).site
            self._lane(site, urls.host_of(task.url)).resumed.appendleft(task)

    def redirected_to(self, host: str) -> list[Task]:
        """Take out the visits that wait to go on at this host."""
        lane = self.lanes[host]
        tasks = [task for task in lane.resumed if task.hops]
        lane.resumed = deque(task for task in lane.resumed if not task.hops)
        return tasks

    def found(self, site: str, host: str) -> None:
        """The site may have pending pages on this host."""
        if self._draws_pending:
            self._lane(site, host).sites_with_pending.add(site)

    def reopen(self, site: str) -> None:
        for host in queues.pending_hosts(self._state, site):
            self.found(site, host)

    def settled(self, page: Page, text_hash: str | None) -> None:
        """A visit has ended; `text_hash` is of what it showed, if it showed a page."""
        if text_hash and page.page_id in self._audits and page.read_at == page.last_visit_at:
            del self._audits[page.page_id]
        if url := self._advised.pop(page.page_id, None):
            self._sites[page.site].parameters.record(url, text_hash)
            self.found(page.site, urls.host_of(url))

    def take(self, host: str, count: int) -> list[Task]:
        """The next batch. It is of one sort, and revisits take turns with discovery."""
        lane = self.lanes[host]
        if lane.resumed:
            return [lane.resumed.popleft() for _ in range(min(count, len(lane.resumed)))]
        if tasks := self._take_from(lane.urgent, count):
            return tasks
        if lane.discovery_turn:
            tasks = self._take_pending(lane, host, count)
        lane.discovery_turn = not tasks
        return (
            tasks
            or self._take_from(lane.planned, count)
            or self._take_pending(lane, host, count)
            or self._take_from(lane.last, count)
        )

    def close(self) -> None:
        """Refund what was never sent, and leave the audits that were not made to the next run."""
        for issuer in self._audits.values():
            self._set_unaudited(issuer, AUDIT_EVERY)
        for lane in self.lanes.values():
            for task in lane.resumed:
                if not task.hops:
                    self._ledger.refund(self._state.page(task.page_id).site, task.purpose)
        for name, site in self._sites.items():
            self._state.put_blob("parameters", name, site.parameters.save())

    def _set_unaudited(self, name: str, count: int) -> None:
        host = self._hosts[name]
        self._hosts.put(replace(host, trust=replace(host.trust, unaudited=count)))

    def _lane(self, site: str, host: str) -> Lane:
        lane = self.lanes.setdefault(host, Lane())
        lane.delay_s = max(lane.delay_s, self._sites[site].settings.delay_s)
        return lane

    def _take_from(self, queue: deque[tuple[int, Purpose]], count: int) -> list[Task]:
        tasks: list[Task] = []
        while queue and len(tasks) < count:
            page_id, purpose = queue.popleft()
            if page_id in self.taken and purpose is not Purpose.AUDIT:
                continue
            page = self._state.page(page_id)
            dissolved = page.alias_of is not None and page.next_visit_at is None
            if not dissolved and self._ledger.charge(page.site, purpose):
                tasks.append(self._task(page, purpose))
        return tasks

    def _take_pending(self, lane: Lane, host: str, count: int) -> list[Task]:
        for site in sorted(lane.sites_with_pending):
            while True:
                pages, copies = self._choose(site, host, count)
                for page, original_url in copies:
                    if original := self._state.page_at(original_url):
                        make_alias(self._state, page, self._state.original(original), "parameter")
                    self.taken.add(page.page_id)
                if pages:
                    return [self._task(page, Purpose.FIRST) for page in pages]
                if not copies:
                    break
            lane.sites_with_pending.discard(site)
        return []

    def _choose(
        self, site: str, host: str, count: int
    ) -> tuple[list[Page], list[tuple[Page, str]]]:
        """Pending pages to fetch, and those that need no fetch to be known for copies."""
        book, chosen, copies = self._sites[site].parameters, list[Page](), []
        with closing(queues.pending(self._state, site, host, self.taken)) as pending:
            for number, page in enumerate(pending):
                # What a sitemap or feed lists may outrank the rest, so a batch ends with one.
                if chosen and (page.tier != chosen[0].tier or chosen[-1].kind is Kind.SITEMAP):
                    break
                if len(chosen) == count or number > _MAX_PASSED_OVER or not self._has_room(page):
                    break
                if not self._ledger.charge(site, Purpose.FIRST):
                    break
                advice = book.advise(page.url) if "?" in page.url and not page.seed else None
                if advice is None or advice.action is Action.FETCH:
                    chosen.append(page)
                    self._room[site] = self._room.get(site, 0) - 1
                    if advice:
                        self._advised[page.page_id] = page.url
                    continue
                self._ledger.refund(site, Purpose.FIRST)
                if advice.copy_of:
                    copies.append((page, advice.copy_of))
        return chosen, copies

    def _has_room(self, page: Page) -> bool:
        cap = self._sites[page.site].settings.max_pages
        if cap is None:
            return True
        if page.site not in self._room:
            self._room[page.site] = cap - queues.live_count(self._state, page.site)
        return self._room[page.site] > 0 or page.seed

    def _task(self, page: Page, purpose: Purpose) -> Task:
        self.taken.add(page.page_id)
        site = self._sites[page.site]
        stored = self._state.stored(page.page_id) if page.version else None
        issuer = urls.host_of(page.validators.url if page.validators else page.url)
        conditional = purpose is not Purpose.AUDIT and self._hosts[issuer].trust.lied_at is None
        follows_links = page.standing.depth < site.settings.max_depth
        return Task(
            page_id=page.page_id,
            url=page.url,
            purpose=purpose,
            access=site.access(page.url),
            rules=site.rules(page.url),
            version=page.version,
            validators=page.validators if conditional else None,
            body_hash=page.body_hash,
            stored=stored,
            is_source=page.is_source or (page.seed and follows_links),
            follows_links=follows_links,
            reread=bool(stored)
            and (page.settings_key != site.settings_key or not self._draws_pending),
        )
