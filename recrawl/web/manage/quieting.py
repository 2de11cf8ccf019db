"""Fewer alerts: ignoring a kind of text after seeing which alerts would go, and muting a page."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from recrawl.errors import UsageError
from recrawl.manage import ignoring
from recrawl.manage.saving import saving
from recrawl.model.document import Rules
from recrawl.store import lookup
from recrawl.store.queries.life import former_addresses
from recrawl.web.calls import Call, get, post
from recrawl.web.manage.desk import Desk
from recrawl.web.manage.forms import Fieldset, Form, FormField

_PATTERN = FormField("pattern", "Regular expression", "text", "As Python reads them. Case counts.")
_LISTED = 8  # past changes, before the rest are folded away


def _ignore(call: Call) -> Response:
    desk, is_post = Desk(call), call.request.method == "POST"
    asked = call.form if is_post else call.request.query_params
    number, page_only = call.number("place", 1), asked.get("where") == "page"
    with call.reading() as connection:
        changes, has_more = ignoring.changes_around(
            connection, call.part("seq"), page_only=page_only, thorough="further" in asked
        )
    if not changes or not 1 <= number <= len(changes[0].places):
        raise HTTPException(404, "The history has no such edit, or the edit no such place.")
    change, place = changes[0], changes[0].places[number - 1]
    is_detail = ignoring.is_detail(place)
    proposals = [] if is_detail else change.proposals_for(place)
    pattern = str(asked.get("pattern", proposals[0].pattern if proposals else ""))
    rules = Rules(ignore_details=(place.part,)) if is_detail else Rules(ignore=(pattern,))
    form, found = Form([Fieldset("", [_PATTERN])], {"pattern": pattern}), None
    try:
        found = ignoring.consequences(changes, rules)
    except UsageError as error:
        form.causes["pattern"] = str(error)

    def save() -> Response:
        if found is None:
            raise UsageError("nothing was saved")
        url = change.url if page_only else None
        with desk.saving() as draft:
            if is_detail:
                draft.ignore(change.site, "ignore_details", place.part, url)
            else:
                draft.ignore(change.site, "ignore", pattern, url)
        where = "this page" if page_only else change.site
        return call.redirect(
            f"/pages/{change.page_id}", f"From the next run, such changes are ignored on {where}."
        )

    shown = {"change": change, "place": place, "number": number, "is_detail": is_detail}
    chosen = {"proposals": proposals, "pattern": pattern, "page_only": page_only}
    return desk.answer(
        "ignore.html", form, save, found=found, has_more=has_more, listed=_LISTED, **shown, **chosen
    )


def _mute(call: Call) -> Response:
    if (muted := call.field("muted")) not in ("0", "1"):
        raise UsageError("muted must be 1 or 0")
    file = Desk(call).file
    with call.reading() as connection:
        if not (page := lookup.page_by_id(connection, call.part("id"))):
            raise HTTPException(404, "There is no such page.")
        site = lookup.site_of(connection, page[0])
        former = former_addresses(connection, page[0]).get(page[0], ())
    with saving(file, None) as draft:  # it needs nothing of what the file held before
        draft.mute(site, page[1], muted == "1", former)
    said = (
        "muted: it is still watched, and raises no alerts." if muted == "1" else "no longer muted."
    )
    return call.redirect(call.field("next") or f"/pages/{page[0]}", f"This page is {said}")


ROUTES = [
    get("/changes/{seq}/ignore", _ignore),
    post("/changes/{seq}/ignore", _ignore),
    post("/pages/{id}/mute", _mute),
]
