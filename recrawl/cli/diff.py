"""`recrawl diff`."""

import sys
import time
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Literal

from recrawl.cli.common import AS_JSON, DATA, PAGE, VERSION_NAMES, argument, flag, option
from recrawl.errors import UsageError
from recrawl.moments import local

DiffFormat = Literal["text", "json", "html"]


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
    form: DiffFormat | None = option(
        None,
        "html is one page to cite, with both versions whole, their dates and their hashes. "
        "By default text, or what the output's suffix says.",
        "--format",
        case_sensitive=False,
    ),
    output: Path | None = option("FILE", "Write it to this file.", "--output", "-o"),
) -> None:
    """Show the words that differ between two versions of a page."""
    from recrawl.changes.naming import page_named
    from recrawl.cli.source import source_of
    from recrawl.config.watch import format_for
    from recrawl.report.evidence import evidence_page
    from recrawl.report.files import write_whole
    from recrawl.report.history import compare_versions, comparison_lines
    from recrawl.report.tables import to_json
    from recrawl.report.terminal import print_lines
    from recrawl.store.reader import reading

    if as_json and form not in (None, "json"):
        raise UsageError(f"--json and --format {form} each say what to print: keep one of them")
    chosen = "json" if as_json else form or format_for(output or Path())
    source = source_of(data)
    zone, now = source.zone, time.time()
    with reading(source.folder) as connection:
        page_id, _ = page_named(connection, url)
        found = compare_versions(connection, page_id, (old, new), now, zone, whole=full)
        if chosen == "html":
            text = evidence_page(connection, page_id, found.old.version, found.new.version, zone)
    lines = partial(comparison_lines, found, local(now, zone))
    if chosen == "json":
        text = to_json(asdict(found)) + "\n"
    elif chosen != "html":
        text = "".join(f"{line}\n" for line in lines(False))
    if output:
        write_whole(output, text)
    elif chosen == "text":
        print_lines(lines)
    else:
        sys.stdout.buffer.write(text.encode())
