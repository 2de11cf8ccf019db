"""Tracking articles rather than addresses: moves, merges, copies and canonical links.

Addresses are joined only where their content agrees.
"""

from dataclasses import replace

from recrawl import urls
from recrawl.detect.duplicates import SAME_STORY, similarity
from recrawl.detect.memory import remembered_document
from recrawl.durations import DAY_S
from recrawl.model.document import Document
from recrawl.model.page import Page, Status
from recrawl.model.records import Alias
from recrawl.store import queues
from recrawl.store.state import State

# Two addresses with equal text may be placeholders that will part ways, so such an alias is looked
# at again after this long, and then ever more seldom.
RECHECK_COPY_S = 7 * DAY_S


def make_alias(
    state: State, page: Page, original: Page, reason: str, at: float | None = None
) -> None:
    """Stop visiting `page`, which is another address of `original`. `at` is when it was fetched."""
    found_at = at or max(page.first_seen_at, original.last_visit_at or 0.0)
    may_part = reason == "same_text" and _paths_differ(page, original)
    wait_s = max(RECHECK_COPY_S, 2 * (found_at - page.first_seen_at))
    if page.alias_of != original.page_id:
        state.log(Alias(original.page_id, page.url, reason, found_at))
    state.put(
        replace(
            page,
            status=Status.ALIAS,
            reason=f"a copy of {original.url} ({reason})",
            alias_of=original.page_id,
            seed=False,
            failures=0,
            last_visit_at=at or page.last_visit_at,
            next_visit_at=found_at + wait_s if may_part else None,
        )
    )
    if page.seed and not original.seed:
        state.put(_inherit(original, page))


def take_address(state: State, page: Page, url: str, reason: str, at: float) -> Page:
    """`page` at its new address. An unfetched page that stood there is dissolved into it."""
    other = state.page_at(url)
    if other and other.page_id != page.page_id and other.url == url:
        if other.version:  # a former page, by now an alias of this one: the two trade places
            state.put(replace(other, url=page.url))
        else:
            _dissolve(state, other, page, shift=0)
        page = _inherit(page, other)
    state.log(Alias(page.page_id, page.url, reason, at))
    return replace(page, url=url)


def owner_of(state: State, page: Page, url: str) -> Page | None:
    """The other page that has a claim on `url`; with None, `page` may take the address."""
    other = state.page_at(url)
    if other is None or (other.url == url and not other.version and other.alias_of is None):
        return None
    owner = state.original(other)
    return None if owner.page_id == page.page_id else owner


def merge(state: State, page: Page, newer: Page, at: float) -> Page:
    """One page of two: `newer` was fetched before `page` was known to have moved to its address.

    Its versions follow on from those of `page`, and its stored copy is now the current one.
    """
    _dissolve(state, newer, page, shift=page.version)
    state.hand_over(newer.page_id, page.page_id)
    state.log(Alias(page.page_id, page.url, "moved", at))
    return replace(
        _inherit(page, newer),
        url=newer.url,
        version=page.version + newer.version,
        title=newer.title,
        text_hash=newer.text_hash,
        body_hash=newer.body_hash,
        validators=newer.validators,
        canonical_url=newer.canonical_url,
        changed_at=newer.changed_at,
        trail=(),
        variants=(),
    )


def original_of(state: State, page: Page, document: Document) -> tuple[Page, str] | None:
    """The known page that a newly fetched one is a copy of, and how that is known."""
    if not document.words:
        return None
    named = state.page_at(document.canonical_url) if document.canonical_url else None
    if named and _agrees(state, named := state.original(named), page, document):
        return named, "canonical"
    for twin in queues.with_text(state, document.text_hash):
        # Two pages that the user named are both wanted, though they read the same today.
        if _may_absorb(twin, page) and not (page.seed and _paths_differ(page, twin)):
            return twin, "same_text"
    # A copy that is being looked at again may just have been quicker to show an edit.
    if page.alias_of and _agrees(state, former := state.original(page), page, document):
        return former, "same_text"
    return None


def claimants(state: State, page: Page, document: Document) -> list[Page]:
    """Pages that name this one's address as their canonical one, and tell the same story."""
    naming = queues.naming_canonical(state, page.url)
    return [other for other in naming if _agrees(state, other, page, document)]


def surviving_copy(state: State, page: Page) -> Page | None:
    """An address that had the same text as a page that is now missing: it may have moved there."""
    copies = queues.aliases_of(state, page.page_id)
    return next((copy for copy in copies if copy.next_visit_at and not copy.version), None)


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


def _agrees(state: State, other: Page, page: Page, document: Document) -> bool:
    if not _may_absorb(other, page):
        return False
    if other.text_hash == document.text_hash:
        return True
    memory = state.memory_of(other.page_id)
    known = remembered_document(memory) if memory else None
    return known is not None and similarity(known, document) >= SAME_STORY


def _dissolve(state: State, page: Page, into: Page, shift: int) -> None:
    # The views follow `merged_into` one step only, so earlier merges move along with this one.
    earlier = [p for p in queues.aliases_of(state, page.page_id) if p.merged_into == page.page_id]
    for each in (replace(page, version_shift=0), *earlier):
        state.put(
            replace(
                each,
                status=Status.ALIAS,
                alias_of=into.page_id,
                merged_into=into.page_id,
                version_shift=each.version_shift + shift,
                seed=False,
                next_visit_at=None,
            )
        )


def _inherit(page: Page, other: Page) -> Page:
    standing = replace(
        page.standing,
        depth=min(page.standing.depth, other.standing.depth),
        backlinks=max(page.standing.backlinks, other.standing.backlinks),
    )
    settings_key = page.settings_key if standing.depth == page.standing.depth else None
    return replace(page, seed=page.seed or other.seed, standing=standing, settings_key=settings_key)
