"""The links of any body: a page, a sitemap or a feed."""

from recrawl.errors import UsageError
from recrawl.links.anchors import read_page
from recrawl.links.entries import gather, target_of
from recrawl.links.feeds import Feed, FeedEntry, read_feed
from recrawl.links.sitemaps import read_sitemap
from recrawl.model.link import Link, Outlinks
from recrawl.parse.inflate import inflate
from recrawl.parse.sniff import sniff
from recrawl.urls import resolve


def read_links(body: bytes, *, url: str) -> list[Link]:
    """Every link of the page, sitemap or feed that was fetched from `url`, in document order.

    Addresses are absolute and normalised, and none is left out for being on another site.
    """
    return list(read_outlinks(body, url=url).links)


def read_outlinks(
    body: bytes, *, url: str, content_type: str = "", routes: bool = False, lineup: bool = False
) -> Outlinks:
    """The links of a body, with its format and any problem. Bad content never raises.

    With `routes`, a page's links keep their hash routes. With `lineup`, its stories are listed.
    """
    base = resolve(url, None)
    if base is None:
        raise UsageError(f'url must be the http or https address of the body, not "{url}"')
    found = sniff(body)
    if found == "sitemap":
        return read_sitemap(body, url=base, content_type=content_type)
    if found == "feed":
        return links_of_feed(read_feed(body, url=base, content_type=content_type))
    if found == "html":
        return read_page(
            inflate(body)[0], url=base, content_type=content_type, routes=routes, lineup=lineup
        )
    return Outlinks(found)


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
