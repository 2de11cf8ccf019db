"""Knowing a wall in any language: one text that replaces the different texts of several pages.

So a page whose text has been replaced wholesale is not recorded at once. Its result is held until
another page of the host shows the same text, or the run has nothing else to do.
"""

from collections import defaultdict
from dataclasses import replace

from recrawl import urls
from recrawl.crawl.hosts import Hosts
from recrawl.detect.trouble import Trouble
from recrawl.model.document import Document, Kind
from recrawl.model.page import SOURCE_KINDS, Page
from recrawl.model.records import Outcome
from recrawl.model.work import Result
from recrawl.store import queues
from recrawl.store.state import State

SHORT_WORDS = 300
_SAME_BITS = 3  # a wall may quote the address or a request id
_WALLS_KEPT = 8
_MAX_SUSPECTS = 200  # of one host; a site that is rewritten whole must not fill the memory
_WALL = Trouble(Outcome.BLOCKED, "one text has replaced several pages of the host")


class Walls:
    def __init__(self, state: State, hosts: Hosts) -> None:
        self._state = state
        self._hosts = hosts
        self._suspects: dict[str, list[tuple[Page, Document]]] = defaultdict(list)

    def judge(self, page: Page, result: Result) -> Trouble | None:
        """The trouble that a new or replaced text stands for, by what is known so far."""
        finding, document = result.finding, result.document
        if not finding or not document or (page.version and not finding.replaced):
            return None
        name = urls.host_of(result.response.url)
        host = self._hosts[name]
        if any(_alike(document.simhash, wall) for wall in host.walls):
            return _WALL
        if not page.version:
            return None
        if document.kind not in SOURCE_KINDS and any(
            other.text_hash != page.text_hash and _alike(document.simhash, seen.simhash)
            for other, seen in self._suspects[name]
        ):
            self._hosts.put(replace(host, walls=(*host.walls, document.simhash)[-_WALLS_KEPT:]))
            return _WALL
        return None if page.seed else self._stand_in(page, result, document)

    def suspects(self, page: Page, result: Result) -> bool:
        """Whether to hold the result back for now."""
        finding, document = result.finding, result.document
        if not finding or not document or document.kind in SOURCE_KINDS:
            return False
        suspects = self._suspects[urls.host_of(result.response.url)]
        if not page.version:
            return any(_alike(document.simhash, seen.simhash) for _, seen in suspects)
        if finding.replaced and len(suspects) < _MAX_SUSPECTS:
            suspects.append((page, document))
            return True
        return False

    def witness(self, page: Page) -> Page | None:
        """Another article of the host, whose visit would show whether a wall has gone up."""
        host = urls.host_of(page.url)
        others = (p for p in queues.sample(self._state, page.site, 20) if p.page_id != page.page_id)
        return next((p for p in others if urls.host_of(p.url) == host and not p.is_source), None)

    def _stand_in(self, page: Page, result: Result, document: Document) -> Trouble | None:
        url = result.response.url
        if result.task.hops and page.validators and page.validators.url != url:
            if not result.task.moved:
                return Trouble(Outcome.BLOCKED, f"redirects for now to another text, at {url}")
            if page.kind is Kind.ARTICLE and document.kind is Kind.LISTING:
                return Trouble(Outcome.MISSING, f"redirects to the listing {url}")
        for other in queues.with_text(self._state, document.text_hash):
            if other.page_id == page.page_id or other.site != page.site:
                continue
            if other.is_source and not page.is_source:
                return Trouble(Outcome.MISSING, f"shows the listing {other.url} in its place")
            if document.words < SHORT_WORDS and not page.is_source and not result.task.hops:
                return _WALL
        return None


def _alike(a: int, b: int) -> bool:
    return (a ^ b).bit_count() <= _SAME_BITS
