"""Tracking articles rather than addresses: moves, merges, copies and canonical links.

Addresses are joined only where their content agrees.
"""

from recrawl import urls
from recrawl.crawl import status
from recrawl.crawl.effects import Effects, HandOver
from recrawl.crawl.record.known import Known
from recrawl.detect.duplicates import SAME_STORY
from recrawl.detect.trouble import Trouble
from recrawl.model.document import Document
from recrawl.model.page import Page, Status
from recrawl.model.reasons import Code, Reason
from recrawl.model.records import Alias, Outcome
from recrawl.model.values import replace
from recrawl.model.work import TaskResult

# Joining addresses


def make_alias(page: Page, original: Page, how: str, at: float | None = None) -> Effects:
    """Stop visiting `page`, which is another address of `original`. `at` is when it was fetched."""
    first_seen_at = page.provenance.first_seen_at
    found_at = at or max(first_seen_at, original.condition.last_visit_at or 0.0)
    may_part = how == "same_text" and _paths_differ(page, original)
    wait_s = max(status.RECHECK_COPY_S, 2 * (found_at - first_seen_at))
    if page.condition.alias_of != original.page_id:
        yield Alias(original.page_id, page.url, how, found_at)
    yield status.aliased(page, original, how, at, found_at + wait_s if may_part else None)
    if page.seed and not original.seed:
        yield _inherit(original, page)


def skip_copy(known: Known, page: Page, original_url: str) -> Effects:
    """A pending page differs from a fetched address only in parameters that do not matter."""
    if original := known.page_at(original_url):
        yield from make_alias(page, known.original(original), "parameter")


def take_address(known: Known, page: Page, url: str, how: str, at: float) -> Effects:
    """Move `page` to a new address. An unfetched page that stood there is dissolved into it."""
    other = known.page_at(url)
    if other and other.page_id != page.page_id and other.url == url:
        if other.version:  # a former page, by now an alias of this one: the two trade places
            yield replace(other, url=page.url)
        else:
            yield from _dissolve(known, other, page, shift=0)
        page = _inherit(page, other)
    yield from (Alias(page.page_id, page.url, how, at), replace(page, url=url))


def merge(known: Known, page: Page, versions: int, newer: Page, at: float) -> Effects:
    """Make one page of two: `newer` was fetched before `page` was known to have moved there.

    Its versions follow on from the `versions` that `page` has, and its latest is the current one.
    """
    yield from _dissolve(known, newer, page, shift=versions)
    yield from (HandOver(newer.page_id, page.page_id), Alias(page.page_id, page.url, "moved", at))
    page, theirs = _inherit(page, newer), newer.latest
    latest = replace(
        page.latest,
        version=versions + theirs.version,
        text_hash=theirs.text_hash,
        body_hash=theirs.body_hash,
        validators=theirs.validators,
        canonical_url=theirs.canonical_url,
        changed_at=theirs.changed_at,
        rendered=theirs.rendered,
        trail=(),
        variants=(),
    )
    yield replace(page, url=newer.url, title=newer.title, latest=latest)


def _dissolve(known: Known, page: Page, into: Page, shift: int) -> Effects:
    yield status.dissolved(page, into, shift)
    # The views follow `merged_into` one step only, so earlier merges move along with this one.
    for earlier in known.aliases_of(page):
        if earlier.condition.merged_into == page.page_id:
            yield status.dissolved(earlier, into, earlier.condition.version_shift + shift)


def _inherit(page: Page, other: Page) -> Page:
    """`page` as near to a seed, and as well linked, as the better of the two."""
    ours, theirs = page.ranking.standing, other.ranking.standing
    standing = replace(
        ours, depth=min(ours.depth, theirs.depth), backlinks=max(ours.backlinks, theirs.backlinks)
    )
    latest = (
        page.latest if standing.depth == ours.depth else replace(page.latest, settings_key=None)
    )
    ranking = replace(page.ranking, standing=standing)
    return replace(page, seed=page.seed or other.seed, ranking=ranking, latest=latest)


# Which addresses belong together


def new_address(page: Page, result: TaskResult) -> str | None:
    """Where permanent redirects have led, if not to the page's own address."""
    address = address_of(result) if result.task.moved else None
    return None if address == page.url else address


def address_of(result: TaskResult) -> str | None:
    """The normalised address that answered, with any hash route."""
    url = urls.normalise(result.response.url)
    return url and url + urls.route_of(result.response.url)


def owner_of(known: Known, page: Page, url: str) -> Page | None:
    """The other page that has a claim on `url`; with None, `page` may take the address."""
    other = known.page_at(url)
    if other is None or (other.url == url and not other.version and not other.condition.alias_of):
        return None
    owner = known.original(other)
    return None if owner.page_id == page.page_id else owner


def lost_to_another(known: Known, page: Page, result: TaskResult) -> Trouble | None:
    """For a page that now redirects to a known one with a wholly different text."""
    is_replaced = page.version and result.finding and result.finding.replaced
    address = new_address(page, result) if is_replaced else None
    if owner := address and owner_of(known, page, address):
        reason = Reason(Code.REDIRECT, f"redirects to another page, {owner.url}")
        return Trouble(Outcome.MISSING, reason)
    return None


def original_of(known: Known, page: Page, document: Document) -> tuple[Page, str] | None:
    """The known page that a newly fetched one is a copy of, and how that is known."""
    if not document.words:
        return None
    named = known.page_at(document.canonical_url) if document.canonical_url else None
    if named and _agrees(known, named := known.original(named), page, document):
        return named, "canonical"
    for twin in known.with_text(document.text_hash):
        # Two pages that the user named are both wanted, though they read the same today.
        if _may_absorb(twin, page) and not (page.seed and _paths_differ(page, twin)):
            return twin, "same_text"
    # A copy that is being looked at again may just have been quicker to show an edit.
    if page.condition.alias_of and _agrees(known, former := known.original(page), page, document):
        return former, "same_text"
    return None


def claimants(known: Known, page: Page, document: Document) -> list[Page]:
    """Pages that name this one's address as their canonical one, and tell the same story."""
    return [
        each for each in known.naming_canonical(page.url) if _agrees(known, each, page, document)
    ]


def surviving_copy(known: Known, page: Page) -> Page | None:
    """An address that had the same text as a page that is now missing: it may have moved there."""
    copies = known.aliases_of(page)
    return next(
        (each for each in copies if each.condition.next_visit_at and not each.version), None
    )


def is_twin_address(old: str, new: str) -> bool:
    """Whether the two differ only in `https` or `www`, which is nothing to report."""
    return (urls.site_of(old), urls.path_of(old)) == (urls.site_of(new), urls.path_of(new))


def _paths_differ(a: Page, b: Page) -> bool:
    return a.url.partition("?")[0] != b.url.partition("?")[0]


def _may_absorb(original: Page, page: Page) -> bool:
    return (
        original.page_id != page.page_id
        and original.site == page.site
        and original.version > 0
        and original.status not in (Status.ALIAS, Status.EXCLUDED)
    )


def _agrees(known: Known, other: Page, page: Page, document: Document) -> bool:
    return _may_absorb(other, page) and tells_the_same(known, other, document)


def tells_the_same(known: Known, other: Page, document: Document) -> bool:
    """Whether a page's latest version is this story."""
    return known.similarity(other, document) >= SAME_STORY
