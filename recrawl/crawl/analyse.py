"""What is done to a body in a worker process: compare it, read its links, compress it. Pure."""

from dataclasses import replace
from functools import lru_cache

from recrawl.detect.examine import examine
from recrawl.detect.profile import HostProfile
from recrawl.detect.truncation import is_cut_short
from recrawl.discover.novelty import link_changes
from recrawl.model.document import Baseline, Finding, Verdict
from recrawl.model.work import Analysis, Job, LinkChanges, Task
from recrawl.parse.links import read_outlinks
from recrawl.store import packing

_NOT_THE_PAGE = (Verdict.WALL, Verdict.NOT_FOUND, Verdict.DROPOUT)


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
        links=_links(job, body, content_type) if _may_have_new_links(job.task, finding) else None,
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


def _may_have_new_links(task: Task, finding: Finding) -> bool:
    """Under the same visible text, an article's links differ only by their tokens."""
    if finding.verdict is Verdict.SAME_TEXT:
        return task.is_source or task.reread
    return finding.verdict not in _NOT_THE_PAGE


def _links(job: Job, body: bytes, content_type: str) -> LinkChanges:
    outlinks = read_outlinks(body, url=job.task.url, content_type=content_type)
    if _is_clipped(job, body):
        problem = f"it is larger than the limit of {len(body):,} bytes; the rest is not read"
        outlinks = replace(outlinks, problem=problem)
    memory = job.task.stored.links if job.task.stored else None
    return link_changes(outlinks, memory, reread=job.task.reread)
