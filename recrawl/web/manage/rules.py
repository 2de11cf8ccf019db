"""Watch rules and deliveries: their list, their forms, and sending a test."""

import time
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import Response

from recrawl.errors import RecrawlError, UsageError
from recrawl.manage import sending
from recrawl.web.calls import Call, get, post
from recrawl.web.manage import rule_fields
from recrawl.web.manage.desk import Desk
from recrawl.web.manage.forms import Form

_SPELT_OUT = {"details", "kinds"}  # keys whose boxes go by the loaded value, as for "all"


def _rules(call: Call, status: int = 200, failed_test: tuple[int, str] | None = None) -> Response:
    desk, schedule = Desk(call), call.room.schedule
    if desk.edition.is_blank and not schedule:
        return call.redirect("/welcome")
    schedule = desk.edition.schedule or schedule  # whose numbers the stamp vouches for
    failures = {}
    if call.room.has_history:
        with call.reading() as connection:
            failures = sending.failures(connection, schedule)
    return desk.page(
        "rules.html",
        status,
        watches=schedule.watches if schedule else (),
        deliveries=schedule.deliveries if schedule else (),
        failures=failures,
        failed_test=failed_test,
        destination=sending.destination_name,
    )


def _numbered(desk: Desk, name: str) -> tuple[int | None, dict[str, Any]]:
    """The number in the path, if it has one, and what the file holds in that table."""
    schedule = desk.schedule
    if "number" not in desk.call.request.path_params:
        return None, {}
    number, tables = desk.call.part("number"), desk.edition.table.get(name, ())
    if not 1 <= number <= len(tables):
        raise HTTPException(404, "This is not in the schedule, or no longer.")
    loaded = (schedule.watches if name == "watch" else schedule.deliveries)[number - 1]
    table = tables[number - 1]
    return number, table | {key: getattr(loaded, key) for key in _SPELT_OUT & table.keys()}


def _watch(call: Call) -> Response:
    number, table = _numbered(desk := Desk(call), "watch")
    form = Form(rule_fields.for_watch(desk.schedule), table)
    if number is None and call.request.method != "POST":
        asked = call.request.query_params
        form.texts["words"] = form.fields["words"].tidied(asked.getlist("words"))
        form.texts["sites"] = tuple(filter(None, asked.getlist("site")))

    def save() -> Response:
        with desk.saving() as draft:
            if not any(form.texts[key] for key in ("words", "regex", "select", "details")):
                raise UsageError("words: give a word or a phrase to watch for")
            draft.save_watch(number, form.changes())
        return call.redirect("/rules", "The watch rule is saved.")

    return desk.answer("rule.html", form, save, noun="watch rule", number=number, name=None)


def _delivery(call: Call) -> Response:
    number, table = _numbered(desk := Desk(call), "deliver")
    sections = rule_fields.for_delivery(desk.schedule, is_new=not number, is_file="file" in table)
    form = Form(sections, table | {"to": None})  # it may hold a secret

    def save() -> Response:
        with desk.saving() as draft:
            if not (number or form.texts["to"]):
                raise UsageError("to: give the address that the digest goes to")
            draft.save_delivery(number, form.changes())
        return call.redirect("/rules", "The delivery is saved.")

    name = number and sending.destination_name(desk.schedule.deliveries[number - 1])
    return desk.answer("rule.html", form, save, noun="delivery", number=number, name=name)


def _remove_watch(call: Call) -> Response:
    with Desk(call).saving() as draft:
        draft.remove_watch(call.part("number"))
    return call.redirect("/rules", "The watch rule is removed.")


def _remove_delivery(call: Call) -> Response:
    with Desk(call).saving() as draft:
        draft.remove_delivery(call.part("number"))
    return call.redirect("/rules", "The delivery is removed.")


def _test(call: Call) -> Response:
    number, _ = _numbered(desk := Desk(call), "deliver")
    assert number
    if desk.stamp != desk.edition.stamp:  # the number may now be another's
        return _rules(call, 409, (number, "the schedule file has been changed meanwhile"))
    delivery = desk.schedule.deliveries[number - 1]
    try:
        sending.send_test(desk.schedule, call.room.data, delivery, time.time())
    except RecrawlError as error:
        return _rules(call, 502, (number, str(error)))
    return call.redirect(
        "/rules", f"A test was sent: {sending.destination_name(delivery)} took it."
    )


ROUTES = [
    get("/rules", _rules),
    *(
        route(path, screen)
        for route in (get, post)
        for path, screen in {
            "/rules/new": _watch,
            "/rules/{number}": _watch,
            "/deliveries/new": _delivery,
            "/deliveries/{number}": _delivery,
        }.items()
    ),
    post("/rules/{number}/remove", _remove_watch),
    post("/deliveries/{number}/remove", _remove_delivery),
    post("/deliveries/{number}/test", _test),
]
