"""`recrawl export`."""

from typing import Annotated

import typer

from recrawl.cli.common import DEFAULT_DATA, DataOption, SitesOption, data_folder, say, warn


def export(
    output: Annotated[
        str,
        typer.Argument(
            metavar="FILE | FOLDER",
            help="A file such as changes.csv, pages.parquet, versions.jsonl, crawl.warc.gz or "
            "links.graphml; or a folder, which gets a file for each view.",
        ),
    ],
    data: DataOption = DEFAULT_DATA,
    form: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="<parquet|csv|jsonl|warc|graphml>",
            help="By default what the file's suffix says, or parquet.",
        ),
    ] = None,
    views: Annotated[
        list[str] | None,
        typer.Option("--view", metavar="NAME", help="Only this view; may be repeated."),
    ] = None,
    sites: SitesOption = None,
    include_noarchive: Annotated[
        bool,
        typer.Option(
            "--include-noarchive", help="Also the content of pages marked noindex or noarchive."
        ),
    ] = False,
) -> None:
    """Write the history as Parquet, CSV, JSON Lines or WARC, or its links as GraphML."""
    from recrawl.exchange.export import export as write
    from recrawl.report.plain import counted, format_size

    done = write(
        data_folder(data),
        output,
        format=form,
        views=views or (),
        sites=sites or (),
        include_noarchive=include_noarchive,
    )
    for path, counts in done.files.items():
        held = ", ".join(counted(count, noun) for noun, count in counts.items())
        say(f"{path}: {held}, {format_size(path.stat().st_size)}")
    if done.withheld_versions:
        warn(
            f"left out the content of {counted(done.withheld_versions, 'version')} of "
            f"{counted(done.withheld_pages, 'page')} marked noindex or noarchive; "
            "--include-noarchive keeps it"
        )
    if done.lost_bodies:
        warn(
            f"left out {counted(done.lost_bodies, 'version')} whose raw body is pruned or "
            "damaged; `recrawl verify` tells which"
        )
