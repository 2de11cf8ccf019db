"""Events by cursor: read once, followed as they come, or handed over by a run as it commits."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from recrawl.changes.rows import EventRow, moment
from recrawl.errors import StoreError
from recrawl.model.report import Progress
from recrawl.store import bodies, outbox, reader, tail
from recrawl.store.history import Connection, Row
from recrawl.store.queries import events as queries
from recrawl.store.queries.selection import check_cursor, select
from recrawl.store.state import State

# Events at one opening of the history.
_BATCH = 50_000
_BATCH_WITH_TEXT = 500


@dataclass(frozen=True, slots=True)
class PageEvent(EventRow):
    """A row of the view `events` and, on request, the content of its version."""

    detected_at: datetime
    title: str | None = None
    text: str | None = None
    markdown: str | None = None
    withheld: bool = False  # the content is left out, as the page says noindex or noarchive


OnEvents = Callable[[list[PageEvent]], object]


@dataclass(frozen=True, slots=True)
class RawBody:
    body: bytes
    content_type: str


@dataclass(frozen=True, slots=True)
class Wanted:
    """What a reader wants beside the rows of the view."""

    text: bool = False
    # Given an event with its text, and the raw body if that is stored, it writes the Markdown.
    markdown: Callable[[PageEvent, RawBody | None], str] | None = None
    mirror: bool = False  # every cause to update a copy of a page, each with the page as it is now
    include_noarchive: bool = False

    @property
    def has_content(self) -> bool:
        return self.text or self.mirror or self.markdown is not None


def batches(
    data: Path, after: int, wanted: Wanted, limit: int | None = None
) -> Iterator[list[PageEvent]]:
    """The events past `after`, in order. The history is never open while the caller has a batch."""
    check_cursor(after)
    most = _BATCH_WITH_TEXT if wanted.has_content else _BATCH
    while size := most if limit is None else min(most, limit):
        if batch := _read(data, after, wanted, size):
            yield batch
        if len(batch) < size:
            return
        after, limit = batch[-1].seq, limit and limit - size


def follow(data: Path, after: int, wanted: Wanted) -> Iterator[list[PageEvent]]:
    """The events past `after`, without end. After an empty batch, wait before going on."""
    check_cursor(after)
    read_at = None  # how the folder stood when the history was last read
    while True:
        with tail.pinned(data) as end:
            near = _from_outbox(end, after, wanted) if read_at else None
        if near:
            yield near
        elif near is None and read_at != (end.stamp, end.last_seq):
            read_at = (end.stamp, end.last_seq)
            for batch in batches(data, after, wanted):
                after = batch[-1].seq
                yield batch
        after = max(after, end.last_seq)
        yield []


def heralding(state: State, listener: OnEvents, progress: Progress | None) -> Progress:
    """A run's `progress`, made to give `listener` each commit's events too, before any flush."""
    _, told_seq = outbox.span(state.database)

    def after_commit(done: int, waiting: int) -> None:
        nonlocal told_seq
        events = list(map(_event, tail.events_after(state, told_seq)))
        _, told_seq = outbox.span(state.database)
        if events:
            listener(events)
        if progress:
            progress(done, waiting)

    return after_commit


def _from_outbox(end: tail.Tail, after: int, wanted: Wanted) -> list[PageEvent] | None:
    """The events past `after`, or None if it takes the history to tell."""
    if end.state is None or not end.holds_all_after(after):
        return None
    if wanted.has_content:
        rows = tail.rows_after(end.state, after, "changes", "versions", "aliases")
        return None if next(rows, None) else []
    return list(map(_event, tail.events_after(end.state, after)))


def _event(row: Row) -> PageEvent:
    seq, kind, page_id, url, site, version, at = row
    return PageEvent(seq, kind, page_id, url, site, version, moment(at))


def _read(data: Path, after: int, wanted: Wanted, limit: int) -> list[PageEvent]:
    with reader.reading(data) as connection:
        events = list(map(_event, queries.after(connection, after, limit, quiet=wanted.mirror)))
        if not (events and wanted.has_content):
            return events
        filled = list(_with_texts(connection, events, wanted))
    write = wanted.markdown  # which is slow, and so waits until the history is closed
    return [
        replace(event, markdown=write(event, raw)) if write and event.text is not None else event
        for event, raw in filled
    ]


def _with_texts(
    connection: Connection, events: list[PageEvent], wanted: Wanted
) -> Iterator[tuple[PageEvent, RawBody | None]]:
    page_ids = [event.page_id for event in events]
    if wanted.mirror:
        standing = queries.standing_versions(connection, page_ids)
        events = [
            replace(each, version=standing.get(each.page_id, each.version)) for each in events
        ]
        shown = list(standing.items())
    else:
        shown = [(event.page_id, event.version) for event in events]
    select(connection, (), wanted.include_noarchive, page_ids=page_ids)
    stored = {row[:2]: row[2:] for row in queries.texts(connection, shown)}
    for event in events:
        if (event.page_id, event.version) not in stored:
            yield event, None
            continue
        withheld, title, text, body_hash, content_type = stored[event.page_id, event.version]
        if withheld:
            yield replace(event, withheld=True), None
            continue
        raw = None
        if wanted.markdown and body_hash:
            with suppress(StoreError):  # a damaged body leaves the text, as a pruned one does
                raw = RawBody(bodies.raw_body(connection, body_hash), content_type)
        yield replace(event, title=title, text=text), raw
