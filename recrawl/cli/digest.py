"""`recrawl digest`."""

import sys
import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from recrawl.cli.common import DEFAULT_DATA, DataOption, SitesOption, warn
from recrawl.errors import UsageError


class Form(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"
    ATOM = "atom"
    HTML = "html"


def digest(
    data: DataOption = DEFAULT_DATA,
    form: Annotated[
        Form | None,
        typer.Option(
            "--format",
            case_sensitive=False,
            help="By default text, or what the output's suffix says.",
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write it to this file.")
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="TIME", help='Like "24h", "monday", "2026-03-01 18:00" or "all".'),
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Leave out what was found from then on.")
    ] = None,
    site: SitesOption = None,
    mark_read: Annotated[
        bool, typer.Option("--mark-read", help="Begin the next digest where this one ends.")
    ] = False,
) -> None:
    """Show what changed since the last digest that was delivered or marked read.

    With a schedule file as --data, its watch rules are applied as they are now, also to the past.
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

    chosen = form.value if form else format_for(output or Path())
    if output:
        write_whole(output, render(found, chosen))
    elif chosen != "text":
        sys.stdout.buffer.write(render(found, chosen).encode())
    else:
        print_lines(lambda colour: digest_lines(outline(found), colour))
    sys.stdout.flush()  # a digest that could not be written must not count as read
    if mark_read:
        marks.save(source.folder, mark_after(found))
    elif sys.stdout.isatty() and not (since or until or site or output):
        warn(
            "--mark-read begins the next digest here"
            if found.has_news
            else "--since 24h shows what has been delivered or read already"
        )
