"""Every change of a page's status or next visit. Pure: each function returns the page after it."""

from typing import Any

from recrawl.config.settings import PageOptions
from recrawl.detect.trouble import Trouble
from recrawl.durations import DAY_S, HOUR_S, MINUTE_S
from recrawl.model.document import Kind
from recrawl.model.page import Condition, Page, Status
from recrawl.model.reasons import Code, Reason
from recrawl.model.records import Outcome
from recrawl.model.values import replace

CONFIRM_REMOVAL_S = 6 * HOUR_S
FAILING_AFTER = 3  # visits in a row
GIVE_UP_AFTER = 6  # visits to an address that has never shown a page
WATCH_REMOVED_S = 180 * DAY_S
# Two addresses with equal text may be placeholders that will part ways, so such an alias is looked
# at again after this long, and then ever more seldom.
RECHECK_COPY_S = 7 * DAY_S
_FIRST_RETRY_S = 15 * MINUTE_S
_FIRST_WALL_RETRY_S = HOUR_S
_MAX_SEED_RETRY_S = 6 * HOUR_S
_OLD = Reason(Code.OLD, "an old article that has stopped changing")
_OLDER_PAGE = Reason(Code.UNWANTED, "an older page of a feed, read when entries were missed")


# After a visit


def seen(page: Page, at: float, options: PageOptions) -> Page:
    """Live, and waiting for the policy to give it a next visit; or retired, if old and still."""
    ages = page.kind in (Kind.ARTICLE, Kind.PDF, Kind.OFFICE, Kind.SITEMAP)
    dated = ages and page.published_at is not None
    page = replace(page, condition=Condition(Status.LIVE, last_visit_at=at))
    if dated and not page.seed and at - (page.latest.changed_at or at) >= options.retire_after_s:
        return _set(page, _OLD, status=Status.RETIRED)
    if page.kind is Kind.FEED and page.provenance.guessed and not page.seed:
        return _set(page, _OLDER_PAGE, status=Status.RETIRED)
    return page


def troubled(
    page: Page, trouble: Trouble, at: float, options: PageOptions, *, is_removal: bool
) -> Page:
    """After a visit that did not show the page. Each further one waits four times as long."""
    before = page.condition
    status, failures, missing_since = before.status, before.failures + 1, before.missing_since
    first_s = _FIRST_WALL_RETRY_S if trouble.outcome is Outcome.BLOCKED else _FIRST_RETRY_S
    wait_s, removed_at = first_s * 4 ** min(failures - 1, 10), before.removed_at
    if trouble.outcome is Outcome.MISSING and page.version:
        missing_since, removed_at = missing_since or at, at if is_removal else removed_at
        wait_s = missing_since + CONFIRM_REMOVAL_S - at
    elif trouble.outcome is Outcome.BLOCKED:
        status = Status.BLOCKED
    elif failures >= FAILING_AFTER or not page.version:
        status = Status.FAILING
    if removed_at is not None:
        status, wait_s = Status.REMOVED, max(DAY_S, at - removed_at)
    elif status in (Status.EXCLUDED, Status.RETIRED):
        status = Status.LIVE
    longest_s = _MAX_SEED_RETRY_S if page.seed else options.max_interval_s
    page = _set(
        page,
        trouble.reason,
        status=status,
        last_visit_at=at,
        next_visit_at=at + max(min(wait_s, longest_s), options.min_interval_s),
        failures=failures,
        missing_since=missing_since,
        removed_at=removed_at,
    )
    return page if page.seed else _unless_hopeless(page, trouble, at)


def _unless_hopeless(page: Page, trouble: Trouble, at: float) -> Page:
    """Stop visiting a dead link, a wrong guess at a sitemap, or a page that went long ago."""
    if page.version:
        is_long_gone = at - (page.condition.removed_at or at) > WATCH_REMOVED_S
        return _set(page, next_visit_at=None) if is_long_gone else page
    if trouble.final:
        return _set(page, status=Status.EXCLUDED, next_visit_at=None)
    may_be_there = trouble.outcome is Outcome.BLOCKED or trouble.reason.code is Code.NO_RENDERS_LEFT
    is_dead = page.condition.failures >= GIVE_UP_AFTER and not may_be_there
    if is_dead or (page.provenance.guessed and trouble.reason.code is not Code.NO_RESPONSE):
        return _set(page, status=Status.RETIRED, next_visit_at=None)
    return page


