"""`recrawl diff`."""

import time
from dataclasses import asdict
from pathlib import Path

from recrawl.cli.common import AS_JSON, DATA, PAGE, VERSION_NAMES, argument, flag, print_json
from recrawl.report.spans import local


def diff(
    url: str = PAGE,
    old: str | None = argument(
        "[A]",
        f"{VERSION_NAMES} By default the version before B.",
        default=None,
    ),
    new: str | None = argument("[B]", "The same; by default the latest version.", default=None),
    data: Path = DATA,
    full: bool = flag("--full", "Print the whole text, not only changed sentences."),
    as_json: bool = AS_JSON,
) -> None:
    """Show the words that differ between two versions of a page."""
    from recrawl.changes.naming import page_named
    from recrawl.cli.source import source_of
    from recrawl.report.history import compare_versions, comparison_lines
    from recrawl.report.terminal import print_lines
    from recrawl.store.reader import reading

    source = source_of(data)
    zone, now = source.zone, time.time()
    with reading(source.folder) as connection:
        page_id, _ = page_named(connection, url)
        found = compare_versions(connection, page_id, (old, new), now, zone, whole=full)
    if as_json:
        print_json(asdict(found))
    else:
        print_lines(lambda colour: comparison_lines(found, local(now, zone), colour))
