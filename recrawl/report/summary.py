"""A run in one line."""

from recrawl.durations import format_duration
from recrawl.model.report import RunReport
from recrawl.report.plain import counted, format_size, format_time

_STOPS = {
    "limit": "stopped at the request limit",
    "time_limit": "stopped at the time limit",
    "signal": "stopped on request",
}


def summary_line(report: RunReport) -> str:
    if report.visits:
        outcomes = ", ".join(
            f"{count:,} {name.replace('_', ' ')}" if name != "error" else counted(count, name)
            for name, count in report.outcomes.items()
            if count
        )
        took = f"{format_duration(report.seconds)}, {format_size(report.bytes)}"
        parts = [f"{counted(report.visits, 'visit')} ({took}): {outcomes}"]
    else:
        held_back = report.requests or report.pending or report.budget_short or report.messages
        parts = ["no page visited" if held_back else "nothing was due"]
        if report.next_visit_at and not held_back:
            parts.append(f"the next visit is at {format_time(report.next_visit_at)}, or with --all")
    # Edits, details and listings are the "changed" of the outcomes.
    counted_already = ("edit", "details", "listing")
    others = {kind: n for kind, n in report.events.items() if kind not in counted_already}
    if others:
        parts.append(", ".join(f"{count:,} {kind}" for kind, count in others.items()))
    if report.pending:
        parts.append(f"{counted(report.pending, 'page')} yet to be fetched")
    if len(report.advice) > 1:
        parts.append(f"{len(report.advice):,} budgets are short: see `recrawl status`")
    elif report.budget_short:
        parts.append(": ".join(("the budget is short", *report.advice)))
    if len(paused := report.paused) > 1:
        parts.append(f"{len(paused):,} sites are paused")
    elif paused:
        parts.append(f"{paused[0]} is paused")
    if report.stopped_by:
        parts.append(_STOPS[report.stopped_by])
    return f"{report.data}: {'; '.join(parts)}"
