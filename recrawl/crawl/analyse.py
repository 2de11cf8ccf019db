"""What is done to a body in a worker process: compare it, read its links, compress it. Pure."""

from dataclasses import replace
from functools import lru_cache

from recrawl.detect.examine import examine
from recrawl.detect.profile import HostProfile
from recrawl.detect.truncation import is_cut_short
from recrawl.discover.novelty import link_changes
from recrawl.model.document import Baseline, Finding, Verdict
from recrawl.model.link import Link
from recrawl.model.work import Analysis, Job, LinkChanges
from recrawl.parse.links import read_outlinks
from recrawl.store import packing
from recrawl.urls import normalise

_NOT_THE_PAGE = (Verdict.WALL, Verdict.NOT_FOUND, Verdict.DROPOUT)
_SAME_CONTENT = (Verdict.SAME_TEXT, Verdict.NOISE)


@lru_cache(maxsize=256)
def _profile(saved: bytes) -> HostProfile:
    return HostProfile.from_bytes(saved) if saved else HostProfile()


def analyse(job: Job) -> Analysis:
    stored, previous = job.task.stored, None
    if stored:
        previous = Baseline(packing.current_body(stored), stored.content_type, stored.memory)
    if job.body is None:
        # A 304 under new settings: the stored body stands in, so the request stayed conditional.
        assert previous is not None
        body, content_type = previous.body, previous.content_type
        finding = replace(_examine(job, body, content_type, None), verdict=Verdict.SAME_TEXT)
    else:
        body, content_type = job.body, job.response.content_type
        finding = _examine(job, body, content_type, previous)
    is_version = finding.verdict is Verdict.FIRST or finding.edit is not None
    if (
        (is_version or finding.verdict is Verdict.PAYWALL)
        and not _is_clipped(job, body)
        and is_cut_short(body, previous.body if previous else None, framed=job.response.framed)
    ):
        return Analysis("", error="truncated: the markup stops short")
    return Analysis(
        body_hash=packing.hash_body(body),
        finding=finding,
        packed=packing.pack(body, stored.key if stored else None) if is_version else None,
        links=_links(job, body, content_type, finding),
    )


def _examine(job: Job, body: bytes, content_type: str, previous: Baseline | None) -> Finding:
    return examine(
        body,
        url=job.task.url,
        content_type=content_type,
        previous=previous,
        rules=job.task.rules,
        host=_profile(job.profile),
    )


def _is_clipped(job: Job, body: bytes) -> bool:
    """Cut by us, and on purpose: see fetch/http.py."""
    return len(body) == job.task.access.max_bytes


def _links(job: Job, body: bytes, content_type: str, finding: Finding) -> LinkChanges | None:
    """While an article stays the same, only its new text can bring new links."""
    task = job.task
    is_settled = finding.verdict in _SAME_CONTENT and not (task.is_source or task.reread)
    may_lead_on = task.follows_links and finding.fresh_links
    if finding.verdict in _NOT_THE_PAGE or (is_settled and not may_lead_on):
        return None
    outlinks = read_outlinks(body, url=task.url, content_type=content_type)
    if _is_clipped(job, body):
        problem = f"it is larger than the limit of {len(body):,} bytes; the rest is not read"
        outlinks = replace(outlinks, problem=problem)
    changes = link_changes(outlinks, task.stored.links if task.stored else None, reread=task.reread)
    return _without_reissued(changes, finding.fresh_links, task.url) if is_settled else changes


def _without_reissued(changes: LinkChanges, fresh_links: tuple[str, ...], url: str) -> LinkChanges:
    """Under old text, a link that differs from a dropped one only in its query has a new token."""
    dropped = {address.partition("?")[0] for address in changes.dropped}
    fresh_queries = {(normalise(href, url) or "").partition("?")[2] for href in fresh_links}

    def is_new(link: Link) -> bool:
        address, _, query = link.url.partition("?")
        return address not in dropped or query in fresh_queries

    return replace(changes, added=tuple(filter(is_new, changes.added)))
