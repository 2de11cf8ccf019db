"""Tell an edit that takes back an earlier one, from short marks of what each displaced."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import xxhash

from recrawl.diff.significance.scale import Tag
from recrawl.model.document import Edit, EditPlace
from recrawl.parse.words import tokens

_MAX_MARKS = 24  # kept of a page: those of its last eight small edits or so
_MAX_PLACES = 4  # of an edit, for its sentences to be remembered one by one
_MARK_CHARS = 8


def with_revert(edit: Edit, text_hash: str, displaced: Sequence[str]) -> Edit:
    """The edit, tagged if it brings back a text, a headline, or only sentences that were displaced.

    `text_hash` is of the text that it leads to.
    """
    is_back = (
        text_hash[:_MARK_CHARS] in displaced
        or (edit.headline_changed and _mark(edit.new_title) in displaced)
        or (edit.places and all(_sentence_marks(each)[1] in displaced for each in edit.places))
    )
    return replace(edit, tags=(*edit.tags, Tag.REVERT.value)) if is_back else edit


def displaced_after(edit: Edit, text_hash: str, displaced: Sequence[str]) -> tuple[str, ...]:
    """The marks to keep once this edit has displaced the text with `text_hash`."""
    return (*displaced, *_marks(edit, text_hash))[-_MAX_MARKS:]


def _marks(edit: Edit, text_hash: str) -> Iterator[str]:
    yield text_hash[:_MARK_CHARS]
    if edit.headline_changed:
        yield _mark(edit.old_title)
    if len(edit.places) <= _MAX_PLACES:
        yield from (_sentence_marks(place)[0] for place in edit.places)


def _sentence_marks(place: EditPlace) -> tuple[str, str]:
    """Of the place's sentence before and after. One that is absent has a mark for its gap."""
    if place.sentence in (place.removed, place.added) and not (place.removed and place.added):
        there, gap = _mark(place.sentence), _mark(f"no {place.sentence}")
        return (there, gap) if place.removed else (gap, there)
    after = Counter(tokens(place.sentence))
    before = after - Counter(tokens(place.added)) + Counter(tokens(place.removed))
    return _mark(" ".join(sorted(before.elements()))), _mark(" ".join(sorted(after.elements())))


def _mark(text: str) -> str:
    return xxhash.xxh32_hexdigest(text.encode("utf-8", "replace"))
