"""Choosing which pending pages to fetch: in frontier order, within the budget, and no copies."""

from contextlib import closing

from recrawl.crawl.plan.budget import Ledger
from recrawl.crawl.sites import Sites
from recrawl.discover.parameters import Action, ParameterBook
from recrawl.model.document import Kind
from recrawl.model.page import Page
from recrawl.model.work import Purpose
from recrawl.store import queues
from recrawl.store.state import State

# Addresses that wait for a probe's result are passed over, but only so many for one batch.
_MAX_PASSED_OVER = 500


class Newcomers:
    """`taken` holds the pages that must not be chosen. Copies are added to it."""

    def __init__(self, state: State, sites: Sites, ledger: Ledger, taken: set[int]) -> None:
        self._state = state
        self._sites = sites
        self._ledger = ledger
        self._taken = taken
        self._books: dict[str, ParameterBook] = {}
        self._room: dict[str, int] = {}  # by site, under max_pages
        self._advised: dict[int, str] = {}  # addresses whose result a ParameterBook awaits
        self.copies: list[tuple[Page, str]] = []  # each with the address of its original

    def choose(self, site: str, host: str, count: int) -> list[Page]:
        """At most `count` of a site's pending pages on a host, charged to the budget."""
        chosen, passed_over = list[Page](), 0
        with closing(queues.pending(self._state, site, host, self._taken)) as pending:
            for page in pending:
                # What a sitemap or feed lists may outrank the rest, so a batch ends with one.
                is_other_tier = chosen and page.ranking.tier != chosen[0].ranking.tier
                if is_other_tier or (chosen and chosen[-1].kind is Kind.SITEMAP):
                    break
                is_full = len(chosen) == count or passed_over > _MAX_PASSED_OVER
                if is_full or not (
                    self._has_room(page) and self._ledger.charge(site, Purpose.FIRST)
                ):
                    break
                if (action := self._advise(page)) is Action.FETCH:
                    chosen.append(page)
                    self._room[site] = self._room.get(site, 0) - 1
                else:
                    self._ledger.refund(site, Purpose.FIRST)
                    passed_over += action is Action.WAIT
        return chosen

    def settled(self, page: Page, text_hash: str | None) -> str | None:
        """Tell the site's book what a page showed. Returns its address, if the book awaited it."""
        if url := self._advised.pop(page.page_id, None):
            self._book(page.site).record(url, text_hash)
        return url

    def save(self) -> None:
        for site, book in self._books.items():
            self._state.put_blob("parameters", site, book.save())

    def _advise(self, page: Page) -> Action:
        if page.seed or "?" not in page.url:
            return Action.FETCH
        advice = self._book(page.site).advise(page.url)
        if advice.action is Action.FETCH:
            self._advised[page.page_id] = page.url
        elif advice.copy_of:
            self.copies.append((page, advice.copy_of))
            self._taken.add(page.page_id)
        return advice.action

    def _book(self, site: str) -> ParameterBook:
        if site not in self._books:
            settings, saved = self._sites[site].settings, self._state.blob("parameters", site)
            book = ParameterBook(saved, settings.keep_parameters, settings.drop_parameters)
            self._books[site] = book
        return self._books[site]

    def _has_room(self, page: Page) -> bool:
        cap = self._sites[page.site].settings.max_pages
        if cap is None:
            return True
        if page.site not in self._room:
            self._room[page.site] = cap - queues.live_count(self._state, page.site)
        return self._room[page.site] > 0 or page.seed
