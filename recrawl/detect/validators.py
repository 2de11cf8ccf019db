"""Learning whether a host's ETags and Last-Modified dates tell the truth."""

from recrawl.durations import DAY_S
from recrawl.model.host import Trust
from recrawl.model.page import Latest, Validators
from recrawl.model.values import replace
from recrawl.model.work import Response

AUDIT_EVERY = 20
# Servers get mended. After this long without a lie, conditional requests are tried again.
PROBATION_S = 30 * DAY_S
_MIN_RIGHT_DATES = 3
_RIGHT_PER_WRONG = 5
_DATES_REMEMBERED = 200
_CLOCK_SLACK_S = 2.0


def validators_in(response: Response) -> Validators:
    return Validators(response.url, response.header("etag"), response.header("last-modified"))


def refreshed(validators: Validators, response: Response) -> Validators:
    """A 304 may bring newer validators, and need not repeat the old ones."""
    sent = validators_in(response)
    return Validators(
        validators.url, sent.etag or validators.etag, sent.last_modified or validators.last_modified
    )


def after_failure(validators: Validators | None, response: Response) -> Validators | None:
    """A server that chokes on its own validators would otherwise do so at every visit."""
    return None if response.status in (400, 412) else validators


def after_304(trust: Trust) -> Trust:
    return replace(trust, unaudited=trust.unaudited + 1)


def after_a_false_304(trust: Trust, response: Response) -> Trust:
    return replace(trust, false_304s=trust.false_304s + 1, lied_at=response.at)


def audit_is_due(trust: Trust) -> bool:
    # An uneven gap, or a host with twenty pages would have the same one audited every time.
    return trust.unaudited >= AUDIT_EVERY - trust.audits % 3


def after_body(
    trust: Trust, latest: Latest, response: Response, *, changed: bool, audit: bool
) -> Trust:
    """What a full response says of its host, once it is known whether the text had changed."""
    if audit:
        trust = replace(trust, audits=trust.audits + 1)
    old, new = latest.validators, validators_in(response)
    # Without a lie on record, a 200 under unmoved validators shows a server that checks for itself.
    stuck = trust.lied_at is not None and old == new and bool(new.etag or new.last_modified)
    if changed and audit and old == new:
        trust = after_a_false_304(trust, response)
    elif changed and stuck:
        trust = replace(trust, lied_at=response.at)
    elif trust.lied_at is not None and abs(response.at - trust.lied_at) > PROBATION_S:
        trust = replace(trust, lied_at=None, unaudited=AUDIT_EVERY)
    if old is None or not old.last_modified or not new.last_modified:
        return trust
    if _is_now(response):
        return _count(trust, now=1)
    moved = new.last_modified != old.last_modified
    if changed and moved and _edit_time(latest, response) is not None:
        return _count(trust, right=1)
    return _count(trust, wrong=1) if changed or moved else trust


def changed_at(trust: Trust, latest: Latest, response: Response) -> float | None:
    """When a change just seen was made, where the host has earned that belief."""
    believed = trust.dates == "truthful" and not _is_now(response)
    return _edit_time(latest, response) if believed else None


def _is_now(response: Response) -> bool:
    modified = response.date("last-modified")
    sent = response.date("date") or response.at
    return modified is not None and sent - modified <= _CLOCK_SLACK_S + response.seconds


def _edit_time(latest: Latest, response: Response) -> float | None:
    """Last-Modified on our clock, if it falls between the last look and this one."""
    modified = response.date("last-modified")
    if modified is None or latest.confirmed_at is None:
        return None
    at = response.at - (_server_time(response) - modified)
    inside = latest.confirmed_at - _CLOCK_SLACK_S <= at <= response.at
    return max(at, latest.confirmed_at) if inside else None


def _server_time(response: Response) -> float:
    """A cache should keep the origin's Date and count Age from it, but many put in their own."""
    date, age = response.date("date") or response.at, response.header("age") or ""
    age_s = float(age) if age.isdecimal() else 0.0
    return min(date, date + age_s, key=lambda time: abs(time - response.at))


def _count(trust: Trust, right: int = 0, wrong: int = 0, now: int = 0) -> Trust:
    right, wrong, now = trust.dates_right + right, trust.dates_wrong + wrong, trust.dates_now + now
    if right + wrong + now > _DATES_REMEMBERED:
        right, wrong, now = right // 2, wrong // 2, now // 2
    if right >= _MIN_RIGHT_DATES and right >= _RIGHT_PER_WRONG * (wrong + now):
        dates = "truthful"
    elif now > right + wrong:
        dates = "always_now"
    else:
        dates = "unreliable" if _RIGHT_PER_WRONG * wrong > right else "unknown"
    return replace(trust, dates=dates, dates_right=right, dates_wrong=wrong, dates_now=now)
