"""What one fetch means for one page. Pure: a page and a result in, an update out."""

from dataclasses import dataclass

from recrawl.config.settings import PageOptions
from recrawl.detect import flapping, validators
from recrawl.detect.flapping import Step
from recrawl.detect.trouble import Trouble, directives
from recrawl.discover.admission import plausible
from recrawl.durations import DAY_S, HOUR_S, MINUTE_S
from recrawl.model.document import Document, Edit, Finding, Kind, Verdict
from recrawl.model.host import Trust
from recrawl.model.page import Page, Status, Tier
from recrawl.model.records import Change, Event, Field, Outcome, Record, Version, Visit
from recrawl.model.values import replace
from recrawl.model.work import Packed, Purpose, Result
from recrawl.store.packing import checksum

CONFIRM_REMOVAL_S = 6 * HOUR_S
FAILING_AFTER = 3  # visits in a row
GIVE_UP_AFTER = 6  # visits to an address that has never shown a page
WATCH_REMOVED_S = 180 * DAY_S
_FIRST_RETRY_S = 15 * MINUTE_S
_FIRST_WALL_RETRY_S = HOUR_S
_MAX_SEED_RETRY_S = 6 * HOUR_S


@dataclass(frozen=True)
class Context:
    run_id: int
    run_started_at: float
    forced: bool  # every page is being visited on request
    options: PageOptions
    trust: Trust


@dataclass(frozen=True)
class Update:
    """Committed whole or not at all: validators are never saved without their version."""

    page: Page
    visit: Visit
    trust: Trust
    records: tuple[Record, ...] = ()
    baseline: Packed | None = None  # the body that later ones are compared with
    memory: bytes | None = None
    document: Document | None = None  # of a new version


def visit_of(page: Page, result: Result, run_id: int, outcome: Outcome, reason: str) -> Visit:
    response, hops = result.response, result.task.hops
    return Visit(
        page_id=page.page_id,
        run_id=run_id,
        visited_at=response.at,
        purpose=result.task.purpose,
        outcome=outcome,
        reason=reason,
        http_status=response.status,
        redirected_to=response.url if hops else None,
        etag=response.header("etag"),
        last_modified=response.header("last-modified"),
        bytes=sum(each.size for each in (*hops, response)),
        seconds=sum(each.seconds for each in (*hops, response)),
        error=reason if outcome is Outcome.ERROR else None,
    )


def event_of(page: Page, kind: Event, at: float, context: Context, detail: str | None) -> Change:
    # A 304 from a host that lies about them confirmed nothing.
    last_seen_at = page.confirmed_at if context.trust.lied_at is None else page.read_at
    not_before = min(last_seen_at or page.first_seen_at, at)
    return Change(
        page.page_id, context.run_id, kind, not_before, at, page.version, page.title, None, detail
    )


def after_trouble(page: Page, result: Result, trouble: Trouble, context: Context) -> Update:
    """No version, no validators and no evidence of the rate: only a time to try again."""
    at, failures = result.response.at, page.failures + 1
    visit = visit_of(page, result, context.run_id, trouble.outcome, trouble.reason)
    first_s = _FIRST_WALL_RETRY_S if trouble.outcome is Outcome.BLOCKED else _FIRST_RETRY_S
    wait_s, status = first_s * 4 ** min(failures - 1, 10), page.status
    missing_since, removed_at = page.missing_since, page.removed_at
    records: tuple[Record, ...] = ()
    if trouble.outcome is Outcome.MISSING and page.version:
        if removed_at is None and confirms_removal(page, at, context):
            removed_at = at
            records = (event_of(page, Event.REMOVED, at, context, trouble.reason),)
        missing_since = missing_since or at
        wait_s = missing_since + CONFIRM_REMOVAL_S - at
    elif trouble.outcome is Outcome.BLOCKED:
        status = Status.BLOCKED
    elif failures >= FAILING_AFTER or not page.version:
        status = Status.FAILING
    if removed_at is not None:
        status, wait_s = Status.REMOVED, max(DAY_S, at - removed_at)
    elif status in (Status.EXCLUDED, Status.RETIRED):
        status = Status.LIVE

    longest_s = _MAX_SEED_RETRY_S if page.seed else context.options.max_interval_s
    next_visit_at: float | None = at + max(min(wait_s, longest_s), context.options.min_interval_s)
    if not page.seed:
        dead_link = failures >= GIVE_UP_AFTER and trouble.outcome is not Outcome.BLOCKED
        if not page.version and trouble.final:
            status, next_visit_at = Status.EXCLUDED, None
        elif not page.version and (dead_link or (page.guessed and result.response.status)):
            status, next_visit_at = Status.RETIRED, None
        elif removed_at is not None and at - removed_at > WATCH_REMOVED_S:
            next_visit_at = None
    page = replace(
        page,
        status=status,
        reason=trouble.reason,
        last_visit_at=at,
        next_visit_at=next_visit_at,
        validators=validators.after_failure(page.validators, result.response),
        failures=failures,
        missing_since=missing_since,
        removed_at=removed_at,
    )
    return Update(page, visit, context.trust, records)


