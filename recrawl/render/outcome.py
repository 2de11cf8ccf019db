"""Whether a render showed the page, and what it may lack. Pure."""

from collections.abc import Sequence
from dataclasses import replace

from recrawl.detect import reasons
from recrawl.model.document import Doubt, Verdict
from recrawl.model.reasons import Code, Reason
from recrawl.model.rendering import Recipe, Rendering, RenderPlan
from recrawl.model.work import Analysis
from recrawl.render import choice, learning, recipes
from recrawl.render.rendered import Rendered
from recrawl.render.traffic import Subrequest

# A change that a render shows while it lacks something is believed after this many failed visits.
_DISBELIEVED = 2


def failed(text: str) -> Analysis:
    return Analysis("", rendering=Rendering(renders=1, failure=Reason(Code.RENDER_FAILED, text)))


def has_changed(analysis: Analysis) -> bool:
    """Whether it differs from the stored version, or there is none."""
    finding = analysis.finding
    is_same = finding is None or finding.verdict in (Verdict.SAME_TEXT, Verdict.NOISE)
    return not is_same or bool(finding and finding.details)


def may_be_empty(served: Analysis) -> bool:
    finding = served.finding
    return finding is not None and (choice.is_absent(finding) or choice.is_empty(finding))


def shortfall_of(page: Rendered, uses: Sequence[Subrequest], url: str) -> str | None:
    """Why the page may lack something: a limit, or a passing failure of its own site."""
    own = (use for use in uses if use.may_mend and not recipes.is_foreign(use.request.url, url))
    return page.unsettled or next((use.described for use in own if _may_bring_words(use)), None)


def failure_in(
    analysis: Analysis,
    page: Rendered,
    uses: Sequence[Subrequest],
    plan: RenderPlan,
    old: Recipe | None,
    now: float,
) -> str | None:
    """Why what was rendered cannot be taken for the page."""
    if analysis.error or (finding := analysis.finding) is None:
        return analysis.error
    lack = (page.unsettled if old and old.is_whole else None) or learning.lost(uses, old, now)
    if finding.reason in reasons.WITHOUT_SCRIPTS:
        problems = (use.described for use in uses if use.problem and _may_bring_words(use))
        cause = lack or page.unsettled or next(problems, None)
        return "it is empty even after its scripts have run" + (f": {cause}" if cause else "")
    is_believed = plan.failures >= _DISBELIEVED and not choice.is_absent(finding)
    if lack and has_changed(analysis) and not is_believed:
        return f"it was not rendered whole: {lack}"
    return None


def with_doubt(analysis: Analysis, *, is_unfinished: bool) -> Analysis:
    """The analysis of a rendered page, whose scripts can no longer be what it is waiting for."""
    if (finding := analysis.finding) is None:
        return analysis
    doubt = Doubt.NO_TEXT if finding.doubt is Doubt.NEEDS_SCRIPTS else finding.doubt
    doubt = Doubt.UNFINISHED if is_unfinished else doubt
    return replace(analysis, finding=replace(finding, doubt=doubt))


def _may_bring_words(use: Subrequest) -> bool:
    return use.sort != "Stylesheet"
