"""What a run knows about rendering: each site's allowance, its sections, and the hosts they use."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from recrawl import urls
from recrawl.crawl.sites import ActiveSite, Sites
from recrawl.crawl.terms import RunTerms
from recrawl.durations import DAY_S
from recrawl.model.host import Trust
from recrawl.model.page import Page
from recrawl.model.rendering import Leaning, Recipe, Rendering, RenderLimits, RenderPlan
from recrawl.store.state import State

# A page is rendered, whatever its check says, after about this many checks or this long.
AUDIT_EVERY = 40
AUDIT_AFTER_S = 30 * DAY_S
# So is one page of each section, after a wait that doubles for as long as checks prove right.
FIRST_AUDIT_S = DAY_S
LONGEST_AUDIT_S = 16 * DAY_S
# A page whose check has missed a change is rendered at every visit for this long.
PROBATION_S = 30 * DAY_S
FUTILE_AFTER = 3  # renders in a row that showed no more than the served pages
TRIAL_EVERY = 10
_MAX_SECTIONS = 500
_MAX_COMPANIONS = 32
_TOPIC = "rendering"
_RECIPE = "recipe"


@dataclass(frozen=True)
class HostSection:
    """The pages of a host whose paths begin alike."""

    audited_at: float
    audited_page: int = 0
    audit_gap_s: float = FIRST_AUDIT_S
    has_helped: bool = False
    futile: int = 0

    @property
    def leaning(self) -> Leaning:
        if self.futile >= FUTILE_AFTER:
            return Leaning.FUTILE
        return Leaning.NEEDED if self.has_helped else Leaning.UNKNOWN

    def after(self, rendering: Rendering, page_id: int, at: float) -> "HostSection":
        section = self
        if rendering.helped:
            section = replace(self, has_helped=True, futile=0)
        elif rendering.helped is not None:
            section = replace(self, futile=self.futile + 1)
        if rendering.missed:  # its other pages may be the same
            return replace(section, audited_page=page_id, audit_gap_s=0.0, audited_at=at)
        if rendering.was_audit and abs(at - self.audited_at) >= self.audit_gap_s:
            gap_s = min(max(2 * self.audit_gap_s, FIRST_AUDIT_S), LONGEST_AUDIT_S)
            return replace(section, audited_page=page_id, audit_gap_s=gap_s, audited_at=at)
        return section

    def wants_audit_of(self, page_id: int, now: float) -> bool:
        """The page that was audited last has its turn again only if no other has come."""
        return abs(now - self.audited_at) >= self.audit_gap_s * (1 + (page_id == self.audited_page))


@dataclass
class _Account:
    """What is stored of one site."""

    per_day: int
    credit: float
    at: float
    sections: dict[str, HostSection] = field(default_factory=dict)
    companions: dict[str, list[str]] = field(default_factory=dict)  # by host


def section_of(url: str) -> str:
    """The host and the first folder of the path. Years and other numbers are all one folder."""
    folder, slash, _ = urls.path_of(url).partition("#")[0].partition("?")[0][1:].partition("/")
    return urls.host_of(url) + "/" + (re.sub(r"\d+", "0", folder) if slash else "")


class Renders:
    """It holds nothing for a schedule that renders nothing."""

    def __init__(self, state: State, terms: RunTerms, sites: Sites) -> None:
        self._state = state
        self._terms = terms
        self._accounts = {
            name: self._opened(site) for name, site in sites.items() if site.settings.renders
        }
        self._companions = {
            host: others
            for account in self._accounts.values()
            for host, others in account.companions.items()
        }
        self._audited: dict[tuple[str, str], int] = {}  # the page chosen in this run, by section
        self._unsaved: set[str] = set()
        self._touched: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._accounts)

    def is_spent(self, site: str) -> bool:
        return site in self._accounts and self._accounts[site].credit < 1

    def companions(self, host: str) -> list[str]:
        """The other hosts that a host's rendered pages have lately made requests to."""
        return self._companions.get(host, [])

    def plan(self, page: Page, site: ActiveSite, trust: Trust) -> RenderPlan | None:
        settings, terms, account = site.settings, self._terms, self._accounts.get(site.name)
        # An application answers every address with its shell, also a guess at its sitemap.
        if not account or page.provenance.guessed:
            return None
        if (mode := settings.options_for(page.url).render) == "never":
            return None
        section = account.sections.get(section_of(page.url))
        recipe = self._recipe(page)
        return RenderPlan(
            site=site.name,
            run=f"{terms.run_id} {terms.started_at}",
            is_forced=mode == "always",
            limits=RenderLimits(
                settings.render_timeout_s, settings.render_max_requests, settings.render_max_bytes
            ),
            renders_left=int(account.credit),
            named=site.named_hosts,
            credentials=site.credentials,
            leaning=section.leaning if section else Leaning.UNKNOWN,
            is_trial=(page.page_id + terms.run_id) % TRIAL_EVERY == 0,
            recipe=recipe,
            is_audit=recipe is not None and self._is_audited(page, recipe, section),
            trusts_304s=trust.lied_at is None,
            text_hash=page.latest.text_hash,
            doubt=page.latest.doubt,
            failures=page.condition.failures,
        )

    def served_text_hash(self, page: Page) -> str | None:
        """The hash of the content that a rendered page had without its scripts, if it had any."""
        return recipe.served_text_hash if (recipe := self._recipe(page)) else None

    def keep(self, page: Page, recipe: Recipe) -> None:
        """Only in the working state: if it is lost, the page is rendered once more."""
        self._state.remember(_RECIPE, _name_of(page), recipe)

    def note(self, page: Page, rendering: Rendering, at: float) -> None:
        if not (rendering.renders and (account := self._accounts.get(page.site))):
            return
        account.credit = max(0.0, account.credit - rendering.renders)
        section = account.sections.pop(name := section_of(page.url), None) or HostSection(at)
        account.sections[name] = section.after(rendering, page.page_id, at)
        if len(account.sections) > _MAX_SECTIONS:
            del account.sections[next(iter(account.sections))]
        if rendering.missed:
            self._audited.pop((page.site, name), None)
        self._unsaved.add(page.site)

    def note_companions(self, site: str, host: str, others: Iterable[str]) -> None:
        latest = list(dict.fromkeys([*others, *self.companions(host)]))[:_MAX_COMPANIONS]
        self._companions[host] = self._accounts[site].companions[host] = latest
        self._unsaved.add(site)

    def save(self, *, final: bool = False) -> None:
        self._touched |= self._unsaved
        for site in self._touched if final else self._unsaved:
            self._state.remember(_TOPIC, site, self._accounts[site], log=final)
        self._unsaved.clear()

    def _recipe(self, page: Page) -> Recipe | None:
        return self._state.recall(Recipe, _RECIPE, _name_of(page)) if page.latest.rendered else None

    def _opened(self, site: ActiveSite) -> _Account:
        """A site's account, with what it has earned since the last run. A raise is felt at once."""
        per_day, now = site.settings.render_budget, self._terms.started_at
        old = self._state.recall(_Account, _TOPIC, site.name) or _Account(per_day, per_day, now)
        earned = per_day * max(0.0, now - old.at) / DAY_S + max(0, per_day - old.per_day)
        return replace(old, per_day=per_day, credit=min(old.credit + earned, per_day), at=now)

    def _is_audited(self, page: Page, recipe: Recipe, section: HostSection | None) -> bool:
        now = self._terms.started_at
        if recipe.missed_at is not None and abs(now - recipe.missed_at) < PROBATION_S:
            return True
        # From half to one and a half times the wait, so that a site's audits are spread out.
        spread = 0.5 + page.page_id * 0.618 % 1
        is_old = abs(now - recipe.rendered_at) >= spread * AUDIT_AFTER_S
        if is_old or recipe.checks >= spread * AUDIT_EVERY:
            return True
        if not (section and section.wants_audit_of(page.page_id, now)):
            return False
        chosen = self._audited.setdefault((page.site, section_of(page.url)), page.page_id)
        return chosen == page.page_id


def _name_of(page: Page) -> str:
    return f"{page.page_id} {page.site} "