def after_refusal(page: Page, reason: str, at: float) -> Page:
    """A request for a pause is nothing against the page, which stays due.

    It goes to the back, though: a page that always brings one must not shut out its whole host.
    """
    tier = Tier.ARCHIVE if page.failures and not page.seed else page.tier
    due = None if page.status is Status.PENDING else at
    return replace(page, failures=page.failures + 1, reason=reason, tier=tier, next_visit_at=due)


def confirms_removal(page: Page, at: float, context: Context) -> bool:
    """Whether finding the page missing at `at` shows that it is more than a blip."""
    if page.missing_since is None:
        return False
    asked_again = context.forced and page.missing_since < context.run_started_at
    return asked_again or at - page.missing_since >= CONFIRM_REMOVAL_S


def after_sight(page: Page, result: Result, context: Context) -> Update:
    """The fetch showed the page, or a 304 vouched for it."""
    update = _first(page, result, context) if not page.version else _again(page, result, context)
    at, after, records = result.response.at, update.page, update.records
    if page.removed_at is not None:
        missing_at = page.last_visit_at or at
        restored = replace(event_of(page, Event.RESTORED, at, context, None), not_before=missing_at)
        records = (restored, *records)
    if (document := result.document) and update.memory is not None:
        records += tuple(
            Field(page.page_id, after.version, at, name, value)
            for name, value in document.fields
            if (name, value) not in page.fields
        )
        after = replace(after, fields=document.fields, canonical_url=document.canonical_url)
    retires = _retires(after, at, context.options)
    after = replace(
        after,
        status=Status.RETIRED if retires else Status.LIVE,
        reason="an old article that has stopped changing" if retires else after.reason,
        next_visit_at=None,  # the policy's to set
        last_visit_at=at,
        confirmed_at=at,
        read_at=page.read_at if result.response.status == 304 else at,
        failures=0,
        missing_since=None,
        removed_at=None,
        alias_of=None,
    )
    visit = replace(update.visit, version=after.version)
    return replace(update, page=after, visit=visit, records=records)


def _first(page: Page, result: Result, context: Context) -> Update:
    visit = visit_of(page, result, context.run_id, Outcome.NEW, "first version")
    return _with_version(Update(_accepted(page, result), visit, context.trust), result)


