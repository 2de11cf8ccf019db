"""What is known about one page between visits."""

from dataclasses import dataclass, field
from enum import IntEnum, StrEnum

from recrawl.model.document import Kind
from recrawl.model.link import Standing

SOURCE_KINDS = (Kind.LISTING, Kind.FEED, Kind.SITEMAP)


class Status(StrEnum):
    PENDING = "pending"
    LIVE = "live"
    REMOVED = "removed"
    BLOCKED = "blocked"
    FAILING = "failing"
    EXCLUDED = "excluded"
    ALIAS = "alias"
    RETIRED = "retired"


class Queue(StrEnum):
    NEW = "new"  # never fetched: taken in frontier order
    REVISIT = "revisit"  # healthy: the policy chooses
    RETRY = "retry"  # anything else with a next visit: taken when that time comes


class Tier(IntEnum):
    """Pending pages are fetched tier by tier."""

    SOURCE = 0  # seeds, feeds and a site's top sitemaps
    DATED = 1  # newest first
    LINKED = 2  # in the site's frontier order
    UNDATED = 3  # entries of sitemaps and feeds
    ARCHIVE = 4  # undated sitemaps in the middle of a long index


@dataclass(frozen=True)
class Validators:
    """Header values are decoded as Latin-1, which gives back the very bytes when sent."""

    url: str  # the address that issued them, and the only one that is sent them
    etag: str | None = None
    last_modified: str | None = None


@dataclass(frozen=True)
class Page:
    """Each field but `memory` is a column of `log.pages`, from which working state is rebuilt."""

    page_id: int
    url: str
    site: str
    found_via: str
    first_seen_at: float
    status: Status = Status.PENDING
    reason: str = ""  # for the status or, on a live page, for the time of the next visit
    kind: Kind | None = None  # before the first fetch, what the link promised
    title: str | None = None

    # How it was found.
    found_on: str | None = None
    seed: bool = False
    guessed: bool = False  # the usual address of a sitemap, which nothing linked to
    backlog: bool = False  # it existed before its source was watched
    standing: Standing = field(default_factory=Standing)
    tier: Tier = Tier.LINKED
    rank: float = 0.0  # within the tier, highest first
    published_at: float | None = None

    # What sitemaps and feeds say of it or, for one of those, what it says of others.
    listed_in: str | None = None
    changefreq: str | None = None
    priority: float | None = None
    vouches_for: int = 0
    scroll_s: float | None = None
    settings_key: str | None = None  # of the scope and rules under which it was last read

    # The stored copy.
    version: int = 0
    text_hash: str | None = None
    body_hash: str | None = None  # of the last body that showed this text
    canonical_url: str | None = None
    fields: tuple[tuple[str, str], ...] = ()
    validators: Validators | None = None
    last_visit_at: float | None = None
    confirmed_at: float | None = None  # the last visit that showed this text, or a 304
    read_at: float | None = None  # the last one that did so with a body
    changed_at: float | None = None  # when this version was first seen
    trail: tuple[str, ...] = ()  # marks of the texts of recent visits, to see flapping
    variants: tuple[str, ...] = ()  # marks of the texts that it alternates between
    paywalled: bool = False
    paywall_reported: bool = False

    # Trouble.
    failures: int = 0  # visits in a row that did not show the page
    missing_since: float | None = None
    removed_at: float | None = None
    resume_as: Status | None = None  # while the schedule excludes it, its status before

    # Identity.
    alias_of: int | None = None
    merged_into: int | None = None  # its history now counts as that page's
    version_shift: int = 0  # what to add to its version numbers there

    # The next visit.
    next_visit_at: float | None = None
    rate_per_day: float | None = None
    rate_low: float | None = None
    rate_high: float | None = None
    rate_shape: float | None = None
    memory: bytes = b""  # the scheduler's

    reason_code: str | None = None  # what programs test in place of the wording of `reason`

    @property
    def queue(self) -> Queue | None:
        if self.status is Status.PENDING:
            return Queue.NEW
        if self.status is Status.LIVE and not self.failures:
            return Queue.REVISIT
        return None if self.next_visit_at is None else Queue.RETRY

    @property
    def is_source(self) -> bool:
        """Whether it is visited chiefly for the pages that it leads to."""
        return self.kind in SOURCE_KINDS
