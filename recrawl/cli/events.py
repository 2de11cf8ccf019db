"""`recrawl events`."""

import os
import select
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from recrawl.cli.common import DATA, cursor, data_folder, flag, option, stop_on_signals

if TYPE_CHECKING:
    from recrawl.changes.events import PageEvent, Wanted

_POLL_S = 0.5
_POLL_MS = int(_POLL_S * 1000)
_COLUMNS = ("seq", "kind", "page_id", "url", "site", "version", "detected_at")


def events(
    data: Path = DATA,
    after: int = option(
        "SEQ", "Only the events whose seq is above this.", default=0, parser=cursor
    ),
    follow: bool = flag("--follow", "Stay, and print new events as they are committed."),
    text: bool = flag("--text", "Add each version's title and text."),
    markdown: bool = flag("--markdown", "Add those, and the same as Markdown."),
    mirror: bool = flag(
        "--mirror", "For keeping a copy: all that outdates a page, with its present text or null."
    ),
    include_noarchive: bool = flag(
        "--include-noarchive", "Also the content of pages marked noindex or noarchive."
    ),
) -> None:
    """Print new pages and changes as JSON Lines.

    Each has a rising number, its seq. Keep the last, and give it as --after next time.
    """
    from recrawl.changes import events as feed

    writer = None
    if markdown:
        from recrawl.api.markdown import markdown_writer

        writer = markdown_writer(data)
    wanted = feed.Wanted(text, writer, mirror, include_noarchive)
    batches = (feed.follow if follow else feed.batches)(data_folder(data), after, wanted)
    with stop_on_signals() as stop, suppress(BrokenPipeError):
        for batch in batches:
            if not (_write(_lines(batch, wanted), stop) if batch else _rest(stop)):
                break
    if stop.is_set() and not follow:
        raise SystemExit(1)  # there may have been more


def _lines(batch: "list[PageEvent]", wanted: "Wanted") -> Iterator[str]:
    from recrawl.report.tables import to_json_line

    content = ("title", "text", *["markdown"] * bool(wanted.markdown), "withheld")
    keys = (*_COLUMNS, *content * wanted.has_content)
    return (to_json_line({key: event[key] for key in keys}) for event in batch)


def _write(lines: Iterable[str], stop: threading.Event) -> bool:
    """Write whole lines, each once stdout has room. False if a signal came first."""
    output = select.poll()
    output.register(sys.stdout, select.POLLOUT)
    for line in lines:
        while not (stop.is_set() or output.poll(_POLL_MS)):
            pass
        if stop.is_set():
            return False
        rest = line.encode()  # unbuffered, so that a closed pipe leaves nothing to flush at exit
        while rest:
            rest = rest[os.write(sys.stdout.fileno(), rest) :]
    return True


def _rest(stop: threading.Event) -> bool:
    """Wait a moment. False if a signal has come, or whoever reads stdout has gone."""
    hang_up = select.poll()
    hang_up.register(sys.stdout, 0)
    return not (hang_up.poll(0) or stop.wait(_POLL_S))
