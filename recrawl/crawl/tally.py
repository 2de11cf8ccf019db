"""Counting what a run does, for its report."""

from collections import Counter

from recrawl import urls
from recrawl.model.page import Page
from recrawl.model.records import Outcome, Visit


class Tally:
    def __init__(self, slow_patterns: set[str]) -> None:
        self.slow_patterns = slow_patterns  # those of the user that ran out of time
        self.outcomes: Counter[str] = Counter()
        self.events: Counter[str] = Counter()
        self.bytes = 0
        self.pages_seen = 0
        self.policy_fault: str | None = None
        self.notices: list[str] = []
        self.problems: dict[str, str] = {}  # by host
        self._usable: set[str] = set()  # hosts that showed a page, or that one had gone
        self._tried: set[str] = set()

    def count_visit(self, page: Page, visit: Visit) -> None:
        if page.provenance.guessed and not page.version:
            return  # a sitemap that is not at the usual address is nobody's failure
        self.outcomes[visit.outcome] += 1
        self.bytes += visit.bytes
        self.pages_seen += visit.version is not None
        self._tried.add(host := urls.host_of(page.url))
        if visit.outcome.saw_the_page or (visit.outcome is Outcome.MISSING and page.version):
            self._usable.add(host)
        elif page.seed:
            advice = "; check the address" if visit.outcome is Outcome.MISSING else ""
            self.problems.setdefault(host, f"{page.url}: {visit.reason}{advice}")

    def fail(self, host: str, problem: str, *, tried: bool = True) -> None:
        self.problems[host] = problem
        if tried:
            self._tried.add(host)

    @property
    def failed(self) -> bool:
        """Whether every host that was tried was unusable."""
        return bool(self._tried) and not self._usable and self._tried <= self.problems.keys()
