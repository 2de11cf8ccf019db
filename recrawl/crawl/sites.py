"""The schedule's sites as a run uses them: their scope, their rules, and how they are fetched."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from recrawl import urls
from recrawl.config.credentials import headers_of
from recrawl.config.settings import Schedule, Site
from recrawl.config.watch import with_probes
from recrawl.crawl.keys import reading_key
from recrawl.discover.order import DEFAULT_ORDER, make_order
from recrawl.discover.scope import Scope
from recrawl.model.document import DetailName, Kind, Rules
from recrawl.model.page import Page
from recrawl.model.rendering import Headers
from recrawl.model.work import Access
from recrawl.policy.market import shortest_wait_s
from recrawl.store.state import State

_FIRST_SEEDS = 20


@dataclass(frozen=True, slots=True)
class SiteMemo:
    """What is stored of a site."""

    started_at: float
    adopted: dict[str, str] = field(default_factory=dict)  # see Scope
    moved_to: tuple[str, ...] = ()  # hosts out of scope that single pages have moved to
    outages: dict[str, float] = field(default_factory=dict)  # since when, by host
    listed_at: float = 0.0  # when one of its sitemaps last brought a new page
    missed_since: float = 0.0  # the visit after which one of its feeds last turned over


class ActiveSite:
    """A site's settings, with what is stored of it and what it shares with the others."""

    def __init__(self, site: Site, schedule: Schedule, memo: SiteMemo, seeds: "_Seeds") -> None:
        self.settings = site
        self.name = site.name
        self.memo = memo
        self.scope = Scope(site, memo.adopted)
        self.order = make_order(
            site.order or DEFAULT_ORDER, keywords=site.keywords, tunnel=site.tunnel
        )
        self.settings_key = reading_key(site, schedule)
        self._schedule = schedule
        self._seeds = seeds
        self._headers = headers_of(site)
        self._accesses: dict[str, Access] = {}  # by origin
        self._usual_rules = site.content_rules
        self._own_hosts: dict[str, list[str]] = defaultdict(list)  # each with its seeds
        for seed in site.seeds:
            self._own_hosts[urls.site_of(seed)].append(seed)
        self._plain_http = any(seed.startswith("http:") for seed in site.seeds)

    def remembering(self, **changes: Any) -> Self:
        """The same site with these changes to its memo."""
        site = copy(self)
        site.memo = replace(self.memo, **changes)
        site.scope = Scope(self.settings, site.memo.adopted)
        return site

    def adopting(self, adopted: dict[str, str]) -> Self:
        """The same site with a wider scope."""
        return self.remembering(adopted=self.memo.adopted | adopted)

    def seeds_on(self, host: str) -> Sequence[str]:
        """The first few of its seeds on a host, which is given without www."""
        return self._own_hosts.get(host, [])[:_FIRST_SEEDS]

    def sharing(self, url: str) -> list[str]:
        """The sites that name this address with rules of their own, if there are several."""
        sites = self._seeds.sites.get(url, ())
        differ = len(sites) > 1 and len({s.options_for(url).content_rules for s in sites}) > 1
        return [site.name for site in sites] if differ else []

    def access(self, url: str) -> Access:
        if (origin := urls.origin_of(url)) not in self._accesses:
            self._accesses[origin] = self._access(url)
        return self._accesses[origin]

    @property
    def named_hosts(self) -> frozenset[str]:
        """The schedule's host names, without www, at which the site may reach private addresses."""
        return frozenset() if self.settings.public_only else self._seeds.hostnames

    @cached_property
    def credentials(self) -> tuple[tuple[str, Headers], ...]:
        """The site's headers, by each origin of its seeds."""
        origins = dict.fromkeys(map(urls.origin_of, self.settings.seeds) if self._headers else ())
        return tuple((origin, self.access(origin + "/").headers) for origin in origins)

    def rules(self, url: str) -> Rules:
        options = self.settings.options_for(url)
        own = self._usual_rules if options is self.settings else options.content_rules
        if len(sharers := self._seeds.sites.get(url, ())) > 1:
            own = _combined([site.options_for(url).content_rules for site in sharers])
        if not self._schedule.watches:
            return own
        return with_probes(own, self._schedule.watches, self.name, url)

    def may_visit(self, page: Page, now: float, gap_s: float) -> bool:
        """Whether the page's minimum interval has passed, for runs that are `gap_s` apart."""
        last_at, options = page.condition.last_visit_at, self.settings.options_for(page.url)
        return last_at is None or now - last_at >= float(
            shortest_wait_s(options.min_interval_s, gap_s)
        )

    def refusal(self, page: Page) -> str | None:
        """Why a stored page, other than a seed, no longer belongs to this site."""
        site = self.settings
        if page.depth > site.max_depth or not site.max_depth:
            return "too deep"
        if page.kind in (Kind.FEED, Kind.SITEMAP) and page.site == self.name:
            wanted = site.feeds if page.kind is Kind.FEED else site.sitemaps
            return self.scope.exclusion(page.url) if wanted else f"{page.kind}s are off"
        if page.version and urls.site_of(page.url) in self.memo.moved_to:
            return self.scope.exclusion(page.url)
        return self.scope.refusal(page.url)

    def _access(self, url: str) -> Access:
        """Credentials go only to the hosts of the seeds, and in the clear only if a seed does."""
        site, is_safe = self.settings, self._plain_http or url.startswith("https:")
        named = urls.hostname_of(url).removeprefix("www.") in self._seeds.hostnames
        return Access(
            user_agent=self._schedule.user_agent,
            delay_s=site.delay_s,
            timeout_s=site.timeout_s,
            max_bytes=site.max_bytes,
            private=(named or site.intranet) and not site.public_only,
            intranet=site.intranet and not site.public_only,
            headers=self._headers if is_safe and urls.site_of(url) in self._own_hosts else (),
        )


