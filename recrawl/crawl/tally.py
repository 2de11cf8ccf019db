"""Counting what a run does, for its report and its freshness rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from recrawl import urls
from recrawl.crawl.plan.planner import Planner
from recrawl.model.page import Page
from recrawl.model.records import Change, Outcome, Record, Visit


class Tally:
    def __init__(self) -> None:
        self.outcomes: Counter[str] = Counter()
        self.events: Counter[str] = Counter()
        self.bytes = 0
        self.requests = 0
        self.pages_seen = 0
        # By site: (the chance of a change that the model gave a revisit, whether it found one).
        self.revisits: dict[str, list[tuple[float, bool]]] = defaultdict(list)
        self.usable: set[str] = set()  # hosts that showed a page, or that one had gone
        self.tried: set[str] = set()
        self.problems: dict[str, str] = {}  # by host
        self.closed: dict[str, str] = {}  # hosts left alone for the rest of the run, and why
        self._chances: dict[int, float] = {}

    def predict(self, planner: Planner, pages: Sequence[Page], now: float) -> None:
        """Before the results for `pages` are looked at."""
        if known := [page for page in pages if page.version]:
            chances = planner.scheduler.change_chances(list(map(planner.tracked, known)), now)
            self._chances.update(zip((page.page_id for page in known), chances, strict=True))

    def count(self, page: Page, visit: Visit, records: Iterable[Record]) -> None:
        if page.guessed and not page.version:
            return  # a sitemap that is not at the usual address is nobody's failure
        self.outcomes[visit.outcome] += 1
        self.events.update(record.kind for record in records if isinstance(record, Change))
        self.bytes += visit.bytes
        self.pages_seen += visit.version is not None
        chance = self._chances.pop(page.page_id, None)
        if chance is not None and visit.changed is not None:
            self.revisits[page.site].append((chance, visit.changed))
        host = urls.host_of(page.url)
        self.tried.add(host)
        if visit.outcome.saw_the_page or (visit.outcome is Outcome.MISSING and page.version):
            self.usable.add(host)
        elif page.seed:
            advice = "; check the address" if visit.outcome is Outcome.MISSING else ""
            self.problems.setdefault(host, f"{page.url}: {visit.reason}{advice}")

    def forbidden(self, page: Page) -> None:
        if page.seed:
            self.tried.add(host := urls.host_of(page.url))
            self.problems[host] = f"robots.txt forbids {page.url}"

    def close(self, host: str, reason: str) -> None:
        self.closed[host] = reason
        self.problems[host] = f"{host}: {reason}; a later run tries again"

    @property
    def failed(self) -> bool:
        """Whether every host that was tried was unusable."""
        return bool(self.tried) and not self.usable and self.tried <= self.problems.keys()
