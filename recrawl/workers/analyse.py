"""What is done to a body in a worker process: compare it, read its links, compress it. Pure."""

from dataclasses import replace
from functools import lru_cache

from recrawl.config.patterns import noting_overruns
from recrawl.detect.examine import examine, reread
from recrawl.detect.profile import HostProfile
from recrawl.detect.trouble import directives
from recrawl.detect.truncation import is_cut_short
from recrawl.discover.novelty import link_changes
from recrawl.links.onward import find_frames, find_refresh
from recrawl.links.outlinks import read_outlinks
from recrawl.model.document import NOT_THE_PAGE, Baseline, Finding, Kind, Verdict
from recrawl.model.work import Analysis, Job, LinkChanges, Refresh
from recrawl.store import packing

_SAME_CONTENT = (Verdict.SAME_TEXT, Verdict.NOISE)

_profile = lru_cache(maxsize=256)(HostProfile.from_bytes)


def analyse(job: Job) -> Analysis:
    with noting_overruns() as slow:
        analysis = _analyse(job)
    return replace(analysis, slow_patterns=frozenset(slow)) if slow else analysis


def _analyse(job: Job) -> Analysis:
    if refresh := _refresh(job):
        return Analysis("", refresh=refresh)
    stored, previous = job.task.stored, None
    url, rules, host = job.task.url, job.task.rules, _profile(job.profile)
    if stored and not job.is_new_basis:
        is_last_seen = (job.task.body_hash or "").startswith((stored.delta or stored.key).body_hash)
        baseline = packing.current_body(stored)
        previous = Baseline(baseline, stored.content_type, stored.memory, is_last_seen)
    if job.body is None:
        # A 304 under new settings: the stored body stands in, so the request stayed conditional.
        assert previous is not None
        body, content_type = previous.body, previous.content_type
        finding = reread(previous, url=url, rules=rules, host=host)
    else:
        body, content_type = job.body, job.response.content_type
        finding = examine(
            body,
            url=url,
            content_type=content_type,
            previous=previous,
            rules=rules,
            host=host,
            directives=directives(job.response, None),
        )
    is_version = finding.verdict is Verdict.FIRST or bool(finding.edit or finding.details)
    if (
        (is_version or finding.verdict is Verdict.PAYWALL)
        and not (job.is_rendered or _is_clipped(job, body))
        and is_cut_short(body, previous.body if previous else None, framed=job.response.framed)
    ):
        return Analysis("", error="truncated: the markup stops short")
    return Analysis(
        body_hash=packing.hash_body(body),
        finding=finding,
        packed=packing.pack(body, stored.key if stored else None) if is_version else None,
        links=_links(job, body, content_type, finding),
        frames=find_frames(body, job.response) if job.task.is_seed else None,
        is_new_basis=job.is_new_basis,
    )


def _refresh(job: Job) -> Refresh | None:
    """A page that only reloads itself is the page, unless the reload brings it a new cookie."""
    refresh = (
        find_refresh(job.body, job.response)
        if job.body is not None and not job.is_rendered
        else None
    )
    reloads = refresh and refresh.target == job.task.url
    return None if reloads and job.task.would_loop(job.response, job.task.url) else refresh


def _is_clipped(job: Job, body: bytes) -> bool:
    """Cut by us, and on purpose: see fetch/http.py."""
    return len(body) == job.task.access.max_bytes


def _links(job: Job, body: bytes, content_type: str, finding: Finding) -> LinkChanges | None:
    """While an article stays the same, only its new text can bring new links."""
    task = job.task
    is_settled = finding.verdict in _SAME_CONTENT and not (task.is_source or task.reread)
    may_lead_on = task.follows_links and finding.has_new_links
    if finding.verdict in NOT_THE_PAGE or (is_settled and not may_lead_on):
        return None
    is_listing = finding.document.kind is Kind.LISTING if finding.document else task.is_source
    outlinks = read_outlinks(
        body, url=task.url, content_type=content_type, routes=job.is_rendered, lineup=is_listing
    )
    if _is_clipped(job, body):
        problem = f"it is larger than the limit of {len(body):,} bytes; the rest is not read"
        outlinks = replace(outlinks, problem=problem)
    memory = task.stored.links if task.stored else None
    return link_changes(
        outlinks, memory, reread=task.reread or job.is_new_basis, same_content=is_settled
    )
