"""`recrawl run`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from recrawl.cli.common import (
    ContactOption,
    JsonOption,
    progress_bar,
    say,
    stop_on_signals,
    warn,
)


def run(
    targets: Annotated[
        list[str],
        typer.Argument(
            metavar="SCHEDULE.toml | URL...",
            help="A schedule file, or addresses of pages, feeds and sitemaps.",
        ),
    ],
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The data folder (default the schedule's, or recrawl-data)."
        ),
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(metavar="N", help="Fetches a day in all (default 1,000 for each site)."),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="At most N requests of any kind in this run.")
    ] = None,
    visit_all: Annotated[
        bool, typer.Option("--all", help="Visit every known page now, whatever is due or budgeted.")
    ] = False,
    delay: Annotated[
        str | None,
        typer.Option(metavar="SECONDS", help="Least pause between requests to a host (default 1)."),
    ] = None,
    depth: Annotated[
        int | None,
        typer.Option(metavar="N", help="Links away from a seed (default 3); 0 follows none."),
    ] = None,
    timeout: Annotated[
        str | None,
        typer.Option(metavar="SECONDS", help="Deadline for one whole fetch (default 30)."),
    ] = None,
    time_limit: Annotated[
        str | None,
        typer.Option(metavar="DURATION", help="Stop the run after this long (default 2h)."),
    ] = None,
    contact: ContactOption = None,
    cluster: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Fetch and analyse on the workers of a Dask scheduler."
        ),
    ] = None,
    snapshot: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="Crawl afresh from the seeds, and label the result."),
    ] = None,
    size: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="With --snapshot: its pages (default 1,000)."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Fetch what is due, follow what that discovers, store it and exit. Made for cron.

    A flag wins over the schedule's key of the same name.
    """
    from recrawl.config.load import resolve_schedule
    from recrawl.crawler import Crawler
    from recrawl.report.summary import summary_line
    from recrawl.report.tables import to_json

    schedule = resolve_schedule(
        targets,
        data=data,
        budget=budget,
        limit=limit,
        delay=delay,
        depth=depth,
        timeout=timeout,
        time_limit=time_limit,
        contact=contact,
        cluster=cluster,
    )
    with (
        stop_on_signals() as stop,
        progress_bar("Visits") as progress,
        Crawler(schedule) as crawler,
    ):
        report = crawler.run(visit_all, snapshot=snapshot, size=size, stop=stop, progress=progress)
    for message in report.messages:
        warn(message)
    if as_json:
        print(to_json(asdict(report) | {"visits": report.visits}))
    else:
        say(summary_line(report))
    if report.failure:
        warn(f"the run failed: {report.failure}")
        raise typer.Exit(1)
