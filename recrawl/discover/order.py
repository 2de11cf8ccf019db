"""The order in which newly found pages are fetched."""

import math
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable
from urllib.parse import unquote

from recrawl.errors import UsageError
from recrawl.model.link import Link, Standing, Target
from recrawl.model.values import replace
from recrawl.urls import path_of

ORDERS = ("breadth", "backlinks", "opic", "pagerank", "focused")
DEFAULT_ORDER = "pagerank"  # by benchmarks/frontier.py

_MAX_IMPORTANCE = 2.0
_RELEVANT = 0.25  # one keyword in the title, or about one in 400 words of the text
_INHERITED = 0.3  # the part of a link's promise that comes from the page it is on


class Order(ABC):
    """A rule for ranking the frontier. It holds no state: that is all in each `Standing`."""

    def read(self, standing: Standing, title: str, text: str) -> Standing:
        """A page's standing once its content is known. Reading it again changes nothing."""
        return standing

    def credit(
        self, parent: Standing, link: Link, outdegree: int, child: Standing | None
    ) -> Standing | None:
        """The standing of a new link's target, or None if the link is not to be followed."""
        child = child or Standing(depth=parent.depth + 1)
        return replace(child, cash=child.cash + self._wealth(parent) / max(outdegree, 1))

    @abstractmethod
    def score(self, standing: Standing) -> float:
        """The highest is fetched first."""

    def _wealth(self, standing: Standing) -> float:
        return standing.cash


class Breadth(Order):
    """Fewest links from a seed first."""

    def score(self, standing: Standing) -> float:
        return -float(standing.depth)


class Backlinks(Order):
    """Most linked to first."""

    def score(self, standing: Standing) -> float:
        return standing.backlinks + 1 / (2 + standing.depth)  # depth only breaks ties


class Opic(Order):
    """Richest first: a fetched page shares its cash among its links (Abiteboul, Preda, Cobena)."""

    def score(self, standing: Standing) -> float:
        return standing.cash


class PageRank(Order):
    """Highest PageRank in the previous crawl first. A first crawl goes exactly as `Opic`."""

    def score(self, standing: Standing) -> float:
        # A page that the graph did not hold gets the rank that its links so far would give it.
        return standing.pagerank or 0.15 + 0.85 * standing.cash

    def _wealth(self, standing: Standing) -> float:
        return standing.pagerank or standing.cash


class Focused(Order):
    """Best first by keywords, giving up after `tunnel` irrelevant pages in a row."""

    def __init__(self, keywords: Iterable[str], tunnel: int) -> None:
        patterns = [_pattern(words) for keyword in keywords if (words := _fold(keyword).split())]
        if not patterns:
            raise UsageError('the order "focused" needs keywords: give some, or use another order')
        if tunnel < 0:
            raise UsageError(f"tunnel counts pages, so it cannot be {tunnel}: use 0 or more")
        self._keywords = re.compile("|".join(patterns))
        self._tunnel = tunnel

    def read(self, standing: Standing, title: str, text: str) -> Standing:
        mentions_per_500_words = self._mentions(text) / max(len(text) / 3000, 1)
        evidence = 2 * self._mentions(title) + mentions_per_500_words
        return replace(standing, relevance=evidence / (evidence + 3))

    def credit(
        self, parent: Standing, link: Link, outdegree: int, child: Standing | None
    ) -> Standing | None:
        mentions = self._mentions(f"{link.text}\n{link.summary}\n{unquote(path_of(link.url))}")
        promise = _INHERITED * parent.relevance + (1 - _INHERITED) * mentions / (mentions + 1)
        tunnelled = 0 if parent.relevance >= _RELEVANT else parent.tunnelled + 1
        if link.target in (Target.FEED, Target.SITEMAP):
            tunnelled = 0  # a list of addresses has no subject to be irrelevant to
        elif tunnelled > self._tunnel and not mentions:
            return child
        if child is not None:
            promise, tunnelled = max(promise, child.relevance), min(tunnelled, child.tunnelled)
        credited = super().credit(parent, link, outdegree, child)
        return credited and replace(credited, relevance=promise, tunnelled=tunnelled)

    def score(self, standing: Standing) -> float:
        return standing.relevance + 0.01 / (1 + standing.tunnelled + standing.depth)

    def _mentions(self, text: str) -> int:
        return len(self._keywords.findall(_fold(text)))


def make_order(name: str, *, keywords: Iterable[str] = (), tunnel: int = 2) -> Order:
    if name == "focused":
        return Focused(keywords, tunnel)
    plain = {"breadth": Breadth(), "backlinks": Backlinks(), "opic": Opic(), "pagerank": PageRank()}
    if name not in plain:
        raise UsageError(f'"{name}" is not an order: use one of {", ".join(ORDERS)}')
    return plain[name]


def importance(backlinks: int) -> float:
    """A weight for revisits: 1 up to one backlink, a third more for each tenfold, at most 2."""
    return min(1 + math.log10(max(backlinks, 1)) / 3, _MAX_IMPORTANCE)


def _fold(text: str) -> str:
    """Lower case, without accents, and with the hyphens of an address as spaces."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())
    return letters.replace("-", " ").replace("_", " ")


def _pattern(words: list[str]) -> str:
    phrase = r"\s+".join(map(re.escape, words))
    if max(phrase) >= "\u0e00":  # Thai, Chinese and Japanese do not space their words
        return phrase
    # Leave room for an ending (ferry, ferries), but not so that `art` finds `article`.
    if len(words[-1]) < 5:
        return rf"(?<!\w){phrase}s?(?!\w)"
    stem = phrase[:-1] + "(?:y|ie)" if phrase.endswith("y") else phrase
    return rf"(?<!\w){stem}\w{{0,3}}(?!\w)"
