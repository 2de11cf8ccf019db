"""What one fetch means for one page. Pure: a page and a result in, an update out."""

from recrawl.config.settings import PageOptions
from recrawl.crawl import status
from recrawl.crawl.terms import RunTerms
from recrawl.detect import flapping, reasons, validators
from recrawl.detect.flapping import Step
from recrawl.detect.memory import rested
from recrawl.detect.trouble import Trouble, directives
from recrawl.diff.significance import reverts
from recrawl.discover.admission import plausible
from recrawl.model.document import Detail, Document, Edit, Finding, Kind, Verdict
from recrawl.model.host import Trust
from recrawl.model.page import Latest, Page
from recrawl.model.reasons import Code, Reason
from recrawl.model.records import Change, Event, Field, Outcome, Record, Version, Visit
from recrawl.model.values import frozen, replace
from recrawl.model.work import Packed, Purpose, TaskResult
from recrawl.store.packing import checksum

_FIRST_VERSION = Reason(Code.FIRST_VERSION, "first version")
_NOT_MODIFIED = Reason(Code.NOT_MODIFIED, "HTTP 304")
_SAME_BYTES = Reason(Code.SAME_BYTES, "same bytes")
_SAME_INGREDIENTS = Reason(Code.SAME_INGREDIENTS, "same document, scripts and data")
_OLD_COPY = Reason(Code.OLD_COPY, "an older copy from a cache")
_ALTERNATES = Reason(Code.ALTERNATES, "alternates between texts")


@frozen
class Context:
    terms: RunTerms
    options: PageOptions
    trust: Trust  # in the host that answered


@frozen
class Update:
    """A page after a visit, with its rows. Validators are never saved without their version."""

    page: Page
    visit: Visit
    trust: Trust
    records: tuple[Record, ...] = ()
    baseline: Packed | None = None  # the body that later ones are compared with
    memory: bytes | None = None
    document: Document | None = None  # of a new version


def visit_of(
    page: Page, result: TaskResult, terms: RunTerms, outcome: Outcome, why: Reason
) -> Visit:
    response, hops = result.response, result.task.hops
    return Visit(
        page_id=page.page_id,
        run_id=terms.run_id,
        visited_at=response.at,
        purpose=result.task.purpose,
        outcome=outcome,
        reason=why.text,
        reason_code=why.code,
        http_status=response.status,
        redirected_to=response.url if result.task.way else None,
        etag=response.header("etag"),
        last_modified=response.header("last-modified"),
        bytes=sum(each.size for each in (*hops, response)),
        seconds=sum(each.seconds for each in (*hops, response)),
        error=why.text if outcome is Outcome.ERROR else None,
        rendered=bool(result.rendering and result.rendering.renders),
    )


def event_of(page: Page, kind: Event, at: float, context: Context, detail: str | None) -> Change:
    # A 304 from a host that lies about them confirmed nothing.
    last_seen_at = (
        page.latest.confirmed_at if context.trust.lied_at is None else page.latest.read_at
    )
    not_before = min(last_seen_at or page.provenance.first_seen_at, at)
    run_id = context.terms.run_id
    return Change(
        page.page_id, run_id, kind, not_before, at, page.version, page.title, None, detail
    )


def confirms_removal(page: Page, at: float, terms: RunTerms) -> bool:
    """Whether finding the page missing at `at` shows that it is more than a blip."""
    if (since := page.condition.missing_since) is None:
        return False
    asked_again = terms.mode.forced and since < terms.started_at
    return asked_again or at - since >= status.CONFIRM_REMOVAL_S


def after_trouble(page: Page, result: TaskResult, trouble: Trouble, context: Context) -> Update:
    """The fetch did not show the page: no version and no evidence, only a time to try again."""
    at, terms = result.response.at, context.terms
    visit = visit_of(page, result, terms, trouble.outcome, trouble.reason)
    is_missing = trouble.outcome is Outcome.MISSING and page.condition.removed_at is None
    is_removal = is_missing and confirms_removal(page, at, terms)
    events = (
        (event_of(page, Event.REMOVED, at, context, trouble.reason.text),) if is_removal else ()
    )
    kept = validators.after_failure(page.latest.validators, result.response)
    page = status.troubled(page, trouble, at, context.options, is_removal=is_removal)
    page = replace(page, latest=replace(page.latest, validators=kept))
    return Update(page, visit, context.trust, events)


