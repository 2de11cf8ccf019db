"""`recrawl run`."""

import shlex
import sys
from dataclasses import asdict
from pathlib import Path

import typer

from recrawl.cli.common import (
    AS_JSON,
    CONTACT,
    argument,
    flag,
    option,
    own_command,
    print_json,
    say,
    stop_on_signals,
    warn,
)
from recrawl.steps import step


def run(
    targets: list[str] = argument(
        "SCHEDULE.toml | URL...", "A schedule file, or addresses of pages, feeds and sitemaps."
    ),
    data: Path | None = option("DIR", "The data folder (default the schedule's, or recrawl-data)."),
    budget: int | None = option("N", "Fetches a day in all (default 1,000 for each site)."),
    limit: int | None = option("N", "At most N requests of any kind in this run."),
    visit_all: bool = flag("--all", "Visit every known page now, whatever is due or budgeted."),
    delay: str | None = option("SECONDS", "Least pause between requests to a host (default 1)."),
    depth: int | None = option("N", "Links away from a seed (default 3); 0 follows none."),
    timeout: str | None = option("SECONDS", "Deadline for one whole fetch (default 30)."),
    time_limit: str | None = option("DURATION", "Stop the run after this long (default 2h)."),
    render: str | None = option("WHEN", "Run pages' scripts: never (the default), auto or always."),
    contact: str | None = CONTACT,
    cluster: str | None = option(
        "ADDRESS", "Fetch and analyse on the workers of a Dask scheduler."
    ),
    snapshot: str | None = option("LABEL", "Crawl afresh from the seeds, and label the result."),
    size: int | None = option("N", "With --snapshot: its pages (default 1,000).", min=1),
    as_json: bool = AS_JSON,
) -> None:
    """Visit what is due, follow its links, and exit: made for cron.

    A flag wins over the schedule's key of the same name.
    """
    from recrawl.crawler import Crawler
    from recrawl.report.summary import summary_line

    crawler = Crawler(
        *targets,
        data=data,
        budget=budget,
        limit=limit,
        delay=delay,
        depth=depth,
        timeout=timeout,
        time_limit=time_limit,
        render=render,
        contact=contact,
        cluster=cluster,
    )
    with stop_on_signals() as stop, step("Visits") as progress, crawler:
        report = crawler.run(visit_all, snapshot=snapshot, size=size, stop=stop, progress=progress)
    for message in report.messages:
        warn(message)
    if as_json:
        print_json(asdict(report) | {"visits": report.visits})
    else:
        say(summary_line(report))
    if report.failure:
        warn(f"the run failed: {report.failure}")
        raise typer.Exit(1)
    if report.run_id == 1 and sys.stdout.isatty() and not as_json:
        digest = shlex.join([*own_command(), "digest", "--data", str(report.data)])
        warn(f"these are first versions. Run it again later, and `{digest}` shows what changed")