def _again(page: Page, result: Result, context: Context) -> Update:
    response, finding, document = result.response, result.finding, result.document
    differs = bool(finding and finding.edit and document and document.text_hash != page.text_hash)
    seen_hash = document.text_hash if differs and document else page.text_hash
    course = flapping.follow(page.trail, page.variants, page.text_hash or "", seen_hash or "")
    after = replace(page, trail=course.trail, variants=course.variants)
    memory = finding.memory if finding else None

    if response.status == 304:
        assert page.validators
        visit = visit_of(page, result, context.run_id, Outcome.NOT_MODIFIED, "HTTP 304")
        after = replace(after, validators=validators.refreshed(page.validators, response))
        trust = validators.after_304(context.trust)
        return Update(after, replace(visit, changed=False), trust, memory=memory)

    reason = finding.reason if finding else "same bytes"
    visit = visit_of(page, result, context.run_id, Outcome.UNCHANGED, reason)
    if course.step in (Step.BEGINS, Step.VARIANT):
        # The stored version stays the baseline, and this text's validators must not vouch for it.
        visit = replace(visit, reason="alternates between texts", changed=False, suppressed=True)
        update = Update(replace(after, validators=None), visit, context.trust)
        if course.step is Step.VARIANT:
            return update
        detail = f"between {len(course.variants)} texts"
        event = event_of(page, Event.ALTERNATING, response.at, context, detail)
        return replace(update, records=(replace(event, edit=finding.edit if finding else None),))

    audit = result.task.purpose is Purpose.AUDIT
    trust = validators.after_body(context.trust, page, response, changed=differs, audit=audit)
    context = replace(context, trust=trust)
    visit = replace(
        visit,
        changed=None if audit else differs,  # what an audit finds did not happen since its 304
        suppressed=bool(finding and finding.verdict is Verdict.NOISE),
    )
    update = Update(_accepted(after, result), visit, trust, memory=memory)
    if finding:
        update = _with_paywall(update, finding, context)
    if differs and finding and finding.edit:
        update = _with_edit(update, page, result, finding.edit, context)
    return update


def _accepted(page: Page, result: Result) -> Page:
    assert result.analysis
    sent = validators.validators_in(result.response)
    return replace(page, validators=sent, body_hash=result.analysis.body_hash)


def _with_paywall(update: Update, finding: Finding, context: Context) -> Update:
    page, paywalled = update.page, finding.verdict is Verdict.PAYWALL
    if not paywalled or page.paywall_reported:
        return replace(update, page=replace(page, paywalled=paywalled))
    # Once for each full text, since a metered paywall comes and goes.
    event = event_of(page, Event.PAYWALLED, update.visit.visited_at, context, finding.reason)
    return replace(
        update,
        page=replace(page, paywalled=True, paywall_reported=True),
        visit=replace(update.visit, changed=update.visit.changed or None),
        records=(event,),
    )


def _with_edit(update: Update, old: Page, result: Result, edit: Edit, context: Context) -> Update:
    assert result.finding
    update = _with_version(update, result)
    kind = Event.LISTING if result.finding.verdict is Verdict.LISTING else Event.EDIT
    changed_at = validators.changed_at(context.trust, old, result.response)
    event = replace(
        event_of(old, kind, result.response.at, context, None),
        version=update.page.version,
        edit=edit,
        changed_at=changed_at,
    )
    visit = replace(update.visit, outcome=Outcome.CHANGED, changed_at=changed_at)
    return replace(update, visit=visit, records=(*update.records, event))


def _with_version(update: Update, result: Result) -> Update:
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
        paywalled=page.paywalled,
        body_hash=analysis.body_hash,
        content_type=response.content_type,
        headers=tuple(header for header in response.headers if "cookie" not in header[0]),
    )
    stated = (
        plausible(document.published_at, response.at) if document.kind is Kind.ARTICLE else None
    )
    page = replace(
        page,
        version=version.version,
        kind=document.kind,
        title=document.title,
        text_hash=document.text_hash,
        changed_at=response.at,
        published_at=page.published_at or stated,
        paywall_reported=page.paywalled,
    )
    return replace(
        update,
        page=page,
        records=(*update.records, analysis.packed, version),
        baseline=None if page.paywalled else analysis.packed,
        memory=analysis.finding.memory,
        document=document,
    )


def _retires(page: Page, at: float, options: PageOptions) -> bool:
    dated = page.published_at is not None and page.kind in (Kind.ARTICLE, Kind.PDF, Kind.SITEMAP)
    return dated and not page.seed and at - (page.changed_at or at) >= options.retire_after_s
