"""`recrawl.events` and `recrawl.search`."""

import time
from collections.abc import Sequence
from datetime import datetime

from recrawl.api.markdown import markdown_writer
from recrawl.changes import search as searching
from recrawl.changes.events import PageEvent, Wanted, batches
from recrawl.changes.search import Filters, Hit
from recrawl.config.data import Data, data_folder, listed, schedule_in
from recrawl.errors import UsageError
from recrawl.moments import parse_moment
from recrawl.report.settings import last_schedule, zone_of


def events(
    data: Data,
    after: int = 0,
    *,
    limit: int | None = None,
    text: bool = False,
    markdown: bool = False,
    mirror: bool = False,
    include_noarchive: bool = False,
) -> list[PageEvent]:
    """The events whose `seq` is above `after`, in order, as `recrawl events` prints them.

    With `mirror`, whatever outdates a copy of a page is an event, and each carries the page's
    present text, or None if the copy should go.
    """
    if limit is not None and (not isinstance(limit, int) or limit < 1):
        raise UsageError(f"the limit must be a whole number, 1 or more, not {limit!r}")
    wanted = Wanted(text, markdown_writer(data) if markdown else None, mirror, include_noarchive)
    return [event for batch in batches(data_folder(data), after, wanted, limit) for event in batch]


def search(
    data: Data,
    query: str,
    *,
    sites: Sequence[str] = (),
    since: str | datetime | None = None,
    until: str | datetime | None = None,
    removed: bool = False,
    added: bool = False,
    limit: int = searching.DEFAULT_LIMIT,
    offset: int = 0,
) -> list[Hit]:
    """The pages that have, or ever had, all the words and "phrases" of `query`, newest first."""
    filters = Filters(listed(sites), _seconds(since, data), _seconds(until, data), removed, added)
    return searching.search(data_folder(data), query, filters, limit, offset)


def _seconds(when: str | datetime | None, data: Data) -> float | None:
    """A time in seconds since the epoch. One that is written out is in the schedule's zone."""
    if when is None or isinstance(when, datetime):
        return when.timestamp() if when else None
    zone = zone_of(schedule_in(data) or last_schedule(data_folder(data)))
    return parse_moment(str(when), time.time(), zone)
