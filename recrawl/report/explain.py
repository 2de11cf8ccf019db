"""One page's schedule, and the reasons for it, as text."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from recrawl.durations import DAY_S, format_duration
from recrawl.model.page import Page, Queue
from recrawl.moments import local
from recrawl.policy.explanation import Explanation, Prior
from recrawl.report.plain import counted, format_time

_WINDOWS_SHOWN = 5
_TIMES = ("_at", "start", "end")


def explanation_text(
    page: Page, explanation: Explanation | None, policy: str, now: float, *, paused: bool = False
) -> str:
    lines = [("Status", ", ".join(filter(None, (page.status, page.kind, "seed" * page.seed))))]
    if explanation:
        lines += [*_evidence(explanation), *_estimate(explanation)]
    if paused:
        lines.append(("Next visit", "none while its site is paused"))
    elif explanation and explanation.priority is not None and page.queue is Queue.REVISIT:
        lines += _plan(explanation, policy, now)
    else:
        lines += _unplanned(page, now)
    heading = [page.url, *filter(None, [page.title]), ""]
    return "\n".join([*heading, *(f"{label:<12}{text}" for label, text in lines)])


def explanation_values(page: Page, explanation: Explanation | None) -> dict[str, object]:
    """The explanation as plain values, for JSON."""

    def with_times(items: Iterable[tuple[str, Any]]) -> dict[str, object]:
        return {
            name: local(value, None) if value and name.endswith(_TIMES) else value
            for name, value in items
        }

    stored = (
        (name, getattr(page.condition, name)) for name in ("status", "reason", "next_visit_at")
    )
    return with_times([("url", page.url), *stored]) | {
        "estimate": explanation and asdict(explanation, dict_factory=with_times)
    }


def _evidence(found: Explanation) -> Iterator[tuple[str, str]]:
    if found.first_visit_at is None or found.last_visit_at is None:
        return
    if not found.revisits:
        yield "Evidence", f"none yet: first fetched {_time(found.first_visit_at)}"
        return
    span = f"from {_time(found.first_visit_at)} to {_time(found.last_visit_at)}"
    revisits = counted(found.revisits, "revisit")
    yield "Evidence", f"{found.changes:,} of {revisits} found a change, {span}"
    for window in found.windows[:_WINDOWS_SHOWN]:
        start, end = _time(window.start), _time(window.end)
        when = f"at {end}" if window.exact or start == end else f"between {start} and {end}"
        yield "", f"changed {when}"


def _estimate(found: Explanation) -> Iterator[tuple[str, str]]:
    prior, forecast = found.prior, found.forecast
    yield "Prior", _rates(prior.rate_per_day, prior.rate_low, prior.rate_high)
    yield "", _source(prior)
    yield "Rate", _rates(forecast.rate_per_day, forecast.rate_low, forecast.rate_high)
    if found.age_multiplier > 1.1:
        yield "", f"at its age, {found.age_multiplier:,.1f} times that of an old page on this site"
    if found.changes and found.restless > 0.7:
        yield "", "its rate seems to vary, so recent visits count for most"
    trust, covered = f"{found.hint_trust:.0%}", f"{found.covered:.0%}"
    if found.hint:
        yield "Hints", f"a {found.hint} says that it has changed, and is believed {trust}"
    elif found.covered:
        yield "Hints", f"the list that dates it is trusted to tell of {covered} of changes"


def _plan(found: Explanation, policy: str, now: float) -> Iterator[tuple[str, str]]:
    yield "Now", f"{found.change_chance:.0%} likely to have changed since the last visit"
    priority, price = f"{found.priority:,.1f}", f"{found.price:,.1f}"
    yield "", f"priority {priority} under {policy}; the going price is {price}"
    yield "Next visit", _when(found.forecast.next_visit_at, now)
    yield "", found.forecast.reason


def _unplanned(page: Page, now: float) -> Iterator[tuple[str, str]]:
    if page.queue is Queue.NEW:
        yield "Next visit", "it waits its turn for a first fetch"
    else:
        at = page.condition.next_visit_at
        yield "Next visit", "none is planned" if at is None else _when(at, now)
    if page.condition.reason:
        yield "", page.condition.reason


def _source(prior: Prior) -> str:
    kind, *place = prior.group
    if not prior.pages:
        return f"built in for any {kind}, until revisits have taught more"
    pages = counted(prior.pages, f"{kind} page")
    where = "/".join(part.strip() for part in place if part).replace("/0", "/*")
    return f"learned from {pages} " + (f"in {where}" if where else "on other sites")


def _rates(mean: float, low: float, high: float) -> str:
    every = format_duration(DAY_S / mean)
    interval = f"90% interval {_rate(low)} to {_rate(high)}"
    return f"{_rate(mean)} changes a day, or one in {every} ({interval})"


def _rate(per_day: float) -> str:
    return f"{per_day:,.0f}" if per_day >= 10 else f"{per_day:.2g}" if per_day >= 1e-4 else "0"


def _when(at: float, now: float) -> str:
    if at <= now:
        return f"at the next run; it has been due since {_time(at)}"
    return f"{_time(at)}, in {format_duration(at - now)}"


def _time(at: float) -> str:
    return format_time(local(at, None))
