"""Watching the frames that hold a seed's content.

Each becomes a seed of its own, so it is watched at any depth, and the page around it still is.
A memo lists the ids of each page's frames, in the order of the page.
"""

from itertools import zip_longest

from recrawl import urls
from recrawl.crawl import status
from recrawl.crawl.effects import Effects, Remember, Want
from recrawl.crawl.reconcile import FRAMES, as_seed, rehomed
from recrawl.crawl.record import identity
from recrawl.crawl.record.asides import tell
from recrawl.crawl.record.known import Known
from recrawl.model.page import Page, Provenance
from recrawl.model.work import TaskResult

MAX_FRAMES = 4  # of one page
MAX_NESTING = 2
_FOUND_VIA = "frame"


def watch_frames(known: Known, seed: Page, result: TaskResult) -> Effects:
    """Bring the frames that are watched for a seed in line with those that it has just shown."""
    shown, at = result.analysis.frames if result.analysis else None, result.response.at
    if shown is None or _nesting(known, seed) >= MAX_NESTING:
        return
    wanted = [url for url in shown if _may_watch(known, seed, url, result.response.url)]
    if shown and not wanted and result.document and seed.version == 1:
        message = f"{seed.url} has little text beside a frame that is not watched: {shown[0]}"
        yield from tell(known, seed, "frame", f"{message}; add that address to watch it", seed.url)
    before = known.recall(tuple[int, ...], FRAMES, str(seed.page_id)) or ()
    pages = {url: _page_at(known, url) for url in wanted[:MAX_FRAMES]}
    kept = {page.page_id for page in pages.values() if page and page.site == seed.site}
    former = [known.page(page_id) for page_id in before if page_id not in kept]
    former = [page for page in former if page.seed and not _is_named(known, page)]
    for url, old in zip_longest([url for url, page in pages.items() if not page], former):
        if url and old:  # the frame has a new address, so its text is compared with the old one's
            yield from identity.take_address(known, old, url, "moved", at)
        elif url:
            found = Provenance(_FOUND_VIA, at, seed.url, backlog=True)
            yield Page(known.next_page_id(), url, seed.site, found)
        elif old:
            yield rehomed(old, known.site(seed.site), (), at)
    frames = [page for url in pages if (page := _page_at(known, url)) and page.site == seed.site]
    for page in frames:
        if not page.seed:
            yield (page := status.resumed(as_seed(page, known.site(seed.site)), at))
            yield Want(page, urgent=True)
        elif not pages.get(page.url, page):
            yield Want(page, urgent=True)
    if (now := tuple(page.page_id for page in frames)) != before:
        yield Remember(FRAMES, str(seed.page_id), now)


def _may_watch(known: Known, seed: Page, url: str, around: str) -> bool:
    scope = known.site(seed.site).scope
    is_own = urls.site_of(url) == urls.site_of(around) or scope.has_host(url)
    is_plain = len(url) <= urls.MAX_URL_LENGTH and not urls.has_credentials(url)
    return is_own and is_plain and url not in (around, seed.url) and not scope.exclusion(url)


def _page_at(known: Known, url: str) -> Page | None:
    page = known.page_at(url)
    return page and known.original(page)


def _is_named(known: Known, page: Page) -> bool:
    """Whether the schedule itself has the page for a seed."""
    seeds = known.site(page.site).settings.seeds if known.has_site(page.site) else ()
    named = (_page_at(known, url) for url in seeds)
    return any(each and each.page_id == page.page_id for each in named)


def _nesting(known: Known, page: Page | None) -> int:
    nesting = 0
    while page and page.provenance.found_via == _FOUND_VIA and nesting < MAX_NESTING:
        page, nesting = known.page_at(page.provenance.found_on or ""), nesting + 1
    return nesting
