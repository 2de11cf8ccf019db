"""What a visit's rendering means beside its result: the allowance, other hosts, and notices."""

from recrawl.crawl.effects import Audit, Companions, Effects, KeepRecipe, NoteRendering
from recrawl.crawl.record.asides import tell
from recrawl.crawl.record.known import Known
from recrawl.fetch import pacing
from recrawl.model.page import Page
from recrawl.model.values import replace
from recrawl.model.work import Batch, BatchReport, TaskResult


def other_hosts(known: Known, batch: Batch, report: BatchReport) -> Effects:
    """The pace of the hosts that a batch's pages made requests to."""
    for other in report.others:
        host = known.host(other.host)
        yield replace(host, pace=pacing.merged(host.pace, other.pace))
    names = tuple(other.host for other in report.others)
    for site in {task.render.site for task in batch.tasks if task.render}:
        yield Companions(site, batch.host, names)


def charge(known: Known, page: Page, result: TaskResult) -> Effects:
    """For every answer, whatever becomes of it."""
    if not ((rendering := result.rendering) and (plan := result.task.render)):
        return
    yield NoteRendering(page, rendering, result.response.at)
    if rendering.is_last:
        budget = known.site(plan.site).settings.render_budget
        message = (
            f"{plan.site} has used its {budget:,} renders a day: new pages wait, and so do changed "
            "ones that need their scripts; raise render_budget"
        )
        yield from tell(known, page, "render", message, "budget")


def sighted(known: Known, page: Page, result: TaskResult, host: str) -> Effects:
    """For a visit that showed the page."""
    if not (rendering := result.rendering):
        return
    if rendering.recipe:
        yield KeepRecipe(page, rendering.recipe)
    if rendering.is_put_off:
        yield Audit(page, host)
    if rendering.shortfall:
        message = f"{page.url} was not rendered whole: {rendering.shortfall}"
        yield from tell(known, page, "render", message, "shortfall")
    if rendering.missed:
        message = (
            f"{page.url} changes while its scripts and data do not: rendering it at each visit"
        )
        yield from tell(known, page, "render", message, "missed")
