"""Adding a site by its address, with a preview; the first page of all; and importing many."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from starlette.datastructures import UploadFile
from starlette.responses import Response

from recrawl.config.editing.draft import Values
from recrawl.errors import UsageError
from recrawl.manage import preview
from recrawl.manage.uploads import MAX_ADDRESSES, import_upload
from recrawl.report.plain import format_size
from recrawl.web.calls import MAX_UPLOAD_BYTES, Call, get, post
from recrawl.web.manage import site_fields
from recrawl.web.manage.desk import Desk
from recrawl.web.manage.forms import Form
from recrawl.web.manage.sites import site_path

_REACHES: Mapping[str, Values] = {
    "site": {"scope": "host"},
    "section": {"scope": "prefix"},
    "links": {"scope": "host", "depth": 1},
    "page": {"scope": "list"},
}


def _welcome(call: Call) -> Response:
    return _add(call) if Desk(call).edition.is_blank else call.redirect("/sites")


def _add(call: Call) -> Response:
    desk = Desk(call)
    sections = site_fields.for_site(desk.edition.table, call.room.is_shared, is_new=True)
    form = Form(sections, {"url": call.query("url"), "reach": "site"})
    shared = {"seconds": round(preview.MAX_SECONDS), "is_first": desk.edition.is_blank}

    def act() -> Response:
        values = _new_site(form, desk.edition.table)
        if call.field("do") != "add":
            found = preview.preview(desk.file, values)
            return desk.page("add.html", form=form, preview=found, **shared)
        with desk.saving() as draft:
            name = draft.add_site(values)
        return call.redirect(site_path(name), f"{name} is added. {_start_crawling(call)}")

    return desk.answer("add.html", form, act, preview=None, **shared)


def _new_site(form: Form, top: Mapping[str, object]) -> Values:
    url, reach, name = ("".join(form.texts[key][:1]) for key in ("url", "reach", "name"))
    if reach not in _REACHES:
        raise UsageError("reach: choose what to watch")
    values = {"url": url, "name": name or None, **_REACHES[reach]}
    if values["scope"] == "host" and "scope" not in top:  # as it is by default
        del values["scope"]
    if form.texts.get("render"):
        values["render"] = form.texts["render"][0]
    return values


def _import(call: Call) -> Response:
    desk, form = Desk(call), Form(site_fields.UPLOAD, {"scope": "list"})

    def act() -> Response:
        name, body = _upload(call, form)
        done = import_upload(desk.file, desk.stamp, name, body, "".join(form.texts["scope"]))
        then = _start_crawling(call) if done.blocks else ""
        return desk.page("imported.html", done=done, then=then)

    limits = f"{format_size(MAX_UPLOAD_BYTES)} and {MAX_ADDRESSES:,} addresses"
    return desk.answer("import.html", form, act, limits=limits)


def _upload(call: Call, form: Form) -> tuple[str, bytes]:
    """The name and the bytes of the chosen file, or else of the pasted lines."""
    file, pasted = call.form.get("file"), "\n".join(form.texts["addresses"])
    if isinstance(file, UploadFile) and file.filename:
        if pasted:
            raise UsageError("addresses: give a file or paste addresses, but not both at once")
        return PurePosixPath(file.filename).name[-80:] or "the file", file.file.read()
    if not pasted:
        raise UsageError("addresses: choose a file, or paste some addresses here")
    return "the list", pasted.encode("utf-8-sig", "replace")


def _start_crawling(call: Call) -> str:
    """Start a run if this server makes them, and say when the first pages will come."""
    if call.service.attendant.run_soon():
        return "The first pages are being fetched now."
    return "This server does not crawl, so the first pages come with the next `recrawl run`."


ROUTES = [
    get("/welcome", _welcome),
    get("/site/new", _add),
    post("/site/new", _add),
    get("/site/import", _import),
    post("/site/import", _import, MAX_UPLOAD_BYTES),
]
