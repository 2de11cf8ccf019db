"""Links, as read from a page, a sitemap or a feed."""

from dataclasses import dataclass
from enum import StrEnum

from recrawl.model.values import frozen


class Target(StrEnum):
    """What the linking document says is at the other end."""

    PAGE = "page"
    FEED = "feed"
    SITEMAP = "sitemap"
    MEDIA = "media"  # an image, audio, video, an archive or the like, by its address


@dataclass(frozen=True)
class Link:
    url: str  # absolute and normalised
    target: Target = Target.PAGE
    text: str = ""  # the anchor text, or an entry's title
    summary: str = ""  # an entry's teaser, as plain text
    nofollow: bool = False  # by `rel`, or by the page's meta robots
    published_at: float | None = None
    modified_at: float | None = None  # a sitemap's lastmod, or a feed entry's update time
    changefreq: str | None = None
    priority: float | None = None


@dataclass(frozen=True)
class Outlinks:
    """Every link of one body, in document order and without repeats."""

    format: str  # html, feed, sitemap or other, by the content itself
    links: tuple[Link, ...] = ()
    title: str = ""  # of a feed
    problem: str | None = None  # why reading stopped early; `links` holds what came before
    older: str | None = None  # of a feed: the address of its next older page
    lineup: tuple[tuple[str, str], ...] | None = None  # of a listing: addresses and headlines


@frozen
class Standing:
    """What the orders of the frontier know about one page."""

    depth: int = 0  # links away from a seed
    backlinks: int = 0
    cash: float = 0.0  # OPIC: what the pages that link here have handed on; a seed starts with 1
    pagerank: float = 0.0  # in the previous crawl's graph, where the mean is 1
    relevance: float = 0.0  # to the keywords, 0 to 1: promised by links until the page is read
    tunnelled: int = 0  # irrelevant pages in a row on the best path here
