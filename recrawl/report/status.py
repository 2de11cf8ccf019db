"""`recrawl status` as text."""

import io
from contextlib import suppress
from pathlib import Path

from recrawl.durations import format_duration
from recrawl.report.health import Health, LastRun, SiteHealth
from recrawl.report.plain import counted, format_size, format_time
from recrawl.report.tables import write_table
from recrawl.store.reader import Table

_COLUMNS = (
    *("site", "live", "pending", "troubled", "removed", "new 24h", "changes 24h"),
    *("fresh (est.)", "budget a day", "next visit"),
)


def disk_used(data: Path) -> int:
    total = 0
    for file in data.iterdir():
        with suppress(FileNotFoundError):  # a run's journal, just now removed
            total += file.stat().st_size
    return total


def status_text(health: Health, data: Path, now: float) -> str:
    out = io.StringIO()
    out.write(f"{data} ({format_size(disk_used(data))})\n")
    if health.last_run:
        out.write(f"{_last_run(health.last_run, now)}\n")
    if health.sites:
        out.write("\n")
        write_table(Table(_COLUMNS, [_row(site, now) for site in health.sites]), out)
    out.write("\n")
    # The note on a budget that is short holds its advice.
    calm = (site for site in health.sites if site.advice and not site.short)
    for name, site in {"Shared budget" if s.shared else s.site: s for s in calm}.items():
        out.write(f"{name}: {site.advice}.\n")
    for problem in health.problems:
        out.write(f"{'PROBLEM' if problem.serious else 'Note'}: {problem.message}\n")
    return out.getvalue() + ("" if health.problems else "All is well.\n")


def _last_run(run: LastRun, now: float) -> str:
    ago = format_duration(max(0.0, now - run.started_at.timestamp()))
    counts = (
        f"{counted(run.visits, 'visit')}, {run.new:,} new, {run.changed:,} changed, "
        f"{run.blocked:,} blocked, {counted(run.errors, 'error')}"
    )
    ending = "" if run.finished_at else "; still running, or killed"
    if run.stopped_by:
        ending = f"; stopped by {run.stopped_by.replace('_', ' ')}"
    return f"Run {run.run_id} began {format_time(run.started_at)}, {ago} ago: {counts}{ending}"


def _row(site: SiteHealth, now: float) -> tuple[object, ...]:
    fresh, due = site.expected_freshness, site.next_visit_at
    budget = f"{site.budget_per_day:,}{' shared' if site.shared else ''}"
    next_visit = due and ("due" if due.timestamp() <= now else format_time(due))
    return (
        *(site.site, site.live, site.pending, site.troubled, site.removed),
        *(site.new_pages, site.changes),
        None if fresh is None else f"{fresh:.0%}",
        budget + (", short" if site.short else ""),
        "paused" if site.paused else next_visit,
    )
