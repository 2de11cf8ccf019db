"""Whether a link to an unknown address is followed, and where it stands in the frontier."""

import math
import re
from collections.abc import Sequence

from recrawl import urls
from recrawl.config.patterns import first_match
from recrawl.config.settings import Site
from recrawl.discover.order import Order
from recrawl.discover.scope import OUT_OF_SCOPE, Scope
from recrawl.discover.traps import trap_in
from recrawl.durations import DAY_S
from recrawl.model.document import Kind
from recrawl.model.link import Link, Standing, Target
from recrawl.model.page import Page, Provenance, Ranking, Tier
from recrawl.model.values import frozen, replace
from recrawl.parse.dates import date_in_url

TOO_OLD = "older than backfill"
MAX_NESTING = 4  # sitemaps within sitemaps, or pages of a feed
# Either end of an undated index may be its newest, and a short one is all ends.
_INDEX_ENDS = 3
_DEFAULT_PRIORITY = 0.5  # of the sitemap protocol
_KINDS = {Target.FEED: Kind.FEED, Target.SITEMAP: Kind.SITEMAP}
_COMMENTS = re.compile(r"\bcomments?\b", re.IGNORECASE)


@frozen
class Source:
    """The document that holds the links, and the site's rules for them."""

    page: Page
    format: str  # html, feed or sitemap
    links: int  # how many it holds
    watched: bool  # it has been read before, so what is new on it is new
    nofollow: bool
    nesting: int  # sitemaps and feeds on the way here, itself included
    site: Site
    scope: Scope
    order: Order
    started_at: float  # when the site was first crawled
    now: float


def refusal(link: Link, source: Source, *, any_date: bool = False) -> str | None:
    """The rule that cuts the link, if one does. `any_date` sets the backfill horizon aside."""
    site = source.site
    if link.nofollow or source.nofollow:
        return "nofollow"
    if urls.has_credentials(link.url):
        return "credentials in the address"
    if link.target in _KINDS:
        reason = _source_refusal(link, source)
    elif not (reason := source.scope.refusal(link.url)):
        if link.target is Target.MEDIA and not site.media:
            return "media"
        if source.page.depth >= site.max_depth:
            return "too deep"
    if reason or first_match(site.always_follow, link.url, if_slow=True):
        return reason
    # What a publisher lists is no trap, though an address can still be too long to request.
    if source.format == "html" or len(link.url) > urls.MAX_URL_LENGTH:
        return trap_in(link.url, now=source.now)
    date = None if any_date else date_of(link, source.now)
    # A date alone stands for its whole day.
    too_old = date is not None and date + DAY_S < source.started_at - site.backfill_s
    return TOO_OLD if too_old else None


def despite_their_dates(links: Sequence[Link], source: Source) -> set[str]:
    """Which of a source's new links to follow however old they say they are.

    Dates can be stuck. So a link that has just appeared is new, and an index whose every sitemap
    is old is read at its ends.
    """
    if source.watched:
        return {link.url for link in links}
    if any(link.target is not Target.SITEMAP or refusal(link, source) != TOO_OLD for link in links):
        return set()
    by_date = sorted(links, key=lambda link: date_of(link, source.now) or 0.0)
    return {link.url for link in (*links[:1], *links[-1:], *by_date[-_INDEX_ENDS:])}


def credit(link: Link, source: Source, child: Standing | None) -> Standing | None:
    """The target's standing once this link counts. None where a focused crawl gives up."""
    parent = source.page.ranking.standing
    standing = source.order.credit(parent, link, source.links, child)
    if standing is None:
        return child
    depth = parent.depth + (link.target not in _KINDS)  # lists of addresses cost no depth
    return replace(
        standing,
        depth=depth if child is None else min(depth, child.depth),
        backlinks=(child.backlinks if child else 0) + (source.format == "html"),
    )


def newcomer(link: Link, position: int, standing: Standing, source: Source, page_id: int) -> Page:
    """The page that a followed link creates, with its place in the frontier."""
    date, published_at = date_of(link, source.now), plausible(link.published_at, source.now)
    if link.target is Target.SITEMAP:
        published_at = _in_address(link, source.now)
    lists_news = source.format != "html" and not source.page.provenance.backlog
    is_news = (source.watched or lists_news) and (date or source.now) + DAY_S > source.started_at
    is_news |= link.target is Target.PAGE and (published_at or 0.0) > source.started_at
    found_via = "link" if source.format == "html" else source.format
    tier, rank = _place(link, position, date, source.order.score(standing), source)
    return Page(
        page_id=page_id,
        url=link.url,
        site=source.site.name,
        provenance=Provenance(found_via, source.now, source.page.url, backlog=not is_news),
        kind=_KINDS.get(link.target),
        ranking=Ranking(standing, tier, rank),
        published_at=published_at,
    )


def date_of(link: Link, now: float) -> float | None:
    """The latest date that an entry gives for itself, or else the one in its address."""
    stated = [at for at in (link.published_at, link.modified_at) if plausible(at, now) and at]
    named = _in_address(link, now)
    if link.target is Target.SITEMAP and named and stated:
        return min(named, *stated)  # an archive that is rebuilt nightly is still an archive
    return min(max(stated), now) if stated else named


def plausible(at: float | None, now: float) -> float | None:
    """The time, unless it is in the future by more than the day that time zones allow."""
    return at if at is not None and at <= now + DAY_S else None


def _in_address(link: Link, now: float) -> float | None:
    end = date_in_url(link.url)
    return None if end is None else min(end, now)


def _source_refusal(link: Link, source: Source) -> str | None:
    site, page = source.site, source.page
    if not (site.feeds if link.target is Target.FEED else site.sitemaps):
        return f"{link.target}s are off"
    if source.nesting >= MAX_NESTING:
        return f"{link.target}s nested too deep"
    if page.depth >= site.max_depth:
        return "too deep"
    if link.target is Target.FEED and source.format == "html":
        # Blogs offer a feed for every post's comments and every tag.
        is_front = page.seed or (page.is_source and page.depth <= 1)
        if not is_front or _COMMENTS.search(f"{link.text} {urls.path_of(link.url)}"):
            return "a feed of comments or of a minor page"
    # A site may keep its feeds and sitemaps on another host; its entries must still be in scope.
    vouched = page.seed or (page.is_source and urls.host_of(link.url) == urls.host_of(page.url))
    if not vouched and not source.scope.has_host(link.url):
        return OUT_OF_SCOPE
    return source.scope.exclusion(link.url)


def _place(
    link: Link, position: int, date: float | None, score: float, source: Source
) -> tuple[Tier, float]:
    if link.target is Target.SITEMAP and source.format == "sitemap":
        if date is not None:
            return Tier.DATED, date + 1  # ahead of the entries of its day
        at_an_end = min(position, source.links - 1 - position) < _INDEX_ENDS
        return (Tier.SOURCE, 0.0) if at_an_end or source.watched else (Tier.ARCHIVE, position)
    if link.target in _KINDS:
        return Tier.SOURCE, 0.0
    if source.site.order == "focused":
        return Tier.LINKED, score
    if source.format != "html" and date is not None:
        return Tier.DATED, date
    on_the_front = source.format == "html" and source.page.seed
    if on_the_front or (source.watched and source.page.is_source):
        # Showing there now dates it now. The order only ranks what was found in the same second.
        return Tier.DATED, source.now + math.atan(score) / math.pi
    if source.format == "html":
        return Tier.LINKED, score
    return Tier.UNDATED, _DEFAULT_PRIORITY if link.priority is None else link.priority
