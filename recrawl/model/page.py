"""What is known about one page between visits. store/rows.py says how it is stored."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum

from recrawl.model.document import Doubt, Kind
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
class Provenance:
    """How a page was found."""

    found_via: str
    first_seen_at: float
    found_on: str | None = None
    guessed: bool = False  # a source that no page led to: a sitemap at its usual address, say
    backlog: bool = False  # it existed before its source was watched


@dataclass(frozen=True)
class Ranking:
    """Where a page stands in the frontier."""

    standing: Standing = Standing()  # noqa: RUF009 (it is frozen)
    tier: Tier = Tier.LINKED
    rank: float = 0.0  # within the tier, highest first


@dataclass(frozen=True)
class Claims:
    """What sitemaps and feeds say of a page or, if it is one of those, what it says of others."""

    listed_in: str | None = None
    changefreq: str | None = None
    priority: float | None = None
    vouches_for: int = 0
    scroll_s: float | None = None


@dataclass(frozen=True)
class Latest:
    """A page's latest version, and the visits that showed it."""

    version: int = 0
    text_hash: str | None = None
    body_hash: str | None = None  # `Response.mark_of` the last body that showed this text
    canonical_url: str | None = None
    fields: tuple[tuple[str, str], ...] = ()
    validators: Validators | None = None
    settings_key: str | None = None  # of the scope and rules under which it was last read
    confirmed_at: float | None = None  # the last visit that showed this text, or a 304
    read_at: float | None = None  # the last one that did so with a body
    changed_at: float | None = None  # when this version was first seen
    trail: tuple[str, ...] = ()  # marks of the texts of recent visits, to see flapping
    variants: tuple[str, ...] = ()  # marks of the texts that it alternates between
    displaced: tuple[str, ...] = ()  # marks of what its last edits took away, to see a revert
    old_copies: int = 0  # visits in a row at which a cache showed an earlier text
    paywalled: bool = False
    paywall_reported: bool = False
    section: str | None = None
    declared_live: bool | None = None  # see Document
    doubt: Doubt | None = None  # as of the last reading
    rendered: bool | None = None  # True if this version was


@dataclass(frozen=True)
class Condition:
    """A page's status, and when it is visited. Only crawl/status.py makes a new one."""

    status: Status = Status.PENDING
    reason: str = ""  # for the status or, on a live page, for the time of the next visit
    reason_code: str | None = None
    last_visit_at: float | None = None
    next_visit_at: float | None = None
    failures: int = 0  # visits in a row that did not show the page
    missing_since: float | None = None
    removed_at: float | None = None
    resume_as: Status | None = None  # while the schedule excludes it, its status before
    alias_of: int | None = None
    merged_into: int | None = None  # its history now counts as that page's
    version_shift: int = 0  # what to add to its version numbers there


@dataclass(frozen=True)
class Estimate:
    """How often a page changes, and the scheduler's record of the looks and hints that say so."""

    rate_per_day: float | None = None
    rate_low: float | None = None
    rate_high: float | None = None
    rate_shape: float | None = None
    stale_chance: float | None = None  # that the copy was out of date at `estimated_at`
    covered: float | None = None  # the share of its changes that a list is trusted to tell of
    estimated_at: float | None = None
    memory: bytes = b""


@dataclass(frozen=True)
class Page:
    page_id: int
    url: str
    site: str
    provenance: Provenance
    seed: bool = False
    kind: Kind | None = None  # before the first fetch, what the link promised
    title: str | None = None
    published_at: float | None = None
    ranking: Ranking = Ranking()
    claims: Claims = Claims()
    latest: Latest = Latest()
    condition: Condition = Condition()
    estimate: Estimate = Estimate()

    @property
    def status(self) -> Status:
        return self.condition.status

    @property
    def version(self) -> int:
        """The number of its latest version; 0 before the first."""
        return self.latest.version

    @property
    def depth(self) -> int:
        return self.ranking.standing.depth

    @property
    def queue(self) -> Queue | None:
        condition = self.condition
        if condition.status is Status.PENDING:
            return Queue.NEW
        if condition.status is Status.LIVE and not condition.failures:
            return Queue.REVISIT
        return None if condition.next_visit_at is None else Queue.RETRY

    @property
    def is_source(self) -> bool:
        """Whether it is visited chiefly for the pages that it leads to."""
        return self.kind in SOURCE_KINDS
