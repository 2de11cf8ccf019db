"""A feed or listing that turned over between two visits: what was missed, and where it may be."""

from collections import Counter
from collections.abc import Sequence

from recrawl import urls
from recrawl.crawl import status
from recrawl.crawl.effects import Count, Effects, Want
from recrawl.crawl.record import discovery
from recrawl.crawl.record.asides import pull, tell
from recrawl.crawl.record.known import Known
from recrawl.discover.admission import plausible
from recrawl.durations import DAY_S, MINUTE_S, format_duration
from recrawl.model.document import Kind
from recrawl.model.link import Link, Target
from recrawl.model.page import Page, Provenance, Ranking, Status, Tier
from recrawl.model.records import Skipped
from recrawl.model.work import LinkChanges, TaskResult

MISSED = "scrolled off between two visits (an estimate)"

_LEAST_ENTRIES = 5  # fewer are often all replaced at once
_MAX_OLDER_PAGES = 50  # of one site in one run
_SECTIONS = 5


def check(known: Known, before: Page, result: TaskResult) -> Effects:
    """Notice a gap between what a source showed at its last visit and what it shows now."""
    page, links, now = known.page(before.page_id), result.links, result.response.at
    site = known.site(page.site)
    if not links or not site.settings.max_depth:
        return
    if links.format == "sitemap" and any(link.target is Target.PAGE for link in links.added):
        yield site.remembering(listed_at=now)
    elif page.kind is Kind.FEED and page.provenance.guessed:
        yield from _read_on(known, page, links, now)
    elif (since := before.latest.confirmed_at) and _has_turned_over(page, links, result):
        dates = _dates(links.added, now)
        is_listed = now - site.memo.listed_at < 2 * max(now - since, DAY_S)  # then none is lost
        if is_listed or (dates and dates[0] <= since):
            return
        yield site.remembering(missed_since=since)
        if not links.older:
            yield from _report(known, page, links.added, since, now)
            yield from _look_elsewhere(known, page, links.added, now)
        yield from _read_on(known, page, links, now)


def _has_turned_over(page: Page, links: LinkChanges, result: TaskResult) -> bool:
    if min(len(links.added), len(links.dropped)) < _LEAST_ENTRIES or not result.finding:
        return False
    if links.format == "feed":
        return len(links.added) == links.total
    return page.kind is Kind.LISTING and page.seed and result.finding.replaced


def _report(known: Known, page: Page, added: Sequence[Link], since: float, now: float) -> Effects:
    dates, away = _dates(added, now), format_duration(now - since)
    if dates and (span_s := dates[-1] - dates[0]) > 0:
        lost = round((len(dates) - 1) / span_s * (dates[0] - since))
        if not lost:
            return
        yield Skipped(page.site, now, page.url, MISSED, lost, ())
        harm = f"it holds {format_duration(span_s)} of news, so about {lost:,} entries were missed"
    else:
        span_s, harm = now - since, "it may have shown others meanwhile"
    every = format_duration(max(MINUTE_S, span_s / 2))
    message = (
        f"the {page.kind} {page.url} turned over completely in the {away} between two visits: "
        f"{harm}. recrawl looks for them in sections, sitemaps and older pages; to miss none, "
        f"run every {every} or more often"
    )
    yield from tell(known, page, "turnover", message, page.url)


def _look_elsewhere(known: Known, page: Page, added: Sequence[Link], now: float) -> Effects:
    """Visit the sitemaps, and the sections in which most of the new entries lie."""
    inside = [link.url for link in added if not known.site(page.site).scope.refusal(link.url)]
    for origin, _ in Counter(map(urls.origin_of, inside)).most_common(1):
        yield from discovery.search_origin(known, page, origin, now)
    sections = Counter(map(_section_of, inside))
    for url, _ in sections.most_common(_SECTIONS):
        if other := known.page_at(url):
            yield from pull(known, known.original(other), now)
        elif not known.site(page.site).scope.refusal(url):
            yield from _guess(known, page, url, Kind.LISTING, now)


def _read_on(known: Known, page: Page, links: LinkChanges, now: float) -> Effects:
    """Visit a feed's next older page, unless this one reaches back to what had been seen."""
    site, dates = known.site(page.site), _dates((*links.added, *links.repeated), now)
    is_through = len(dates) < links.total / 2 or not dates or dates[0] <= site.memo.missed_since
    url = links.older or _next_by_number(page.url)
    is_allowed = urls.site_of(url) == urls.site_of(page.url) and not site.scope.exclusion(url)
    if links.format != "feed" or is_through or not is_allowed:
        return
    yield Count(turned := ("older pages", page.site), page.page_id)
    if known.count(turned) > _MAX_OLDER_PAGES:
        yield from _report(known, page, links.added, site.memo.missed_since, now)
    elif (older := known.page_at(url)) is None:
        yield from _guess(known, page, url, Kind.FEED, now)
    elif older.version and older.status is Status.RETIRED:
        yield from (older := status.revived(older), Want(older, urgent=True))


def _guess(known: Known, source: Page, url: str, kind: Kind, now: float) -> Effects:
    """Visit an address that may be a source. It is dropped without a word if it is not."""
    found = Provenance("feed" if kind is Kind.FEED else "link", now, source.url, guessed=True)
    ranking = Ranking(source.ranking.standing, Tier.SOURCE)
    page = Page(known.next_page_id(), url, source.site, found, kind=kind, ranking=ranking)
    yield from (page, Want(page, urgent=True))


def _dates(links: Sequence[Link], now: float) -> list[float]:
    stated = (plausible(link.published_at or link.modified_at, now) for link in links)
    return sorted(at for at in stated if at)


def _section_of(url: str) -> str:
    """The address of its first folder, or else of its front page."""
    first, slash, _ = urls.path_of(url).partition("?")[0][1:].partition("/")
    return f"{urls.origin_of(url)}/{first + slash if slash else ''}"


def _next_by_number(url: str) -> str:
    """WordPress, which serves most feeds, numbers their pages with `paged`."""
    stem, found, number = url.rpartition("paged=")
    if found and number.isdecimal():
        return f"{stem}{found}{int(number) + 1}"
    return f"{url}{'&' if '?' in url else '?'}paged=2"
