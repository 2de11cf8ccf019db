"""The inbox: the events that pass a filter, weightiest first, and counts for each choice."""

import math
import threading
from collections import defaultdict
from dataclasses import dataclass
from datetime import tzinfo
from typing import Literal

from recrawl.changes.cards import Card, cards_of
from recrawl.changes.muting import is_muted, muting_sites
from recrawl.changes.rule_index import RuleIndex
from recrawl.config.settings import Schedule
from recrawl.config.watch import KINDS
from recrawl.errors import UsageError
from recrawl.store.history import Connection
from recrawl.store.queries import inbox as queries
from recrawl.store.queries.inbox import EventChoice
from recrawl.store.queries.life import former_addresses

SHOWS = ("unread", "all", "starred", "noted")
ORDERS = ("significance", "time")

Cursor = tuple[float, int]  # the weight and `seq` of the last event of a stretch


@dataclass(frozen=True, slots=True)
class InboxFilter:
    """Which events. Several choices of one sort are alternatives.

    With no kind chosen, new pages and the routine changes of listings are left out, unless the
    filter is for a watch rule or for what the user has starred or noted.
    """

    show: str = "unread"
    sites: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    since: float | None = None
    until: float | None = None
    after: int = 0  # a stretch of `seq`
    through: int | None = None
    order: str = "significance"

    def __post_init__(self) -> None:
        given = (("show", [self.show], SHOWS), ("order", [self.order], ORDERS))
        for name, values, known in (*given, ("kind", self.kinds, KINDS)):
            for value in (value for value in values if value not in known):
                raise UsageError(f'{name} cannot be "{value}": use one of {", ".join(known)}')


@dataclass(frozen=True, slots=True)
class Stretch:
    """Some of the events that pass a filter."""

    cards: list[Card]
    total: int
    counts: dict[str, dict[str, int]]  # by sort of filter and choice, under all the other filters
    rules: dict[int, list[str]]  # by `seq`, the watch rules that it hit
    next: Cursor | None
    last_seq: int  # whatever comes later is above this
    is_still_checking: bool  # not every event has been tried against the watch rules yet


class Inbox:
    """Keeps what is too slow to work out for each request: muted pages and the rules' hits."""

    def __init__(self) -> None:
        self.rule_index = RuleIndex()
        self._lock = threading.Lock()
        self._muted: tuple[Schedule | None, int, frozenset[int]] = (None, 0, frozenset())

    def stretch(
        self,
        connection: Connection,
        schedule: Schedule | None,
        wanted: InboxFilter,
        limit: int,
        below: Cursor | None = None,
        zone: tzinfo | None = None,
    ) -> Stretch:
        """The first `limit` events that pass, or the first that follow the cursor `below`."""
        last_seq = queries.last_event(connection)
        watches = schedule.watches if schedule else ()
        hits = self.rule_index.hits(watches)
        chosen = self._choice(connection, schedule, wanted)
        by_weight = wanted.order == "significance"
        found, rows = queries.stretch(connection, chosen, hits, by_weight, below, limit + 1)
        counts: dict[str, dict[str, int]] = defaultdict(dict)
        for sort, choice, count in rows:
            counts[sort][choice] = count
        seqs = [seq for _, seq in found[:limit]]
        return Stretch(
            cards=cards_of(connection, seqs, zone) if seqs else [],
            total=counts.pop("total", {}).get("", 0),
            counts={sort: counts[sort] for sort in ("site", "kind", "tag", "rule")},
            rules={seq: [name for name in hits if seq in hits[name]] for seq in seqs},
            next=found[limit - 1] if len(found) > limit > 0 else None,
            last_seq=last_seq,
            is_still_checking=not self.rule_index.covers(watches, last_seq),
        )

    def every(
        self,
        connection: Connection,
        schedule: Schedule | None,
        wanted: InboxFilter,
        column: Literal["seq", "page_id"] = "seq",
    ) -> list[int]:
        """The `seq` of all the events that pass, or the ids of their pages."""
        return queries.passing(connection, self._choice(connection, schedule, wanted), column)

    def _choice(
        self, connection: Connection, schedule: Schedule | None, wanted: InboxFilter
    ) -> EventChoice:
        hits = self.rule_index.hits(schedule.watches if schedule else ())
        for name in (name for name in wanted.rules if name not in hits):
            raise UsageError(f'no watch rule is called "{name}"')
        return queries.choice(
            {seq for name in wanted.rules for seq in hits[name]} if wanted.rules else None,
            self._muted_pages(connection, schedule),
            show=wanted.show,
            sites=list(wanted.sites),
            kinds=list(wanted.kinds),
            tags=list(wanted.tags),
            every_kind=bool(wanted.rules) or wanted.show in ("starred", "noted"),
            since=-math.inf if wanted.since is None else wanted.since,
            until=math.inf if wanted.until is None else wanted.until,
            after=wanted.after,
            through=2**62 if wanted.through is None else wanted.through,
        )

    def _muted_pages(self, connection: Connection, schedule: Schedule | None) -> frozenset[int]:
        """The ids of the muted pages. Only those that have come or moved are tried again."""
        if not (sites := [site.name for site in muting_sites(schedule)]):
            return frozenset()
        with self._lock:
            known_for, seq, known = self._muted
            seq, muted = (seq, set(known)) if known_for is schedule else (0, set())
            rows = queries.identities_after(connection, seq, sites)
            former = former_addresses(connection) if rows else {}
            for _, page_id, site, url in rows:
                is_now = is_muted(schedule, site, url, former.get(page_id, ()))
                (muted.add if is_now else muted.discard)(page_id)
            self._muted = schedule, rows[-1][0] if rows else seq, frozenset(muted)
            return self._muted[2]
