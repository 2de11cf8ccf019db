"""From a worker's result to committed rows: classify, identify, decide, store, discover."""

from dataclasses import replace

from recrawl import urls
from recrawl.crawl import decide, duplicates, identity, redirects
from recrawl.crawl.decide import Context, Update
from recrawl.crawl.discovery import Discovery
from recrawl.crawl.scene import Scene
from recrawl.crawl.walls import SHORT_WORDS, Walls
from recrawl.detect import validators
from recrawl.detect.trouble import Trouble, directives, trouble_in
from recrawl.durations import DAY_S
from recrawl.fetch.pacing import retry_after_s
from recrawl.model.document import Document, Kind
from recrawl.model.page import Page, Status
from recrawl.model.records import Alias, Change, Event, Notice, Outcome, SnapshotEntry
from recrawl.model.revisit import Observation
from recrawl.model.work import BatchReport, Purpose, Result, Task
from recrawl.store import queues


class Recorder:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._state = scene.state
        self._walls = Walls(scene.state, scene.hosts)
        self._discovery = Discovery(
            scene.state,
            scene.hosts,
            scene.frontier,
            scene.planner,
            scene.notices,
            afresh=scene.mode.snapshot is not None,
        )
        self._held: dict[int, Result] = {}
        self._awaiting: dict[int, list[int]] = {}  # canonical page -> held pages that name it
        self._asked_again: set[int] = set()
        self._witnessed: set[str] = set()
        self._seen: set[int] = set()

    def record(self, report: BatchReport) -> None:
        """Call within a transaction."""
        scene = self._scene
        scene.hosts.put(replace(scene.hosts[report.host], pace=report.pace))
        for file in report.robots:
            scene.hosts.put_robots(file)
        scene.frontier.resume(*report.unvisited)
        for task in report.forbidden:
            self._forbidden(task)
        pages = [self._state.page(result.task.page_id) for result in report.results]
        scene.tally.predict(scene.planner, pages, scene.clock())
        for result in report.results:
            self._settle(result, may_hold=True)
        self._reschedule()

    def release(self) -> bool:
        """Settle the results that were held back; False if there were none."""
        held, self._held = self._held, {}
        for result in held.values():
            self._settle(result, may_hold=False)
        self._reschedule()
        return bool(held)

    def _settle(self, result: Result, *, may_hold: bool) -> None:
        page, response = self._state.page(result.task.page_id), result.response
        if page.merged_into or page.version != result.task.version:
            return self._pass_over(page, result, "the page was recorded under another address")
        if response.status == 429 or retry_after_s(response) is not None:
            return self._refused(page, result)
        if response.location:
            step = redirects.follow(self._state, self._scene.sites[page.site], page, result)
            if isinstance(step, Task):
                return self._scene.frontier.resume(step)
            return self._troubled(page, result, step)
        if trouble := trouble_in(result) or _not_as_promised(page, result):
            return self._troubled(page, result, trouble)
        if trouble := self._walls.judge(page, result):
            return self._troubled(page, result, trouble)
        if may_hold and self._holds(page, result):
            self._held[page.page_id] = result
            return None
        return self._sighted(page, result)

    # Fetches that did not show the page

    def _forbidden(self, task: Task) -> None:
        page = self._state.page(task.page_id)
        if task.hops:
            trouble = Trouble(Outcome.BLOCKED, f"redirects to {task.url}, which robots.txt forbids")
            result = Result(replace(task, hops=task.hops[:-1]), task.hops[-1])
            return self._troubled(page, result, replace(trouble, final=True))
        self._scene.ledger.refund(page.site, task.purpose)
        self._scene.tally.forbidden(page)
        page = replace(page, status=Status.EXCLUDED, reason="robots.txt forbids it")
        self._state.put(replace(page, next_visit_at=self._scene.clock() + DAY_S))
        return self._close(page, None)

    def _refused(self, page: Page, result: Result) -> None:
        """The host asks us to wait. That is nothing against the page, which stays due."""
        reason = f"HTTP {result.response.status}: the host asks for a pause"
        self._log_visit(page, result, Outcome.ERROR, reason)
        if page.page_id in self._asked_again:
            return self._close(page, None)
        self._asked_again.add(page.page_id)
        if self._scene.ledger.charge(page.site, result.task.purpose):
            self._scene.frontier.resume(result.task)
        return None

    def _troubled(self, page: Page, result: Result, trouble: Trouble) -> None:
        site, context, at = (
            self._scene.sites[page.site],
            self._context(page, result),
            result.response.at,
        )
        gone = trouble.outcome is Outcome.MISSING and decide.confirms_removal(page, at, context)
        if gone and not result.task.hops and (copy := identity.surviving_copy(self._state, page)):
            return self._scene.frontier.resume(redirects.hop_to(site, result, copy.url))
        if page.alias_of is not None:
            self._log_visit(page, result, trouble.outcome, trouble.reason)
            return self._state.put(replace(page, last_visit_at=at, next_visit_at=None))
        update = decide.after_trouble(page, result, trouble, context)
        page = self._commit(update, result)
        if trouble.outcome is Outcome.BLOCKED and not page.guessed:
            advice = "recrawl does not try to get round walls, and will look again later"
            self._tell(page, "wall", f"{page.url} is behind a wall: {trouble.reason}; {advice}")
        if trouble.dropout and page.failures >= decide.FAILING_AFTER:
            advice = "see what is read with `recrawl show`, and name the content with `select`"
            self._tell(
                page, "extraction", f"extraction broke on {page.url}: {trouble.reason}; {advice}"
            )
        if page.seed:
            self._discovery.find_sitemaps(site, page, page.url, at)
        return self._close(page, None)

    # Fetches that did

    def _holds(self, page: Page, result: Result) -> bool:
        """Whether other pages should be heard first: for a wall, or for a canonical address."""
        frontier, document = self._scene.frontier, result.document
        if document is None:
            return False
        if self._walls.suspects(page, result):
            host = urls.host_of(page.url)
            if document.words < SHORT_WORDS and host not in self._witnessed:
                self._witnessed.add(host)
                if witness := self._walls.witness(page):
                    self._pull(witness)
            return True
        canonical, site = document.canonical_url, self._scene.sites[page.site]
        if page.version or page.seed or canonical in (None, page.url, result.response.url):
            return False
        other = self._discovery.add_canonical(site, page, canonical or "", result.response.at)
        if other is None or other.page_id in self._held or other.site != page.site:
            return False
        frontier.want(other, urgent=True)
        self._awaiting.setdefault(other.page_id, []).append(page.page_id)
        return True

    def _sighted(self, page: Page, result: Result) -> None:
        state, document, at = self._state, result.document, result.response.at
        context, events = self._context(page, result), list[Change]()
        address = urls.normalise(result.response.url) or page.url
        if result.task.moved and address != page.url:
            if page.version and not identity.is_twin_address(page.url, address):
                events.append(decide.event_of(page, Event.MOVED, at, context, page.url))
            if not identity.may_take_address(state, page, address):
                return self._joined(page, result, address, events)
            reason = "moved" if page.version else "redirect"
            page = identity.take_address(state, page, address, reason, at)
        if document and not page.version:
            if copied := identity.original_of(state, page, document):
                return self._copy(page, result, document, *copied)
            if self._forbids_archiving(page, result, document):
                self._log_visit(page, result, Outcome.UNCHANGED, "noindex or noarchive is obeyed")
                state.put(replace(page, status=Status.EXCLUDED, reason="noindex or noarchive"))
                return self._close(page, None)
            for claimant in identity.claimants(state, page, document):
                identity.make_alias(state, claimant, page, "canonical")
            if page.alias_of is not None:
                state.log(Alias(None, page.url, "parted", at))
        update = decide.after_sight(page, result, context)
        after = self._commit(replace(update, records=(*events, *update.records)), result)
        self._follow_up(page, after, result, update)
        return self._close(after, after.text_hash)

    def _joined(self, page: Page, result: Result, address: str, events: list[Change]) -> None:
        """The page has moved to an address that another page has."""
        state, at = self._state, result.response.at
        found = state.page_at(address)
        assert found
        other, context = state.original(found), self._context(page, result)
        if page.version and result.finding and result.finding.replaced:
            trouble = Trouble(Outcome.MISSING, f"redirects to another page, {other.url}")
            return self._troubled(page, result, trouble)
        if page.version and other.url == address and other.page_id > page.page_id:
            update = decide.after_sight(page, result, context)
            # The new text is on record already, as the other page's first version.
            events += [record for record in update.records if isinstance(record, Change)]
            merged = identity.merge(state, replace(update.page, version=page.version), other, at)
            visit = replace(update.visit, version=merged.version)
            page = self._commit(Update(merged, visit, update.trust, tuple(events)), result)
            return self._close(page, page.text_hash)
        self._log_visit(page, result, Outcome.UNCHANGED, f"redirects to {other.url}", *events)
        identity.make_alias(state, page, other, "moved" if page.version else "redirect", at)
        return self._close(page, other.text_hash)

    def _copy(
        self, page: Page, result: Result, document: Document, original: Page, reason: str
    ) -> None:
        """A first fetch that showed a known page. Its links are not followed."""
        state, at = self._state, result.response.at
        self._log_visit(page, result, Outcome.UNCHANGED, f"a copy of {original.url}")
        state.put(page)
        if original.canonical_url == page.url and not original.seed:
            state.put(identity.take_address(state, original, page.url, "canonical", at))
        else:
            identity.make_alias(state, page, original, reason, at)
            if original.missing_since is not None:
                self._pull(original)  # it may have moved here
        self._close(page, document.text_hash)

    def _forbids_archiving(self, page: Page, result: Result, document: Document) -> bool:
        obeys = self._scene.sites[page.site].settings.obey_noarchive
        is_list = document.kind in (Kind.LISTING, Kind.FEED, Kind.SITEMAP)
        asked = directives(result.response, document) & {"noindex", "noarchive"}
        return obeys and bool(asked) and not is_list

    def _follow_up(self, before: Page, page: Page, result: Result, update: Update) -> None:
        """What a sighting means for other pages."""
        scene, response, finding = self._scene, result.response, result.finding
        site, links = scene.sites[page.site], result.analysis.links if result.analysis else None
        if update.document:
            for other in duplicates.file_version(self._state, page, update.document, response.at):
                if other.site == page.site:
                    self._pull(other)  # the story may have moved here from there
        if not before.version and not page.backlog:
            scene.ledger.count_news(page.site)
        if page.seed:
            self._discovery.widen_scope(site, page, response.url, links)
        if links:
            nofollow = "nofollow" in directives(response, result.document)
            watched = (
                bool(result.task.stored and result.task.stored.links) and not result.task.reread
            )
            self._discovery.harvest(site, page, links, nofollow=nofollow, watched=watched)
        if page.seed:
            self._discovery.find_sitemaps(site, page, response.url, response.at)
        if finding and finding.replaced:
            # What its copies shared with it may have been a placeholder, or a wall.
            for copy in queues.aliases_of(self._state, page.page_id):
                self._pull(copy)
        if scene.mode.snapshot:
            self._state.log(
                SnapshotEntry(scene.mode.snapshot, page.page_id, page.version, response.at)
            )
        self._check_validators(page, result)

    def _check_validators(self, page: Page, result: Result) -> None:
        hosts = self._scene.hosts
        host = hosts[urls.host_of(result.response.url)]
        if result.response.status == 304 and validators.audit_is_due(host.trust):
            self._scene.frontier.audit(page, host.host)
        elif result.task.purpose is Purpose.AUDIT and host.trust.lied_at == result.response.at:
            message = f"{host.host} answers 304 for pages that have changed: fetching them whole"
            self._tell(page, "validators", message, host.host)

    # Writing

    def _commit(self, update: Update, result: Result) -> Page:
        scene, state, page, visit = self._scene, self._state, update.page, update.visit
        host, site = scene.hosts[urls.host_of(result.response.url)], scene.sites[page.site]
        links = result.analysis.links if result.analysis and visit.outcome.saw_the_page else None
        if result.finding and (visit.outcome.saw_the_page or visit.outcome is Outcome.ERROR):
            for selector in result.finding.broken_rules:
                message = f"the selector {selector} matches nothing on {page.url}"
                self._tell(page, "rule", message, selector)
        if update.trust != host.trust:
            scene.hosts.put(replace(host, trust=update.trust))
        if result.finding and result.finding.sightings and visit.outcome.saw_the_page:
            scene.hosts.learn(host.host, result.finding.sightings)
        if links:
            page = replace(
                page,
                settings_key=site.settings_key,
                vouches_for=links.dated,
                scroll_s=links.span_s if links.format == "feed" else None,
            )
        if document := update.document:
            page = replace(
                page, standing=site.order.read(page.standing, document.title, document.text)
            )
        if page.version:
            seen = visit.outcome.saw_the_page
            observation = Observation(visit.visited_at, visit.changed, seen, visit.changed_at)
            page = scene.planner.observe(page, observation)
        if update.baseline:
            state.put_body(page.page_id, update.baseline, result.response.content_type)
        if update.memory or links:
            state.put_reading(page.page_id, update.memory, links.memory if links else None)
        state.put(page)
        state.log(visit, *update.records)
        scene.tally.count(page, visit, update.records)
        self._seen.add(page.page_id)
        return page

    def _pass_over(self, page: Page, result: Result, reason: str) -> None:
        self._log_visit(page, result, Outcome.UNCHANGED, reason)
        self._close(page, None)

    def _log_visit(
        self, page: Page, result: Result, outcome: Outcome, reason: str, *events: Change
    ) -> None:
        visit = decide.visit_of(page, result, self._scene.run_id, outcome, reason)
        self._state.log(visit, *events)
        self._scene.tally.count(page, visit, events)

    def _close(self, page: Page, text_hash: str | None) -> None:
        """The page's turn is over, so whatever waited for it can go on."""
        self._scene.frontier.settled(page, text_hash)
        for page_id in self._awaiting.pop(page.page_id, ()):
            if result := self._held.pop(page_id, None):
                self._settle(result, may_hold=False)

    def _reschedule(self) -> None:
        scene, hinted = self._scene, self._discovery.hinted
        now = scene.clock()
        pages = scene.planner.reschedule(map(self._state.page, sorted(self._seen | hinted)), now)
        for page in pages:
            if page.page_id in hinted and (page.next_visit_at or now) <= now + scene.gap_s / 2:
                self._pull(page)
        self._seen.clear()
        hinted.clear()

    def _pull(self, page: Page) -> None:
        """Visit a page in this run after all, if its minimum interval allows."""
        scene = self._scene
        wanted = page.site in scene.sites and page.queue is not None
        if wanted and scene.planner.may_visit(page, scene.clock()):
            scene.frontier.want(page, urgent=True)

    def _context(self, page: Page, result: Result) -> Context:
        scene = self._scene
        return Context(
            run_id=scene.run_id,
            run_started_at=scene.started_at,
            forced=scene.mode.forced,
            options=scene.sites[page.site].settings.options_for(page.url),
            trust=scene.hosts[urls.host_of(result.response.url)].trust,
        )

    def _tell(self, page: Page, kind: str, message: str, about: str = "") -> None:
        at = page.last_visit_at or self._scene.started_at
        self._scene.notices.tell(Notice(page.site, at, kind, message, page.url), about)


def _not_as_promised(page: Page, result: Result) -> Trouble | None:
    """A site that answers every address with a page has no sitemap at the usual one."""
    document = result.document
    if page.guessed and not page.version and document and document.kind is not Kind.SITEMAP:
        return Trouble(Outcome.MISSING, "no sitemap is at the usual address")
    return None
