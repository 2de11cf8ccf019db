"""When a host may be asked again. Pure: time and randomness are arguments."""

from recrawl.durations import DAY_S, HOUR_S, MINUTE_S
from recrawl.model.host import Pace
from recrawl.model.values import replace
from recrawl.model.work import REDIRECTS, Response

# Mercator's rule: a server that took long to answer is left alone ten times as long.
RESPONSE_TIME_FACTOR = 10
MAX_ADAPTIVE_PAUSE_S = 30.0
FAILURES_BEFORE_BACKOFF = 5
FIRST_BACKOFF_S = 5 * MINUTE_S
MAX_BACKOFF_S = 12 * HOUR_S
MIN_RETRY_AFTER_S = 1.0
MAX_RETRY_AFTER_S = 30 * DAY_S
_TOO_MANY_REQUESTS = "HTTP 429"


def joint(own: Pace, twin: Pace) -> Pace:
    """The pace that a host must keep, given that of its `www.` twin on the same server.

    The twin's failures are not shared: often only one of the two names works.
    """
    if not twin.last_request_at:
        return own
    twins_backoff = twin.backoff_until if twin.problem == _TOO_MANY_REQUESTS else 0.0
    latest = max(own, twin, key=lambda pace: pace.last_request_at)
    pace = replace(
        own,
        last_request_at=latest.last_request_at,
        last_seconds=latest.last_seconds,
        crawl_delay_s=max(own.crawl_delay_s, twin.crawl_delay_s),
        paused_until=max(own.paused_until, twin.paused_until),
        backoff_until=max(own.backoff_until, twins_backoff),
    )
    return pace if held_until(pace) == held_until(own) else replace(pace, problem=twin.problem)


def merged(one: Pace, other: Pace) -> Pace:
    """Two workers' accounts of one host: the later, under the longer hold of either."""
    return replace(
        max(other, one, key=lambda pace: pace.last_request_at),
        paused_until=max(one.paused_until, other.paused_until),
        backoff_until=max(one.backoff_until, other.backoff_until),
    )


def pause_s(pace: Pace, delay_s: float) -> float:
    adaptive_s = min(RESPONSE_TIME_FACTOR * pace.last_seconds, MAX_ADAPTIVE_PAUSE_S)
    return max(delay_s, adaptive_s if delay_s else 0.0, pace.crawl_delay_s)


def held_until(pace: Pace) -> float:
    return max(pace.paused_until, pace.backoff_until)


def ready_at(pace: Pace, delay_s: float) -> float:
    return max(pace.last_request_at + pause_s(pace, delay_s), held_until(pace))


def after(
    pace: Pace, response: Response, *, failed: bool, max_failures: int, jitter: float
) -> Pace:
    """The pace once `response` has come. `jitter` is between 0 and 1."""
    wait_s, refused = retry_after_s(response), is_refusal(response)
    pace = replace(pace, last_request_at=response.at, last_seconds=response.seconds)
    if wait_s is not None:
        pace = replace(pace, paused_until=response.at + wait_s)
    if not (failed or refused):
        return replace(pace, backoffs=0, failures=0, problem=None)
    problem = response.error or f"HTTP {response.status}"
    pace = replace(pace, failures=pace.failures + 1, problem=problem)
    if (refused and wait_s is None) or pace.failures >= max_failures:
        backoff_s = min(FIRST_BACKOFF_S * 2 ** min(pace.backoffs, 20), MAX_BACKOFF_S)
        until = response.at + backoff_s * (1 + jitter / 2)
        pace = replace(pace, backoff_until=until, backoffs=pace.backoffs + 1)
    return pace


def is_refusal(response: Response) -> bool:
    """Whether the host asks for a pause in place of an answer."""
    status = response.status or 0
    return status == 429 or (status >= 400 and retry_after_s(response) is not None)


def retry_after_s(response: Response) -> float | None:
    """Some caches put the header, often as 0, on every reply of their own: that means nothing."""
    status = response.status or 0
    if (status < 400 and status not in REDIRECTS) or status in (404, 410):
        return None
    try:
        wait_s = float(response.header("retry-after") or "")
    except ValueError:
        if (until := response.date("retry-after")) is None:
            return None
        # Against the server's own clock, which may differ from ours.
        wait_s = until - (response.date("date") or response.at)
    if wait_s <= 0 and status not in (429, 503):
        return None
    # A redirect is not kept between runs, so its wait must fit in this one.
    longest_s = MAX_ADAPTIVE_PAUSE_S if status in REDIRECTS else MAX_RETRY_AFTER_S
    return min(max(MIN_RETRY_AFTER_S, wait_s), longest_s)
