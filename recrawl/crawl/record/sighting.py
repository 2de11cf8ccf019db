"""The effects of a fetch that showed a page: its identity, its version, and what that leads to."""

from recrawl import urls
from recrawl.crawl import status
from recrawl.crawl.effects import Audit, Effects, Inform, Keep, Learn, Settled
from recrawl.crawl.record import (
    decide,
    discovery,
    duplicates,
    identity,
    outages,
    relocation,
    rendering,
    templates,
    turnover,
)
from recrawl.crawl.record.asides import pull, tell
from recrawl.crawl.record.decide import Context, Update
from recrawl.crawl.record.known import Known
from recrawl.detect import flapping, validators
from recrawl.detect.old_copies import is_old_copy
from recrawl.detect.trouble import directives
from recrawl.diff.edits import describe_passages
from recrawl.diff.passages import changed_passages
from recrawl.extraction.reading import UNORDERED
from recrawl.model.document import HTML_KINDS, XML_KINDS, Document, Kind
from recrawl.model.page import SOURCE_KINDS, Page
from recrawl.model.reasons import Code, Reason
from recrawl.model.records import Alias, Change, Event, Outcome, SnapshotEntry
from recrawl.model.revisit import Observation
from recrawl.model.values import replace
from recrawl.model.work import Purpose, TaskResult


def sighted(known: Known, page: Page, result: TaskResult) -> Effects:
    """Follow the page if it has moved; then record it, unless it is no page of its own."""
    at, document, was_at = result.response.at, result.document, page.url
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
    elif not page.version and document and (old := relocation.predecessor(known, page, document)):
        reason = Reason(Code.COPY, f"it was at {old.url}")
        yield decide.visit_of(page, result, known.terms, Outcome.UNCHANGED, reason)
        if not identity.is_twin_address(old.url, page.url):
            yield decide.event_of(old, Event.MOVED, at, context_of(known, page, result), old.url)
        yield from relocation.carry_on(known, old, page, at)
    elif not page.version and document and (why := _unarchivable(known, page, result, document)):
        yield decide.visit_of(page, result, known.terms, Outcome.UNCHANGED, why)
        yield status.excluded(page, why)
    else:
        yield from _own_page(known, page, result)
        yield from relocation.note_story(known, known.page(page.page_id), was_at)
    yield from outages.note_shown(known, page := known.page(page.page_id), at)
    yield Settled(page.page_id, page.latest.text_hash or (document.text_hash if document else None))


def _own_page(known: Known, page: Page, result: TaskResult) -> Effects:
    """Record a sighting of a page that is no other's copy."""
    context, document = context_of(known, page, result), result.document
    is_changed = result.finding and result.finding.changed and not page.condition.removed_at
    if document and is_changed and flapping.has_shown(page.latest.trail, document.text_hash):
        current = known.document_of(page.page_id)
        if is_old_copy(page.latest, current, document, result.response):
            update = decide.after_an_old_copy(page, result, context)
            yield from (update.page, update.visit, Inform(page.page_id, _look_of(update)))
            return
    if not page.version and page.condition.alias_of is not None:
        yield Alias(None, page.url, "parted", result.response.at)
    update = decide.after_sight(page, result, context)
    if templates.is_template(known, page, result):
        update = decide.as_the_templates(update)
    yield from recorded(known, update, result)
    if not result.is_rendered:  # its recipe has audits of its own
        yield from _check_validators(known, page, result, update)
    yield from _follow_up(known, known.page(page.page_id), result, update.document)
    yield from turnover.check(known, page, result)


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
        yield Inform(page.page_id, _look_of(update))
    if seen:
        yield from rendering.sighted(known, page, result, host.host)
    if seen and finding and (doubt := finding.doubt):
        message = f"{page.url}: {doubt.wording}; {doubt.advice}"
        yield from tell(known, page, "doubt", message, doubt)
    # A wall or a 404 page matches no selector either, but that is not the selector's fault.
    for selector in finding.broken_rules if finding and (seen or visit.error) else ():
        yield from _tell_unmatched(known, page, selector)


def _tell_unmatched(known: Known, page: Page, selector: str) -> Effects:
    """A site's selectors are not expected to match in the feeds and sitemaps found on it."""
    if page.kind not in (None, *HTML_KINDS, *XML_KINDS):
        message = f"the selector {selector} cannot apply to {page.url} ({page.kind})"
        message += ", so all of it is watched; use `ignore` to leave a part out"
        yield from tell(known, page, "rule", message, f"{selector} {page.kind}")
    elif page.seed or page.kind not in (Kind.FEED, Kind.SITEMAP):
        message = f"the selector {selector} matches nothing on {page.url}"
        yield from tell(known, page, "rule", message, selector)


