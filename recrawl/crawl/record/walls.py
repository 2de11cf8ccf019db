"""Knowing a wall in any language: one text that stands in for several different pages.

So a page whose text has been replaced wholesale, or a new page with very little text, is not
recorded at once. Its result is held until other pages of the host show the same text, or the run
has nothing else to do.
"""

import re
from collections import defaultdict
from dataclasses import replace

from recrawl import urls
from recrawl.crawl.frontier.hosts import Hosts
from recrawl.detect.trouble import Trouble
from recrawl.model.document import Document, Kind
from recrawl.model.page import SOURCE_KINDS, Page
from recrawl.model.records import Outcome
from recrawl.model.work import Result
from recrawl.store import queues
from recrawl.store.state import State

SHORT_WORDS = 300
_BRIEF_WORDS = 80
_NEW_PAGES_FOR_A_WALL = 3  # fewer with one text may just be copies
_SAME_BITS = 3  # a wall may quote the address or a request id
_WALLS_KEPT = 8
_MAX_SUSPECTS = 200  # of one host; a site that is rewritten whole must not fill the memory
_PATH_WORD = re.compile(r"[^/._-]+")
_WALL = Trouble(Outcome.BLOCKED, "one text stands in for several pages of the host")


class Walls:
    def __init__(self, state: State, hosts: Hosts) -> None:
        self._state = state
        self._hosts = hosts
        self._suspects: dict[str, list[tuple[Page, Document]]] = defaultdict(list)

    def judge(self, page: Page, result: Result) -> Trouble | None:
        """The trouble that a new or replaced text stands for, by what is known so far."""
        document = result.document
        if not document or (page.version and not _is_replaced(result)):
            return None
        host = self._hosts[urls.host_of(result.response.url)]
        if any(_alike(document.simhash, wall) for wall in host.walls):
            return _WALL
        twins = self._twins(page, result, document)
        if page.version:
            is_wall = any(twin.text_hash != page.text_hash for twin in twins)
        else:
            is_wall = _is_brief(result, document) and _are_unrelated([page, *twins])
        if is_wall:
            self._hosts.put(replace(host, walls=(*host.walls, document.simhash)[-_WALLS_KEPT:]))
            return _WALL
        return self._stand_in(page, result, document) if page.version and not page.seed else None

    def suspects(self, page: Page, result: Result) -> bool:
        """Whether to hold the result back for now."""
        document = result.document
        if not document or document.kind in SOURCE_KINDS:
            return False
        suspects = self._suspects[urls.host_of(result.response.url)]
        doubtful = _is_replaced(result) if page.version else _is_brief(result, document)
        if doubtful and len(suspects) < _MAX_SUSPECTS:
            suspects.append((page, document))
            return True
        return not page.version and any(t.version for t in self._twins(page, result, document))

    def witness(self, page: Page) -> Page | None:
        """Another article of the host, whose visit would show whether a wall has gone up."""
        host = urls.host_of(page.url)
        others = (p for p in queues.sample(self._state, page.site, 20) if p.page_id != page.page_id)
        return next((p for p in others if urls.host_of(p.url) == host and not p.is_source), None)

    def _twins(self, page: Page, result: Result, document: Document) -> list[Page]:
        """The other suspects of the host that showed this text."""
        return [
            other
            for other, seen in self._suspects[urls.host_of(result.response.url)]
            if other.page_id != page.page_id
            and document.kind is seen.kind
            and _alike(document.simhash, seen.simhash)
            and (page.version or document.title == seen.title)
        ]

    def _stand_in(self, page: Page, result: Result, document: Document) -> Trouble | None:
        for other in queues.with_text(self._state, document.text_hash):
            if other.page_id == page.page_id or other.site != page.site:
                continue
            if other.is_source and not page.is_source:
                return Trouble(Outcome.MISSING, f"shows the listing {other.url} in its place")
            if document.words < SHORT_WORDS and not page.is_source and not result.task.hops:
                return _WALL
        return None


def _is_replaced(result: Result) -> bool:
    """Several stories may be withdrawn with the very same notice, and that is news."""
    finding = result.finding
    return bool(finding and finding.replaced and not (finding.edit and finding.edit.notice_added))


def _is_brief(result: Result, document: Document) -> bool:
    detoured = result.task.hops and not result.task.moved
    most = SHORT_WORDS if detoured else _BRIEF_WORDS
    return document.kind is Kind.ARTICLE and 0 < document.words < most and not document.published_at


def _are_unrelated(pages: list[Page]) -> bool:
    """Whether enough of the paths differ by more than an addition, such as /amp or /print."""
    parts = {frozenset(_PATH_WORD.findall(urls.path_of(p.url).partition("?")[0])) for p in pages}
    return (
        sum(not any(other and other < own for other in parts) for own in parts)
        >= _NEW_PAGES_FOR_A_WALL
    )


def _alike(a: int, b: int) -> bool:
    return (a ^ b).bit_count() <= _SAME_BITS
