"""Sorting a batch's results: a redirect to follow, trouble, a result to hold, or the page itself.

Each function here is a step for `Known.decide`: it reads, yields effects, and changes nothing.
"""

from recrawl import urls
from recrawl.crawl import status
from recrawl.crawl.effects import Close, Effects, Forbidden, Hold, Repeat, Settled, Want
from recrawl.crawl.record import (
    decide,
    discovery,
    identity,
    outages,
    redirects,
    relocation,
    rendering,
    sighting,
    templates,
    walls,
)
from recrawl.crawl.record.asides import tell
from recrawl.crawl.record.known import Known
from recrawl.detect.trouble import Trouble, trouble_in
from recrawl.durations import DAY_S
from recrawl.fetch.pacing import is_refusal, merged
from recrawl.model.page import Page, Status, Tier
from recrawl.model.reasons import Code, Reason
from recrawl.model.records import Outcome
from recrawl.model.values import replace
from recrawl.model.work import Batch, BatchReport, Task, TaskResult

_CANONICAL_PATIENCE_S = 60.0
_ABOUT_SCRIPTS = {
    Code.NEEDS_SCRIPTS: "a page needs its scripts or is behind a wall",
    Code.RENDER_FAILED: "rendering failed",
}


def route_report(known: Known, batch: Batch, report: BatchReport, now: float) -> Effects:
    """All that a report says beside its answers: the host's pace, and the tasks not fetched."""
    host = known.host(batch.host)
    was_asked_meanwhile = host.pace != batch.pace  # by another host's rendered page
    yield replace(host, pace=merged(host.pace, report.pace) if was_asked_meanwhile else report.pace)
    if report.others:
        yield from rendering.other_hosts(known, batch, report)
    yield from report.robots
    if report.unusable:
        yield Close(batch.host, report.unusable, tried=True)
    for place, task in reversed(list(enumerate(batch.tasks))):  # each goes to the front
        if place in report.forbidden:
            yield from _forbidden(known, task, now)
        elif place not in report.answers:
            yield task


def route(known: Known, result: TaskResult, may_hold: bool) -> Effects:
    """The effects of one answer."""
    page, response = known.page(result.task.page_id), result.response
    if may_hold:  # or else it has been here before
        yield from rendering.charge(known, page, result)
    if page.condition.merged_into or page.version != result.task.version:
        reason = Reason(Code.COPY, "the page was recorded under another address")
        yield decide.visit_of(page, result, known.terms, Outcome.UNCHANGED, reason)
        yield Settled(page.page_id)
    elif page.condition.resume_as:
        reason = Reason(Code.UNWANTED, "the page ceased to be watched while it was being fetched")
        yield decide.visit_of(page, result, known.terms, Outcome.UNCHANGED, reason)
        yield Settled(page.page_id)
    elif is_refusal(response):
        yield from _refused(known, page, result)
    elif response.location:
        yield from _redirected(known, page, result, may_hold)
    elif trouble := (
        redirects.lost_on_the_way(known, page, result)
        or trouble_in(result)
        or _not_as_promised(page, result)
        or walls.judge(known, page, result)
        or identity.lost_to_another(known, page, result)
    ):
        yield from walls.learn(known, result, trouble)
        yield from _troubled(known, page, result, trouble, may_hold)
    elif may_hold and (hold := list(_hold(known, page, result))):
        yield from hold
    else:
        yield from sighting.sighted(known, page, result)


def route_fault(known: Known, result: TaskResult, error: Exception) -> Effects:
    """In place of `route`, where that has raised."""
    page, text = known.page(result.task.page_id), f"a fault in recrawl itself: {error!r}"
    yield from _troubled(known, page, result, Trouble(Outcome.ERROR, Reason(Code.FAULT, text)))
    yield from tell(
        known, known.page(page.page_id), "fault", f"{page.url}: {text}; please report it"
    )


def route_stranded(known: Known, task: Task, cause: str) -> Effects:
    """For a visit whose next hop is on a closed host."""
    reason = Reason(Code.REDIRECT, f"redirects to {urls.host_of(task.url)}: {cause}")
    yield from _cut_short(known, task, Trouble(Outcome.ERROR, reason))


def _cut_short(known: Known, task: Task, trouble: Trouble) -> Effects:
    """End a visit at its last redirect."""
    result = TaskResult(replace(task, hops=task.hops[:-1]), task.hops[-1])
    yield from _troubled(known, known.page(task.page_id), result, trouble)


