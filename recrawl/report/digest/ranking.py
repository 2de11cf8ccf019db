"""The order of a digest's items, and the changes with which it leads."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import TypeVar

from recrawl.report.digest.model import Changes, Item, Rewrite, TextChange

T = TypeVar("T", bound=Item)

HITS_IN_VIEW = 3  # a long digest shows so many pages with hits, and so many hits of each
_LEADING = 10
_LEAST_TO_LEAD = 0.3
_OF_A_NEW_PAGE = 0.5  # which has no significance, for the order of hits
# What a change keeps of its claim to lead, for each weightier one with its first tag, with that and
# its site, and of its page. So fifty expired job offers leave room for other news.
_AFTER_ITS_TAG, _AFTER_ITS_TAG_AND_SITE, _AFTER_ITS_PAGE = 0.97, 0.93, 0.8


def weightiest_first(items: Iterable[T]) -> tuple[T, ...]:
    """The items by significance and, among equals, the latest first."""
    return tuple(sorted(items, key=lambda item: (-_significance(item), -item.seq)))


def leading(found: Changes) -> tuple[int, ...]:
    """The `seq`s of the changes that matter most across all sites, weightiest first."""
    in_view = weightiest_first(found.hits)[:HITS_IN_VIEW]
    told = {(hit.seq, excerpt) for hit in in_view for excerpt in hit.excerpts[:1]}
    parts: dict[int, Item] = {}
    for item in weightiest_first((*found.removed, *found.headlines, *found.edits, *found.details)):
        shown = item.excerpts[:1] if isinstance(item, TextChange) else ()
        shown = (item.excerpt,) if isinstance(item, Rewrite) else shown
        is_told = any((item.seq, excerpt) in told for excerpt in shown)
        if _significance(item) >= _LEAST_TO_LEAD and not (is_told or item.routine):
            parts.setdefault(item.seq, item)
    earlier, claims = Counter[object](), dict[int, float]()
    for seq, item in parts.items():
        tag = item.tags[:1]
        shares = {
            tag: _AFTER_ITS_TAG,
            (tag, item.site): _AFTER_ITS_TAG_AND_SITE,
            item.page_id: _AFTER_ITS_PAGE,
        }
        claims[seq] = _significance(item) * math.prod(shares[x] ** earlier[x] for x in shares)
        earlier.update(shares.keys())
    chosen = set(sorted(claims, key=lambda seq: -claims[seq])[:_LEADING])
    return tuple(seq for seq in parts if seq in chosen)


def _significance(item: Item) -> float:
    return _OF_A_NEW_PAGE if item.significance is None else item.significance
