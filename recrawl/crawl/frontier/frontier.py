"""What each host should be asked next in this run."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from recrawl import extras, urls
from recrawl.crawl.frontier.hosts import Hosts
from recrawl.crawl.frontier.newcomers import Newcomers
from recrawl.crawl.frontier.renders import Renders
from recrawl.crawl.plan.budget import Ledger
from recrawl.crawl.sites import Sites
from recrawl.crawl.terms import RunTerms
from recrawl.detect.memory import is_unchecked, rested
from recrawl.detect.validators import AUDIT_EVERY
from recrawl.model.host import Host
from recrawl.model.page import Page, Status, Validators
from recrawl.model.values import replace
from recrawl.model.work import Purpose, Task
from recrawl.store import queues
from recrawl.store.state import State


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
    may_grow: bool = False  # its next batch is of seeds, sources or other pages with new links

    def __len__(self) -> int:
        known = len(self.resumed) + len(self.urgent) + len(self.planned) + len(self.last)
        return known + len(self.sites_with_pending)


class Frontier:
    """The lanes of all hosts. A fetch is charged to the budget as it is taken from one."""

    def __init__(
        self, state: State, terms: RunTerms, sites: Sites, hosts: Hosts, ledger: Ledger
    ) -> None:
        self._state = state
        self._sites = sites
        self._hosts = hosts
        self._afresh = bool(terms.mode.snapshot)
        self._takes_pending = not (self._afresh or terms.mode.page_id)  # else only wanted pages
        self.ledger = ledger
        self.renders = Renders(state, terms, sites)
        self.lanes: dict[str, Lane] = {}
        self.closed: dict[str, str] = {}  # hosts left alone for the rest of the run, and why
        self._taken: set[int] = set()  # pages sent out in this run, whether back yet or not
        self._repeated: set[int] = set()
        self._audits: dict[int, str] = {}  # pages whose audit has yet to be made, and its host
        self._outdated: dict[int, Validators | None] = {}  # what each audit sends
        self._newcomers = Newcomers(state, sites, ledger, self._taken)

    def fill(self, due: Iterable[Page]) -> None:
        """Begin the run with these pages, and with every site's pending ones."""
        for page in due:
            # Sources first, so that what they find and hint at is in time for this run.
            is_sound_source = page.is_source and not page.condition.failures
            self.want(page, urgent=is_sound_source and not self._afresh)
        self.ledger.share_out()
        self._reopen(self._sites)
        for lane in self.lanes.values():
            lane.may_grow |= any(self._follows_links(site) for site in lane.sites_with_pending)

    def share_again(self) -> bool:
        """Offer what is left of the budget to the sites that used up their share. True if any."""
        self.ledger.release_plans()
        self._reopen(sites := self.ledger.share_out())
        return bool(sites)

    def want(self, page: Page, *, urgent: bool = False) -> None:
        """Visit a page in this run, budget permitting, unless it has had its visit or is paused."""
        if page.page_id in self._taken or self._sites[page.site].settings.paused:
            return
        lane = self._lane(page.site, urls.host_of(page.url))
        purpose, queue = Purpose.REVISIT, lane.planned
        if page.status is Status.PENDING:
            purpose = Purpose.FIRST
        elif page.condition.failures or not page.version:
            # Last, so that a few broken pages cannot back a host off before the rest is done.
            purpose, queue = Purpose.RETRY, lane.last
        if urgent or page.seed:
            queue = lane.urgent
            lane.may_grow |= page.is_source or self._follows_links(page.site)
        queue.append((page.page_id, purpose))

    def audit(self, page: Page, issuer: str, outdated: Validators | None) -> None:
        """Fetch a page again to test the 304s of `issuer`: with no validators, or outdated ones."""
        self._outdated[page.page_id] = outdated
        self._audits[page.page_id] = issuer
        self._lane(page.site, urls.host_of(page.url)).urgent.appendleft(
            (page.page_id, Purpose.AUDIT)
        )

    def resume(self, task: Task) -> None:
        """Put a redirect's next hop, or a task that came back unvisited, at the front."""
        site = self._state.page(task.page_id).site
        self._lane(site, urls.host_of(task.url)).resumed.appendleft(task)

    def repeat(self, task: Task) -> bool:
        """Queue a refused task again, unless it has had its second chance or the budget is out."""
        site, is_first = self._state.page(task.page_id).site, task.page_id not in self._repeated
        self._repeated.add(task.page_id)
        if is_granted := is_first and self.ledger.charge(site, task.purpose):
            self.resume(task)
        return is_granted

    def found(self, site: str, host: str) -> None:
        """Note that the site may have pending pages on this host."""
        if self._takes_pending and not self._sites[site].settings.paused:
            self._lane(site, host).sites_with_pending.add(site)

    def settled(self, page: Page, text_hash: str | None) -> None:
        """Note the end of a visit. `text_hash` is of what it showed, if it showed a page."""
        is_made = page.page_id not in self._outdated
        if is_made and text_hash and page.latest.read_at == page.condition.last_visit_at:
            self._audits.pop(page.page_id, None)
        if url := self._newcomers.settled(page, text_hash):
            self.found(page.site, urls.host_of(url))  # others may have waited for it

    def lengths(self) -> dict[str, int]:
        """For each open host with work, about how many fetches wait, its pending pages included."""
        has_pending = any(lane.sites_with_pending for lane in self.lanes.values())
        pending = queues.pending_counts(self._state) if has_pending else {}
        return {
            host: len(lane) + sum(pending.get((site, host), 0) for site in lane.sites_with_pending)
            for host, lane in self.lanes.items()
            if lane and host not in self.closed
        }

    def take(self, host: str, count: int) -> list[Task]:
        """The next batch. It is of one sort, and revisits take turns with discovery."""
        lane = self.lanes[host]
        if lane.resumed:
            resumed = (lane.resumed.popleft() for _ in range(min(count, len(lane.resumed))))
            return [self._planned_again(task) if task.render else task for task in resumed]
        tasks = self._take_from(lane.urgent, count)
        lane.may_grow &= bool(lane.urgent)
        if tasks:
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

    def loaded(self, task: Task) -> Task:
        """A light task with what is stored of its page."""
        return replace(task, stored=self._state.stored(task.page_id), is_light=False)

    def take_copies(self) -> list[tuple[Page, str]]:
        """Pending pages that were passed over as copies, each with the address of its original."""
        copies, self._newcomers.copies = self._newcomers.copies, []
        return copies

    def take_stranded(self) -> Iterator[tuple[Task, str]]:
        """The redirects that wait at closed hosts, each with the reason for the closing."""
        for host, reason in list(self.closed.items()):
            waiting, self.lanes[host].resumed = self.lanes[host].resumed, deque()
            self.lanes[host].resumed.extend(task for task in waiting if not task.hops)
            yield from ((task, reason) for task in waiting if task.hops)

    def unmade_audits(self) -> list[Host]:
        """The hosts whose audit was not made, set to have one at their next 304."""
        hosts = (self._hosts[name] for name in set(self._audits.values()))
        return [replace(host, trust=replace(host.trust, unaudited=AUDIT_EVERY)) for host in hosts]

    def close(self) -> None:
        """Refund what was never sent, and save what was learned about parameters."""
        for lane in self.lanes.values():
            for task in lane.resumed:
                if not task.hops:
                    self.ledger.refund(self._state.page(task.page_id).site, task.purpose)
        self._newcomers.save()

    def _reopen(self, sites: Iterable[str]) -> None:
        for site in sites:
            for host in queues.pending_hosts(self._state, site):
                self.found(site, host)

    def _follows_links(self, site: str) -> bool:
        return self._sites[site].settings.max_depth > 0

    def _lane(self, site: str, host: str) -> Lane:
        if (lane := self.lanes.get(host)) is None:
            lane = self.lanes[host] = Lane()
        lane.delay_s = max(lane.delay_s, self._sites[site].settings.delay_s)
        return lane

    def _take_from(self, queue: deque[tuple[int, Purpose]], count: int) -> list[Task]:
        tasks: list[Task] = []
        while queue and len(tasks) < count:
            page_id, purpose = queue.popleft()
            if page_id in self._taken and purpose is not Purpose.AUDIT:
                continue
            page = self._state.page(page_id)
            dissolved = page.condition.alias_of and page.condition.next_visit_at is None
            if not dissolved and self.ledger.charge(page.site, purpose):
                tasks.append(self._task(page, purpose))
        return tasks

    def _take_pending(self, lane: Lane, host: str, count: int) -> list[Task]:
        for site in sorted(lane.sites_with_pending):
            may_begin = not self.renders.is_spent(site)
            if may_begin and (pages := self._newcomers.choose(site, host, count)):
                return [self._task(page, Purpose.FIRST) for page in pages]
            lane.sites_with_pending.discard(site)
        return []

    def _task(self, page: Page, purpose: Purpose) -> Task:
        self._taken.add(page.page_id)
        site, latest = self._sites[page.site], page.latest
        issuer = urls.host_of(latest.validators.url if latest.validators else page.url)
        trust = self._hosts[issuer].trust
        plan = self.renders.plan(page, site, trust)
        # A 304 to a page that is no longer rendered would vouch for the rendered text.
        sent = (
            latest.validators if trust.lied_at is None and (plan or not latest.rendered) else None
        )
        follows_links = page.depth < site.settings.max_depth
        is_outdated = latest.settings_key != site.settings_key or extras.is_answered(latest.doubt)
        is_plain = purpose is Purpose.REVISIT and not (plan or is_outdated or self._afresh)
        is_light = bool(is_plain and sent and self._expects_304(page, sent))
        stored = self._state.stored(page.page_id) if page.version and not is_light else None
        is_outdated |= is_unchecked(stored.memory if stored else None)
        return Task(
            page_id=page.page_id,
            url=page.url,
            purpose=purpose,
            access=site.access(page.url),
            rules=site.rules(page.url),
            version=page.version,
            validators=self._outdated.pop(page.page_id, None) if purpose is Purpose.AUDIT else sent,
            body_hash=latest.body_hash,
            stored=stored,
            is_seed=page.seed,
            is_source=page.is_source or (page.seed and follows_links),
            follows_links=follows_links,
            reread=bool(stored) and (is_outdated or self._afresh),
            was_rendered=bool(stored and latest.rendered),
            served_text_hash=None if plan else self.renders.served_text_hash(page),
            render=plan,
            is_light=is_light,
        )

    def _expects_304(self, page: Page, sent: Validators) -> bool:
        """Whether no revisit has yet brought a body, or the last did not; and a 304 would do."""
        latest = page.latest
        is_first_revisit = latest.version == 1 and latest.read_at == latest.changed_at
        was_304 = latest.read_at != latest.confirmed_at
        if not ((sent.etag or sent.last_modified) and (is_first_revisit or was_304)):
            return False
        memory = self._state.memory_of(page.page_id)
        return not (is_unchecked(memory) or rested(memory))

    def _planned_again(self, task: Task) -> Task:
        """A task that has waited, under what has been spent and learned meanwhile."""
        page, trust = self._state.page(task.page_id), self._hosts[urls.host_of(task.url)].trust
        return replace(task, render=self.renders.plan(page, self._sites[page.site], trust))
