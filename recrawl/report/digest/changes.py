"""The events that a digest covers, each sorted into its section."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import tzinfo

from recrawl.changes.entries import page_of
from recrawl.changes.hits import hits_of
from recrawl.changes.revisions import Copy, Revision, field_excerpts, revision_of
from recrawl.changes.watching import Transition, transition_of
from recrawl.config.watch import Watch
from recrawl.diff import marking
from recrawl.diff.marking import Excerpt
from recrawl.diff.passages import Passage
from recrawl.model.document import Kind
from recrawl.model.records import Event
from recrawl.moments import Span, local
from recrawl.report.digest.edits import ItemValues, add_edit, item_values, text_change
from recrawl.report.digest.model import (
    Changes,
    DetailChange,
    Incident,
    NewPage,
    Removal,
    TextChange,
    WatchHit,
)
from recrawl.store.history import Connection
from recrawl.store.queries import coverage, revisions

_LEAD_CHARS = 240


def find_changes(connection: Connection, zone: tzinfo | None, watches: Sequence[Watch]) -> Changes:
    """Sort the events that `coverage.cover` has chosen on this connection."""
    # An echo brought a link that was followed: that page is the news, and not the listing.
    echoes = coverage.echoes(connection)
    live_blogs = coverage.live_blogs(connection)
    ticks = coverage.ticker_edits(connection)
    seeds, gone = coverage.seeds(connection), coverage.removed_pages(connection)
    found, steps, listings = Changes(), [], []
    places: dict[int, ItemValues] = {}
    for row in revisions.covered(connection, all_listings=bool(watches)):
        revision = revision_of(row, zone)
        place, echo = item_values(revision), revision.seq in echoes
        if watches and (step := transition_of(revision, echo)):
            steps.append(step)
            places[step.seq] = place
        if revision.kind is Event.REMOVED:
            reason, restored = revision.detail or "", revision.page_id not in gone
            found.removed.append(Removal(*place, reason, revision.new.text, restored))
        elif revision.kind is Event.DETAILS:
            found.details.append(DetailChange(*place, revision.version, revision.details))
        elif revision.kind not in (Event.EDIT, Event.LISTING):
            found.incidents.append(Incident(*place, revision.kind, revision.detail))
        elif revision.old:
            if revision.kind is Event.EDIT:
                is_live = revision.page_id in live_blogs
                is_ticker = revision.seq in ticks and not is_live
                add_edit(found, revision, is_live=is_live, is_ticker=is_ticker)
            elif revision.page_id in seeds and not echo:
                listings.append((revision, revision.passages()))
            elif revision.new.kind == Kind.FEED:  # nothing else will show an entry with no page
                listings.append((revision, [x for x in revision.passages() if not page_of(x.new)]))
    for place, copy in _new_pages(connection, zone, whole=bool(watches)):
        seq, _, url, site, *_ = place
        lead = marking.clipped(copy.text.partition("\n")[0], _LEAD_CHARS)
        found.new.append(NewPage(*place, lead))
        steps.append(Transition(seq, url, site, "new", None, copy))
        places[seq] = place
    found.listings.extend(_listing_changes(listings, found))
    _fold_moves(found)
    for seq, hits in hits_of(connection, steps, watches).items():
        found.hits.extend(
            WatchHit(*places[seq], x.rule, x.term, x.event, x.cause, x.excerpts) for x in hits
        )
    return found


def _listing_changes(
    listings: list[tuple[Revision, list[Passage]]], found: Changes
) -> Iterator[TextChange]:
    """The listings' changes, less headlines and teasers that repeat what is told of their pages."""
    titles = {item.title for item in (*found.headlines, *found.new, *found.removed)}
    titles |= {rewrite.old_title for rewrite in found.headlines}
    told = {(edit.site, _marked(excerpt)) for edit in found.edits for excerpt in edit.excerpts}
    pages = {item.url for item in (*found.headlines, *found.new, *found.edits)}
    for revision, changed in listings:
        passages = [
            passage
            for passage in changed
            if titles.isdisjoint(line.partition(" — http")[0] for line in passage if line)
            and page_of(passage.new) not in pages
        ]
        own = [x for x in marking.excerpts(passages) if (revision.site, _marked(x)) not in told]
        if excerpts := (*field_excerpts(revision.fields), *own):
            yield text_change(revision, excerpts)


def _marked(excerpt: Excerpt) -> Excerpt:
    return tuple(piece for piece in excerpt if piece.kind != "same")


def _fold_moves(found: Changes) -> None:
    """Make a move part of the rewrite that it came with, since a slug follows its headline."""
    moves = {(i.page_id, i.span.detected_at): i for i in found.incidents if i.kind == Event.MOVED}
    folded = set()
    for number, rewrite in enumerate(found.headlines):
        if move := moves.get((rewrite.page_id, rewrite.span.detected_at)):
            found.headlines[number] = replace(rewrite, moved_from=move.detail)
            folded.add(move.seq)
    found.incidents[:] = [each for each in found.incidents if each.seq not in folded]


def _new_pages(
    connection: Connection, zone: tzinfo | None, whole: bool
) -> Iterator[tuple[ItemValues, Copy]]:
    rows = coverage.new_pages(connection, 2**31 if whole else 2 * _LEAD_CHARS)
    for seq, page_id, url, site, seen_at, *version in rows:
        copy, seen = Copy(*version), local(seen_at, zone)
        yield (seq, page_id, url, site, copy.title, Span(seen, seen), None, ()), copy