Sites = dict[str, ActiveSite]


class _Seeds:
    """The seeds of all the schedule's sites."""

    def __init__(self, schedule: Schedule) -> None:
        self.sites: dict[str, list[Site]] = defaultdict(list)  # by the address that they name
        for site in schedule.sites:
            for seed in site.seeds:
                self.sites[seed].append(site)
        # These may be at private addresses.
        exempt = (seed for site in schedule.sites if not site.public_only for seed in site.seeds)
        self.hostnames = frozenset(urls.hostname_of(seed).removeprefix("www.") for seed in exempt)


def activate(schedule: Schedule, state: State, now: float) -> Sites:
    """The schedule's sites. One that is new to the folder starts now, or when its pause ends."""
    seeds, sites = _Seeds(schedule), {}
    for site in schedule.sites:
        if (memo := state.recall(SiteMemo, "site", site.name)) is None:
            memo = SiteMemo(now)
            if not site.paused:
                state.remember("site", site.name, memo, log=True)
        sites[site.name] = ActiveSite(site, schedule, memo, seeds)
    return sites


def _combined(each: Sequence[Rules]) -> Rules:
    """Rules under which all that any of these would watch is watched."""
    selected = tuple(dict.fromkeys(selector for rules in each for selector in rules.select))
    fields = dict(pair for rules in each for pair in rules.fields)
    if not all(rules.select for rules in each):  # one wants the page's own content
        fields |= {selector: selector for selector in selected}
        selected = ()
    return Rules(
        select=selected,
        drop=tuple(x for x in each[0].drop if all(x in rules.drop for rules in each)),
        ignore=tuple(x for x in each[0].ignore if all(x in rules.ignore for rules in each)),
        fields=tuple(fields.items()),
        min_simhash_distance=min(rules.min_simhash_distance for rules in each),
        ignore_details=tuple(n for n in DetailName if all(n in r.ignore_details for r in each)),
    )
