"""Whether a fetch showed the page at all, and if not, what stood in its place."""

import re
from dataclasses import dataclass
from http import HTTPStatus

from recrawl.detect import reasons
from recrawl.model.document import RENDER_ADVICE, Document, Verdict
from recrawl.model.reasons import Code, Reason
from recrawl.model.records import Outcome
from recrawl.model.work import Response, TaskResult
from recrawl.parse.directives import read_directives

_GONE = (404, 410)
_REFUSED = (401, 402, 403, 451)
_EMPTY = (204, 205)
_WHOLE_RANGE = re.compile(r"bytes 0-(\d{1,18})/(\d{1,18})", re.IGNORECASE)
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")


@dataclass(frozen=True, slots=True)
class Trouble:
    outcome: Outcome  # blocked, missing or error
    reason: Reason
    final: bool = False  # for an address that has never shown a page, there is no use in retrying


def has_page(response: Response) -> bool:
    """Whether the body is worth analysing."""
    return _is_whole(response) and not response.error and not _challenge(response)


def trouble_in(result: TaskResult) -> Trouble | None:
    response, analysis, finding = result.response, result.analysis, result.finding
    if response.error:
        return Trouble(Outcome.ERROR, Reason(Code.NO_RESPONSE, response.error))
    if result.rendering and result.rendering.failure:
        return Trouble(Outcome.ERROR, result.rendering.failure)
    if challenge := _challenge(response):
        return Trouble(Outcome.BLOCKED, Reason(Code.WALL, f"a bot challenge ({challenge})"))
    if response.status == 304:
        sent = result.task.validators
        asked = sent and sent.url == response.url and (sent.etag or sent.last_modified)
        reason = Reason(Code.HTTP_ERROR, "HTTP 304 to an unconditional request")
        return None if asked else Trouble(Outcome.ERROR, reason)
    if response.status in _GONE:
        return Trouble(Outcome.MISSING, Reason(Code.GONE, _status(response)))
    if response.status in _REFUSED:
        return Trouble(Outcome.BLOCKED, Reason(Code.WALL, _status(response)))
    if analysis is None:
        code = Code.DROPOUT if response.status in _EMPTY else Code.HTTP_ERROR
        return Trouble(Outcome.ERROR, Reason(code, _status(response)))
    if analysis.error:
        return Trouble(Outcome.ERROR, Reason(Code.UNREADABLE, analysis.error))
    if finding is None:
        return None
    lost = finding.replaced or finding.verdict is Verdict.DROPOUT
    if (
        finding.reason in reasons.WITHOUT_SCRIPTS
        and response.status == 200
        and not result.task.render
    ):
        outcome = Outcome.BLOCKED if finding.verdict is Verdict.WALL else Outcome.ERROR
        return Trouble(outcome, Reason(Code.NEEDS_SCRIPTS, f"{finding.reason}: {RENDER_ADVICE}"))
    if finding.verdict is Verdict.WALL:
        return Trouble(Outcome.BLOCKED, Reason(Code.WALL, finding.reason))
    if finding.verdict is Verdict.NOT_FOUND:
        return Trouble(Outcome.MISSING, Reason(Code.NOT_FOUND, finding.reason))
    if response.status == 202 and (lost or not result.task.version):
        return Trouble(Outcome.BLOCKED, Reason(Code.WALL, "HTTP 202 in place of the page"))
    if finding.verdict is Verdict.DROPOUT:
        return Trouble(Outcome.ERROR, Reason(Code.DROPOUT, finding.reason))
    return None


def directives(response: Response, document: Document | None) -> frozenset[str]:
    """Of meta robots and X-Robots-Tag together, without those meant for other crawlers."""
    # A reading from a format 1 folder may hold a bare "none".
    tags = ",".join(document.directives) if document else ""
    return frozenset().union(*map(read_directives, (tags, *response.headers_named("x-robots-tag"))))


def _is_whole(response: Response) -> bool:
    """By RFC 9110, an unknown 2xx means 200, and a 206 holds what its Content-Range says."""
    status = response.status or 0
    if status == 206:
        span = _WHOLE_RANGE.fullmatch(response.header("content-range") or "")
        return span is not None and int(span[1]) + 1 == int(span[2])
    return 200 <= status < 300 and status not in _EMPTY


def _challenge(response: Response) -> str | None:
    return next((name for name in _CHALLENGE_HEADERS if response.header(name)), None)


def _status(response: Response) -> str:
    return f"HTTP {response.status} {_PHRASES.get(response.status or 0, '')}".strip()
