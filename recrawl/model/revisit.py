"""What the crawler tells the scheduler, and what it gets back."""

from dataclasses import dataclass

from recrawl.durations import format_duration
from recrawl.model.document import Kind
from recrawl.model.values import frozen


def policy_name(policy: object) -> str:
    """The stored name of a schedule's policy. For one given as an object, it is `<Class>`."""
    return policy if isinstance(policy, str) else f"<{type(policy).__name__}>"


@frozen
class Observation:
    """One look at a page. The first fetch, errors and walls have `changed=None`."""

    at: float
    changed: bool | None
    seen: bool = True  # False for errors and walls: the next look still spans this one
    changed_at: float | None = None  # when the latest change happened, where a host tells truly


@frozen
class Hint:
    """What a sitemap, feed or listing says about a page that has been fetched before."""

    at: float
    source: str  # sitemap, feed or teaser
    modified_at: float | None = None  # the time it claims, where it gives one


@frozen
class Unlisted:
    """A page has left the sitemap or feed that dated it, which told of no change until `at`."""

    at: float
    source: str


@frozen
class Tracked:
    """A page as the scheduler sees it."""

    page_id: int
    url: str
    site: str
    kind: Kind
    seed: bool
    weight: float  # importance; 1 is ordinary
    born_at: float | None  # publication time; None when the page's age is unknown
    min_interval_s: float
    max_interval_s: float
    memory: bytes  # the scheduler's own record of the page's observations and hints
    listed_in: str | None = None  # sitemap or feed, while one lists the page with a date
    vouches_for: int = 0  # for a sitemap or feed: how many dated pages it lists
    scroll_s: float | None = None  # for a feed: how long an entry stays in it
    changefreq: str | None = None
    priority: float | None = None
    section: str | None = None  # as the page declares it
    max_interval_is_set: bool = True  # by the user; the default one gives way for old stories
    signpost: bool = False  # a feed, sitemap or listing whose links are followed


@dataclass(frozen=True)
class Wake:
    """One run's chance to spend one budget."""

    now: float
    next_in_s: float  # expected time to the next run; zero when unknown
    pool: str  # names the budget, since each has its own going price
    budget_per_day: float  # for revisits
    credit: float  # revisits that may be made now
    pages: int  # on this budget, including any that were not offered to the planner


@dataclass(frozen=True)
class Plan:
    page_ids: tuple[int, ...]  # to visit now, most valuable first
    short: bool  # pages that are worth a visit are left waiting, as is usual on a busy site
    overdue: int = 0  # pages left past their maximum interval


@frozen
class Forecast:
    rate_per_day: float  # posterior mean
    rate_low: float  # 90% credible interval
    rate_high: float
    rate_shape: float  # k such that (1 + rate * days / k) ** -k is the chance of no change ahead
    stale_chance: float  # that the stored copy is out of date already
    covered: float  # the share of its changes that a list is trusted to tell of
    next_visit_at: float
    reason: str  # why the next visit is when it is, in a few words


@dataclass(frozen=True)
class Advice:
    """The delay that a budget gives, and what would halve it, if anything would."""

    median_delay_s: float
    halving_budget: int | None = None  # fetches a day
    halving_every_s: float | None = None  # the time between runs, where that must change too
    urgent: bool = False  # the delay does harm, and the budget is its cause

    def text(self, budget_per_day: int) -> str:
        delay = f"half of changes are found within about {format_duration(self.median_delay_s)}"
        means = []
        if self.halving_every_s:
            means.append(f"running every {format_duration(self.halving_every_s)}")
        if (self.halving_budget or 0) > budget_per_day:
            means.append(f"a budget of {self.halving_budget:,}")
        return delay + (f"; {' with '.join(means)} would halve that" if means else "")


@dataclass(frozen=True)
class Freshness:
    """Estimates over a set of pages at one instant."""

    expected_freshness: float  # share of stored copies that are current
    expected_age_hours: float  # mean time since a copy went out of date, zero where it has not
