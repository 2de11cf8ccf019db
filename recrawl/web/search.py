"""Searching every version, or going straight to a page by its address."""

from contextlib import suppress

from starlette.responses import Response

from recrawl.changes.search import Hit, search
from recrawl.changes.terms import rule_words
from recrawl.config.watch import KINDS
from recrawl.diff.significance.scale import Tag
from recrawl.errors import UsageError
from recrawl.store.lookup import find_page
from recrawl.web.calls import Call, get
from recrawl.web.filters import Chosen, search_filters_of

_PER_PAGE = 25


def _search(call: Call) -> Response:
    query, offset, schedule = call.query("q"), call.number("offset"), call.room.schedule
    hits: list[Hit] = []
    problem, words = None, list[str]()
    if query.startswith(("http://", "https://")):
        with suppress(UsageError), call.reading() as connection:
            return call.redirect(f"/pages/{find_page(connection, query)[0]}")
    try:
        words = rule_words(query) if query else []
        if query and call.room.has_history:
            hits = search(call.room.data, query, search_filters_of(call), _PER_PAGE + 1, offset)
    except UsageError as error:
        problem = str(error)
    return call.page(
        "search.html",
        400 if problem else 200,
        query=query,
        hits=hits[:_PER_PAGE],
        next_offset=offset + _PER_PAGE if len(hits) > _PER_PAGE else None,
        problem=problem,
        rule_words=words,
        chosen=Chosen(call, ("q", "words")),
        sites=[site.name for site in schedule.sites] if schedule else [],
        rules=list(dict.fromkeys(watch.name for watch in schedule.watches)) if schedule else [],
        kinds=KINDS,
        tags=list(Tag),
    )


ROUTES = [get("/search", _search)]
