"""Turning a page's new links into pending pages, and what sources say of known ones into hints."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from recrawl import urls
from recrawl.crawl import status
from recrawl.crawl.effects import Backlink, Count, Effects, Found, Inform, Touch, Want
from recrawl.crawl.record.asides import tell
from recrawl.crawl.record.frames import watch_frames
from recrawl.crawl.record.known import Known
from recrawl.crawl.sites import ActiveSite
from recrawl.detect.trouble import directives
from recrawl.discover import admission
from recrawl.discover.admission import Source
from recrawl.discover.scope import OUT_OF_SCOPE, feed_adoption, redirect_adoption
from recrawl.model.document import Document, Kind
from recrawl.model.link import Link, Target
from recrawl.model.page import Condition, Page, Status, Tier
from recrawl.model.records import Lineup, Links, Skipped
from recrawl.model.revisit import Hint, Unlisted
from recrawl.model.values import replace
from recrawl.model.work import LinkChanges, TaskResult
from recrawl.parse.robots import read_robots

_EXAMPLES = 5
_MAX_ANCHOR = 300
_LISTS = (Kind.FEED, Kind.SITEMAP)


def discover(known: Known, page: Page, result: TaskResult) -> Effects:
    """Where a page that has just been recorded leads."""
    response, task, links = result.response, result.task, result.links
    if page.seed:
        yield from _widen_scope(known, page, response.url, links)
        yield from watch_frames(known, page, result)
    if links:
        watched = bool(task.stored and task.stored.links) and not (
            task.reread or result.is_new_basis
        )
        source = _source(known, page, links.format, links.total, response.at, watched)
        nofollow = "nofollow" in directives(response, result.document)
        yield from _harvest(known, links, replace(source, nofollow=nofollow))
    if page.seed:
        yield from find_sitemaps(known, page, response.url, response.at)


def as_read(site: ActiveSite, page: Page, new: Document | None, links: LinkChanges | None) -> Page:
    """The page with what its new version, and a reading of its links, say of its own standing."""
    if new:
        standing = site.order.read(page.ranking.standing, new.title, new.text)
        page = replace(page, ranking=replace(page.ranking, standing=standing))
    if links is None:
        return page
    scroll_s = links.span_s if links.format == "feed" else None
    return replace(
        page,
        latest=replace(page.latest, settings_key=site.settings_key),
        claims=replace(page.claims, vouches_for=links.dated, scroll_s=scroll_s),
    )


def find_sitemaps(known: Known, seed: Page, url: str, now: float) -> Effects:
    """Look for the sitemaps of a seed's origin, unless the seed is such a list itself."""
    if seed.kind not in _LISTS:
        yield from search_origin(known, seed, urls.origin_of(url), now)


def search_origin(known: Known, seed: Page, origin: str, now: float) -> Effects:
    """Queue the sitemaps in an origin's robots.txt, or else the one at the usual address."""
    settings = known.site(seed.site).settings
    search = ("sitemaps", seed.site, origin, bool(seed.version))
    is_wanted = settings.sitemaps and settings.max_depth
    if not is_wanted or known.count(search) or not (robots := known.robots(origin)):
        return
    yield Count(search)
    robots_url = f"{origin}/robots.txt"
    named = [urls.normalise(each, robots_url) for each in read_robots(robots.body).sitemaps]
    usual = [f"{origin}/sitemap.xml"] if seed.version else []
    links = [Link(each, Target.SITEMAP) for each in named or usual if each]
    lister = replace(seed, url=robots_url, provenance=replace(seed.provenance, backlog=True))
    source = _source(known, lister, "sitemap", len(links), now, watched=False)
    for position, link in enumerate(links):
        page = known.page_at(link.url)
        if page is None:
            if not admission.refusal(link, source) and (
                page := _new(known, link, position, source)
            ):
                guess = replace(page.provenance, guessed=True, found_on=None)
                yield from _queued(known, page if named else replace(page, provenance=guess))
        elif named and page.provenance.guessed:
            page = replace(page, provenance=replace(page.provenance, guessed=False))
            yield from _queued(known, page if page.version else status.revived(page))
        elif known.terms.mode.snapshot and page.version:
            yield Want(page)


