"""A filter as an address spells it, for the inbox, search, feeds and the API alike."""

import time
from collections.abc import Iterable
from urllib.parse import urlencode

from starlette.datastructures import QueryParams

from recrawl.changes import search
from recrawl.changes.inbox import Cursor, InboxFilter
from recrawl.errors import UsageError
from recrawl.moments import parse_moment
from recrawl.web.calls import Call, whole_number

FILTER_KEYS = ("show", "site", "kind", "tag", "rule", "since", "until", "order")


def filter_of(call: Call, given: QueryParams | None = None, show: str = "unread") -> InboxFilter:
    """From the request's query, or from `given`. `show` is its default."""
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
    shown, order = query.get("show") or show, query.get("order") or "weight"
    return InboxFilter(shown, sites, kinds, tags, rules, since, until, after or 0, through, order)


def search_filters_of(call: Call) -> search.Filters:
    """A kind, tag, rule or mark keeps the pages that have had such an event."""
    wanted, pages, words = filter_of(call, show="all"), None, call.query("words")
    if words not in ("", "removed", "added"):
        raise UsageError(f'words cannot be "{words}": use removed or added')
    if wanted.kinds or wanted.tags or wanted.rules or wanted.show != "all":
        with call.reading() as connection:
            pages = set(call.room.inbox.every(connection, call.room.schedule, wanted, "page_id"))
    times = wanted.since, wanted.until
    return search.Filters(wanted.sites, *times, words == "removed", words == "added", pages)


def cursor_of(call: Call) -> Cursor | None:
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
        """With these keys set anew, or left out where the value is empty."""
        return self._call.url(path, **{key: self.values(key) for key, _ in self.pairs} | changes)

    def toggled(self, path: str, key: str, value: str) -> str:
        values = self.values(key)
        others = [each for each in values if each != value]
        return self.url(path, **{key: others if value in values else [*values, value]})


def _all(query: QueryParams, name: str) -> tuple[str, ...]:
    return tuple(filter(None, query.getlist(name)))
