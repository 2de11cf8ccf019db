"""The inbox, and one change of it."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from recrawl.changes.cards import MANY_PLACES, Card, cards_of
from recrawl.web.calls import Call, get
from recrawl.web.filters import Chosen, cursor_text, filter_of, stretch_of

_PER_PAGE = 40


def _inbox(call: Call) -> Response:
    room = call.room
    if room.file and room.schedule is None and not room.schedule_problem:
        return call.redirect("/welcome")
    if not room.has_history:
        return call.page("waiting.html")
    found = stretch_of(call, wanted := filter_of(call), _PER_PAGE)
    return call.page(
        "inbox.html", found=found, wanted=wanted, chosen=Chosen(call), below=cursor_text(found.next)
    )


def _change(call: Call) -> Response:
    card, schedule = card_in_path(call), call.room.schedule
    hits = call.room.inbox.rule_index.hits(schedule.watches if schedule else ())
    rules = [name for name, seqs in hits.items() if card.seq in seqs]
    return call.page("change.html", card=card, rules=rules)


def card_in_path(call: Call) -> Card:
    """The event whose `seq` is in the path, with all its places."""
    with call.reading() as connection:
        cards = cards_of(connection, [call.part("seq")], call.room.zone, MANY_PLACES)
    if not cards:
        raise HTTPException(404, "There is no such change. It may have been pruned.")
    return cards[0]


ROUTES = [get("/", _inbox), get("/changes/{seq}", _change)]
