"""Recognising walls in any language, by one text that stands in for several pages of a host.

A page whose text has been replaced wholesale, or a new page with very little text, is a suspect.
Its result is held for a while, to see whether other pages of the host show the same text.
"""

import re

from recrawl import urls
from recrawl.crawl.effects import Count, Effects, Hold
from recrawl.crawl.record.asides import call_witnesses
from recrawl.crawl.record.known import Known
from recrawl.detect.trouble import Trouble
from recrawl.fetch.pacing import pause_s
from recrawl.model.document import Document, Kind
from recrawl.model.page import SOURCE_KINDS, Page
from recrawl.model.reasons import Code, Reason
from recrawl.model.records import Outcome
from recrawl.model.values import replace
from recrawl.model.work import TURN_S, TaskResult

_SHORT_WORDS = 300
_BRIEF_WORDS = 80
_NEW_PAGES_FOR_A_WALL = 3  # fewer with one text may just be copies
_SAME_BITS = 3  # a wall may quote the address or a request id
_WALLS_KEPT = 8
_MAX_SUSPECTS = 200  # of one host; a site that is rewritten whole must not fill the memory
# Beyond the time that the next few requests take. A short new page is usually just that, while a
# replaced text, or one seen twice, would be a false alert if it were recorded too soon.
_BRIEF_PATIENCE_S = TURN_S
_LONG_PATIENCE_S = 60.0
_PATH_WORD = re.compile(r"[^/._-]+")
_STAND_IN = Reason(Code.WALL, "one text stands in for several pages of the host")
_WALL = Trouble(Outcome.BLOCKED, _STAND_IN)


def judge(known: Known, page: Page, result: TaskResult) -> Trouble | None:
    """The trouble that a new or replaced text stands for, by what is known so far."""
    document = result.document
    if not document or (page.version and not _is_replaced(result)):
        return None
    if _is_known_wall(known, result, document):
        return _WALL
    twins = _twins(known, page, result, document)
    if not page.version:
        return _WALL if _is_brief(result, document) and _are_unrelated([page, *twins]) else None
    if any(twin.latest.text_hash != page.latest.text_hash for twin in twins):
        return _WALL
    return None if page.seed else _stand_in(known, page, result, document)


def learn(known: Known, result: TaskResult, trouble: Trouble) -> Effects:
    """Remember the text of a wall that `judge` has just recognised."""
    document, host = result.document, known.host(urls.host_of(result.response.url))
    if trouble is _WALL and document and not _is_known_wall(known, result, document):
        yield replace(host, walls=(*host.walls, document.simhash)[-_WALLS_KEPT:])


def hold(known: Known, page: Page, result: TaskResult) -> Effects:
    """A hold on a result that may yet turn out to be a wall, or nothing."""
    document, host = result.document, urls.host_of(result.response.url)
    if not document or document.kind in SOURCE_KINDS:
        return
    twins = _twins(known, page, result, document)
    is_odd = _is_replaced(result) if page.version else _is_brief(result, document)
    is_suspect = is_odd and len(known.suspects(host)) < _MAX_SUSPECTS
    if not (is_suspect or (not page.version and any(twin.version for twin in twins))):
        return
    pauses_s = _NEW_PAGES_FOR_A_WALL * pause_s(known.host(host).pace, result.task.access.delay_s)
    patience_s = _LONG_PATIENCE_S if page.version or twins else _BRIEF_PATIENCE_S
    yield Hold(result, patience_s + pauses_s, suspect=page if is_suspect else None)
    is_telling = page.version and (page.seed or document.words < _SHORT_WORDS)
    if is_telling and not known.count(called := ("wall witnesses", host)):
        yield Count(called)
        yield from call_witnesses(known, page, 1, result.response.at)


def _is_known_wall(known: Known, result: TaskResult, document: Document) -> bool:
    walls = known.host(urls.host_of(result.response.url)).walls
    return any(_alike(document.simhash, wall) for wall in walls)


def _twins(known: Known, page: Page, result: TaskResult, document: Document) -> list[Page]:
    """The other suspects of the host that showed this text."""
    return [
        other
        for other, seen in known.suspects(urls.host_of(result.response.url))
        if other.page_id != page.page_id
        and document.kind is seen.kind
        and _alike(document.simhash, seen.simhash)
        and (page.version or document.title == seen.title)
    ]


def _stand_in(known: Known, page: Page, result: TaskResult, document: Document) -> Trouble | None:
    """For a page that now shows the stored text of another."""
    for other in known.with_text(document.text_hash):
        if other.page_id == page.page_id or other.site != page.site or page.is_source:
            continue
        if other.is_source:
            reason = Reason(Code.NOT_FOUND, f"shows the listing {other.url} in its place")
            return Trouble(Outcome.MISSING, reason)
        if document.words < _SHORT_WORDS and not result.task.way:
            # Not `_WALL` itself: the text is that other page's own, and must not be learned.
            return Trouble(Outcome.BLOCKED, _STAND_IN)
    return None


def _is_replaced(result: TaskResult) -> bool:
    """Whether the old text is all gone. Stories withdrawn with one same notice are news, though."""
    finding = result.finding
    return bool(finding and finding.replaced and not (finding.edit and finding.edit.notice_added))


def _is_brief(result: TaskResult, document: Document) -> bool:
    detoured = result.task.way and not result.task.moved
    most = _SHORT_WORDS if detoured else _BRIEF_WORDS
    return document.kind is Kind.ARTICLE and 0 < document.words < most and not document.published_at


def _are_unrelated(pages: list[Page]) -> bool:
    """Whether enough of the paths differ by more than an addition, such as /amp or /print."""
    # Hash routes of one page often show one view, and are then its copies.
    paths = (urls.path_of(page.url).partition("#")[0].partition("?")[0] for page in pages)
    parts = {frozenset(_PATH_WORD.findall(path)) for path in paths}
    unrelated = sum(not any(other and other < own for other in parts) for own in parts)
    return unrelated >= _NEW_PAGES_FOR_A_WALL


def _alike(a: int, b: int) -> bool:
    return (a ^ b).bit_count() <= _SAME_BITS
