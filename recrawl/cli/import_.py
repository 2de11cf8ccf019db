"""`recrawl import`."""

from pathlib import Path

from recrawl.cli.common import argument, option, say
from recrawl.report.plain import counted


def import_(
    files: list[Path] = argument(
        "FILE...",
        "Lists of addresses, CSV, OPML, urlwatch or webchanges jobs, or "
        "changedetection.io backups.",
    ),
    output: Path = option(
        "FILE",
        "The schedule to add to, or to write.",
        "--output",
        "-o",
        default=Path("recrawl.toml"),
    ),
    scope: str = option(
        "<list|host|domain|prefix>",
        "For lists and CSV: list watches just those pages; the others crawl from them.",
        default="list",
    ),
) -> None:
    """Add lists, OPML or other watchers' jobs to a schedule.

    It fetches nothing, and lists what could not be carried over.
    """
    from recrawl.exchange.importing import import_files

    done = import_files(files, output, scope.lower())
    for file, kind in done.kinds.items():
        say(f"Read {file} as {kind}.")
    active = [entry for entry in done.entries if not entry.paused]
    feeds = sum(entry.is_feed for entry in active)
    pages = sum(entry.scope == "list" and not entry.is_feed for entry in active)
    counts = {
        counted(feeds, "feed"): feeds,
        f"{counted(pages, 'page')} to watch": pages,
        f"{counted(seeds := len(active) - feeds - pages, 'page')} to crawl from": seeds,
        f"{(paused := len(done.entries) - len(active)):,} paused, as comments": paused,
    }
    added = "; ".join(text for text, count in counts.items() if count) or "nothing"
    known = f" It had {counted(done.known, 'address', 'addresses')} already." if done.known else ""
    say(f"Added to {output}: {added}.{known}")
    if done.losses:
        say("\nNot carried over:\n" + "\n".join(f"  {loss}" for loss in done.losses))
    if done.blocks:
        say(f"\nTry it with `recrawl run {output}`.")
