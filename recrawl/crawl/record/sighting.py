"""The effects of a fetch that showed a page: its identity, its version, and what that leads to."""

from recrawl import urls
from recrawl.crawl import status
from recrawl.crawl.effects import Audit, Effects, Inform, Keep, Learn, Settled
from recrawl.crawl.record import decide, discovery, duplicates, identity
from recrawl.crawl.record.asides import pull, tell
from recrawl.crawl.record.decide import Context, Update
from recrawl.crawl.record.known import Known
from recrawl.detect import validators
from recrawl.detect.trouble import directives
from recrawl.model.document import Document
from recrawl.model.page import SOURCE_KINDS, Page
from recrawl.model.reasons import Code, Reason
from recrawl.model.records import Alias, Change, Event, Outcome, SnapshotEntry
from recrawl.model.revisit import Observation
from recrawl.model.values import replace
from recrawl.model.work import Purpose, TaskResult


def sighted(known: Known, page: Page, result: TaskResult) -> Effects:
    """Follow the page if it has moved; then record it, unless it is no page of its own."""
    at, document = result.response.at, result.document
    if address := identity.new_address(page, result):
        if page.version and not identity.is_twin_address(page.url, address):
            yield decide.event_of(page, Event.MOVED, at, context_of(known, page, result), page.url)
        if owner := identity.owner_of(known, page, address):
            yield from _joined(known, page, result, owner)
            yield Settled(page.page_id, owner.latest.text_hash)
            return
        how = "moved" if page.version else "redirect"
        yield from identity.take_address(known, page, address, how, at)
        page = known.page(page.page_id)
    if not page.version and document and (copied := identity.original_of(known, page, document)):
        yield from _copy(known, page, result, *copied)
    elif not page.version and document and (reason := _unarchivable(known, page, result, document)):
        yield decide.visit_of(page, result, known.terms, Outcome.UNCHANGED, reason)
        yield status.excluded(page, reason)
    else:
        if not page.version and page.condition.alias_of is not None:
            yield Alias(None, page.url, "parted", at)
        update = decide.after_sight(page, result, context_of(known, page, result))
        yield from recorded(known, update, result)
        yield from _follow_up(known, known.page(page.page_id), result, update.document)
    shown = known.page(page.page_id).latest.text_hash
    yield Settled(page.page_id, shown or (document.text_hash if document else None))


def context_of(known: Known, page: Page, result: TaskResult) -> Context:
    options = known.site(page.site).settings.options_for(page.url)
    return Context(known.terms, options, known.host(urls.host_of(result.response.url)).trust)


def recorded(known: Known, update: Update, result: TaskResult) -> Effects:
    """An update, whether of a sighting or of trouble, as effects on its own page and host."""
    page, visit, finding = update.page, update.visit, result.finding
    host, seen = known.host(urls.host_of(result.response.url)), visit.outcome.saw_the_page
    if update.trust != host.trust:
        yield replace(host, trust=update.trust)
    if seen:
        links = result.links.memory if result.links else None
        if update.memory or links:
            content_type = result.response.content_type
            yield Keep(page.page_id, update.baseline, content_type, update.memory, links)
        if finding and finding.sightings:
            yield Learn(host.host, finding.sightings)
        page = discovery.as_read(known.site(page.site), page, update.document, result.links)
    yield page
    yield from (visit, *update.records)
    if page.version:
        look = Observation(visit.visited_at, visit.changed, seen, visit.changed_at)
        yield Inform(page.page_id, look)
    # A wall or a 404 page matches no selector either, but that is not the selector's fault.
    for selector in finding.broken_rules if finding and (seen or visit.error) else ():
        message = f"the selector {selector} matches nothing on {page.url}"
        yield from tell(known, page, "rule", message, selector)


def _follow_up(
    known: Known, page: Page, result: TaskResult, new_version: Document | None
) -> Effects:
    """What a recorded sighting means for other pages."""
    at, edit = result.response.at, result.finding.edit if result.finding else None
    if new_version:
        yield from duplicates.file_version(known, page, new_version, at)
    if edit and new_version and 2 * edit.words_changed >= new_version.words:
        for copy in known.aliases_of(page):
            yield from pull(known, copy, at)  # what they shared may have been a placeholder
    if label := known.terms.mode.snapshot:
        yield SnapshotEntry(label, page.page_id, page.version, at)
    yield from discovery.discover(known, page, result)
    yield from _check_validators(known, page, result)
    if new_version and page.version == 1:
        for claimant in identity.claimants(known, page, new_version):
            yield from identity.make_alias(claimant, known.page(page.page_id), "canonical")


def _check_validators(known: Known, page: Page, result: TaskResult) -> Effects:
    host = known.host(urls.host_of(result.response.url))
    if result.response.status == 304 and validators.audit_is_due(host.trust):
        yield from (replace(host, trust=replace(host.trust, unaudited=0)), Audit(page, host.host))
    elif result.task.purpose is Purpose.AUDIT and host.trust.lied_at == result.response.at:
        message = f"{host.host} answers 304 for pages that have changed: fetching them whole"
        yield from tell(known, page, "validators", message, host.host)


def _joined(known: Known, page: Page, result: TaskResult, owner: Page) -> Effects:
    """The page has moved to an address that belongs to another."""
    at = result.response.at
    lives_there = owner.url == urls.normalise(result.response.url)
    if not (page.version and lives_there and owner.page_id > page.page_id):
        reason = Reason(Code.COPY, f"redirects to {owner.url}")
        yield decide.visit_of(page, result, known.terms, Outcome.UNCHANGED, reason)
        yield from identity.make_alias(page, owner, "moved" if page.version else "redirect", at)
        return
    update = decide.after_sight(page, result, context_of(known, page, result))
    yield from identity.merge(known, update.page, page.version, owner, at)
    merged = known.page(page.page_id)
    # The new text is on record already, as the other page's first version.
    events = tuple(record for record in update.records if isinstance(record, Change))
    update = Update(merged, replace(update.visit, version=merged.version), update.trust, events)
    # Links are not followed from here, so the next visit must still find them new.
    analysis = result.analysis and replace(result.analysis, links=None)
    yield from recorded(known, update, replace(result, analysis=analysis))


def _copy(known: Known, page: Page, result: TaskResult, original: Page, how: str) -> Effects:
    """A first fetch has shown the text of a known page."""
    at, reason = result.response.at, Reason(Code.COPY, f"a copy of {original.url}")
    yield decide.visit_of(page, result, known.terms, Outcome.UNCHANGED, reason)
    if original.latest.canonical_url == page.url and not original.seed:
        yield from identity.take_address(known, original, page.url, "canonical", at)
        return
    yield from identity.make_alias(page, original, how, at)
    if original.condition.missing_since is not None:
        yield from pull(known, original, at)  # it may have moved here


def _unarchivable(
    known: Known, page: Page, result: TaskResult, document: Document
) -> Reason | None:
    """Why a new page must not be stored, where the schedule obeys such a wish."""
    if not known.site(page.site).settings.obey_noarchive or document.kind in SOURCE_KINDS:
        return None
    asked = directives(result.response, document) & {"noindex", "noarchive"}
    return Reason(Code.NOARCHIVE, f"it says {min(asked)}") if asked else None