def after_sight(page: Page, result: TaskResult, context: Context) -> Update:
    """The fetch showed the page, or a 304 vouched for it."""
    step = _first if not page.version else _new_basis if result.is_new_basis else _again
    update = step(page, result, context)
    if result.is_rendered:  # its words come and go without a sign in the document's headers
        update = replace(update, trust=context.trust)
    at, latest, records = result.response.at, update.page.latest, update.records
    if page.condition.removed_at is not None:
        restored = event_of(page, Event.RESTORED, at, context, None)
        records = (replace(restored, not_before=page.condition.last_visit_at or at), *records)
    if (document := result.document) and update.memory is not None:
        records += tuple(
            Field(page.page_id, latest.version, at, name, value)
            for name, value in document.fields
            if (name, value) not in latest.fields
        )
        latest = replace(latest, fields=document.fields, canonical_url=document.canonical_url)
    if result.finding and update.memory is not None:
        latest = replace(latest, doubt=result.finding.doubt)
    read_at = latest.read_at if result.response.status == 304 else at
    after = replace(
        update.page, latest=replace(latest, confirmed_at=at, read_at=read_at, old_copies=0)
    )
    visit = replace(update.visit, version=latest.version)
    after = status.seen(after, at, context.options)
    return replace(update, page=after, visit=visit, records=records)


def after_an_old_copy(page: Page, result: TaskResult, context: Context) -> Update:
    """A cache showed an earlier text. That is no change, and confirms nothing."""
    visit = visit_of(page, result, context.terms, Outcome.UNCHANGED, _OLD_COPY)
    page = replace(page, latest=replace(page.latest, old_copies=page.latest.old_copies + 1))
    page = status.seen(page, result.response.at, context.options)
    return Update(page, replace(visit, suppressed=True), context.trust)


def as_the_templates(update: Update) -> Update:
    """An edit that many pages share: its version is kept, but it is no event and no evidence."""
    visit = replace(update.visit, outcome=Outcome.UNCHANGED, changed=False, changed_at=None)
    visit = replace(visit, suppressed=True, reason=reasons.TEMPLATE, reason_code=Code.TEMPLATE)
    records: list[Record] = []
    for record in update.records:
        if not (isinstance(record, Change) and record.kind is Event.EDIT):
            records.append(record)
        elif swaps := tuple(each for each in record.details if each.old and each.new):
            records.append(_as_details(record, swaps))  # these are the page's own
    return replace(update, visit=visit, records=tuple(records))


def in_an_outage(
    page: Page, result: TaskResult, since: float, cause: str, context: Context
) -> Update:
    """The page is missing along with its whole site, which is nothing against the page."""
    reason = Reason(Code.OUTAGE, f"the whole site is gone ({cause})")
    visit = visit_of(page, result, context.terms, Outcome.ERROR, reason)
    page = status.cut_off(page, reason, result.response.at, since, context.options)
    return Update(page, visit, context.trust)


def _first(page: Page, result: TaskResult, context: Context) -> Update:
    visit = visit_of(page, result, context.terms, Outcome.NEW, _FIRST_VERSION)
    code = page.condition.reason_code
    if code in (Code.GONE, Code.NOT_FOUND) or (page.seed and code == Code.WALL):
        page = replace(page, provenance=replace(page.provenance, backlog=False))  # it has appeared
    page = replace(page, latest=_accepted(page.latest, result))
    return _with_version(Update(page, visit, context.trust), result)


def _new_basis(page: Page, result: TaskResult, context: Context) -> Update:
    """Rendering was turned on or off: a version to compare with, but no event and no evidence."""
    how = "rendered" if result.is_rendered else "read as it is served"
    reason = Reason(Code.NEW_BASIS, f"{how} from now on")
    visit = visit_of(page, result, context.terms, Outcome.UNCHANGED, reason)
    latest = replace(_accepted(page.latest, result), trail=(), variants=(), paywalled=False)
    return _with_version(Update(replace(page, latest=latest), visit, context.trust), result)


