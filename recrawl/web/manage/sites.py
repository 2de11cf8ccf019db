"""The list of sites, one site's page, and its settings."""

import time
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.responses import Response

from recrawl.config.editing import permitted
from recrawl.manage import figures
from recrawl.web.calls import MAX_UPLOAD_BYTES, Call, get, post
from recrawl.web.manage import site_fields
from recrawl.web.manage.desk import Desk
from recrawl.web.manage.forms import Form

_A_PAGE = 100  # sites


def site_path(name: str, screen: str = "/site") -> str:
    """A site's screen. The name is in the query, since a browser would resolve `..` in a path."""
    return f"{screen}?{urlencode({'site': name})}"


def _sites(call: Call) -> Response:
    desk, room = Desk(call), call.room
    if desk.edition.is_blank and not room.has_history:
        return call.redirect("/welcome")
    every, changes = figures.standings(room.schedule, room.health()), {}
    if room.has_history:
        with call.reading() as connection:
            changes = figures.recent_changes(connection, time.time())
    words, start = call.query("q").casefold(), call.number("start")
    found = [each for each in every if words in each.name.casefold()]
    return desk.page(
        "sites.html",
        total=len(every),
        sites=found[start : start + _A_PAGE],
        later=start + _A_PAGE if start + _A_PAGE < len(found) else None,
        changes=changes,
    )


def _site(call: Call) -> Response:
    desk, room, name = Desk(call), call.room, call.request.query_params.get("site", "")
    standings = figures.standings(room.schedule, room.health())
    standing = next((each for each in standings if each.name == name), None)
    found = figures.SiteFigures()
    if room.has_history:
        with call.reading() as connection:
            standing = standing or figures.former_site(connection, name)
            found = figures.figures(connection, name, room.now())
    if standing is None:
        raise HTTPException(404, f"No site is called {name}.")
    return desk.page("site.html", site=standing, figures=found, scopes=site_fields.SCOPES)


def _index(desk: Desk) -> tuple[int, str]:
    """The place in the file and the name of the site that the query names."""
    name = desk.call.request.query_params.get("site", "")
    for index, site in enumerate(desk.schedule.sites):
        if site.name == name:
            return index, name
    raise HTTPException(404, f"The schedule has no site called {name}.")


def _settings(call: Call) -> Response:
    index, name = _index(desk := Desk(call))
    table, site = desk.edition.table["site"][index], desk.schedule.sites[index]
    spelt_out = {"ignore_details": site.ignore_details} if "ignore_details" in table else {}
    form = Form(site_fields.for_site(desk.edition.table, call.room.is_shared), table | spelt_out)

    def save() -> Response:
        with desk.saving() as draft:
            new_name = draft.change_site(name, form.changes())
        return call.redirect(site_path(new_name), "Saved. The next run uses the new settings.")

    others = [key for key in table if key not in (*form.fields, "paused", "rule")]
    rules = [(rule, rule.keys() <= permitted.KEYS["rule"]) for rule in table.get("rule", ())]
    return desk.answer(
        "settings.html", form, save, name=name, others=others, rules=rules, back=site_path(name)
    )


def _remove_rule(call: Call) -> Response:
    _, name = _index(desk := Desk(call))
    with desk.saving() as draft:
        draft.remove_rule(name, call.part("number"))
    return call.redirect(site_path(name, "/site/settings"), "The rule is removed.")


def _top_settings(call: Call) -> Response:
    desk = Desk(call)
    cron = desk.schedule.cron
    form = Form(site_fields.TOP, desk.edition.table)

    def save() -> Response:
        with desk.saving() as draft:
            draft.change_top(form.changes())
        return call.redirect("/sites", "Saved. The next run uses the new settings.")

    others = ["cron"] if cron else []
    return desk.answer(
        "settings.html", form, save, name=None, others=others, rules=(), back="/sites"
    )


def _pause(call: Call) -> Response:
    _, name = _index(desk := Desk(call))
    paused = call.field("paused") == "1"
    with desk.saving() as draft:
        draft.change_site(name, {"paused": paused or None})
    if not paused:
        call.service.attendant.run_soon()
    said = (
        "is paused. Nothing of it is fetched until you resume." if paused else "is watched again."
    )
    return call.redirect(site_path(name), f"{name} {said}")


def _remove(call: Call) -> Response:
    _, name = _index(desk := Desk(call))

    def remove() -> Response:
        with desk.saving() as draft:
            draft.remove_site(name)
        return call.redirect("/sites", f"{name} is no longer watched. Its history is kept.")

    own = [watch.name for watch in desk.schedule.watches if set(watch.sites) == {name}]
    return desk.answer(
        "remove.html", Form((), {}), remove, name=name, own=own, back=site_path(name)
    )


ROUTES = [
    get("/sites", _sites),
    get("/site", _site),
    get("/site/settings", _settings),
    post("/site/settings", _settings, MAX_UPLOAD_BYTES),  # it may list thousands of addresses
    post("/site/rules/{number}/remove", _remove_rule),
    post("/site/pause", _pause),
    get("/site/remove", _remove),
    post("/site/remove", _remove),
    get("/settings", _top_settings),
    post("/settings", _top_settings),
]
