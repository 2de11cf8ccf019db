"""Judging a site before its pages: when all of it is gone, that is an outage and not a removal.

A page that stays missing is taken for removed only if the rest of its site is there. So before that
is decided, the site's front page and a few other pages are visited as witnesses.
"""

from recrawl import urls
from recrawl.crawl import status
from recrawl.crawl.effects import Count, Effects, Hold
from recrawl.crawl.record.asides import call_witnesses, notice, pull, witnesses
from recrawl.crawl.record.known import Known
from recrawl.model.document import Kind
from recrawl.model.page import Page, Status
from recrawl.model.reasons import Code
from recrawl.model.work import TaskResult

_MISSING_FOR_AN_OUTAGE = 3  # pages, where the site has no front page to ask
_WATCHED = (Status.LIVE, Status.FAILING)
_WITNESSES = 2
_PATIENCE_S = 60.0
# These are often plain files, which a server goes on handing out when its site is down.
_NO_SIGN_OF_LIFE = (Kind.FEED, Kind.SITEMAP, Kind.PDF, Kind.BINARY)


def hold(known: Known, page: Page, result: TaskResult) -> Effects:
    """A hold on a removal and a call for witnesses, unless the site has shown a page this run."""
    if known.count(("shown", *_place(page))):
        return
    yield Hold(result, _PATIENCE_S)
    if not known.count(key := ("outage witnesses", *_place(page))):
        yield Count(key)
        for front in _fronts(known, page)[:_WITNESSES]:
            yield from pull(known, front, result.response.at)
        yield from call_witnesses(known, page, _WITNESSES, result.response.at)


def since(known: Known, page: Page, at: float) -> float | None:
    """When the outage of a missing page's site began, if there is one."""
    site, host = known.site(page.site), urls.site_of(page.url)
    others = () if known.terms.mode.forced else witnesses(known, page)
    is_just_seen = any(not site.may_visit(other, at, known.terms.gap_s) for other in others)
    if is_just_seen or known.count(("shown", site.name, host)):
        return None
    if began_at := site.memo.outages.get(host):
        return min(began_at, at)
    if fronts := _fronts(known, page):
        is_down = all(front.condition.failures for front in fronts)
    else:
        missing = sum(urls.site_of(each.url) == host for each in known.missing(site.name))
        is_down = missing >= (2 if page.seed and page.is_source else _MISSING_FOR_AN_OUTAGE)
    return (page.condition.missing_since or at) if is_down else None


def begin(known: Known, page: Page, began_at: float, cause: str) -> Effects:
    """Put an outage on record, and tell the user of it once."""
    site, host = known.site(page.site), urls.site_of(page.url)
    if host not in site.memo.outages:
        yield site.remembering(outages=site.memo.outages | {host: began_at})
        message = (
            f"all of {host} is gone ({cause}): this is taken for an outage, so none of its pages "
            "is reported as removed. If the site has closed or moved, change the schedule"
        )
        yield notice(known, page, "outage", message)


def note_shown(known: Known, page: Page, at: float) -> Effects:
    """A page has been seen. If its site had an outage, that is over and its pages are due."""
    site, host = known.site(page.site), urls.site_of(page.url)
    if page.kind in _NO_SIGN_OF_LIFE and not page.seed:
        return
    yield Count(("shown", site.name, host), page.page_id)
    if host in site.memo.outages:
        yield site.remembering(outages={h: t for h, t in site.memo.outages.items() if h != host})
        yield notice(known, page, "outage", f"{host} is back after an outage")
        for other in known.troubled(site.name, Code.OUTAGE):
            if other.condition.reason_code == Code.OUTAGE and urls.site_of(other.url) == host:
                yield status.due(other, at)


def _place(page: Page) -> tuple[str, str]:
    return page.site, urls.site_of(page.url)


def _fronts(known: Known, page: Page) -> list[Page]:
    """The other listings and feeds on the page's host that the schedule names."""
    seeds = known.site(page.site).seeds_on(urls.site_of(page.url))
    pages = (known.original(seed) for seed in map(known.page_at, seeds) if seed)
    fronts = (each for each in pages if each.is_source and each.status in _WATCHED)
    return [front for front in fronts if front.page_id != page.page_id]