def _redirected(known: Known, page: Page, result: TaskResult, may_hold: bool) -> Effects:
    step = redirects.follow(known, page, result)
    leaves = isinstance(step, Trouble) and step.reason.code is Code.OUT_OF_SCOPE
    target = urls.resolve(result.response.location or "", result.response.url)
    if leaves and target and not page.version:
        if may_hold and (hold := list(relocation.hold(known, page, result, target))):
            yield from hold
            return
        yield from relocation.adopt(known, page, target)
        step = redirects.follow(known, page, result)
    if isinstance(step, Task):
        yield step
    else:
        yield from _troubled(known, page, result, step, may_hold)


def _hold(known: Known, page: Page, result: TaskResult) -> Effects:
    """A hold, if others should be heard first: for a wall, a template or a canonical address."""
    if hold := list(walls.hold(known, page, result)) or list(templates.hold(known, page, result)):
        yield from hold
    elif other := discovery.canonical_page(known, page, result):
        yield from (other, Want(other, urgent=True))
        yield Hold(result, _CANONICAL_PATIENCE_S, awaits=other.page_id)


def _forbidden(known: Known, task: Task, now: float) -> Effects:
    if task.hops:
        reason = Reason(Code.FORBIDDEN, f"redirects to {task.url}, which robots.txt forbids")
        yield from _cut_short(known, task, Trouble(Outcome.BLOCKED, reason, final=True))
    else:
        reason = Reason(Code.FORBIDDEN, "robots.txt forbids it")
        yield status.excluded(known.page(task.page_id), reason, until=now + DAY_S)
        yield from (Forbidden(task), Settled(task.page_id))


def _refused(known: Known, page: Page, result: TaskResult) -> Effects:
    reason = Reason(Code.PAUSE, f"HTTP {result.response.status}: the host asks for a pause")
    yield decide.visit_of(page, result, known.terms, Outcome.ERROR, reason)
    if page.condition.failures and not page.seed:
        # To the back: a page that always brings a pause must not shut out its whole host.
        page = replace(page, ranking=replace(page.ranking, tier=Tier.ARCHIVE))
    yield from (status.refused(page, reason, result.response.at), Repeat(result.task))


def _troubled(
    known: Known, page: Page, result: TaskResult, trouble: Trouble, may_hold: bool = False
) -> Effects:
    at, context = result.response.at, sighting.context_of(known, page, result)
    if page.condition.alias_of is not None:
        yield decide.visit_of(page, result, known.terms, trouble.outcome, trouble.reason)
        yield from (status.alias_troubled(page, trouble, at), Settled(page.page_id))
        return
    update = decide.after_trouble(page, result, trouble, context)
    if trouble.outcome is Outcome.MISSING and page.version and not page.condition.removed_at:
        is_gone = update.page.status is Status.REMOVED
        if is_gone or page.condition.reason_code == Code.OUTAGE:
            if may_hold and (hold := list(outages.hold(known, page, result))):
                yield from hold
                return
            if since := outages.since(known, page, at):
                update = decide.in_an_outage(page, result, since, trouble.reason.text, context)
                yield from outages.begin(known, page, since, trouble.reason.text)
            elif not result.task.way and (copy := identity.surviving_copy(known, page)):
                yield redirects.hop_to(known.site(page.site), result, copy.url)
                return
    yield from sighting.recorded(known, update, result)
    yield from _warnings(known, update.page, trouble)
    if page.seed:
        yield from discovery.find_sitemaps(known, update.page, page.url, at)
    yield Settled(page.page_id)


def _warnings(known: Known, page: Page, trouble: Trouble) -> Effects:
    cause = f"{page.url}: {trouble.reason.text}"
    if opening := _ABOUT_SCRIPTS.get(trouble.reason.code):
        if not page.provenance.guessed:
            yield from tell(known, page, "render", f"{opening}, {cause}", trouble.reason.code)
    elif trouble.outcome is Outcome.BLOCKED and not page.provenance.guessed:
        advice = "recrawl does not try to get round walls, and will look again later"
        yield from tell(known, page, "wall", f"a page is behind a wall, {cause}; {advice}")
    if trouble.reason.code is Code.DROPOUT and page.condition.failures >= status.FAILING_AFTER:
        advice = "see what is read with `recrawl show --fetch`, and name it with `select`"
        yield from tell(known, page, "extraction", f"extraction broke on {cause}; {advice}")


def _not_as_promised(page: Page, result: TaskResult) -> Trouble | None:
    """For a guessed address that shows something else: some sites answer every one with a page."""
    is_guess, document = page.provenance.guessed and not page.version, result.document
    if is_guess and document and document.kind is not page.kind:
        return Trouble(
            Outcome.MISSING, Reason(Code.NOT_FOUND, f"no {page.kind} is at the usual address")
        )
    return None
