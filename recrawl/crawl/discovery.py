"""Turning a page's new links into pending pages, and what sources say of known ones into hints."""

from collections import defaultdict
from dataclasses import replace

from recrawl import urls
from recrawl.crawl.scene import Scene
from recrawl.crawl.sites import ActiveSite
from recrawl.discover import admission
from recrawl.discover.admission import Source
from recrawl.discover.scope import feed_adoption, redirect_adoption
from recrawl.fetch.session import read_robots
from recrawl.model.document import Kind
from recrawl.model.link import Link, Target
from recrawl.model.page import Page, Status, Tier
from recrawl.model.records import Links, Notice, Skipped
from recrawl.model.revisit import Hint
from recrawl.model.work import LinkChanges

_EXAMPLES = 5
_MAX_ANCHOR = 300


class Discovery:
    def __init__(self, scene: Scene) -> None:
        self._state = scene.state
        self._hosts = scene.hosts
        self._frontier = scene.frontier
        self._planner = scene.planner
        self._notices = scene.notices
        self._afresh = bool(scene.mode.snapshot)  # then a link to a known page leads to a visit too
        self.hinted: set[int] = set()  # pages whose next visit must be worked out again

    def widen_scope(
        self, site: ActiveSite, seed: Page, url: str, links: LinkChanges | None
    ) -> None:
        """A seed's scope takes in where it redirects to and, for a feed, where its entries are."""
        entries = [link.url for link in (*links.added, *links.repeated)] if links else []
        whole_feed = links and links.format == "feed" and len(entries) == links.total
        if site.scope.refusal(url) is None and not whole_feed:
            return
        for name in site.settings.seeds:
            named = self._state.page_at(name)
            if named and self._state.original(named).page_id == seed.page_id:
                if url != name:
                    site.adopt(*redirect_adoption(name, url))
                if whole_feed and (adoption := feed_adoption(name, entries)):
                    site.adopt(*adoption)

    def find_sitemaps(self, site: ActiveSite, seed: Page, url: str, now: float) -> None:
        """Those in the robots.txt of a seed's origin, or else the one at the usual address."""
        robots = self._hosts.robots(urls.origin_of(url))
        wanted = site.settings.sitemaps and site.settings.max_depth
        if not robots or not wanted or seed.kind in (Kind.FEED, Kind.SITEMAP):
            return
        robots_url = f"{robots.origin}/robots.txt"
        named = [urls.normalise(each, robots_url) for each in read_robots(robots.body).sitemaps]
        usual = [f"{robots.origin}/sitemap.xml"] if seed.version else []
        links = [Link(each, Target.SITEMAP) for each in named or usual if each]
        origin = replace(seed, url=robots_url, backlog=True)
        source = self._source(site, origin, "sitemap", len(links), now, watched=False)
        for position, link in enumerate(links):
            page = self._state.page_at(link.url)
            if page is None and admission.refusal(link, source) is None:
                page = self._add(link, position, source)
                if page and not named:
                    self._state.put(replace(page, guessed=True, found_on=None))
            elif page and named and page.guessed:
                status = page.status if page.version else Status.PENDING
                self._queue(replace(page, guessed=False, status=status))
            elif page and self._afresh and page.version:
                self._frontier.want(page)

    def add_canonical(self, site: ActiveSite, page: Page, url: str, now: float) -> Page | None:
        """The unfetched page at a canonical address, if that is in scope."""
        if other := self._state.page_at(url):
            return other if other.status is Status.PENDING and other.site == site.name else None
        if page.seed or site.scope.refusal(url):
            return None
        other = replace(page, page_id=self._state.next_page_id(), url=url, first_seen_at=now)
        self._state.put(other := replace(other, status=Status.PENDING, alias_of=None, failures=0))
        return other

    def harvest(
        self, site: ActiveSite, page: Page, links: LinkChanges, *, nofollow: bool, watched: bool
    ) -> None:
        now = page.last_visit_at or page.first_seen_at
        if links.added:
            self._state.log(
                Links(
                    page.page_id,
                    now,
                    tuple(link.url for link in links.added),
                    tuple(link.text[:_MAX_ANCHOR] for link in links.added),
                    tuple(link.nofollow or nofollow for link in links.added),
                )
            )
        if links.problem:
            message = f"{page.url}: {links.problem}"
            self._notices.tell(Notice(site.name, now, "source", message, page.url), page.url)
        source = self._source(site, page, links.format, links.total, now, watched)
        source = replace(source, nofollow=nofollow)
        cut: dict[str, list[str]] = defaultdict(list)
        ageless = admission.despite_their_dates(links.added, source)
        for position, link in enumerate((*links.added, *links.repeated, *links.updated)):
            is_new = position < len(links.added)
            is_update = position >= len(links.added) + len(links.repeated)
            refusal = admission.refusal(link, source, any_date=link.url in ageless)
            if known := self._state.page_at(link.url):
                self._meet(self._state.original(known), link, source, refusal, is_new, is_update)
            elif refusal or not self._add(link, position, source):
                cut[refusal or "too many irrelevant pages in a row"].append(link.url)
        for reason, lost in cut.items():
            self._state.log(
                Skipped(site.name, now, page.url, reason, len(lost), tuple(lost[:_EXAMPLES]))
            )
        if page.seed and links.format != "html" and sum(map(len, cut.values())) == links.total > 0:
            reason = max(cut, key=lambda reason: len(cut[reason]))
            message = f"{page.url}: none of its {links.total} entries is followed ({reason})"
            self._notices.tell(Notice(site.name, now, "scope", message, page.url), page.url)
        if links.format != "html":
            self._unlist(links.dropped, links.format)

    def _source(
        self, site: ActiveSite, page: Page, form: str, links: int, now: float, watched: bool
    ) -> Source:
        nesting, step = 0, page
        while step.kind in (Kind.FEED, Kind.SITEMAP) and nesting < admission.MAX_NESTING:
            nesting += 1
            parent = self._state.page_at(step.found_on) if step.found_on else None
            if parent is None:
                break
            step = parent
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
            started_at=site.started_at,
            now=now,
        )

    def _add(self, link: Link, position: int, source: Source) -> Page | None:
        standing = admission.credit(link, source, None)
        if standing is None:
            return None
        page = admission.newcomer(link, position, standing, source, self._state.next_page_id())
        self._queue(page := _as_listed(page, link, source))
        return page

    def _queue(self, page: Page) -> None:
        self._state.put(page)
        self._frontier.found(page.site, urls.host_of(page.url))
        if self._afresh:
            self._frontier.want(page)

    def _meet(
        self, known: Page, link: Link, source: Source, refusal: str | None, new: bool, update: bool
    ) -> None:
        """A link to a page that is known already."""
        if (
            known.page_id == source.page.page_id
            or known.resume_as
            or known.site != source.site.name
        ):
            return
        page = _as_listed(known, link, source)
        if refusal is None and (new or self._afresh):
            page = _credited(page, link, source) if new else page
            if self._afresh:
                self._frontier.want(page)
        if page.status is Status.PENDING and page.tier > Tier.DATED and source.format != "html":
            date = admission.date_of(link, source.now)
            page = replace(page, tier=Tier.DATED, rank=date) if date and not refusal else page
        hinted = self._hinted(page, link, source, new, update) if page.version else page
        if hinted != known:
            self._state.put(hinted, log=hinted.status is not known.status)

    def _hinted(self, page: Page, link: Link, source: Source, new: bool, update: bool) -> Page:
        claimed_at = admission.plausible(link.modified_at, source.now)
        newer = claimed_at is not None and claimed_at > (page.confirmed_at or 0.0)
        if page.status is Status.REMOVED and new and source.watched:
            self._frontier.want(page)  # linked anew: it may be back
        if not ((update and source.page.is_source) or (new and newer)):
            return page
        if page.status is Status.RETIRED and newer:
            page = replace(page, status=Status.LIVE)
        self.hinted.add(page.page_id)
        kind = "teaser" if source.format == "html" else source.format
        return self._planner.hint(page, Hint(source.now, kind, claimed_at))

    def _unlist(self, dropped: tuple[str, ...], form: str) -> None:
        """Leaving a sitemap is no removal; it only ends what the sitemap can tell of the page."""
        for url in dropped:
            page = self._state.page_at(url)
            if page and page.listed_in == form:
                self._state.put(replace(page, listed_in=None), log=False)


def _as_listed(page: Page, link: Link, source: Source) -> Page:
    if source.format == "html":
        return page
    return replace(
        page,
        listed_in=source.format if link.modified_at is not None else page.listed_in,
        changefreq=link.changefreq or page.changefreq,
        priority=page.priority if link.priority is None else link.priority,
        published_at=page.published_at or admission.plausible(link.published_at, source.now),
    )


def _credited(page: Page, link: Link, source: Source) -> Page:
    standing = admission.credit(link, source, page.standing) or page.standing
    if page.status is Status.PENDING:
        rank = source.order.score(standing) if page.tier is Tier.LINKED else page.rank
        return replace(page, standing=standing, rank=rank)
    # Nearer to a seed than was known, it may have links that were too deep to follow.
    was_at_limit = standing.depth < page.standing.depth >= source.site.max_depth
    standing = replace(page.standing, depth=standing.depth, backlinks=standing.backlinks)
    return replace(
        page, standing=standing, settings_key=None if was_at_limit else page.settings_key
    )
