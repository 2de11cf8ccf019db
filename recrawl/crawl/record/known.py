"""What deciding may know: the store and the run, to read only."""

from collections.abc import Callable, Iterable
from typing import Concatenate, ParamSpec, TypeAlias, TypeVar

from recrawl.crawl.effects import Effect, Effects, Touch
from recrawl.crawl.frontier.hosts import Hosts
from recrawl.crawl.holding import Holding
from recrawl.crawl.sites import ActiveSite, Sites
from recrawl.crawl.terms import RunTerms
from recrawl.detect.memory import remembered_document
from recrawl.model.document import Document
from recrawl.model.host import Host, RobotsFile
from recrawl.model.page import Page
from recrawl.store import queues, simhashes
from recrawl.store.state import PageLookup, State

T = TypeVar("T")
P = ParamSpec("P")
Decision: TypeAlias = Callable[Concatenate["Known", P], Effects]


class Known(PageLookup):
    """Within `decide`, pages, hosts and sites appear as the effects so far would leave them."""

    def __init__(
        self, terms: RunTerms, state: State, sites: Sites, hosts: Hosts, holding: Holding
    ) -> None:
        self.terms = terms
        self._state = state
        self._sites = sites
        self._hosts = hosts
        self._holding = holding
        self._forget_drafts()

    def decide(self, step: "Decision[P]", *arguments: P.args, **named: P.kwargs) -> list[Effect]:
        """All the effects of `step(self, *arguments)`. If it raises, nothing has changed."""
        effects = []
        try:
            for effect in step(self, *arguments, **named):
                effects.append(effect)
                self._draft(effect.page if isinstance(effect, Touch) else effect)
        finally:
            self._forget_drafts()
        return effects

    # Pages

    def page(self, page_id: int) -> Page:
        return self._pages.get(page_id) or self._state.page(page_id)

    def page_id_at(self, url: str) -> int | None:
        return self._addresses.get(url) or self._state.page_id_at(url)

    def next_page_id(self) -> int:
        return max(self._state.next_page_id(), self._last_page_id + 1)

    def with_text(self, text_hash: str) -> list[Page]:
        return self._drafted(queues.with_text(self._state, text_hash))

    def naming_canonical(self, url: str) -> list[Page]:
        return self._drafted(queues.naming_canonical(self._state, url))

    def aliases_of(self, page: Page) -> list[Page]:
        return self._drafted(queues.aliases_of(self._state, page.page_id))

    def sample(self, site: str, count: int) -> list[Page]:
        return self._drafted(queues.sample(self._state, site, count))

    def filed_under(self, keys: list[int]) -> dict[int, int]:
        """SimHash by page, for the pages that the near-duplicate index has under any of `keys`."""
        return simhashes.under(self._state, keys)

    def document_of(self, page_id: int) -> Document | None:
        """The content of a page's latest version."""
        memory = self._state.memory_of(page_id)
        return remembered_document(memory) if memory else None

    # The rest

    def has_site(self, name: str) -> bool:
        return name in self._sites

    def site(self, name: str) -> ActiveSite:
        return self._drafted_sites.get(name) or self._sites[name]

    def host(self, name: str) -> Host:
        return self._drafted_hosts.get(name) or self._hosts[name]

    def robots(self, origin: str) -> RobotsFile | None:
        return self._hosts.robots(origin)

    def recall(self, kind: type[T], topic: str, name: str) -> T | None:
        return self._state.recall(kind, topic, name)

    def is_held(self, page: Page) -> bool:
        return page.page_id in self._holding

    def suspects(self, host: str) -> list[tuple[Page, Document]]:
        """The host's pages that have been held in this run for what their text may stand for."""
        return self._holding.suspects.get(host, [])

    def is_done(self, key: tuple[object, ...]) -> bool:
        return key in self._holding.done

    def _draft(self, effect: Effect) -> None:
        if isinstance(effect, Page):
            self._pages[effect.page_id] = effect
            self._last_page_id = max(self._last_page_id, effect.page_id)
            if effect.condition.merged_into is None:
                self._addresses[effect.url] = effect.page_id
        elif isinstance(effect, Host):
            self._drafted_hosts[effect.host] = effect
        elif isinstance(effect, ActiveSite):
            self._drafted_sites[effect.name] = effect

    def _drafted(self, pages: Iterable[Page]) -> list[Page]:
        return [self._pages.get(page.page_id, page) for page in pages]

    def _forget_drafts(self) -> None:
        self._pages: dict[int, Page] = {}
        self._addresses: dict[str, int] = {}
        self._last_page_id: int = 0
        self._drafted_hosts: dict[str, Host] = {}
        self._drafted_sites: Sites = {}
