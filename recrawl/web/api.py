"""The JSON API, for what the pages show. docs/web.md describes each route."""

from dataclasses import asdict, replace
from typing import Annotated, Any, TypeVar

import msgspec
from starlette.responses import Response

from recrawl.api.markdown import markdown_writer
from recrawl.changes import marks
from recrawl.changes.cards import Card
from recrawl.changes.events import Wanted, batches
from recrawl.changes.life import life_of
from recrawl.changes.naming import page_named
from recrawl.changes.search import search
from recrawl.errors import UsageError
from recrawl.store.queries import inbox as queries
from recrawl.web.calls import Call, get, post
from recrawl.web.filters import cursor_text, filter_of, search_filters_of, stretch_of
from recrawl.web.inbox import card_in_path
from recrawl.web.pages import comparison_in_path, page_in_path, version_in_path

T = TypeVar("T")
_Number = Annotated[int, msgspec.Meta(ge=0, le=2**62)]

_MOST = 1000  # in one answer


class _Mark(msgspec.Struct, forbid_unknown_fields=True):
    seqs: list[_Number]
    read: bool | None = None
    starred: bool | None = None
    note: str | None = None


class _Undo(msgspec.Struct, forbid_unknown_fields=True):
    marking: _Number


def _events(call: Call) -> Response:
    after, limit = call.number("after"), call.number("limit", _MOST, _MOST)
    text, markdown, mirror = (bool(call.number(x, most=1)) for x in ("text", "markdown", "mirror"))
    events = []
    if call.room.has_history:
        writer = markdown_writer(call.room.schedule or call.room.data) if markdown else None
        found = batches(call.room.data, after, Wanted(text, writer, mirror), limit)
        events = [asdict(event) for batch in found for event in batch]
    return call.json({"events": events, "after": events[-1]["seq"] if events else after})


def _changes(call: Call) -> Response:
    found = stretch_of(call, filter_of(call, show="all"), call.number("limit", 50, _MOST))
    changes = [_plain(call, card) | {"rules": found.rules[card.seq]} for card in found.cards]
    rest = {"total": found.total, "counts": found.counts, "next": cursor_text(found.next)}
    return call.json({"changes": changes, **rest, "last_seq": found.last_seq})


def _count(call: Call) -> Response:
    """How many events pass the filter. It is cheap when none has come since `after`."""
    room, wanted, count = call.room, filter_of(call), 0
    with call.reading() as connection:
        if queries.last_event(connection) > wanted.after:
            count = len(room.inbox.every(connection, room.schedule, wanted))
    return call.json({"count": count})


def _search(call: Call) -> Response:
    limit, offset = call.number("limit", 50, _MOST), call.number("offset")
    found = search(call.room.data, call.query("q"), search_filters_of(call), limit + 1, offset)
    more = offset + limit if len(found) > limit else None
    return call.json({"hits": list(map(asdict, found[:limit])), "next_offset": more})


def _find_page(call: Call) -> Response:
    with call.reading() as connection:
        page_id, url = page_named(connection, call.query("name"))
    return call.json({"page_id": page_id, "url": url})


def _page(call: Call) -> Response:
    with call.reading() as connection:
        life = life_of(connection, page_in_path(call, connection), call.room.zone)
    events = [_plain(call, card) for card in sorted(life.events, key=lambda card: card.seq)]
    return call.json(asdict(replace(life, events=[])) | {"events": events})


def _version(call: Call) -> Response:
    with call.reading() as connection:
        shown = version_in_path(call, connection, page_in_path(call, connection))
    return call.json(asdict(shown))


def _diff(call: Call) -> Response:
    whole = bool(call.number("whole", most=1))
    with call.reading() as connection:
        found = comparison_in_path(call, connection, page_in_path(call, connection), whole)
    return call.json(asdict(found))


def _marks(call: Call) -> Response:
    after, limit = call.number("after"), call.number("limit", _MOST, _MOST)
    with call.reading() as connection:
        rows = queries.marks_after(connection, after, limit)
    hidden = {"note": None} if call.room.is_read_only else {}
    return call.json({"marks": [row | hidden for row in rows]})


def _mark(call: Call) -> Response:
    given = _body(call, _Mark)
    number = marks.mark(
        call.room.data, given.seqs, read=given.read, starred=given.starred, note=given.note
    )
    return call.json({"marking": number})


def _undo(call: Call) -> Response:
    marks.undo(call.room.data, marking := _body(call, _Undo).marking)
    return call.json({"undone": marking})


def _body(call: Call, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(call.body, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UsageError(f"the body is not the JSON that this route takes: {error}") from None


def _plain(call: Call, card: Card) -> dict[str, Any]:
    return asdict(replace(card, note="") if call.room.is_read_only else card)


ROUTES = [
    get("/api/events", _events),
    get("/api/changes", _changes),
    get("/api/changes/{seq}", lambda call: call.json(_plain(call, card_in_path(call)))),
    get("/api/count", _count),
    get("/api/search", _search),
    get("/api/pages", _find_page),
    get("/api/pages/{page_id}", _page),
    get("/api/pages/{page_id}/versions/{version}", _version),
    get("/api/pages/{page_id}/diff/{old}/{new}", _diff),
    get("/api/marks", _marks),
    post("/api/marks", _mark),
    post("/api/marks/undo", _undo),
]
