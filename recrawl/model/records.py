"""Rows of the history. Each class names its table, and its fields are that table's columns."""

from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

from recrawl.model.document import Detail, Edit, EditPlace


class Record:
    table: ClassVar[str]


class Outcome(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    NOT_MODIFIED = "not_modified"
    BLOCKED = "blocked"
    MISSING = "missing"
    ERROR = "error"

    @property
    def saw_the_page(self) -> bool:
        return self not in (Outcome.BLOCKED, Outcome.MISSING, Outcome.ERROR)


class Event(StrEnum):
    EDIT = "edit"
    DETAILS = "details"
    LISTING = "listing"
    MOVED = "moved"
    REMOVED = "removed"
    RESTORED = "restored"
    PAYWALLED = "paywalled"
    ALTERNATING = "alternating"


@dataclass(frozen=True)
class Visit(Record):
    table: ClassVar[str] = "visits"
    page_id: int
    run_id: int
    visited_at: float
    purpose: str
    outcome: Outcome
    reason: str
    http_status: int | None
    redirected_to: str | None
    etag: str | None
    last_modified: str | None
    bytes: int
    seconds: float
    error: str | None = None
    version: int | None = None  # the version that this visit showed to be current
    changed: bool | None = None  # as evidence of the rate
    changed_at: float | None = None
    suppressed: bool = False  # visible text differed, and `reason` says why that is no change
    reason_code: str | None = None  # what programs test in place of the wording of `reason`
    rendered: bool = False


@dataclass(frozen=True)
class Version(Record):
    table: ClassVar[str] = "versions"
    page_id: int
    version: int
    first_seen_at: float
    kind: str
    title: str
    text: str
    checksum: str  # of the title and text as stored; `text_hash` says which texts are the same
    text_hash: str
    simhash: int
    words: int
    extractor: str
    published_at: float | None
    modified_at: float | None
    author: str | None
    language: str | None
    noindex: bool
    noarchive: bool
    paywalled: bool
    body_hash: str
    content_type: str
    headers: tuple[tuple[str, str], ...]
    description: str | None = None
    section: str | None = None
    picture: str | None = None
    doubt: str | None = None
    served_hash: str | None = None  # of what the server sent, where `body_hash` is of a render


@dataclass(frozen=True)
class Change(Record):
    table: ClassVar[str] = "changes"
    page_id: int
    run_id: int
    kind: Event
    not_before: float
    detected_at: float
    version: int  # current once the event had happened
    title: str | None
    edit: Edit | None = None
    detail: str | None = None
    changed_at: float | None = None
    details: tuple[Detail, ...] = ()
    # These three are filled in as the change is stored.
    significance: float | None = None
    tags: tuple[str, ...] = ()
    places: tuple[EditPlace, ...] = ()


@dataclass(frozen=True)
class Alias(Record):
    table: ClassVar[str] = "aliases"
    page_id: int | None  # None ends an alias
    url: str
    reason: str
    found_at: float


@dataclass(frozen=True)
class Links(Record):
    table: ClassVar[str] = "links"
    page_id: int
    first_seen_at: float
    urls: str  # one a line
    anchors: str
    nofollow: tuple[bool, ...]


@dataclass(frozen=True)
class Lineup(Record):
    """The stories of a listing from the top down, each time that they are not as they were."""

    table: ClassVar[str] = "lineups"
    page_id: int
    seen_at: float
    urls: str  # one a line
    headlines: str


@dataclass(frozen=True)
class Field(Record):
    table: ClassVar[str] = "fields"
    page_id: int
    version: int
    seen_at: float
    name: str
    value: str


@dataclass(frozen=True)
class Duplicate(Record):
    table: ClassVar[str] = "duplicates"
    page_id: int
    other_id: int
    found_at: float
    similarity: float
    simhash_distance: int


@dataclass(frozen=True)
class Skipped(Record):
    table: ClassVar[str] = "skipped"
    site: str
    skipped_at: float
    found_on: str
    reason: str
    links: int
    examples: tuple[str, ...]


@dataclass(frozen=True)
class Notice(Record):
    table: ClassVar[str] = "notices"
    site: str
    noticed_at: float
    kind: str
    message: str
    url: str | None = None


@dataclass(frozen=True)
class SnapshotEntry(Record):
    table: ClassVar[str] = "snapshots"
    label: str
    page_id: int
    version: int
    visited_at: float


@dataclass(frozen=True)
class SiteMeasure(Record):
    table: ClassVar[str] = "measures"
    site: str
    run_id: int
    measured_at: float
    pages: int
    expected_freshness: float | None
    expected_age_hours: float | None
    revisits: int
    predicted_change_share: float | None
    observed_change_share: float | None
    pool: str
    budget_per_day: int
    credit: float
    short: bool
    overdue: int
    pending: int
    median_delay_s: float | None = None
    halving_budget: int | None = None
    halving_every_s: float | None = None
    paused: bool = False


@dataclass(frozen=True)
class Run(Record):
    """Logged when a run starts and again when it ends, so that a killed one shows."""

    table: ClassVar[str] = "runs"
    run_id: int
    started_at: float
    mode: str
    schedule: str | None
    expected_gap_s: float
    software: str
    finished_at: float | None = None
    requests: int | None = None
    stopped_by: str | None = None
    failure: str | None = None