def canonical_page(known: Known, page: Page, result: TaskResult) -> Page | None:
    """The unfetched page that a new one names as canonical, if that is worth waiting for."""
    url = result.document.canonical_url if result.document else None
    if not url or page.version or url == result.response.url:
        return None
    if other := known.page_at(url):
        is_coming = other.status is Status.PENDING and other.site == page.site
        is_other = other.page_id != page.page_id and not known.is_held(other)
        return other if is_coming and is_other else None
    if page.seed or known.site(page.site).scope.refusal(url):
        return None
    provenance = replace(page.provenance, first_seen_at=result.response.at)
    return replace(
        page, page_id=known.next_page_id(), url=url, provenance=provenance, condition=Condition()
    )


def credit(known: Known, backlinks: Mapping[int, Sequence[Backlink]]) -> Effects:
    """Count new links to known pages, a page at a time: a site's menus are on all its pages."""
    for page_id, links in backlinks.items():
        page = known.original(known.page(page_id))
        ranking, latest = page.ranking, page.latest
        standing = ranking.standing
        for _, link, source in links:
            standing = admission.credit(link, source, standing) or standing
        if page.status is not Status.PENDING:
            # Nearer to a seed than was known, it may have links that were too deep to follow.
            if standing.depth < page.depth >= source.site.max_depth:
                latest = replace(latest, settings_key=None)
            standing = replace(ranking.standing, depth=standing.depth, backlinks=standing.backlinks)
        elif ranking.tier is Tier.LINKED:
            ranking = replace(ranking, rank=source.order.score(standing))
        yield Touch(replace(page, ranking=replace(ranking, standing=standing), latest=latest))


def _widen_scope(known: Known, seed: Page, url: str, links: LinkChanges | None) -> Effects:
    """A seed's scope takes in where it redirects to and, for a feed, where its entries are."""
    site, adopted = known.site(seed.site), dict[str, str]()
    feed = links if links and links.format == "feed" else None
    entries = [link.url for link in (*feed.added, *feed.repeated)] if feed else []
    whole_feed = feed and len(entries) == feed.total
    if site.scope.refusal(url) != OUT_OF_SCOPE and not whole_feed:
        return
    for name in site.settings.seeds:
        named = known.page_at(name)
        if named and known.original(named).page_id == seed.page_id:
            if url != name:
                adopted.update([redirect_adoption(name, url)])
            if whole_feed and (adoption := feed_adoption(name, entries)):
                adopted.update([adoption])
    if not adopted.items() <= site.memo.adopted.items():
        yield site.adopting(adopted)


def _harvest(known: Known, links: LinkChanges, source: Source) -> Effects:
    page, cut = source.page, defaultdict[str, list[str]](list)  # addresses not followed, by reason
    if links.added:
        yield Links(
            page.page_id,
            source.now,
            "\n".join(link.url for link in links.added),
            "\n".join(link.text[:_MAX_ANCHOR].replace("\n", " ") for link in links.added),
            tuple(link.nofollow or source.nofollow for link in links.added),
        )
    if links.lineup is not None and page.kind is Kind.LISTING:
        columns = ("\n".join(story[at] for story in links.lineup) for at in (0, 1))
        yield Lineup(page.page_id, source.now, *columns)
    if links.problem:
        yield from tell(known, page, "source", f"{page.url}: {links.problem}", page.url)
    ageless = admission.despite_their_dates(links.added, source)
    for position, link in enumerate((*links.added, *links.repeated, *links.updated)):
        is_new = position < len(links.added)
        is_update = position >= len(links.added) + len(links.repeated)
        refusal = admission.refusal(link, source, any_date=link.url in ageless)
        if other := known.page_at(link.url):
            yield from _meet(known, known.original(other), link, source, refusal, is_new, is_update)
        elif not refusal and (other := _new(known, link, position, source)):
            yield from _queued(known, other)
        else:
            cut[refusal or "too many irrelevant pages in a row"].append(link.url)
    for reason, lost in cut.items():
        yield Skipped(page.site, source.now, page.url, reason, len(lost), tuple(lost[:_EXAMPLES]))
    if source.format != "html":
        if page.seed and sum(map(len, cut.values())) == source.links > 0:
            reason = max(cut, key=lambda reason: len(cut[reason]))
            message = f"{page.url}: none of its {source.links} entries is followed ({reason})"
            yield from tell(known, page, "scope", message, page.url)
        yield from _unlist(known, links.dropped, source.format, source.now)


