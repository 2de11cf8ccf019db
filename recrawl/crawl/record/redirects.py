"""What to do about a redirect: follow it, or take it for a sign that the page is not there."""

import re

from recrawl import urls
from recrawl.crawl.record.known import Known
from recrawl.crawl.sites import ActiveSite
from recrawl.detect.trouble import Trouble
from recrawl.model.document import Kind, Verdict
from recrawl.model.page import Page
from recrawl.model.reasons import Code, Reason
from recrawl.model.records import Outcome
from recrawl.model.values import replace
from recrawl.model.work import Task, TaskResult

MAX_REDIRECTS = 10
# The ends of a path that name nothing but its folder: a language's front, or an index file.
_FOLDER_ITSELF = re.compile(
    r"^/[a-z]{2}(?:-[a-z]{2})?/?$|/(?:index|default|home)(?:\.\w+)?$", re.IGNORECASE
)


def follow(known: Known, page: Page, result: TaskResult) -> Task | Trouble:
    """The next hop, which is queued on its own host like any request, or the reason for none."""
    site, location = known.site(page.site), result.response.location or ""
    target = urls.resolve(location, result.response.url)
    if target is None or urls.has_credentials(target):
        return _trouble(Outcome.ERROR, "redirects to something other than a plain web address")
    if len(target) > urls.MAX_URL_LENGTH:
        return _trouble(
            Outcome.ERROR, f"redirects to an address of over {urls.MAX_URL_LENGTH} bytes"
        )
    # As in a browser, a hash route outlives a redirect by the server that gives none of its own.
    kept = "" if result.response.refresh else urls.route_of(result.task.url)
    route = (urls.route_of(location) or kept) if result.task.render else ""
    target += route
    task = hop_to(site, result, target)
    if result.task.would_loop(result.response, target):
        return _trouble(Outcome.ERROR, "redirects in a loop")
    if len(task.hops) > MAX_REDIRECTS:
        return _trouble(Outcome.ERROR, f"redirects more than {MAX_REDIRECTS} times")
    address = (urls.normalise(target) or target) + route
    if not task.way:
        return task  # back at the page's own address
    if site.scope.has_host(address) and _is_sent_to_the_front(known, page, address):
        return _trouble(Outcome.MISSING, f"redirects to the front page {address}")
    # Seeds, feeds and sitemaps may live anywhere. A stored page may have moved anywhere, which
    # `lost_on_the_way` then checks by its content.
    may_leave = page.seed or page.kind in (Kind.FEED, Kind.SITEMAP)
    may_go_there = site.scope.has_host(address) or (page.version and task.moved)
    if not may_leave and (site.scope.exclusion(address) or not may_go_there):
        outcome = Outcome.MISSING if task.moved or not page.version else Outcome.BLOCKED
        reason = Reason(Code.OUT_OF_SCOPE, f"redirects out of scope, to {address}")
        return Trouble(outcome, reason, final=True)
    return task


def lost_on_the_way(known: Known, page: Page, result: TaskResult) -> Trouble | None:
    """For an article that newly redirects to something that lacks its content."""
    finding, url, sent = result.finding, result.response.url, page.latest.validators
    is_new = result.task.way and not (sent and sent.url == url)
    if not (is_new and finding and page.version and page.kind is Kind.ARTICLE):
        return None
    dropped = finding.verdict is Verdict.DROPOUT
    is_elsewhere = not (page.seed or known.site(page.site).scope.has_host(url))
    if is_elsewhere and (dropped or result.is_mostly_rewritten):
        return _trouble(Outcome.MISSING, f"redirects out of scope, to another text at {url}")
    if not (dropped or finding.replaced or finding.verdict is Verdict.LISTING):
        return None
    is_above = urls.path_of(page.url).startswith(_folder(urls.path_of(url).partition("?")[0]))
    is_listing = result.document is not None and result.document.kind is Kind.LISTING
    if is_listing or is_above or (dropped and result.task.moved):
        return _trouble(Outcome.MISSING, f"redirects to {url}, which lacks its content")
    # A seed like /latest is meant to lead to one text after another.
    if not result.task.moved and (dropped or not page.seed):
        return _trouble(Outcome.BLOCKED, f"redirects for now to another text, at {url}")
    return None


def hop_to(site: ActiveSite, result: TaskResult, target: str) -> Task:
    hops = (*result.task.hops, result.response)
    return replace(result.task, url=target, access=site.access(target), hops=hops)


def _trouble(outcome: Outcome, text: str) -> Trouble:
    return Trouble(outcome, Reason(Code.REDIRECT, text))


def _is_sent_to_the_front(known: Known, page: Page, address: str) -> bool:
    """Whether a redirect leads to a front or section page, as that of a removed article does.

    This goes by the address alone, and spares the request. `lost_on_the_way` goes by the content.
    """
    path, there = urls.path_of(page.url), known.page_at(address)
    if _folder(path) == "/" or not (there or urls.site_of(address) == urls.site_of(page.url)):
        return False
    is_root = urls.path_of(address) == "/"
    if page.version:
        is_listing = there is not None and known.original(there).kind is Kind.LISTING
        return page.kind is Kind.ARTICLE and (is_root or is_listing)
    # /start may well be the front page, but /news/123 never was.
    return is_root and not page.seed and ("/" in path.strip("/") or page.provenance.guessed)


def _folder(path: str) -> str:
    return _FOLDER_ITSELF.sub("/", path).rstrip("/") + "/"
