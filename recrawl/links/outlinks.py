"""The links of any body: a page, a sitemap or a feed."""

from recrawl.errors import UsageError
from recrawl.links.anchors import read_page
from recrawl.links.feeds import read_feed
from recrawl.links.sitemaps import read_sitemap
from recrawl.model.link import Link, Outlinks
from recrawl.parse.inflate import inflated
from recrawl.parse.sniff import sniff
from recrawl.urls import resolve


def read_links(body: bytes, *, url: str) -> list[Link]:
    """Every link of the page, sitemap or feed that was fetched from `url`, in document order.

    Addresses are absolute and normalised, and none is left out for being on another site.
    """
    return list(read_outlinks(body, url=url).links)


def read_outlinks(body: bytes, *, url: str, content_type: str = "") -> Outlinks:
    """The links of a body, with its format and any problem. Bad content never raises."""
    base = resolve(url, None)
    if base is None:
        raise UsageError(f'url must be the http or https address of the body, not "{url}"')
    found = sniff(body)
    if found == "sitemap":
        return read_sitemap(body, url=base, content_type=content_type)
    if found == "feed":
        return read_feed(body, url=base, content_type=content_type)
    if found == "html":
        return read_page(inflated(body), url=base, content_type=content_type)
    return Outlinks(found)