def _again(page: Page, result: TaskResult, context: Context) -> Update:
    response, finding, document, old = result.response, result.finding, result.document, page.latest
    edit = finding.edit if finding and document and document.text_hash != old.text_hash else None
    seen_hash = document.text_hash if edit and document else old.text_hash
    course = flapping.follow(old.trail, old.variants, old.text_hash or "", seen_hash or "")
    latest = replace(old, trail=course.trail, variants=course.variants)
    stored = result.task.stored  # with no finding, there was a 304 or the same bytes
    memory = finding.memory if finding else rested(stored.memory if stored else None)
    is_checked = result.rendering and result.is_rendered and not result.rendering.renders
    vouched = _SAME_INGREDIENTS if is_checked else None

    if response.status == 304:
        assert old.validators
        visit = visit_of(
            page, result, context.terms, Outcome.NOT_MODIFIED, vouched or _NOT_MODIFIED
        )
        latest = replace(latest, validators=validators.refreshed(old.validators, response))
        if result.task.purpose is Purpose.AUDIT:  # it sent validators that are known to be outdated
            return Update(page, visit, validators.after_a_false_304(context.trust, response))
        page, trust = replace(page, latest=latest), validators.after_304(context.trust)
        return Update(page, replace(visit, changed=False), trust, memory=memory)
    if course.step in (Step.BEGINS, Step.VARIANT):
        return _alternating(replace(page, latest=latest), result, context, course.step)

    audit, changed = result.task.purpose is Purpose.AUDIT, edit is not None
    details = finding.details if finding else ()
    # A date that moved with the details alone was neither right nor wrong about the words.
    dated = replace(old, validators=None) if details and not edit else old
    trust = validators.after_body(context.trust, dated, response, changed=changed, audit=audit)
    context = replace(context, trust=trust)
    reason = vouched or (Reason(Code.COMPARED, finding.reason) if finding else _SAME_BYTES)
    visit = replace(
        visit_of(page, result, context.terms, Outcome.UNCHANGED, reason),
        changed=None if audit else changed,  # what an audit finds did not happen since its 304
        suppressed=bool(finding and finding.verdict is Verdict.NOISE),
    )
    update = Update(replace(page, latest=_accepted(latest, result)), visit, trust, memory=memory)
    if finding:
        update = _with_paywall(update, finding, context)
    if edit:
        return _with_edit(update, page, result, edit, context)
    return _with_details(update, page, result, details, context) if details else update


def _alternating(page: Page, result: TaskResult, context: Context, step: Step) -> Update:
    """The stored version stays the baseline, and this text's validators must not vouch for it."""
    visit = visit_of(page, result, context.terms, Outcome.UNCHANGED, _ALTERNATES)
    after = replace(page, latest=replace(page.latest, validators=None))
    update = Update(after, replace(visit, changed=False, suppressed=True), context.trust)
    if step is Step.VARIANT:
        return update
    detail = f"between {len(page.latest.variants)} texts"
    event = event_of(page, Event.ALTERNATING, result.response.at, context, detail)
    edit = result.finding.edit if result.finding else None
    return replace(update, records=(replace(event, edit=edit),))


def _accepted(latest: Latest, result: TaskResult) -> Latest:
    assert result.analysis
    if result.finding and result.finding.is_unsettled:  # the next visit must read the page
        return replace(latest, validators=None, body_hash=None)
    sent, body_hash = validators.validators_in(result.response), result.analysis.body_hash
    return replace(latest, validators=sent, body_hash=result.response.mark_of(body_hash))


def _with_paywall(update: Update, finding: Finding, context: Context) -> Update:
    page, paywalled = update.page, finding.verdict is Verdict.PAYWALL
    was_reported = page.latest.paywall_reported
    latest = replace(page.latest, paywalled=paywalled, paywall_reported=paywalled or was_reported)
    update = replace(update, page=replace(page, latest=latest))
    if not paywalled or was_reported:
        return update
    # Once for each full text, since a metered paywall comes and goes.
    event = event_of(page, Event.PAYWALLED, update.visit.visited_at, context, finding.reason)
    visit = replace(update.visit, changed=update.visit.changed or None)
    return replace(update, visit=visit, records=(event,))


