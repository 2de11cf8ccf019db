"""A page's life: how it stands now, its versions, and all that has happened to it."""

from dataclasses import dataclass
from datetime import datetime, tzinfo

from recrawl.changes.cards import Card, cards_of_page
from recrawl.model.document import Doubt
from recrawl.moments import Span, local
from recrawl.store.history import Connection
from recrawl.store.queries import life as queries
from recrawl.store.queries.life import Ids


@dataclass(frozen=True, slots=True)
class VersionStub:
    """A stored version, without its text."""

    version: int
    seq: int  # of its row
    first_seen_at: datetime
    last_seen_at: datetime
    visits: int  # that showed it to be current
    kind: str
    title: str
    words: int
    has_body: bool


@dataclass(frozen=True, slots=True)
class Spell:
    """Visits in a row that did not show the page. An edit would then have gone unseen."""

    outcome: str  # blocked, missing or error
    span: Span
    visits: int
    reason: str


@dataclass(frozen=True, slots=True)
class PageState:
    """How a page stands now: its row of the view `pages`."""

    page_id: int
    url: str
    site: str
    title: str | None
    kind: str | None
    status: str
    reason: str
    doubt: Doubt | None
    section: str | None
    found_via: str
    found_on: str | None
    seed: bool
    alias_of: int | None
    first_seen_at: datetime
    last_visit_at: datetime | None
    next_visit_at: datetime | None
    rate_per_day: float | None
    rate_low: float | None
    rate_high: float | None


@dataclass(frozen=True, slots=True)
class Life:
    page: PageState
    versions: list[VersionStub]
    events: list[Card]
    spells: list[Spell]

    def timeline(self) -> list[Card | Spell | VersionStub]:
        """Events, spells, and the versions that no event tells of, newest first."""
        told = {card.version for card in self.events if card.kind in _MAKING_A_VERSION}
        quiet = [
            (each.first_seen_at, 0, each) for each in self.versions if each.version not in told
        ]
        dated: list[tuple[datetime, int, Card | Spell | VersionStub]] = [
            *quiet,
            *((spell.span.not_before, 0, spell) for spell in self.spells),
            *((card.detected_at, card.seq, card) for card in self.events),
        ]
        return [each for *_, each in sorted(dated, key=lambda entry: entry[:2], reverse=True)]


_MAKING_A_VERSION = ("new", "edit", "details", "listing")


def life_of(connection: Connection, page_id: int, zone: tzinfo | None) -> Life:
    """The life of a page, by the id that it has now: see `lookup.page_by_id`."""
    ids = queries.logged_ids(connection, page_id)
    row = queries.page(connection, page_id)
    row |= {name: at and local(at, zone) for name, at in row.items() if name.endswith("_at")}
    row["doubt"] = row["doubt"] and Doubt(row["doubt"])
    return Life(
        PageState(**row),
        versions_of(connection, ids, zone),
        cards_of_page(connection, ids, zone),
        spells_of(connection, ids, zone),
    )


def versions_of(connection: Connection, ids: Ids, zone: tzinfo | None) -> list[VersionStub]:
    return [
        VersionStub(number, seq, local(first_at, zone), local(last_at, zone), *rest)
        for number, seq, first_at, last_at, *rest in queries.versions(connection, ids)
    ]


def spells_of(connection: Connection, ids: Ids, zone: tzinfo | None) -> list[Spell]:
    return [
        Spell(outcome, Span(local(first_at, zone), local(last_at, zone)), visits, reason)
        for outcome, first_at, last_at, visits, reason in queries.spells(connection, ids)
    ]