def _follow_up(
    known: Known, page: Page, result: TaskResult, new_version: Document | None
) -> Effects:
    """What a recorded sighting means for other pages."""
    at = result.response.at
    if new_version:
        yield from duplicates.file_version(known, page, new_version, at)
    if new_version and result.is_mostly_rewritten:
        for copy in known.aliases_of(page):
            yield from pull(known, copy, at)  # what they shared may have been a placeholder
    if label := known.terms.mode.snapshot:
        yield SnapshotEntry(label, page.page_id, page.version, at)
    yield from discovery.discover(known, page, result)
    yield from templates.announce(known, page, result)
    if others := known.site(page.site).sharing(page.url):
        message = f"{page.url} is named by {', '.join(others)}: all their parts are watched"
        yield from tell(known, page, "scope", f"{message}, under the name {page.site}", page.url)
    if new_version and page.version == 1:
        for claimant in identity.claimants(known, page, new_version):
            yield from identity.make_alias(claimant, known.page(page.page_id), "canonical")


def _look_of(update: Update) -> Observation:
    visit = update.visit
    return Observation(visit.visited_at, visit.changed, visit.version is not None, visit.changed_at)


def _check_validators(known: Known, before: Page, result: TaskResult, update: Update) -> Effects:
    """Audit a host's 304s from time to time, and tell the user if they are false."""
    page, task, host = update.page, result.task, known.host(urls.host_of(result.response.url))
    if task.purpose is not Purpose.AUDIT:
        if result.response.status == 304 and validators.audit_is_due(host.trust):
            yield replace(host, trust=replace(host.trust, unaudited=0))
            yield Audit(page, host.host)
    elif host.trust.lied_at == result.response.at:
        message = f"{host.host} answers 304 for pages that have changed: fetching them whole"
        yield from tell(known, page, "validators", message, host.host)
    elif page.latest.text_hash != before.latest.text_hash and not (
        task.validators or result.is_new_basis
    ):
        # It may just have changed since its 304. Then the old validators must now get a 200.
        yield Audit(page, host.host, outdated=before.latest.validators)


def _joined(known: Known, page: Page, result: TaskResult, owner: Page) -> Effects:
    """The page has moved to an address that belongs to another."""
    at = result.response.at
    lives_there = owner.url == identity.address_of(result)
    if not (page.version and lives_there and owner.page_id > page.page_id):
        reason = Reason(Code.COPY, f"redirects to {owner.url}")
        yield decide.visit_of(page, result, known.terms, Outcome.UNCHANGED, reason)
        yield from identity.make_alias(page, owner, "moved" if page.version else "redirect", at)
        return
    context = context_of(known, page, result)
    update = decide.after_sight(page, result, context)
    # The new text is on record already, as the other page's, or will be at the next visit.
    events = tuple(record for record in update.records if isinstance(record, Change))
    old, first = known.document_of(page.page_id), known.first_document_of(owner)
    if old and first and first.text_hash != update.page.latest.text_hash:
        edit = decide.event_of(page, Event.EDIT, at, context, None)
        events = _with_the_edit_between(old, first, replace(edit, version=page.version + 1), events)
    yield from identity.merge(known, update.page, page.version, owner, at)
    merged = known.page(page.page_id)
    update = Update(merged, replace(update.visit, version=merged.version), update.trust, events)
    # Links are not followed from here, so the next visit must still find them new.
    analysis = result.analysis and replace(result.analysis, links=None)
    yield from recorded(known, update, replace(result, analysis=analysis))


def _with_the_edit_between(
    old: Document, first: Document, blank: Change, events: tuple[Change, ...]
) -> tuple[Change, ...]:
    """A merge's events, where the newer page has changed since its `first` version.

    Those changes are events of their own, so the merge's edit must end at that version.
    """
    others = tuple(each for each in events if each.kind not in (Event.EDIT, Event.LISTING))
    is_listing = first.kind in UNORDERED
    passages = changed_passages(old.text, first.text, ordered=not is_listing)
    edit = describe_passages(old, first, passages if is_listing else [(old.text, first.text)])
    if not (edit.added_text or (edit.removed_text and not is_listing)):
        return others
    details = tuple(detail for each in events if each.edit for detail in each.details)
    kind = Event.LISTING if is_listing else Event.EDIT
    return (*others, replace(blank, kind=kind, edit=edit, details=details))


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