def cut_off(page: Page, reason: Reason, at: float, since: float, options: PageOptions) -> Page:
    """Its site has been gone since `since`. The wait to confirm its own removal begins again."""
    longest_s = _MAX_SEED_RETRY_S if page.seed else options.max_interval_s
    wait_s = max(min(at - since, longest_s), options.min_interval_s)
    failures = max(page.condition.failures + 1, FAILING_AFTER)
    page = _set(page, reason, status=Status.FAILING, failures=failures, missing_since=None)
    return _set(page, last_visit_at=at, next_visit_at=at + wait_s)


def refused(page: Page, reason: Reason, at: float) -> Page:
    """The host asked for a pause. That is nothing against the page, which stays due."""
    due_at = None if page.status is Status.PENDING else at
    return _set(page, reason, failures=page.condition.failures + 1, next_visit_at=due_at)


def excluded(page: Page, reason: Reason, until: float | None = None) -> Page:
    """By robots.txt or by its own directives. `until` is when to look again."""
    return _set(page, reason, status=Status.EXCLUDED, next_visit_at=until)


# Addresses of other pages


def aliased(page: Page, original: Page, how: str, at: float | None, due_at: float | None) -> Page:
    """`at` is when it was fetched, if it was, and `due_at` when to see if the two have parted."""
    return _set(
        replace(page, seed=False),
        Reason(Code.COPY, f"a copy of {original.url} ({how})"),
        status=Status.ALIAS,
        alias_of=original.page_id,
        failures=0,
        last_visit_at=at or page.condition.last_visit_at,
        next_visit_at=due_at,
    )


def alias_troubled(page: Page, trouble: Trouble, at: float) -> Page:
    due_at = None if trouble.outcome is Outcome.MISSING else at + RECHECK_COPY_S
    return _set(page, last_visit_at=at, next_visit_at=due_at)


def dissolved(page: Page, into: Page, version_shift: int) -> Page:
    """An alias whose history counts as that of `into`."""
    return _set(
        replace(page, seed=False),
        status=Status.ALIAS,
        alias_of=into.page_id,
        merged_into=into.page_id,
        version_shift=version_shift,
        next_visit_at=None,
    )


# Between visits


def scheduled(page: Page, at: float, why: str) -> Page:
    """A live page, with the next visit that the policy gives it."""
    return _set(page, next_visit_at=at, reason=why, reason_code=None)


def due(page: Page, now: float) -> Page:
    """A troubled page, to be tried again at once."""
    return _set(page, next_visit_at=now)


def revived(page: Page) -> Page:
    """A page that was given up on, wanted after all."""
    return _set(page, status=Status.LIVE if page.version else Status.PENDING)


def suspended(page: Page, why: str) -> Page:
    """Excluded for as long as the schedule does not want it."""
    resume_as = page.condition.resume_as or page.status
    return _set(excluded(page, Reason(Code.UNWANTED, why)), resume_as=resume_as)


def resumed(page: Page, now: float) -> Page:
    """As it was before `suspended`, and due at once. A seed also comes out of retirement."""
    status = page.condition.resume_as
    if page.seed and (status or page.status) is Status.RETIRED:
        status = revived(page).status
    if status is None:
        return page
    due_at = None if status in (Status.PENDING, Status.RETIRED) else now
    return _set(
        page, status=status, resume_as=None, reason="", reason_code=None, next_visit_at=due_at
    )


def rewound(page: Page, now: float) -> Page:
    """A page last visited under a wrong clock: due at once, as a retry, and not retired for age."""
    if page.condition.reason_code == Code.OLD and page.status is Status.RETIRED:
        page = revived(page)
    condition = page.condition
    is_watched = page.status in (Status.LIVE, Status.REMOVED) or condition.next_visit_at
    return _set(
        page,
        last_visit_at=None,
        next_visit_at=now if is_watched else None,
        failures=max(1, condition.failures),
        missing_since=condition.missing_since and now,
        removed_at=condition.removed_at and now,
    )


def _set(page: Page, why: Reason | None = None, /, **changes: Any) -> Page:
    if why:
        changes |= {"reason": why.text, "reason_code": why.code}
    return replace(page, condition=replace(page.condition, **changes))
