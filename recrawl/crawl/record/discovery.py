"""Turning a page's new links into pending pages, and what sources say of known ones into hints."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from recrawl import urls
from recrawl.crawl.scene import Scene
from recrawl.crawl.sites import ActiveSite
from recrawl.discover import admission
from recrawl.discover.admission import Source
from recrawl.discover.scope import OUT_OF_SCOPE, feed_adoption, redirect_adoption
from recrawl.model.document import Kind
from recrawl.model.link import Link, Target
from recrawl.model.page import Page, Status, Tier
from recrawl.model.records import Links, Notice, Skipped
from recrawl.model.revisit import Hint
from recrawl.model.work import LinkChanges
from recrawl.parse.robots import read_robots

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
        self._searched: set[tuple[str, str, bool]] = set()  # for sitemaps, in this run
        # A site's menus are on all its pages, and writing their targets for each would cost more
        # than the rest of a visit. So further links to an address wait here for `settle`.
        self._further: dict[str, list[tuple[Link, Source]]] = {}

    def widen_scope(
        self, site: ActiveSite, seed: Page, url: str, links: LinkChanges | None
    ) -> None:
        """A seed's scope takes in where it redirects to and, for a feed, where its entries are."""
        entries = [link.url for link in (*links.added, *links.repeated)] if links else []
        whole_feed = links and links.format == "feed" and len(entries) == links.total
        if site.scope.refusal(url) != OUT_OF_SCOPE and not whole_feed:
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
        wanted = site.settings.sitemaps and site.settings.max_depth
        if not wanted or seed.kind in (Kind.FEED, Kind.SITEMAP):
            return
        search = (site.name, urls.origin_of(url), bool(seed.version))
        if search in self._searched or not (robots := self._hosts.robots(urls.origin_of(url))):
            return
        self._searched.add(search)
        robots_url = f"{robots.origin}/robots.txt"
        named = [urls.normalise(each, robots_url) for each in read_robots(robots.body).sitemaps]
        usual = [f"{robots.origin}/sitemap.xml"] if seed.version else []
        links = [Link(each, Target.SITEMAP) for each in named or usual if each]
        robots_page = replace(seed, url=robots_url, backlog=True)
        source = self._source(site, robots_page, "sitemap", len(links), now, watched=False)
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
        other = replace(other, status=Status.PENDING, alias_of=None, failures=0)
        self._state.put(other)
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
                    "\n".join(link.url for link in links.added),
                    "\n".join(link.text[:_MAX_ANCHOR].replace("\n", " ") for link in links.added),
                    tuple(link.nofollow or nofollow for link in links.added),
                )
            )
        if links.problem:
            message = f"{page.url}: {links.problem}"
            self._notices.tell(Notice(site.name, now, "source", message, page.url), page.url)
        source = self._source(site, page, links.format, links.total, now, watched)
        self._report(self._follow(links, replace(source, nofollow=nofollow)), source)
        if links.format != "html":
            self._unlist(links.dropped, links.format)

    def settle(self) -> None:
        """Count the links that were put by. Call it before the transaction ends."""
        further, self._further = self._further, {}
        for url, links in further.items():
            if links and (known := self._state.page_at(url)):
                known = self._state.original(known)
                page = _credited(known, [each for each in links if _has_a_say(each[1], known)])
                if page != known:
                    self._state.put(page, log=False)

    def _follow(self, links: LinkChanges, source: Source) -> dict[str, list[str]]:
        """Returns the addresses that were cut, by reason."""
        cut: dict[str, list[str]] = defaultdict(list)
        ageless = admission.despite_their_dates(links.added, source)
        # Such links tell nothing about a known page, but that they are there.
        only_count = source.format == "html" and not source.watched and not self._afresh
        for position, link in enumerate((*links.added, *links.repeated, *links.updated)):
            is_new = position < len(links.added)
            is_update = position >= len(links.added) + len(links.repeated)
            refusal = admission.refusal(link, source, any_date=link.url in ageless)
            if only_count and is_new and link.url in self._further:
                if not refusal:
                    self._further[link.url].append((link, source))
            elif known := self._state.page_at(link.url):
                self._meet(self._state.original(known), link, source, refusal, is_new, is_update)
                self._further.setdefault(link.url, [])
            elif refusal or not self._add(link, position, source):
                cut[refusal or "too many irrelevant pages in a row"].append(link.url)
        return cut

    def _report(self, cut: dict[str, list[str]], source: Source) -> None:
        name, page, now = source.site.name, source.page, source.now
        for reason, lost in cut.items():
            examples = tuple(lost[:_EXAMPLES])
            self._state.log(Skipped(name, now, page.url, reason, len(lost), examples))
        all_cut = sum(map(len, cut.values())) == source.links > 0
        if all_cut and page.seed and source.format != "html":
            reason = max(cut, key=lambda reason: len(cut[reason]))
            message = f"{page.url}: none of its {source.links} entries is followed ({reason})"
            self._notices.tell(Notice(name, now, "scope", message, page.url), page.url)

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
        page = _as_listed(page, link, source)
        self._queue(page)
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
        if not _has_a_say(source, known):
            return
        page = _as_listed(known, link, source)
        if refusal is None and new:
            page = _credited(page, [(link, source)])
        if refusal is None and self._afresh:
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
        for page in map(self._state.original, filter(None, map(self._state.page_at, dropped))):
            if page.listed_in == form:
                self._state.put(replace(page, listed_in=None), log=False)
                self.hinted.add(page.page_id)  # the list may have been putting its visit off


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


def _has_a_say(source: Source, known: Page) -> bool:
    is_other = known.page_id != source.page.page_id
    return is_other and not known.resume_as and known.site == source.page.site


def _credited(page: Page, links: Sequence[tuple[Link, Source]]) -> Page:
    if not links:
        return page
    standing = page.standing
    for link, source in links:
        standing = admission.credit(link, source, standing) or standing
    if page.status is Status.PENDING:
        rank = source.order.score(standing) if page.tier is Tier.LINKED else page.rank
        return replace(page, standing=standing, rank=rank)
    # Nearer to a seed than was known, it may have links that were too deep to follow.
    was_at_limit = standing.depth < page.standing.depth >= source.site.max_depth
    standing = replace(page.standing, depth=standing.depth, backlinks=standing.backlinks)
    return replace(
        page, standing=standing, settings_key=None if was_at_limit else page.settings_key
    )
