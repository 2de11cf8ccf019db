"""What deciding may know: the store and the run, to read only."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Concatenate, ParamSpec, TypeAlias, TypeVar

from recrawl.crawl.effects import Count, Effect, Effects, Key, Touch
from recrawl.crawl.frontier.hosts import Hosts
from recrawl.crawl.holding import Holding
from recrawl.crawl.sites import ActiveSite, Sites
from recrawl.crawl.terms import RunTerms
from recrawl.detect.duplicates import FLIPS, Stories, index_keys
from recrawl.detect.memory import remembered_document
from recrawl.model.document import Document, Kind
from recrawl.model.host import Host, RobotsFile
from recrawl.model.page import Page
from recrawl.model.reasons import Code
from recrawl.store import queues, simhashes
from recrawl.store.queries import life
from recrawl.store.reader import reading
from recrawl.store.state import PageLookup, State

T = TypeVar("T")
P = ParamSpec("P")
Decider: TypeAlias = Callable[Concatenate["Known", P], Effects]

_DOCUMENT_COLUMNS = (
    "kind",
    "title",
    "text",
    "text_hash",
    "simhash",
    "words",
    "extractor",
    "language",
)


@dataclass
class _Draft:
    """What the effects of the decision under way would change."""

    pages: dict[int, Page] = field(default_factory=dict)
    addresses: dict[str, int] = field(default_factory=dict)
    last_page_id: int = 0
    hosts: dict[str, Host] = field(default_factory=dict)
    sites: Sites = field(default_factory=dict)
    counts: dict[Key, int] = field(default_factory=dict)

    def add(self, effect: Effect) -> None:
        if isinstance(effect, Page):
            self.pages[effect.page_id] = effect
            self.last_page_id = max(self.last_page_id, effect.page_id)
            if effect.condition.merged_into is None:
                self.addresses[effect.url] = effect.page_id
        elif isinstance(effect, Host):
            self.hosts[effect.host] = effect
        elif isinstance(effect, ActiveSite):
            self.sites[effect.name] = effect
        elif isinstance(effect, Count):
            self.counts[effect.key] = effect.page_id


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
        self._draft = _Draft()
        self._stories = Stories()

    def decide(self, step: "Decider[P]", *arguments: P.args, **named: P.kwargs) -> list[Effect]:
        """All the effects of `step(self, *arguments)`. If it raises, nothing has changed."""
        effects = []
        try:
            for effect in step(self, *arguments, **named):
                effects.append(effect)
                self._draft.add(effect.page if isinstance(effect, Touch) else effect)
        finally:
            self._draft = _Draft()
        return effects

    # Pages

    def page(self, page_id: int) -> Page:
        return self._draft.pages.get(page_id) or self._state.page(page_id)

    def page_id_at(self, url: str) -> int | None:
        return self._draft.addresses.get(url) or self._state.page_id_at(url)

    def next_page_id(self) -> int:
        return max(self._state.next_page_id(), self._draft.last_page_id + 1)

    def with_text(self, text_hash: str) -> list[Page]:
        return self._drafted(queues.with_text(self._state, text_hash))

    def naming_canonical(self, url: str) -> list[Page]:
        return self._drafted(queues.naming_canonical(self._state, url))

    def aliases_of(self, page: Page) -> list[Page]:
        return self._drafted(queues.aliases_of(self._state, page.page_id))

    def sample(self, site: str, count: int) -> list[Page]:
        return self._drafted(queues.sample(self._state, site, count))

    def troubled(self, site: str, code: Code) -> list[Page]:
        return self._drafted(queues.troubled(self._state, site, code))

    def missing(self, site: str) -> list[Page]:
        return self._drafted(queues.missing(self._state, site))

    def stories(self, site: str) -> int:
        """Roughly how many live pages a site has beside its seeds."""
        return max(0, queues.live_count(self._state, site) - len(self.site(site).settings.seeds))

    def filed_near(self, simhash: int) -> dict[int, int]:
        """SimHash by page, for the pages that the near-duplicate index proposes for this one."""
        return simhashes.near(self._state, index_keys(simhash), FLIPS)

    def document_of(self, page_id: int) -> Document | None:
        """The content of a page's latest version."""
        memory = self._state.memory_of(page_id)
        return remembered_document(memory) if memory else None

    def similarity(self, page: Page, document: Document) -> float:
        """How much of its story the latest version of a page shares with a document."""
        load = partial(self.document_of, page.page_id)
        return self._stories.similarity(document, page.latest.text_hash or "", load)

    def first_document_of(self, page: Page) -> Document | None:
        """The content of a page's first version. This may read the history, which is slow."""
        if page.version == 1:
            return self.document_of(page.page_id)
        with reading(self.terms.schedule.data) as connection:
            row = life.first_version(connection, page.page_id, *_DOCUMENT_COLUMNS)
        return Document(Kind(row.pop("kind")), **row) if row else None

    # The rest

    def has_site(self, name: str) -> bool:
        return name in self._sites

    def site(self, name: str) -> ActiveSite:
        return self._draft.sites.get(name) or self._sites[name]

    def host(self, name: str) -> Host:
        return self._draft.hosts.get(name) or self._hosts[name]

    def robots(self, origin: str) -> RobotsFile | None:
        return self._hosts.robots(origin)

    def recall(self, kind: type[T], topic: str, name: str) -> T | None:
        return self._state.recall(kind, topic, name)

    def is_held(self, page: Page) -> bool:
        return page.page_id in self._holding

    def suspects(self, host: str) -> list[tuple[Page, Document]]:
        """The host's pages that have been held in this run for what their text may stand for."""
        return self._holding.suspects.get(host, [])

    def count(self, key: Key) -> int:
        """How many pages this run has counted under a key."""
        pages, drafted = self._holding.counts.get(key, ()), self._draft.counts.get(key)
        return len(pages) + (drafted is not None and drafted not in pages)

    def _drafted(self, pages: Iterable[Page]) -> list[Page]:
        return [self._draft.pages.get(page.page_id, page) for page in pages]
