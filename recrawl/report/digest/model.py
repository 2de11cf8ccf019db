"""What a digest holds. The JSON format is exactly these values."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, field, fields
from datetime import datetime

from recrawl.diff.marking import Excerpt
from recrawl.model.document import Detail
from recrawl.moments import Span


@dataclass(frozen=True, slots=True)
class Item:
    seq: int  # of the row of the history that it comes from
    page_id: int
    url: str
    site: str
    title: str
    span: Span
    significance: float | None  # of the part of the change that it tells; a new page has none
    tags: tuple[str, ...]
    _: KW_ONLY
    routine: bool = False  # it never leads: a live blog's posts or headline, a ticker's change
    anchor: str = ""  # its id in the HTML page, the same in every digest
    link: str | None = None  # to the change in the web interface
    page_link: str | None = None  # to its page there


@dataclass(frozen=True, slots=True)
class WatchHit(Item):
    rule: str
    term: str  # the words, the selector or the sort of detail
    event: str  # appeared or disappeared; for a detail, changed; for a pattern, ran out of time
    cause: str  # new, edit, details, listing or removed
    excerpts: tuple[Excerpt, ...]


@dataclass(frozen=True, slots=True)
class Removal(Item):
    reason: str
    text: str  # as last seen
    restored: bool  # it has come back since


@dataclass(frozen=True, slots=True)
class Rewrite(Item):
    version: int
    old_title: str
    notice_added: bool
    excerpt: Excerpt
    moved_from: str | None = None  # where the address followed the headline
    details: tuple[Detail, ...] = ()


@dataclass(frozen=True, slots=True)
class TextChange(Item):
    version: int
    number_changed: bool
    notice_added: bool
    words_changed: int
    excerpts: tuple[Excerpt, ...]
    details: tuple[Detail, ...] = ()


@dataclass(frozen=True, slots=True)
class DetailChange(Item):
    version: int
    details: tuple[Detail, ...]


@dataclass(frozen=True, slots=True)
class NewPage(Item):
    lead: str  # how its text begins


@dataclass(frozen=True, slots=True)
class Incident(Item):
    kind: str  # moved, restored, paywalled or alternating
    detail: str | None


@dataclass(frozen=True, slots=True)
class Changes:
    """The items of a digest while they are gathered, in the order of the history."""

    hits: list[WatchHit] = field(default_factory=list)
    removed: list[Removal] = field(default_factory=list)
    headlines: list[Rewrite] = field(default_factory=list)
    edits: list[TextChange] = field(default_factory=list)
    details: list[DetailChange] = field(default_factory=list)
    new: list[NewPage] = field(default_factory=list)
    live_updates: list[TextChange] = field(default_factory=list)
    listings: list[TextChange] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)

    def items(self) -> Iterator[Item]:
        return _items(self)

    def keeping(self, is_kept: Callable[[Item], bool]) -> "Changes":
        lists = (getattr(self, each.name) for each in fields(self))
        return Changes(*([item for item in items if is_kept(item)] for items in lists))


@dataclass(frozen=True, slots=True)
class Muted:
    """What would have been told, but for `mute`."""

    changes: int
    new: int
    pages: int


@dataclass(frozen=True, slots=True)
class BlindSpot:
    site: str | None  # None for the crawl as a whole
    serious: bool
    messages: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Totals:
    runs: int
    requests: int
    bytes: int
    suppressed: dict[str, int]  # visits that found only noise, by reason, commonest first
    listing_changes: int  # of front pages, feeds and sitemaps, that are not told one by one
    disk_bytes: int


@dataclass(frozen=True, slots=True)
class Period:
    """One step of the plots."""

    start: datetime
    end: datetime
    new: int
    edits: int
    headlines: int
    removed: int
    freshness: float | None  # an estimate: the mean after the runs of this period


@dataclass(frozen=True, slots=True)
class Digest:
    crawl_id: str
    data: str  # the folder
    since: datetime | None  # None from the beginning
    until: datetime
    last_seq: int
    ok: bool
    health: str
    alarms: tuple[str, ...]  # a short name for each serious problem
    hits: tuple[WatchHit, ...]
    removed: tuple[Removal, ...]
    headlines: tuple[Rewrite, ...]
    edits: tuple[TextChange, ...]
    details: tuple[DetailChange, ...]  # those that came with no edit
    new: tuple[NewPage, ...]
    backlog: dict[str, int]  # by site: first fetches of pages that are not news
    live_updates: tuple[TextChange, ...]
    listings: tuple[TextChange, ...]
    incidents: tuple[Incident, ...]
    notices: int  # of the blind spots' messages, those raised in this digest's time
    blind_spots: tuple[BlindSpot, ...]
    totals: Totals
    trend: tuple[Period, ...]
    leading: tuple[int, ...]  # the `seq`s of the changes that matter most, weightiest first
    muted: Muted
    sites: tuple[str, ...]  # those that it covers; all, if empty
    conditions: tuple[str, ...]  # what else its destination has chosen, in words

    def items(self) -> Iterator[Item]:
        return _items(self)

    @property
    def has_news(self) -> bool:
        return bool(self.notices) or any(self.items())


def _items(holder: Changes | Digest) -> Iterator[Item]:
    return (item for each in fields(Changes) for item in getattr(holder, each.name))
