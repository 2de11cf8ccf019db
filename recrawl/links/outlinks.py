"""The links of any body: a page, a sitemap or a feed."""

from recrawl.errors import RecrawlError, UsageError
from recrawl.links.anchors import Anchors
from recrawl.links.entries import gather, target_of
from recrawl.links.feeds import Feed, FeedEntry, read_feed
from recrawl.links.sitemaps import read_sitemap
from recrawl.model.link import Link, Outlinks
from recrawl.parse.parsed import Parsed
from recrawl.urls import resolve


def read_links(body: bytes, *, url: str) -> list[Link]:
    """Every link of the page, sitemap or feed that was fetched from `url`, in document order.

    Addresses are absolute and normalised, and none is left out for being on another site.
    """
    return list(read_outlinks(body, url=url).links)


def read_outlinks(
    body: bytes, *, url: str, content_type: str = "", lineup: bool = False
) -> Outlinks:
    """The links of a body, with its format and any problem. Bad content never raises.

    With `lineup`, a page's stories are listed.
    """
    base = resolve(url, None)
    if base is None:
        raise UsageError(f'url must be the http or https address of the body, not "{url}"')
    parsed = Parsed(body, content_type)
    if parsed.format == "sitemap":
        return read_sitemap(body, url=base, content_type=content_type)
    if parsed.format == "feed":
        return links_of_feed(read_feed(body, url=base, content_type=content_type))
    if parsed.format != "html":
        return Outlinks(parsed.format)
    try:
        return Anchors(parsed.root, parsed.encoding).read(base, lineup=lineup)
    except RecrawlError as error:
        return Outlinks("html", problem=str(error))


def links_of_feed(feed: Feed) -> Outlinks:
    """One link for each address that the entries of a feed lead to."""
    links, problem = gather(map(_link_of, feed.entries), feed.problem)
    return Outlinks("feed", links, feed.title, problem, feed.older)


def _link_of(entry: FeedEntry) -> Link | None:
    if entry.url is None:
        return None
    return Link(
        entry.url,
        target_of(entry.url),
        text=entry.title,
        summary=entry.summary,
        published_at=entry.published_at,
        modified_at=entry.modified_at,
    )
