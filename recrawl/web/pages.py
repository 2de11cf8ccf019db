"""A page's life, one of its versions, and any two side by side."""

import time

from starlette.exceptions import HTTPException
from starlette.responses import Response

from recrawl.changes.life import VersionStub, life_of, versions_of
from recrawl.changes.muting import is_muted
from recrawl.errors import UsageError
from recrawl.model.document import Doubt
from recrawl.report.evidence import evidence_page
from recrawl.report.history import Comparison, compare_versions
from recrawl.report.show import Shown, version_of
from recrawl.store.history import Connection
from recrawl.store.lookup import page_by_id
from recrawl.store.queries.life import former_addresses, logged_ids
from recrawl.web.calls import Call, get, post

_TIMELINE_ENTRIES = 100


def _life(call: Call) -> Response:
    with call.reading() as connection:
        life = life_of(connection, page_in_path(call, connection), call.room.zone)
        former = former_addresses(connection, life.page.page_id)
    page, attendant, skip = life.page, call.service.attendant, call.number("skip")
    entries = life.timeline()
    return call.page(
        "life.html",
        life=life,
        entries=entries[skip : skip + _TIMELINE_ENTRIES],
        older=skip + _TIMELINE_ENTRIES if len(entries) > skip + _TIMELINE_ENTRIES else None,
        is_muted=is_muted(call.room.schedule, page.site, page.url, former.get(page.page_id, ())),
        is_awaited=page.page_id in attendant.waiting,
        visit_problem=attendant.visit_problems.get(page.page_id),
    )


def _visit(call: Call) -> Response:
    with call.reading() as connection:
        page_id = page_in_path(call, connection)
    if call.room.schedule is None:
        raise UsageError("this folder's schedule is not known: serve it by its schedule file")
    call.service.attendant.visit_soon(page_id)
    return call.redirect(f"/pages/{page_id}")


def _version(call: Call) -> Response:
    with call.reading() as connection:
        page_id = page_in_path(call, connection)
        shown = version_in_path(call, connection, page_id)
        versions = _stubs(call, connection, page_id)
    doubt = shown.doubt and Doubt(shown.doubt)
    return call.page("version.html", page_id=page_id, shown=shown, versions=versions, doubt=doubt)


def _choose_versions(call: Call) -> Response:
    """Redirect the form that chooses two versions to the lasting address of their diff."""
    path = f"/pages/{call.part('page_id')}/diff/{call.number('old', 1)}/{call.number('new', 1)}"
    return call.redirect(path + "?view=sides" * (call.query("view") == "sides"))


def _diff(call: Call) -> Response:
    with call.reading() as connection:
        page_id = page_in_path(call, connection)
        found = comparison_in_path(call, connection, page_id, whole=True)
        versions = _stubs(call, connection, page_id)
    sides = call.query("view") == "sides"
    paragraphs = (found.headline, *found.excerpts)
    changed = [at for at, each in enumerate(paragraphs) if any(x.kind != "same" for x in each)]
    values = {"found": found, "versions": versions, "sides": sides, "changed": changed}
    return call.page("diff.html", 200, page_id=page_id, **values)


def _evidence(call: Call) -> Response:
    old, new = call.part("old"), call.part("new")
    with call.reading() as connection:
        page_id = page_in_path(call, connection)
        html = evidence_page(connection, page_id, old, new, call.room.zone)
    name = f"evidence-{page_id}-v{old}-v{new}.html"
    return Response(
        html, 200, {"Content-Disposition": f'attachment; filename="{name}"'}, "text/html"
    )


def page_in_path(call: Call, connection: Connection) -> int:
    """The id that the page in the path has now. An address lasts when two pages become one."""
    if found := page_by_id(connection, call.part("page_id")):
        return found[0]
    raise HTTPException(404, "There is no such page. Its site may have been pruned.")


def version_in_path(call: Call, connection: Connection, page_id: int) -> Shown:
    name = call.request.path_params["version"]
    try:
        return version_of(connection, page_id, name, time.time(), call.room.zone)
    except UsageError as error:
        raise HTTPException(404, str(error)) from None


def comparison_in_path(call: Call, connection: Connection, page_id: int, whole: bool) -> Comparison:
    names = call.request.path_params["old"], call.request.path_params["new"]
    try:
        return compare_versions(connection, page_id, names, time.time(), call.room.zone, whole)
    except UsageError as error:
        raise HTTPException(404, str(error)) from None


def _stubs(call: Call, connection: Connection, page_id: int) -> list[VersionStub]:
    return versions_of(connection, logged_ids(connection, page_id), call.room.zone)


ROUTES = [
    get("/pages/{page_id}", _life),
    post("/pages/{page_id}/visit", _visit),
    get("/pages/{page_id}/versions/{version}", _version),
    get("/pages/{page_id}/diff", _choose_versions),
    get("/pages/{page_id}/diff/{old}/{new}", _diff),
    get("/pages/{page_id}/evidence/{old}/{new}", _evidence),
]
