"""An event as a list shows it: its words in their sentence, its weight, and the user's marks.

A card is made from what the change itself keeps, so no version's text is read for it.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, fields
from datetime import datetime, tzinfo
from typing import Any

from recrawl.changes.details import detail_excerpt, detail_of
from recrawl.changes.rows import EventRow
from recrawl.diff.edits import GAP
from recrawl.diff.marking import Excerpt, Piece, Place, remarked
from recrawl.moments import Span, local
from recrawl.store.history import Connection
from recrawl.store.queries import inbox

FEW_PLACES = 12
MANY_PLACES = 500
_LISTING_CHARS = 100  # for each place


@dataclass(frozen=True, slots=True)
class MarkedSentence:
    """A changed sentence. `place` is the number of its first row in the view `edits`."""

    place: int | None
    pieces: Excerpt


@dataclass(frozen=True, slots=True)
class Card(EventRow):
    """An event as a list shows it."""

    title: str
    span: Span
    significance: float | None  # a new page has none
    tags: tuple[str, ...]
    headline: Excerpt  # empty unless it was rewritten
    sentences: tuple[MarkedSentence, ...]
    more_places: int  # than those shown
    detail: str | None
    notice_added: bool
    read: bool
    starred: bool
    note: str

    @property
    def detected_at(self) -> datetime:
        return self.span.detected_at


def cards_of(
    connection: Connection, seqs: Collection[int], zone: tzinfo | None, places: int = FEW_PLACES
) -> list[Card]:
    """The cards of these events, in the order given. One that is not there is left out."""
    rows = inbox.cards(connection, "seq", seqs, places, places * _LISTING_CHARS)
    by_seq = {row["seq"]: _card(row, zone) for row in rows}
    return [by_seq[seq] for seq in seqs if seq in by_seq]


def cards_of_page(connection: Connection, ids: Collection[int], zone: tzinfo | None) -> list[Card]:
    rows = inbox.cards(connection, "page_id", ids, FEW_PLACES, FEW_PLACES * _LISTING_CHARS)
    return [_card(row, zone) for row in rows]


def _card(row: dict[str, Any], zone: tzinfo | None) -> Card:
    places = [(each.pop("part"), Place(**each)) for each in row["places"] or ()]
    headline = [place for part, place in places if part == "headline"]
    body = [place for part, place in places if part == "body"]
    sentences = [
        *(MarkedSentence(len(headline) + 1 + at, pieces) for at, pieces in remarked(body)),
        *_items("added", row["added"]),
        *_items("removed", row["removed"]),
        *(MarkedSentence(None, detail_excerpt(detail_of(each))) for each in row["details"] or ()),
    ]
    start, end, exact = (
        row[name] and local(row[name], zone) for name in ("not_before", "detected_at", "changed_at")
    )
    return Card(
        **{each.name: row[each.name] for each in fields(EventRow)},
        title=row["title"] or "",
        span=Span(start or end, end, exact),
        significance=row["significance"],
        tags=tuple(row["tags"] or ()),
        headline=tuple(_in_a_row(pieces for _, pieces in remarked(headline))),
        sentences=tuple(sentences),
        more_places=(row["place_count"] or 0) - len(places),
        detail=row["detail"],
        notice_added=bool(row["notice"]),
        read=bool(row["read"]),
        starred=bool(row["starred"]),
        note=row["note"] or "",
    )


def _items(kind: Any, text: str | None) -> Iterator[MarkedSentence]:
    """What came to a listing or left it. Its places are not kept one by one."""
    return (MarkedSentence(None, (Piece(kind, item),)) for item in (text or "").split(GAP) if item)


def _in_a_row(excerpts: Iterable[Excerpt]) -> Iterator[Piece]:
    for number, excerpt in enumerate(excerpts):
        yield from (*[Piece("same", " ")] * bool(number), *excerpt)
