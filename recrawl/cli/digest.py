"""`recrawl digest`."""

import sys
import time
from pathlib import Path
from typing import Literal

from recrawl.cli.common import DATA, SITES, flag, option, warn
from recrawl.errors import UsageError

FormatOption = Literal["text", "markdown", "json", "atom", "html"]


def digest(
    data: Path = DATA,
    form: FormatOption | None = option(
        None, "By default text, or what the output's suffix says.", "--format", case_sensitive=False
    ),
    output: Path | None = option("FILE", "Write it to this file.", "--output", "-o"),
    since: str | None = option("TIME", 'Like "24h", "monday", "2026-03-01 18:00" or "all".'),
    until: str | None = option("TIME", "Leave out what was found from then on."),
    site: list[str] | None = SITES,
    unfold: bool = flag("--unfold", "In text or Markdown, list all cosmetic edits and tickers."),
    mark_read: bool = flag("--mark-read", "Begin the next digest where this one ends."),
) -> None:
    """Show what changed, with what matters most first.

    It begins after the last digest that was delivered or marked read. With a schedule file as
    --data, its watch rules and muting apply as they are now.
    """
    from recrawl.cli.source import source_of
    from recrawl.config.watch import format_for
    from recrawl.moments import parse_moment
    from recrawl.report.digest import compose, marks
    from recrawl.report.digest.formats import render
    from recrawl.report.digest.gather import mark_after
    from recrawl.report.digest.marks import Coverage
    from recrawl.report.digest.outline import outline
    from recrawl.report.digest.text import digest_lines
    from recrawl.report.files import write_whole
    from recrawl.report.terminal import print_lines

    if mark_read and (since or until or site):
        raise UsageError("--mark-read would mark what --since, --until or --site leaves out")
    source, now = source_of(data), time.time()
    start, end = (
        parse_moment(text, now, source.zone) if text and text != "all" else None
        for text in (since, until)
    )
    if start is not None and start >= (now if end is None else end):
        raise UsageError(f"--since {since} is not before {f'--until {until}' if until else 'now'}")
    scope = Coverage(since=start, until=end, sites=tuple(site or ()))
    unread = not (since or until)
    found = compose.digest_of(source.folder, scope, source.schedule, now, unread=unread)

    chosen = form or format_for(output or Path())
    if output:
        write_whole(output, render(found, chosen, unfold=unfold))
    elif chosen != "text":
        sys.stdout.buffer.write(render(found, chosen, unfold=unfold).encode())
    else:
        print_lines(lambda colour: digest_lines(outline(found, unfold=unfold), colour))
    sys.stdout.flush()  # a digest that could not be written must not count as read
    if mark_read:
        marks.save(source.folder, mark_after(found))
    elif sys.stdout.isatty() and not (since or until or site or output):
        warn(
            "--mark-read begins the next digest here"
            if found.has_news
            else "--since 24h shows what has been delivered or read already"
        )
