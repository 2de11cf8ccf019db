"""When pages appeared, changed and went."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from recrawl.errors import UsageError
from recrawl.model.document import Kind
from recrawl.policy.arrays import Floats, Rows, numbered

_KINDS_BY_ADDRESS = (
    (Kind.SITEMAP, re.compile(r"sitemap[^/]*\.xml")),
    (Kind.FEED, re.compile(r"(?<![a-z])(?:rss|feeds?|atom)(?![a-z])|rss/|\.(?:xml|rdf)(?:$|\?)")),
    (Kind.LISTING, re.compile(r"^[^/]*//[^/]*/?$")),
)


class What(StrEnum):
    BORN = "born"
    CHANGE = "change"
    GONE = "gone"


class TraceRow(NamedTuple):
    url: str
    what: What
    at: float  # seconds since the epoch


@dataclass(frozen=True, slots=True)
class Moments:
    """Times that belong to pages, ordered by page and then by time."""

    pages: Rows
    at: Floats

    @classmethod
    def of(cls, pages: Rows, at: Floats) -> "Moments":
        order = np.lexsort((at, pages))
        return cls(pages[order], at[order])

    def __len__(self) -> int:
        return len(self.at)

    def keys(self) -> np.ndarray[tuple[int], np.dtype[np.complex128]]:
        """For `np.searchsorted`: complex numbers sort by one part and then by the other."""
        return np.asarray(self.pages + 1j * self.at)


@dataclass(frozen=True, slots=True)
class Trace:
    urls: tuple[str, ...]
    kinds: tuple[Kind, ...]
    appears_at: Floats
    published_at: Floats  # NaN for a page of unknown age
    gone_at: Floats  # infinite for a page that stays
    changes: Moments
    end: float
    rates_per_day: Floats | None = None  # the true rates of a synthetic world
    caveat: str = ""

    @classmethod
    def from_events(
        cls, events: Iterable[TraceRow], kinds: Mapping[str, Kind] | None = None
    ) -> "Trace":
        """Make a trace. A page born at the first instant, or never born, is of unknown age."""
        ordered = sorted(events, key=lambda event: (event.at, event.url))
        if not ordered:
            raise UsageError("the trace has no events")
        urls, pages = numbered(event.url for event in ordered)
        at, what = np.array([e.at for e in ordered]), np.array([e.what.value for e in ordered])
        born, gone, changed = (what == kind.value for kind in (What.BORN, What.GONE, What.CHANGE))
        appears_at, reborn_at, gone_at = (np.full(len(urls), x) for x in (np.inf, -np.inf, -np.inf))
        np.minimum.at(appears_at, pages[born], at[born])
        np.maximum.at(reborn_at, pages[born], at[born])
        np.maximum.at(gone_at, pages[gone], at[gone])
        appears_at[np.isinf(appears_at)] = at[0]
        return cls(
            urls=tuple(urls),
            kinds=tuple((kinds or {}).get(url) or kind_by_address(url) for url in urls),
            appears_at=appears_at,
            published_at=np.where(appears_at > at[0], appears_at, np.nan),
            gone_at=np.where(np.isfinite(gone_at) & (gone_at >= reborn_at), gone_at, np.inf),
            changes=Moments.of(pages[changed], at[changed]),
            end=float(at[-1]),
        )


def kind_by_address(url: str) -> Kind:
    """Guess a page's kind from its address, which is all that a replay has."""
    address = url.lower()
    return next((kind for kind, form in _KINDS_BY_ADDRESS if form.search(address)), Kind.ARTICLE)
