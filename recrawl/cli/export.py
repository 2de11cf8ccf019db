"""`recrawl export`."""

from pathlib import Path

from recrawl.cli.common import DATA, SITES, argument, cursor, flag, option, say, warn
from recrawl.report.plain import counted, format_size


def export(
    output: str = argument(
        "FILE | FOLDER",
        "A file such as changes.csv, pages.parquet, versions.jsonl, crawl.warc.gz or "
        "links.graphml; or a folder, which gets a file for each view.",
    ),
    data: Path = DATA,
    form: str | None = option(
        "<parquet|csv|jsonl|warc|graphml>",
        "By default what the file's suffix says, or parquet.",
        "--format",
    ),
    views: list[str] | None = option("NAME", "Only this view; may be repeated.", "--view"),
    sites: list[str] | None = SITES,
    pages: list[str] | None = option(
        "PAGE", "Only this page, by address, id or headline; may be repeated.", "--page"
    ),
    after: int | None = option(
        "SEQ", "Only what has come since this seq; prints the next one.", parser=cursor
    ),
    include_noarchive: bool = flag(
        "--include-noarchive", "Also the content of pages marked noindex or noarchive."
    ),
) -> None:
    """Write Parquet, CSV, JSON Lines, WARC or GraphML."""
    from recrawl.exchange.export import export as write

    done = write(
        data,
        output,
        format=form,
        views=views or (),
        sites=sites or (),
        pages=pages or (),
        after=after,
        include_noarchive=include_noarchive,
    )
    for path, counts in done.files.items():
        held = ", ".join(counted(count, noun) for noun, count in counts.items())
        say(f"{path}: {held}, {format_size(path.stat().st_size)}")
    if after is not None:
        say(f"next: --after {done.last_seq}")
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
