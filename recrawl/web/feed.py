"""An Atom feed of the newest events that pass a filter."""

import uuid
from dataclasses import replace

from starlette.responses import Response

from recrawl.store.history import folder_id
from recrawl.web.calls import Call, get
from recrawl.web.filters import Chosen, filter_of, stretch_of

_ENTRIES = 100


def _feed(call: Call) -> Response:
    room, wanted = call.room, replace(filter_of(call, show="all"), order="time")
    found = stretch_of(call, wanted, _ENTRIES)
    with call.reading() as connection:
        folder = uuid.UUID(folder_id(connection))
    feed = call.service.templates.get_template("feed.xml").render(
        found=found,
        chosen=Chosen(call),
        whole_url=call.whole_url,
        health=room.health(),
        now=room.now(),
        urn=lambda name: uuid.uuid5(folder, name).urn,
    )
    return Response(feed, media_type="application/atom+xml; charset=utf-8")


ROUTES = [get("/feed.atom", _feed)]
