"""Bringing stored pages in line with a schedule that has changed."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from recrawl import urls
from recrawl.crawl import status
from recrawl.crawl.keys import digest
from recrawl.crawl.sites import ActiveSite, Sites
from recrawl.discover.scope import places_of
from recrawl.model.document import Doubt
from recrawl.model.link import Standing
from recrawl.model.page import Page, Provenance, Ranking, Status, Tier
from recrawl.model.reasons import Code
from recrawl.model.values import replace
from recrawl.store.state import State

FRAMES = "frames"  # the topic of the memos of record/frames.py
_ORIGINS_KEPT = 16


def reconcile(sites: Sites, state: State, now: float, *, is_guest: bool = False) -> list[Page]:
    """Add the seeds, stop visiting what is no longer wanted, and resume what is again.

    Returns the sources whose links must be read again under the new settings. A guest's run
    leaves the pages of other sites as they are.
    """
    readings = [(s.name, s.settings.seeds, s.settings_key) for s in sites.values()]
    # The sources of a paused site cannot be read again until the pause ends, which so counts too.
    signature = digest(repr([*readings, *(s.name for s in sites.values() if s.settings.paused)]))
    if state.recall(str, "schedule") == signature:
        return []
    state.remember("schedule", "", signature, log=True)
    seed_sites = {
        _seed_page(seed, site, state, now).page_id: site
        for site in sites.values()
        for seed in site.settings.seeds
    }
    seed_sites |= _frames_of(seed_sites, state)
    by_place: dict[str, list[ActiveSite]] = defaultdict(list)
    for each in sites.values():
        for place in each.scope.places:
            by_place[place].append(each)
    to_reread, dropped = [], Counter[str]()
    for before in state.all_pages():
        condition = before.condition
        if condition.alias_of and condition.next_visit_at is None and not condition.resume_as:
            continue
        site = seed_sites.get(before.page_id)
        if is_guest and before.site not in sites:
            continue
        if site:
            page = status.resumed(as_seed(before, site), now)
        else:
            homes = (home for place in sorted(places_of(before.url)) for home in by_place[place])
            page = rehomed(before, sites.get(before.site), homes, now)
        if page.version and page.condition.resume_as and not condition.resume_as:
            dropped[urls.origin_of(page.url)] += 1
        is_rendered_now = page.site in sites and _awaits_rendering(page, sites[page.site])
        if page != before:
            state.put(page)
        live = page.status is Status.LIVE and (page.seed or page.is_source)
        if is_rendered_now or (live and page.latest.settings_key != sites[page.site].settings_key):
            to_reread.append(page)
    if dropped:  # their pages may turn up on another host: see record/relocation.py
        earlier = state.recall(tuple[str, ...], "dropped origins") or ()
        origins = dict.fromkeys((*(origin for origin, _ in dropped.most_common()), *earlier))
        state.remember("dropped origins", "", tuple(origins)[:_ORIGINS_KEPT], log=True)
    return to_reread


def _awaits_rendering(page: Page, site: ActiveSite) -> bool:
    """Whether a page could not be read without its scripts, and may now be rendered."""
    causes = (page.latest.doubt, page.condition.reason_code)
    is_unread = Doubt.NEEDS_SCRIPTS in causes or Code.NEEDS_SCRIPTS in causes
    is_unread |= page.status is Status.BLOCKED and not page.condition.reason_code  # format 1
    is_watched = is_unread and page.queue is not None and not site.settings.paused
    return is_watched and site.settings.options_for(page.url).render != "never"


def _seed_page(url: str, site: ActiveSite, state: State, now: float) -> Page:
    if page := state.page_at(url):
        return state.original(page)
    page = Page(state.next_page_id(), url, site.name, Provenance("seed", now, backlog=True))
    state.put(page)
    return page


def _frames_of(seed_sites: dict[int, ActiveSite], state: State) -> dict[int, ActiveSite]:
    """The frames of these seeds, and theirs in turn, which are seeds too."""
    frames, waiting = dict[int, ActiveSite](), list(seed_sites.items())
    for page_id, site in waiting:
        for frame_id in state.recall(tuple[int, ...], FRAMES, str(page_id)) or ():
            is_new = frame_id not in frames and frame_id not in seed_sites
            if is_new and not site.scope.exclusion(state.page(frame_id).url):
                frames[frame_id] = site
                waiting.append((frame_id, site))
    return frames


def as_seed(page: Page, site: ActiveSite) -> Page:
    standing = page.ranking.standing
    return replace(
        page,
        site=site.name,
        seed=True,
        provenance=replace(page.provenance, guessed=False),
        ranking=Ranking(replace(standing, depth=0, cash=max(1.0, standing.cash)), Tier.SOURCE, 1.0),
        # Links that were too deep from here no longer are.
        latest=page.latest if page.seed else replace(page.latest, settings_key=None),
    )


def rehomed(page: Page, own: ActiveSite | None, homes: Iterable[ActiveSite], now: float) -> Page:
    """A page that is no seed, in its own site or else the first that wants it, or suspended."""
    if page.seed:
        page = replace(page, seed=False, ranking=replace(page.ranking, standing=Standing(depth=1)))
    if not (refusal := own.refusal(page) if own else "its site is not in the schedule"):
        return status.resumed(page, now)
    if home := next((site for site in homes if site.refusal(page) is None), None):
        return status.resumed(replace(page, site=home.name), now)
    return status.suspended(page, refusal)
