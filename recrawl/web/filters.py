"""A filter as an address spells it, for the inbox, search, feeds and the API alike."""

import time
from collections.abc import Iterable
from typing import Literal
from urllib.parse import urlencode

from starlette.datastructures import QueryParams

from recrawl.changes import search
from recrawl.changes.inbox import Cursor, InboxFilter, Stretch
from recrawl.errors import UsageError
from recrawl.moments import parse_moment
from recrawl.web.calls import Call, whole_number

FILTER_KEYS = ("show", "site", "kind", "tag", "rule", "since", "until", "order")


def filter_of(call: Call, given: QueryParams | None = None, show: str = "unread") -> InboxFilter:
    """The filter in the request's query, or in `given`. `show` is the default of that key."""
    query = call.request.query_params if given is None else given
    sites, kinds, tags, rules = (_all(query, name) for name in ("site", "kind", "tag", "rule"))
    since, until = (
        parse_moment(text, time.time(), call.room.zone) if (text := query.get(name)) else None
        for name in ("since", "until")
    )
    after, through = (
        whole_number(text, name) if (text := query.get(name)) else None
        for name in ("after", "through")
    )
    shown, order = query.get("show") or show, query.get("order") or "significance"
    return InboxFilter(shown, sites, kinds, tags, rules, since, until, after or 0, through, order)


def search_filters_of(call: Call) -> search.Filters:
    """The filters of a search. A kind, tag, rule or mark keeps pages that had such an event."""
    wanted, pages, words = filter_of(call, show="all"), None, call.query("words")
    if words not in ("", "removed", "added"):
        raise UsageError(f'words cannot be "{words}": use removed or added')
    if wanted.kinds or wanted.tags or wanted.rules or wanted.show != "all":
        pages = set(passing(call, wanted, "page_id"))
    times = wanted.since, wanted.until
    return search.Filters(wanted.sites, *times, words == "removed", words == "added", pages)


def stretch_of(call: Call, wanted: InboxFilter, limit: int) -> Stretch:
    """The first events that pass a filter, or those that follow the query's `below`."""
    room, below = call.room, _cursor_of(call)
    with call.reading() as connection:
        return room.inbox.stretch(connection, room.schedule, wanted, limit, below, room.zone)


def passing(
    call: Call, wanted: InboxFilter, column: Literal["seq", "page_id"] = "seq"
) -> list[int]:
    """The `seq` of all the events that pass a filter, or the ids of their pages."""
    with call.reading() as connection:
        return call.room.inbox.every(connection, call.room.schedule, wanted, column)


def _cursor_of(call: Call) -> Cursor | None:
    if not (text := call.query("below")):
        return None
    weight, _, seq = text.partition("_")
    try:
        return float(weight), whole_number(seq, "below")
    except ValueError:
        raise UsageError("below must be the `next` of an earlier answer, unchanged") from None


def cursor_text(cursor: Cursor | None) -> str | None:
    return cursor and f"{cursor[0]!r}_{cursor[1]}"


class Chosen:
    """The filter in a request's address, and the addresses of its neighbours."""

    def __init__(self, call: Call, more_keys: Iterable[str] = ()) -> None:
        self._call = call
        keys, given = {*FILTER_KEYS, *more_keys}, call.request.query_params.multi_items()
        self.pairs = list(dict.fromkeys(pair for pair in given if pair[0] in keys and pair[1]))

    def __str__(self) -> str:
        return urlencode(self.pairs)

    def values(self, key: str) -> list[str]:
        return [value for name, value in self.pairs if name == key]

    def first(self, key: str) -> str:
        return next(iter(self.values(key)), "")

    def url(self, path: str, **changes: object) -> str:
        """The address of `path` under this filter, with some keys set anew or emptied."""
        return self._call.url(path, **{key: self.values(key) for key, _ in self.pairs} | changes)

    def toggled(self, path: str, key: str, value: str) -> str:
        values = self.values(key)
        others = [each for each in values if each != value]
        return self.url(path, **{key: others if value in values else [*values, value]})


def _all(query: QueryParams, name: str) -> tuple[str, ...]:
    return tuple(filter(None, query.getlist(name)))
