"""When a host may be asked again. Pure: time and randomness are arguments."""

from dataclasses import replace

from recrawl.durations import DAY_S, HOUR_S, MINUTE_S
from recrawl.model.host import Pace
from recrawl.model.work import Response

# Mercator's rule: a server that took long to answer is left alone ten times as long.
RESPONSE_TIME_FACTOR = 10
MAX_ADAPTIVE_PAUSE_S = 30.0
FAILURES_BEFORE_BACKOFF = 5
FIRST_BACKOFF_S = 5 * MINUTE_S
MAX_BACKOFF_S = 12 * HOUR_S
MIN_RETRY_AFTER_S = 1.0
MAX_RETRY_AFTER_S = 30 * DAY_S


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
    wait_s = retry_after_s(response)
    refused = response.status == 429 or wait_s is not None
    pace = replace(pace, last_request_at=response.at, last_seconds=response.seconds)
    if not (failed or refused):
        return replace(pace, failures=0, backoffs=0, problem=None) if pace.problem else pace
    pace = replace(
        pace, failures=pace.failures + 1, problem=response.error or f"HTTP {response.status}"
    )
    if wait_s is not None:
        pace = replace(pace, paused_until=response.at + wait_s)
    if (refused and wait_s is None) or pace.failures >= max_failures:
        backoff_s = min(FIRST_BACKOFF_S * 2 ** min(pace.backoffs, 20), MAX_BACKOFF_S)
        until = response.at + backoff_s * (1 + jitter / 2)
        pace = replace(pace, backoff_until=until, backoffs=pace.backoffs + 1)
    return pace


def retry_after_s(response: Response) -> float | None:
    value = (response.header("retry-after") or "").strip()
    # Some caches add the header to every reply; it has a meaning only on a refusal.
    if not value or (response.status or 0) < 400 or response.status in (404, 410):
        return None
    try:
        wait_s = float(value)
    except ValueError:
        if (until := response.date("retry-after")) is None:
            return None
        # Against the server's own clock, which may differ from ours.
        wait_s = until - (response.date("date") or response.at)
    return min(max(MIN_RETRY_AFTER_S, wait_s), MAX_RETRY_AFTER_S)