def _source(known: Known, page: Page, form: str, links: int, now: float, watched: bool) -> Source:
    site, nesting = known.site(page.site), 0
    step: Page | None = page
    while step and step.kind in _LISTS and nesting < admission.MAX_NESTING:
        nesting += 1
        step = known.page_at(step.provenance.found_on) if step.provenance.found_on else None
    return Source(
        page=page,
        format=form,
        links=links,
        watched=watched,
        nofollow=False,
        nesting=nesting,
        site=site.settings,
        scope=site.scope,
        order=site.order,
        started_at=site.memo.started_at,
        now=now,
    )


def _new(known: Known, link: Link, position: int, source: Source) -> Page | None:
    """The pending page for a link to an unknown address; None where a focused crawl gives up."""
    if (standing := admission.credit(link, source, None)) is None:
        return None
    page = admission.newcomer(link, position, standing, source, known.next_page_id())
    return _as_listed(page, link, source)


def _queued(known: Known, page: Page) -> Effects:
    yield page
    yield Want(page) if known.terms.mode.snapshot else Found(page.site, urls.host_of(page.url))


def _meet(
    known: Known,
    old: Page,
    link: Link,
    source: Source,
    refusal: str | None,
    new: bool,
    update: bool,
) -> Effects:
    """A link to a page that is known already."""
    if (
        old.page_id == source.page.page_id
        or old.condition.resume_as
        or old.site != source.page.site
    ):
        return
    if new and not refusal:
        yield Backlink(old.page_id, link, source)
    is_back = old.status is Status.REMOVED and new and source.watched  # or so it may be
    if is_back or (known.terms.mode.snapshot and not refusal):
        yield Want(old)
    page, ranking = _as_listed(old, link, source), old.ranking
    is_undated = page.status is Status.PENDING and ranking.tier > Tier.DATED and not refusal
    if is_undated and source.format != "html" and (date := admission.date_of(link, source.now)):
        page = replace(page, ranking=replace(ranking, tier=Tier.DATED, rank=date))
    claimed_at = admission.plausible(link.modified_at, source.now)
    is_newer = claimed_at is not None and claimed_at > (page.latest.confirmed_at or 0.0)
    is_hint = page.version and ((update and source.page.is_source) or (new and is_newer))
    if is_hint:
        kind = "teaser" if source.format == "html" else source.format
        yield Inform(page.page_id, Hint(source.now, kind, claimed_at))
    if is_hint and is_newer and page.status is Status.RETIRED:
        yield status.revived(page)
    elif page is not old and page != old:
        yield Touch(page)


def _unlist(known: Known, dropped: Sequence[str], form: str, now: float) -> Effects:
    """Leaving a sitemap is no removal; it only ends what the sitemap can tell of the page."""
    for page in map(known.original, filter(None, map(known.page_at, dropped))):
        if page.claims.listed_in == form:
            yield Touch(replace(page, claims=replace(page.claims, listed_in=None)))
            yield Inform(page.page_id, Unlisted(now - known.terms.gap_s, form))


def _as_listed(page: Page, link: Link, source: Source) -> Page:
    """The page with what an entry of a sitemap or feed says of it."""
    if source.format == "html":
        return page
    claims = replace(
        page.claims,
        listed_in=source.format if link.modified_at is not None else page.claims.listed_in,
        changefreq=link.changefreq or page.claims.changefreq,
        priority=page.claims.priority if link.priority is None else link.priority,
    )
    published_at = page.published_at or admission.plausible(link.published_at, source.now)
    return replace(page, claims=claims, published_at=published_at)
