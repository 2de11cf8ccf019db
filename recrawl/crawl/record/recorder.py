"""Routing each result: a redirect to follow, trouble, a copy, a move, or the page itself."""

import sqlite3
from collections.abc import Sequence

from recrawl import urls
from recrawl.crawl.record import decide, identity, redirects
from recrawl.crawl.record.decide import Update
from recrawl.crawl.record.discovery import Discovery
from recrawl.crawl.record.journal import Journal
from recrawl.crawl.record.walls import SHORT_WORDS, Walls
from recrawl.crawl.scene import Scene
from recrawl.detect.trouble import Trouble, directives, trouble_in
from recrawl.durations import DAY_S
from recrawl.fetch.pacing import is_refusal
from recrawl.model.document import Document, Kind
from recrawl.model.page import SOURCE_KINDS, Page, Status
from recrawl.model.records import Alias, Change, Event, Outcome
from recrawl.model.values import replace
from recrawl.model.work import Batch, BatchReport, Result, Task


class Recorder:
    """Call its methods within a transaction."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._state = scene.state
        self._walls = Walls(scene.state, scene.hosts)
        self._discovery = Discovery(scene)
        self._journal = Journal(scene, self._discovery)
        self._held: dict[int, Result] = {}
        self._awaiting: dict[int, list[int]] = {}  # canonical page -> held pages that name it
        self._asked_again: set[int] = set()
        self._witnessed: set[str] = set()

    def record(self, turns: Sequence[tuple[Batch, BatchReport]]) -> None:
        """All at once, since the scheduler costs little more for many pages than for one."""
        scene, results = self._scene, list[Result]()
        for batch, report in turns:
            scene.hosts.put(replace(scene.hosts[batch.host], pace=report.pace))
            for file in report.robots:
                scene.hosts.put_robots(file)
            unvisited = dict(enumerate(batch.tasks))
            results += [Result(unvisited.pop(n), *answer) for n, answer in report.answers.items()]
            for place in report.forbidden:
                self._forbidden(unvisited.pop(place))
            scene.frontier.resume(*unvisited.values())
        pages = [self._state.page(result.task.page_id) for result in results]
        scene.tally.predict(scene.planner, pages, scene.clock())
        for result in results:
            self._settle(result, may_hold=True)
        self._journal.reschedule()

    def release(self) -> bool:
        """Once nothing is left to fetch, settle what waited. False if no result was held back."""
        for host, reason in self._scene.tally.closed.items():
            for task in self._scene.frontier.redirected_to(host):
                self._cut_short(task, Trouble(Outcome.ERROR, f"redirects to {host}: {reason}"))
        held, self._held = self._held, {}
        for result in held.values():
            self._settle(result, may_hold=False)
        self._journal.reschedule()
        return bool(held)

    def _settle(self, result: Result, *, may_hold: bool) -> None:
        """A bug that one odd page brings out must not stop this run and every later one."""
        try:
            with self._state.savepoint():
                self._route(result, may_hold)
        except sqlite3.Error:
            raise
        except Exception as error:
            page = self._state.page(result.task.page_id)
            reason = f"a fault in recrawl itself: {error!r}"
            self._troubled(page, result, Trouble(Outcome.ERROR, reason))
            self._journal.tell(page, "fault", f"{page.url}: {reason}; please report it")

    def _route(self, result: Result, may_hold: bool) -> None:
        page, response = self._state.page(result.task.page_id), result.response
        if page.merged_into or page.version != result.task.version:
            reason = "the page was recorded under another address"
            self._journal.log_visit(page, result, Outcome.UNCHANGED, reason)
            self._close(page, None)
        elif is_refusal(response):
            self._refused(page, result)
        elif response.location:
            step = redirects.follow(self._state, self._scene.sites[page.site], page, result)
            if isinstance(step, Task):
                self._scene.frontier.resume(step)
            else:
                self._troubled(page, result, step)
        elif trouble := (
            redirects.lost_on_the_way(self._state, page, result)
            or trouble_in(result)
            or _not_as_promised(page, result)
            or self._walls.judge(page, result)
        ):
            self._troubled(page, result, trouble)
        elif may_hold and self._holds(page, result):
            self._held[page.page_id] = result
        else:
            self._sighted(page, result)

    def _close(self, page: Page, text_hash: str | None) -> None:
        """The page's turn is over, so whatever waited for it can go on."""
        self._scene.frontier.settled(page, text_hash)
        for page_id in self._awaiting.pop(page.page_id, ()):
            if result := self._held.pop(page_id, None):
                self._settle(result, may_hold=False)

    # Fetches that did not show the page

    def _forbidden(self, task: Task) -> None:
        if task.hops:
            reason = f"redirects to {task.url}, which robots.txt forbids"
            return self._cut_short(task, Trouble(Outcome.BLOCKED, reason, final=True))
        page = self._state.page(task.page_id)
        self._scene.ledger.refund(page.site, task.purpose)
        self._scene.tally.forbidden(page)
        page = replace(page, status=Status.EXCLUDED, reason="robots.txt forbids it")
        self._state.put(replace(page, next_visit_at=self._scene.clock() + DAY_S))
        return self._close(page, None)

    def _cut_short(self, task: Task, trouble: Trouble) -> None:
        """End a visit at its last redirect."""
        result = Result(replace(task, hops=task.hops[:-1]), task.hops[-1])
        self._troubled(self._state.page(task.page_id), result, trouble)

    def _refused(self, page: Page, result: Result) -> None:
        reason = f"HTTP {result.response.status}: the host asks for a pause"
        self._journal.log_visit(page, result, Outcome.ERROR, reason)
        self._state.put(decide.after_refusal(page, reason, result.response.at))
        first_time = page.page_id not in self._asked_again
        self._asked_again.add(page.page_id)
        if first_time and self._scene.ledger.charge(page.site, result.task.purpose):
            self._scene.frontier.resume(result.task)
        else:
            self._close(page, None)

    def _troubled(self, page: Page, result: Result, trouble: Trouble) -> None:
        site, at, journal = self._scene.sites[page.site], result.response.at, self._journal
        context = journal.context(page, result)
        gone = trouble.outcome is Outcome.MISSING and decide.confirms_removal(page, at, context)
        if gone and not result.task.hops and (copy := identity.surviving_copy(self._state, page)):
            return self._scene.frontier.resume(redirects.hop_to(site, result, copy.url))
        if page.alias_of is not None:
            journal.log_visit(page, result, trouble.outcome, trouble.reason)
            due = None if trouble.outcome is Outcome.MISSING else at + identity.RECHECK_COPY_S
            return self._state.put(replace(page, last_visit_at=at, next_visit_at=due))
        page = journal.commit(decide.after_trouble(page, result, trouble, context), result)
        cause = f"{page.url}: {trouble.reason}"
        if trouble.outcome is Outcome.BLOCKED and not page.guessed:
            advice = "recrawl does not try to get round walls, and will look again later"
            journal.tell(page, "wall", f"a page is behind a wall, {cause}; {advice}")
        if trouble.dropout and page.failures >= decide.FAILING_AFTER:
            advice = "see what is read with `recrawl show --fetch`, and name it with `select`"
            journal.tell(page, "extraction", f"extraction broke on {cause}; {advice}")
        if page.seed:
            self._discovery.find_sitemaps(site, page, page.url, at)
        return self._close(page, None)

    # Fetches that did

    def _holds(self, page: Page, result: Result) -> bool:
        """Whether other pages should be heard first: for a wall, or for a canonical address."""
        if (document := result.document) is None:
            return False
        if self._walls.suspects(page, result):
            host = urls.host_of(page.url)
            if page.version and document.words < SHORT_WORDS and host not in self._witnessed:
                self._witnessed.add(host)
                if witness := self._walls.witness(page):
                    self._journal.pull(witness)
            return True
        canonical, site = document.canonical_url, self._scene.sites[page.site]
        if not canonical or page.version or canonical == result.response.url:
            return False
        other = self._discovery.add_canonical(site, page, canonical, result.response.at)
        if other is None or other.page_id in (page.page_id, *self._held):
            return False
        self._scene.frontier.want(other, urgent=True)
        self._awaiting.setdefault(other.page_id, []).append(page.page_id)
        return True

    def _sighted(self, page: Page, result: Result) -> None:
        state, at = self._state, result.response.at
        context, events = self._journal.context(page, result), list[Change]()
        address = urls.normalise(result.response.url) or page.url
        if result.task.moved and address != page.url:
            if page.version and not identity.is_twin_address(page.url, address):
                events.append(decide.event_of(page, Event.MOVED, at, context, page.url))
            if owner := identity.owner_of(state, page, address):
                return self._joined(page, result, owner, events)
            reason = "moved" if page.version else "redirect"
            page = identity.take_address(state, page, address, reason, at)
        if not page.version and result.document and not self._is_new(page, result, result.document):
            return self._close(page, result.document.text_hash)
        update = decide.after_sight(page, result, context)
        page = self._journal.commit(replace(update, records=(*events, *update.records)), result)
        self._journal.follow_up(page, result, update)
        if update.document and page.version == 1:
            for claimant in identity.claimants(state, page, update.document):
                identity.make_alias(state, claimant, page, "canonical")
        return self._close(page, page.text_hash)

    def _joined(self, page: Page, result: Result, owner: Page, events: list[Change]) -> None:
        """The page has moved to an address that belongs to another."""
        state, journal, at = self._state, self._journal, result.response.at
        if page.version and result.finding and result.finding.replaced:
            trouble = Trouble(Outcome.MISSING, f"redirects to another page, {owner.url}")
            return self._troubled(page, result, trouble)
        lives_there = owner.url == urls.normalise(result.response.url)
        if page.version and lives_there and owner.page_id > page.page_id:
            update = decide.after_sight(page, result, journal.context(page, result))
            # The new text is on record already, as the other page's first version.
            events += [record for record in update.records if isinstance(record, Change)]
            merged = identity.merge(state, replace(update.page, version=page.version), owner, at)
            visit = replace(update.visit, version=merged.version)
            # Links are not followed from here, so the next visit must still find them new.
            result = replace(
                result, analysis=result.analysis and replace(result.analysis, links=None)
            )
            journal.commit(Update(merged, visit, update.trust, tuple(events)), result)
        else:
            journal.log_visit(page, result, Outcome.UNCHANGED, f"redirects to {owner.url}", *events)
            identity.make_alias(state, page, owner, "moved" if page.version else "redirect", at)
        return self._close(page, owner.text_hash)

    def _is_new(self, page: Page, result: Result, document: Document) -> bool:
        """Whether a first fetch gives a page of its own. If not, it is dealt with here."""
        state, journal, at = self._state, self._journal, result.response.at
        if copied := identity.original_of(state, page, document):
            original, reason = copied
            journal.log_visit(page, result, Outcome.UNCHANGED, f"a copy of {original.url}")
            state.put(page)
            if original.canonical_url == page.url and not original.seed:
                state.put(identity.take_address(state, original, page.url, "canonical", at))
            else:
                identity.make_alias(state, page, original, reason, at)
                if original.missing_since is not None:
                    journal.pull(original)  # it may have moved here
            return False
        obeys = self._scene.sites[page.site].settings.obey_noarchive
        asked = directives(result.response, document) & {"noindex", "noarchive"}
        if obeys and asked and document.kind not in SOURCE_KINDS:
            reason = f"it says {min(asked)}"
            journal.log_visit(page, result, Outcome.UNCHANGED, reason)
            state.put(replace(page, status=Status.EXCLUDED, reason=reason, next_visit_at=None))
            return False
        if page.alias_of is not None:
            state.log(Alias(None, page.url, "parted", at))
        return True


def _not_as_promised(page: Page, result: Result) -> Trouble | None:
    """A site that answers every address with a page has no sitemap at the usual one."""
    document = result.document
    if page.guessed and not page.version and document and document.kind is not Kind.SITEMAP:
        return Trouble(Outcome.MISSING, "no sitemap is at the usual address")
    return None
