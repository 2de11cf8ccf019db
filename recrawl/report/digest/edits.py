"""Tell an edit in its parts, each with its own weight: headline, text, and a live blog's posts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import TypeVar

from recrawl.changes.revisions import Copy, Revision, field_excerpts
from recrawl.diff import marking
from recrawl.diff.marking import Excerpt
from recrawl.diff.passages import Passage
from recrawl.diff.significance.details import weigh_detail
from recrawl.diff.significance.scale import Tag, Weight, combined
from recrawl.diff.significance.signs import NEGATED
from recrawl.diff.significance.weighing import LISTING_MOST, weigh
from recrawl.model.document import Detail, Kind
from recrawl.moments import Span
from recrawl.report.digest.model import Changes, Rewrite, TextChange

T = TypeVar("T", Rewrite, TextChange)

_MOST_RANKED = 40  # sentences of one edit that are weighed, to show the weightiest

ItemValues = tuple[int, int, str, str, str, Span, float | None, tuple[str, ...]]


def item_values(revision: Revision, weight: Weight | None = None) -> ItemValues:
    """The values that every item has. Its weight is by default that of the whole change."""
    r = revision
    return r.seq, r.page_id, r.url, r.site, r.new.title, r.span, *(weight or r.weight)


def add_edit(found: Changes, revision: Revision, *, is_live: bool, is_ticker: bool) -> None:
    """Add an edit's parts. Of a live blog the posts and headline are routine; of a ticker, all."""
    assert revision.old
    headline, passages, details = revision.headline(), revision.passages(), revision.details
    updates = [passage for passage in passages if not passage.old]
    is_live_blog = is_live and revision.new.kind != Kind.CALENDAR
    has_posts = is_live_blog and bool(updates) and not revision.notice_added
    if has_posts:
        # Only its new posts are routine: a post that is reworded or taken out is still an edit.
        posts = text_change(revision, marking.excerpts(updates))
        found.live_updates.append(_as_routine(posts))
        routine = {*updates, *_scrolled_off(revision.old, passages)}
        passages = [passage for passage in passages if passage not in routine]
    excerpts = (*field_excerpts(revision.fields), *marking.excerpts(passages))
    # An edit with no words to show, such as that of an image, must still be told somewhere.
    has_text = bool(
        excerpts or not (headline or updates or revision.fields) or (details and not headline)
    )
    is_split = bool(headline) + has_text + has_posts > 1
    notice = revision.notice_added

    if headline:
        beside = () if has_text else details
        weight = _part_weight(revision, [headline], beside, False) if is_split else None
        rewrite = Rewrite(
            *item_values(revision, weight),
            *(revision.version, revision.old.title, notice, headline),
            details=beside,
        )
        is_routine = (is_live or is_ticker) and not _stands_out(rewrite)
        found.headlines.append(_as_routine(rewrite) if is_routine else rewrite)
    if has_text:
        weight = _part_weight(revision, excerpts, details, notice) if is_split else None
        edit = text_change(revision, excerpts, weight)
        edit = replace(edit, excerpts=_weightiest_first(edit.excerpts, revision), details=details)
        # It keeps its weight: a ticker's figures may be just what a destination is waiting for.
        found.edits.append(replace(edit, routine=is_ticker and not _stands_out(edit)))


def text_change(
    revision: Revision, excerpts: Sequence[Excerpt], weight: Weight | None = None
) -> TextChange:
    """The item for a change of text, with the sentences whose figures changed first."""
    ranked = sorted(excerpts, key=marking.changes_a_figure, reverse=True)
    return TextChange(
        *item_values(revision, weight),
        version=revision.version,
        number_changed=revision.number_changed and any(map(marking.changes_a_figure, ranked[:1])),
        notice_added=revision.notice_added,
        words_changed=revision.words_changed,
        excerpts=tuple(ranked),
    )


def _part_weight(
    revision: Revision, shown: Sequence[Excerpt], beside: Sequence[Detail], has_notice: bool
) -> Weight:
    words = weigh(shown, revision.new.language, revision.new.text, notice_added=has_notice)
    significance, tags = combined([words, *map(weigh_detail, beside)])
    return Weight(significance, (*tags, *(x for x in revision.weight.tags if x == Tag.REVERT)))


def _weightiest_first(excerpts: tuple[Excerpt, ...], revision: Revision) -> tuple[Excerpt, ...]:
    if len(excerpts) < 2:
        return excerpts
    language = revision.new.language
    ranked = sorted(excerpts[:_MOST_RANKED], key=lambda x: -weigh([x], language).significance)
    return (*ranked, *excerpts[_MOST_RANKED:])


def _stands_out(part: Rewrite | TextChange) -> bool:
    """Whether it is news even on a page that changes all day: a notice, a detail or a "not"."""
    is_negated = part.tags[:1] == (NEGATED.tag,) and (part.significance or 0) >= NEGATED.strength
    return is_negated or part.notice_added or bool(part.details)


def _as_routine(part: T) -> T:
    """The part marked routine, and weighing no more than a listing's change."""
    return replace(part, significance=min(part.significance or 0, LISTING_MOST), routine=True)


def _scrolled_off(old: Copy, passages: list[Passage]) -> Iterator[Passage]:
    """The oldest posts, which leave one end of a live page as new ones come."""
    lines, changed = [Passage(line, "") for line in old.text.splitlines()], set(passages)
    for end in (lines, reversed(lines)):
        yield from takewhile(changed.__contains__, end)
