"""Writing down what was decided about a fetch, and acting on what it means for other pages."""

from recrawl import urls
from recrawl.crawl.record import decide, duplicates
from recrawl.crawl.record.decide import Context, Update
from recrawl.crawl.record.discovery import Discovery
from recrawl.crawl.scene import Scene
from recrawl.detect import validators
from recrawl.detect.trouble import directives
from recrawl.model.page import Page
from recrawl.model.records import Change, Notice, Outcome, SnapshotEntry
from recrawl.model.revisit import Observation
from recrawl.model.values import replace
from recrawl.model.work import Purpose, Result
from recrawl.store import queues


class Journal:
    def __init__(self, scene: Scene, discovery: Discovery) -> None:
        self._scene = scene
        self._state = scene.state
        self._discovery = discovery
        self._visited: set[int] = set()  # since the last `reschedule`

    def context(self, page: Page, result: Result) -> Context:
        scene = self._scene
        return Context(
            run_id=scene.run_id,
            run_started_at=scene.started_at,
            forced=scene.mode.forced,
            options=scene.sites[page.site].settings.options_for(page.url),
            trust=scene.hosts[urls.host_of(result.response.url)].trust,
        )

    def commit(self, update: Update, result: Result) -> Page:
        scene, page, visit, finding = self._scene, update.page, update.visit, result.finding
        host, seen = scene.hosts[urls.host_of(result.response.url)], visit.outcome.saw_the_page
        if update.trust != host.trust:
            scene.hosts.put(replace(host, trust=update.trust))
        if seen:
            page = self._keep_reading(page, update, result)
        if page.version:
            look = Observation(visit.visited_at, visit.changed, seen, visit.changed_at)
            scene.planner.observe(page.page_id, look)
        self._state.put(page)
        self._state.log(visit, *update.records)
        scene.tally.count(page, visit, update.records)
        self._visited.add(page.page_id)
        # A wall or a 404 page matches no selector either, but that is not the selector's fault.
        for selector in finding.broken_rules if finding and (seen or visit.error) else ():
            message = f"the selector {selector} matches nothing on {page.url}"
            self.tell(page, "rule", message, selector)
        return page

    def log_visit(
        self, page: Page, result: Result, outcome: Outcome, reason: str, *events: Change
    ) -> None:
        """For a fetch that says nothing about the page's own text."""
        visit = decide.visit_of(page, result, self._scene.run_id, outcome, reason)
        self._state.log(visit, *events)
        self._scene.tally.count(page, visit, events)

    def follow_up(self, page: Page, result: Result, update: Update) -> None:
        """What a committed sighting of `page` means for other pages."""
        scene, at = self._scene, result.response.at
        if update.document:
            for other in duplicates.file_version(self._state, page, update.document, at):
                if other.site == page.site:
                    self.pull(other)  # the story may have moved here from there
        edit = result.finding.edit if result.finding else None
        if edit and update.document and 2 * edit.words_changed >= update.document.words:
            for copy in queues.aliases_of(self._state, page.page_id):
                self.pull(copy)  # what they shared may have been a placeholder, or a wall
        if update.visit.outcome is Outcome.NEW and not page.backlog:
            scene.ledger.count_news(page.site)
        if scene.mode.snapshot:
            self._state.log(SnapshotEntry(scene.mode.snapshot, page.page_id, page.version, at))
        self._discover(page, result)
        self._check_validators(page, result)

    def reschedule(self) -> None:
        """Work out the next visits of the pages just visited or hinted at, all in one go."""
        self._discovery.settle()
        scene, hinted = self._scene, self._discovery.hinted
        now = scene.clock()
        for page in scene.planner.reschedule(sorted(self._visited | hinted), now):
            if page.page_id in hinted and (page.next_visit_at or now) <= now + scene.gap_s / 2:
                self.pull(page)
        self._visited.clear()
        hinted.clear()

    def pull(self, page: Page) -> None:
        """Visit a page in this run after all, if its minimum interval allows."""
        scene = self._scene
        wanted = page.site in scene.sites and page.queue is not None
        if wanted and (scene.mode.forced or scene.planner.may_visit(page, scene.clock())):
            scene.frontier.want(page, urgent=True)

    def tell(self, page: Page, kind: str, message: str, about: str = "") -> None:
        at = page.last_visit_at or self._scene.started_at
        self._scene.notices.tell(Notice(page.site, at, kind, message, page.url), about)

    def _keep_reading(self, page: Page, update: Update, result: Result) -> Page:
        """Store what the next comparison of the page needs."""
        state, site = self._state, self._scene.sites[page.site]
        links = result.analysis.links if result.analysis else None
        if result.finding and result.finding.sightings:
            self._scene.hosts.learn(urls.host_of(result.response.url), result.finding.sightings)
        if update.baseline:
            state.put_body(page.page_id, update.baseline, result.response.content_type)
        if update.memory or links:
            state.put_reading(page.page_id, update.memory, links.memory if links else None)
        if document := update.document:
            standing = site.order.read(page.standing, document.title, document.text)
            page = replace(page, standing=standing)
        if links is None:
            return page
        scroll_s = links.span_s if links.format == "feed" else None
        return replace(
            page, settings_key=site.settings_key, vouches_for=links.dated, scroll_s=scroll_s
        )

    def _discover(self, page: Page, result: Result) -> None:
        site, response, task = self._scene.sites[page.site], result.response, result.task
        links = result.analysis.links if result.analysis else None
        if page.seed:
            self._discovery.widen_scope(site, page, response.url, links)
        if links:
            nofollow = "nofollow" in directives(response, result.document)
            watched = bool(task.stored and task.stored.links) and not task.reread
            self._discovery.harvest(site, page, links, nofollow=nofollow, watched=watched)
        if page.seed:
            self._discovery.find_sitemaps(site, page, response.url, response.at)

    def _check_validators(self, page: Page, result: Result) -> None:
        host = self._scene.hosts[urls.host_of(result.response.url)]
        if result.response.status == 304 and validators.audit_is_due(host.trust):
            self._scene.frontier.audit(page, host.host)
        elif result.task.purpose is Purpose.AUDIT and host.trust.lied_at == result.response.at:
            message = f"{host.host} answers 304 for pages that have changed: fetching them whole"
            self.tell(page, "validators", message, host.host)
