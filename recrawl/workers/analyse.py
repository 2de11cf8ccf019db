"""What is done to a body in a worker process: compare it, read its links, compress it. Pure."""

from dataclasses import replace
from functools import lru_cache

from recrawl.config.patterns import noting_overruns
from recrawl.detect.examine import examine, examine_source, reread
from recrawl.detect.profile import HostProfile
from recrawl.detect.trouble import directives
from recrawl.detect.truncation import is_cut_short
from recrawl.discover.novelty import link_changes
from recrawl.links.anchors import Anchors
from recrawl.links.onward import find_frames, find_refresh
from recrawl.links.outlinks import read_outlinks
from recrawl.model.document import NOT_THE_PAGE, Baseline, Finding, Kind, Verdict
from recrawl.model.work import Analysis, Job, LinkChanges, Refresh
from recrawl.parse.parsed import Parsed
from recrawl.store import packing

_SAME_CONTENT = (Verdict.SAME_TEXT, Verdict.NOISE)

_profile = lru_cache(maxsize=256)(HostProfile.from_bytes)


def analyse(job: Job) -> Analysis:
    with noting_overruns() as slow:
        analysis = _analyse(job)
        analysis = _edit_as_rendering_ends(job, analysis) or analysis
    return replace(analysis, slow_patterns=frozenset(slow)) if slow else analysis


def _analyse(job: Job) -> Analysis:
    task, response, previous = job.task, job.response, _baseline(job)
    if unchanged := _by_source(job, previous):
        return unchanged
    if job.body is None:
        # A 304 under new settings: the stored body stands in, so the request stayed conditional.
        assert previous is not None
        parsed = Parsed(previous.body, previous.content_type)
    else:
        parsed = Parsed(job.body, response.content_type)
        if refresh := _refresh(job, parsed):
            return Analysis("", refresh=refresh)
    # The page is parsed once, so these come before the finding, which strips its tree.
    root, body = parsed.page, parsed.body
    anchors = None if root is None else Anchors(root, parsed.encoding)
    frames = find_frames(root, response.url) if task.is_seed and root is not None else ()
    finding = _examine(job, parsed, previous)
    is_version = finding.verdict is Verdict.FIRST or bool(finding.edit or finding.details)
    if (
        (is_version or finding.verdict is Verdict.PAYWALL)
        and not (job.is_rendered or _is_clipped(job, body))
        and is_cut_short(body, previous.body if previous else None, framed=response.framed)
    ):
        return Analysis("", error="truncated: the markup stops short")
    return Analysis(
        body_hash=packing.hash_body(body),
        finding=finding,
        packed=packing.pack(body, task.stored.key if task.stored else None) if is_version else None,
        links=_links(job, parsed, anchors, finding),
        frames=frames if task.is_seed else None,
        is_new_basis=job.is_new_basis,
    )


def _edit_as_rendering_ends(job: Job, afresh: Analysis) -> Analysis | None:
    """The comparison with the rendered version, if the served content has been edited since."""
    before, document = job.task.served_text_hash, afresh.finding and afresh.finding.document
    if not (job.is_new_basis and before and document) or document.text_hash == before:
        return None
    compared = _analyse(replace(job, is_new_basis=False))
    return compared if compared.finding and compared.finding.edit else None


def _baseline(job: Job) -> Baseline | None:
    stored = job.task.stored
    if not stored or job.is_new_basis:
        return None
    is_last_seen = (job.task.body_hash or "").startswith((stored.delta or stored.key).body_hash)
    return Baseline(packing.current_body(stored), stored.content_type, stored.memory, is_last_seen)


def _by_source(job: Job, previous: Baseline | None) -> Analysis | None:
    """The analysis of a body whose bytes show that it has the stored one's text and links."""
    task, response = job.task, job.response
    if not (job.body and previous) or task.reread or response.header("refresh"):
        return None
    finding = examine_source(
        job.body,
        content_type=response.content_type,
        previous=previous,
        rules=task.rules,
        directives=directives(response, None),
    )
    return Analysis(packing.hash_body(job.body), finding) if finding else None


def _examine(job: Job, parsed: Parsed, previous: Baseline | None) -> Finding:
    url, rules, host = job.task.url, job.task.rules, _profile(job.profile)
    if job.body is None and previous:
        return reread(previous, url=url, rules=rules, host=host)
    return examine(
        parsed.body,
        url=url,
        content_type=parsed.content_type,
        previous=previous,
        rules=rules,
        host=host,
        directives=directives(job.response, None),
        parsed=parsed,
    )


def _refresh(job: Job, parsed: Parsed) -> Refresh | None:
    """A page that only reloads itself is the page, unless the reload brings it a new cookie."""
    refresh = None if job.is_rendered else find_refresh(parsed, job.response)
    reloads = refresh and refresh.target == job.task.url
    return None if reloads and job.task.would_loop(job.response, job.task.url) else refresh


def _is_clipped(job: Job, body: bytes) -> bool:
    """Cut by us, and on purpose: see fetch/http.py."""
    return len(body) == job.task.access.max_bytes


def _links(
    job: Job, parsed: Parsed, anchors: Anchors | None, finding: Finding
) -> LinkChanges | None:
    """While an article stays the same, only its new text can bring new links."""
    task, body = job.task, parsed.body
    is_settled = finding.verdict in _SAME_CONTENT and not (task.is_source or task.reread)
    may_lead_on = task.follows_links and finding.has_new_links
    if finding.verdict in NOT_THE_PAGE or (is_settled and not may_lead_on):
        return None
    is_listing = finding.document.kind is Kind.LISTING if finding.document else task.is_source
    if anchors:
        outlinks = anchors.read(
            task.url.partition("#")[0], routes=job.is_rendered, lineup=is_listing
        )
    else:
        outlinks = read_outlinks(body, url=task.url, content_type=parsed.content_type)
    if _is_clipped(job, body):
        problem = f"it is larger than the limit of {len(body):,} bytes; the rest is not read"
        outlinks = replace(outlinks, problem=problem)
    memory = task.stored.links if task.stored else None
    return link_changes(
        outlinks, memory, reread=task.reread or job.is_new_basis, same_content=is_settled
    )
