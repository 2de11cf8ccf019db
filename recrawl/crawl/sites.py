"""The schedule's sites as a run uses them: their scope, their rules, and how they are fetched."""

from copy import copy
from dataclasses import dataclass, field, replace
from typing import Self

from recrawl import urls
from recrawl.config.credentials import headers_of
from recrawl.config.settings import Schedule, Site
from recrawl.config.watch import with_probes
from recrawl.crawl.keys import reading_key
from recrawl.discover.order import DEFAULT_ORDER, make_order
from recrawl.discover.scope import Scope
from recrawl.model.document import Kind, Rules
from recrawl.model.page import Page
from recrawl.model.work import Access
from recrawl.store.state import State


@dataclass(frozen=True, slots=True)
class SiteMemo:
    """What is stored of a site."""

    started_at: float
    adopted: dict[str, str] = field(default_factory=dict)  # see Scope


class ActiveSite:
    """`named_hosts` are those of all the schedule's seeds, which may be at private addresses."""

    def __init__(
        self, site: Site, schedule: Schedule, memo: SiteMemo, named_hosts: set[str]
    ) -> None:
        self.settings = site
        self.name = site.name
        self.memo = memo
        self.scope = Scope(site, memo.adopted)
        self.order = make_order(
            site.order or DEFAULT_ORDER, keywords=site.keywords, tunnel=site.tunnel
        )
        self.settings_key = reading_key(site, schedule)
        self._schedule = schedule
        self._named_hosts = named_hosts
        self._headers = headers_of(site)
        self._accesses: dict[str, Access] = {}  # by origin
        self._usual_rules = site.content_rules
        self._own_hosts = {urls.site_of(seed) for seed in site.seeds}
        self._plain_http = any(seed.startswith("http:") for seed in site.seeds)

    def adopting(self, adopted: dict[str, str]) -> Self:
        """The same site with a wider scope."""
        wider = copy(self)
        wider.memo = replace(self.memo, adopted=self.memo.adopted | adopted)
        wider.scope = Scope(self.settings, wider.memo.adopted)
        return wider

    def access(self, url: str) -> Access:
        if (origin := urls.origin_of(url)) not in self._accesses:
            self._accesses[origin] = self._access(url)
        return self._accesses[origin]

    def rules(self, url: str) -> Rules:
        options = self.settings.options_for(url)
        own = self._usual_rules if options is self.settings else options.content_rules
        if not self._schedule.watches:
            return own
        return with_probes(own, self._schedule.watches, self.name, url)

    def may_visit(self, page: Page, now: float) -> bool:
        """Whether the page's minimum interval has passed."""
        last_at = page.condition.last_visit_at
        return (
            last_at is None or now - last_at >= self.settings.options_for(page.url).min_interval_s
        )

    def refusal(self, page: Page) -> str | None:
        """Why a stored page, other than a seed, no longer belongs to this site."""
        site = self.settings
        if page.depth > site.max_depth or not site.max_depth:
            return "too deep"
        if page.kind in (Kind.FEED, Kind.SITEMAP) and page.site == self.name:
            wanted = site.feeds if page.kind is Kind.FEED else site.sitemaps
            return self.scope.exclusion(page.url) if wanted else f"{page.kind}s are off"
        return self.scope.refusal(page.url)

    def _access(self, url: str) -> Access:
        """Credentials go only to the hosts of the seeds, and in the clear only if a seed does."""
        site, is_safe = self.settings, self._plain_http or url.startswith("https:")
        named = urls.hostname_of(url).removeprefix("www.") in self._named_hosts
        return Access(
            user_agent=self._schedule.user_agent,
            delay_s=site.delay_s,
            timeout_s=site.timeout_s,
            max_bytes=site.max_bytes,
            private=named or site.intranet,
            intranet=site.intranet,
            headers=self._headers if is_safe and urls.site_of(url) in self._own_hosts else (),
        )


Sites = dict[str, ActiveSite]


def activate(schedule: Schedule, state: State, now: float) -> Sites:
    """The schedule's sites. One that is new to the folder starts now."""
    seeds = (seed for site in schedule.sites for seed in site.seeds)
    named, sites = {urls.hostname_of(seed).removeprefix("www.") for seed in seeds}, {}
    for site in schedule.sites:
        if (memo := state.recall(SiteMemo, "site", site.name)) is None:
            state.remember("site", site.name, memo := SiteMemo(now), log=True)
        sites[site.name] = ActiveSite(site, schedule, memo, named)
    return sites
