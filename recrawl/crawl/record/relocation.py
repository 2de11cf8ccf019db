"""Following a site to another host: by its stories' redirects, or by a new address in the schedule.

One page that leads elsewhere never widens a site's scope. Most of its pages leading to one host do.
"""

from recrawl import urls
from recrawl.crawl import status
from recrawl.crawl.effects import Count, Effects, Hold, Touch, Want
from recrawl.crawl.record import identity
from recrawl.crawl.record.asides import notice
from recrawl.crawl.record.known import Known
from recrawl.discover.scope import host_adoption
from recrawl.model.document import Document
from recrawl.model.page import Page
from recrawl.model.values import replace
from recrawl.model.work import TaskResult

_ENOUGH = 3  # pages that lead to one host, unless the site has fewer stories than that
_PATIENCE_S = 30.0


def note_story(known: Known, page: Page, was_at: str) -> Effects:
    """Count a story that has been seen: as one that stayed, or one that has moved out of scope."""
    site, host = known.site(page.site), urls.site_of(page.url)
    if page.seed or page.is_source:
        return
    if site.scope.has_host(page.url) or urls.site_of(was_at) == host:
        yield Count(("stayed", site.name), page.page_id)
        return
    if host not in site.memo.moved_to:
        yield site.remembering(moved_to=(*site.memo.moved_to, host))
    yield Count(("left", site.name, host), page.page_id)
    yield from adopt(known, page, page.url)


def hold(known: Known, page: Page, result: TaskResult, target: str) -> Effects:
    """A hold on a new page that redirects out of scope, to see where the others lead."""
    is_listed = page.provenance.found_via in ("feed", "sitemap")
    if is_listed or not known.stories(page.site):
        yield Count(("left", page.site, urls.site_of(target)), page.page_id)
        yield Hold(result, _PATIENCE_S)


def adopt(known: Known, page: Page, target: str) -> Effects:
    """Take the host of `target` into the scope, if most of the stories in this run lead there."""
    site, host = known.site(page.site), urls.site_of(target)
    left, stayed = known.count(("left", site.name, host)), known.count(("stayed", site.name))
    is_story = page.version or page.provenance.found_via != "link"  # a link may be an advert's
    enough = min(_ENOUGH, known.stories(site.name) or 1) if is_story else _ENOUGH
    if left < enough or left <= stayed or site.scope.has_host(target):
        return
    yield site.adopting(dict([host_adoption(site.settings.seeds[0], target)]))
    message = f"the stories of {site.name} lead to {host}, which is followed as part of it"
    yield notice(known, page, "move", message)
    for seed in filter(None, map(known.page_at, site.settings.seeds)):
        seed = known.original(seed)  # its links to that host were cut, so read them again
        yield Touch(replace(seed, latest=replace(seed.latest, settings_key=None)))


def predecessor(known: Known, page: Page, document: Document) -> Page | None:
    """The page that a new one was, under the same path on a host that the schedule has dropped."""
    for origin in known.recall(tuple[str, ...], "dropped origins", "") or ():
        old = known.page_at(origin + urls.path_of(page.url))
        is_dropped = old and old.version and old.condition.resume_as and not old.condition.alias_of
        if old and is_dropped and identity.tells_the_same(known, old, document):
            return old
    return None


def carry_on(known: Known, old: Page, page: Page, at: float) -> Effects:
    """Give the address and the site of a new page to its predecessor, and visit that."""
    old = status.resumed(replace(old, site=page.site), at)
    yield from identity.take_address(known, old, page.url, "moved", at)
    yield Want(known.page(old.page_id), urgent=True)
