"""What a server sent for a version: shown so that it can do nothing, or as a download."""

from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, Response

from recrawl.errors import StoreError
from recrawl.model.document import HTML_KINDS
from recrawl.report.inert import inert_html
from recrawl.report.show import Shown
from recrawl.store.bodies import raw_body
from recrawl.web.calls import Call, get
from recrawl.web.pages import page_in_path, version_in_path

# `sandbox` alone would still load styles, pictures and frames.
_POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'; "
    "base-uri 'none'; frame-ancestors 'self'"
)


def _framed(call: Call) -> Response:
    with call.reading() as connection:
        page_id = page_in_path(call, connection)
        shown = version_in_path(call, connection, page_id)
    return call.page("archive.html", page_id=page_id, shown=shown, is_html=shown.kind in HTML_KINDS)


def _archived(call: Call) -> Response:
    _, shown, body = _body(call, as_served=False)
    if shown.kind not in HTML_KINDS:
        raise HTTPException(404, f"This version is not HTML but {shown.kind}: download it instead.")
    return HTMLResponse(
        inert_html(body, shown.content_type), 200, {"Content-Security-Policy": _POLICY}
    )


def _raw(call: Call) -> Response:
    page_id, shown, body = _body(call, as_served=True)
    # Not under its own type or name, since a browser would run it when it is opened from the disk.
    download = f'attachment; filename="page-{page_id}-v{shown.version}.body"'
    headers = {"Content-Disposition": download, "Content-Security-Policy": _POLICY}
    return Response(body, 200, headers, "application/octet-stream")


def _body(call: Call, as_served: bool) -> tuple[int, Shown, bytes]:
    """The page, version and body in the path. A rendered page's is as served only if asked."""
    with call.reading() as connection:
        page_id = page_in_path(call, connection)
        shown = version_in_path(call, connection, page_id)
        body_hash = shown.served_hash if as_served else shown.body_hash
        try:
            return page_id, shown, raw_body(connection, body_hash)
        except StoreError as error:
            raise HTTPException(404, str(error)) from None


_VERSION = "/pages/{page_id}/versions/{version}"
ROUTES = [
    get(f"{_VERSION}/archive", _framed),
    get(f"{_VERSION}/html", _archived),
    get(f"{_VERSION}/raw", _raw),
]