def _with_edit(
    update: Update, old: Page, result: TaskResult, edit: Edit, context: Context
) -> Update:
    assert result.finding
    update = _with_version(update, result)
    kind = Event.LISTING if result.finding.verdict is Verdict.LISTING else Event.EDIT
    if kind is Event.EDIT:
        was, latest = old.latest, update.page.latest
        edit = reverts.with_revert(edit, latest.text_hash or "", (*was.displaced, *was.trail))
        displaced = reverts.displaced_after(edit, was.text_hash or "", was.displaced)
        update = replace(
            update, page=replace(update.page, latest=replace(latest, displaced=displaced))
        )
    changed_at = validators.changed_at(context.trust, old.latest, result.response)
    event = event_of(old, kind, result.response.at, context, None)
    event = replace(event, version=update.page.version, edit=edit, changed_at=changed_at)
    event = replace(event, details=result.finding.details)
    visit = replace(update.visit, outcome=Outcome.CHANGED, changed_at=changed_at)
    return replace(update, visit=visit, records=(*update.records, event))


def _with_details(
    update: Update, old: Page, result: TaskResult, details: tuple[Detail, ...], context: Context
) -> Update:
    """Only details changed: a version and an event, but no evidence of how often the words do."""
    update = _with_version(update, result)
    event = event_of(old, Event.DETAILS, result.response.at, context, None)
    event = _as_details(replace(event, version=update.page.version), details)
    visit = replace(update.visit, reason=f"changed: {event.detail}", reason_code=Code.DETAILS)
    visit = replace(visit, outcome=Outcome.CHANGED, suppressed=False)
    return replace(update, visit=visit, records=(*update.records, event))


def _as_details(change: Change, details: tuple[Detail, ...]) -> Change:
    names = ", ".join(dict.fromkeys(detail.name for detail in details))
    return replace(change, kind=Event.DETAILS, edit=None, detail=names, details=details)


def _with_version(update: Update, result: TaskResult) -> Update:
    response, analysis, document = result.response, result.analysis, result.document
    assert analysis and analysis.packed and analysis.finding and document
    page, asked = update.page, directives(response, document)
    version = Version(
        page_id=page.page_id,
        version=page.version + 1,
        first_seen_at=response.at,
        kind=document.kind,
        title=document.title,
        text=document.text,
        checksum=checksum(document.title, document.text),
        text_hash=document.text_hash,
        simhash=document.simhash,
        words=document.words,
        extractor=document.extractor,
        published_at=document.published_at,
        modified_at=document.modified_at,
        author=document.author,
        language=document.language,
        noindex="noindex" in asked,
        noarchive="noarchive" in asked,
        paywalled=page.latest.paywalled,
        body_hash=analysis.body_hash,
        content_type=response.content_type,
        headers=tuple(header for header in response.headers if "cookie" not in header[0]),
        description=document.description,
        section=document.section,
        picture=document.picture,
        doubt=analysis.finding.doubt,
        served_hash=analysis.served.body_hash if analysis.served else None,
    )
    latest = replace(
        page.latest,
        version=version.version,
        text_hash=document.text_hash,
        changed_at=response.at,
        paywall_reported=version.paywalled,
        section=document.section,
        declared_live=document.declared_live or None,
        rendered=bool(analysis.served) or None,
    )
    stated = document.published_at if document.kind is Kind.ARTICLE else None
    published_at = page.published_at or plausible(stated, response.at)
    return replace(
        update,
        page=replace(
            page, kind=document.kind, title=document.title, published_at=published_at, latest=latest
        ),
        records=(*update.records, *filter(None, [analysis.served]), analysis.packed, version),
        baseline=None if version.paywalled else analysis.packed,
        memory=analysis.finding.memory,
        document=document,
    )
