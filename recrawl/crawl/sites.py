"""The schedule's sites as a run uses them, and bringing stored pages in line when they change."""

from dataclasses import dataclass, field, replace

import xxhash

from recrawl import urls
from recrawl.config.credentials import headers_of
from recrawl.config.settings import Schedule, Site
from recrawl.config.watch import with_probes
from recrawl.discover.order import DEFAULT_ORDER, make_order
from recrawl.discover.parameters import ParameterBook
from recrawl.discover.scope import Scope
from recrawl.model.document import Kind, Rules
from recrawl.model.link import Standing
from recrawl.model.page import Page, Status, Tier
from recrawl.model.work import Access
from recrawl.store.state import State

# Settings that decide what is read from a page, or which of its links are followed.
_READING = {
    *("select", "drop", "ignore", "fields", "rules", "scope", "depth", "include", "exclude"),
    *("always_follow", "backfill_s", "sitemaps", "feeds", "media", "keywords", "tunnel"),
}


@dataclass(frozen=True, slots=True)
class SiteMemo:
    started_at: float
    adopted: dict[str, str] = field(default_factory=dict)  # see Scope


class ActiveSite:
    def __init__(
        self, site: Site, schedule: Schedule, state: State, named_hosts: set[str], now: float
    ) -> None:
        self.settings = site
        self.name = site.name
        self._state = state
        self._memo = state.recall(SiteMemo, "site", self.name) or SiteMemo(now)
        if state.blob("site", self.name) is None:
            state.remember("site", self.name, self._memo, log=True)
        self._schedule = schedule
        self._named_hosts = named_hosts
        self._headers = headers_of(site)
        self._accesses: dict[str, Access] = {}  # by origin
        self._usual_rules = site.content_rules
        self._own_hosts = {urls.site_of(seed) for seed in site.seeds}
        self._plain_http = any(seed.startswith("http:") for seed in site.seeds)
        self.scope = Scope(site, self._memo.adopted)
        self.order = make_order(
            site.order or DEFAULT_ORDER, keywords=site.keywords, tunnel=site.tunnel
        )
        self.parameters = ParameterBook(
            state.blob("parameters", self.name), site.keep_parameters, site.drop_parameters
        )
        probes = [watch.select for watch in schedule.watches if watch.select]
        roots = sorted(site.seeds if site.scope == "prefix" else self._own_hosts)
        self.settings_key = _digest(
            f"{site.model_dump_json(include=_READING)} {probes} {site.max_depth and roots}"
        )

    @property
    def started_at(self) -> float:
        return self._memo.started_at

    def adopt(self, key: str, value: str) -> None:
        if self._memo.adopted.get(key) != value:
            self._memo = replace(self._memo, adopted=self._memo.adopted | {key: value})
            self._state.remember("site", self.name, self._memo, log=True)
            self.scope = Scope(self.settings, self._memo.adopted)

    def access(self, url: str) -> Access:
        if (origin := urls.origin_of(url)) not in self._accesses:
            self._accesses[origin] = self._access(url)
        return self._accesses[origin]

    def _access(self, url: str) -> Access:
        """Credentials go only to the hosts of the seeds, and in the clear only if a seed does."""
        site = self.settings
        own = urls.site_of(url) in self._own_hosts and (
            self._plain_http or url.startswith("https:")
        )
        named = urls.hostname_of(url).removeprefix("www.") in self._named_hosts
        return Access(
            user_agent=self._schedule.user_agent,
            delay_s=site.delay_s,
            timeout_s=site.timeout_s,
            max_bytes=site.max_bytes,
            private=named or site.intranet,
            intranet=site.intranet,
            headers=self._headers if own else (),
        )

    def rules(self, url: str) -> Rules:
        options = self.settings.options_for(url)
        own = self._usual_rules if options is self.settings else options.content_rules
        if not self._schedule.watches:
            return own
        return with_probes(own, self._schedule.watches, self.name, url)

    def refusal(self, page: Page) -> str | None:
        """Why a stored page, other than a seed, no longer belongs to this site."""
        site = self.settings
        if page.standing.depth > site.max_depth or not site.max_depth:
            return "too deep"
        if page.kind in (Kind.FEED, Kind.SITEMAP) and page.site == self.name:
            wanted = site.feeds if page.kind is Kind.FEED else site.sitemaps
            return self.scope.exclusion(page.url) if wanted else f"{page.kind}s are off"
        return self.scope.refusal(page.url)


Sites = dict[str, ActiveSite]


def activate(schedule: Schedule, state: State, now: float) -> Sites:
    seeds = (seed for site in schedule.sites for seed in site.seeds)
    named = {urls.hostname_of(seed).removeprefix("www.") for seed in seeds}
    return {site.name: ActiveSite(site, schedule, state, named, now) for site in schedule.sites}


def reconcile(sites: Sites, state: State, now: float) -> list[Page]:
    """Add the seeds, stop visiting what is no longer wanted, and resume what is again.

    Returns the sources whose links must be read again under the new settings.
    """
    signature = _digest(repr([(s.name, s.settings.seeds, s.settings_key) for s in sites.values()]))
    if state.recall(str, "schedule") == signature:
        return []
    state.remember("schedule", "", signature, log=True)
    seed_sites = {
        _seed_page(seed, site, state, now).page_id: site
        for site in sites.values()
        for seed in site.settings.seeds
    }
    to_reread = []
    for before in state.all_pages():
        if before.alias_of is not None and before.next_visit_at is None and not before.resume_as:
            continue
        page = _rehome(before, seed_sites.get(before.page_id), sites, now)
        if page != before:
            state.put(page)
        live = page.status is Status.LIVE and (page.seed or page.is_source)
        if live and page.settings_key != sites[page.site].settings_key:
            to_reread.append(page)
    return to_reread


def _seed_page(url: str, site: ActiveSite, state: State, now: float) -> Page:
    if page := state.page_at(url):
        return state.original(page)
    page = Page(state.next_page_id(), url, site.name, "seed", now, backlog=True)
    state.put(page)
    return page


def _rehome(page: Page, seed_site: ActiveSite | None, sites: Sites, now: float) -> Page:
    if seed_site:
        standing = replace(page.standing, depth=0, cash=max(1.0, page.standing.cash))
        if not page.seed:  # links that were too deep from here no longer are
            page = replace(page, settings_key=None)
        page = replace(
            page, seed=True, guessed=False, standing=standing, tier=Tier.SOURCE, rank=1.0
        )
        if page.status is Status.RETIRED:
            page = replace(page, resume_as=Status.LIVE if page.version else Status.PENDING)
        return _resumed(page, seed_site, now)
    if page.seed:
        page = replace(page, seed=False, standing=Standing(depth=1))
    own = sites.get(page.site)
    refusal = own.refusal(page) if own else "its site is not in the schedule"
    home = next((s for s in sites.values() if s.refusal(page) is None), None) if refusal else own
    if home:
        return _resumed(page, home, now)
    return replace(
        page,
        status=Status.EXCLUDED,
        resume_as=page.resume_as or page.status,
        reason=refusal or "",
        next_visit_at=None,
    )


def _resumed(page: Page, site: ActiveSite, now: float) -> Page:
    page = replace(page, site=site.name)
    if page.resume_as is None:
        return page
    due = None if page.resume_as in (Status.PENDING, Status.RETIRED) else now
    return replace(page, status=page.resume_as, resume_as=None, reason="", next_visit_at=due)


def _digest(text: str) -> str:
    return xxhash.xxh32_hexdigest(text.encode())
