"""The application: every route, behind the gate, with a clear page for whatever goes wrong."""

from collections.abc import Callable

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from recrawl.config.editing.file import Outdated
from recrawl.errors import RecrawlError, UsageError
from recrawl.web import api, archive, feed, inbox, manage, marks, pages, search
from recrawl.web.calls import Call, Service, get, post
from recrawl.web.gate import Gate

_NO_SUCH_ROUTE = {
    "Not Found": "There is nothing at this address.",
    "Method Not Allowed": "This address cannot be used in that way.",
}


def _log_out(call: Call) -> Response:
    answer = call.redirect("/")
    answer.delete_cookie(call.service.keys.cookie_name, call.url("/"))
    return answer


ROUTES: list[BaseRoute] = [
    *(route for each in (inbox, marks, pages, archive, search, feed, api) for route in each.ROUTES),
    *manage.ROUTES,
    Mount("/static", StaticFiles(packages=[(__package__, "static")])),
    get("/login", lambda call: call.redirect("/")),
    post("/logout", _log_out),
]


def application(service: Service) -> ASGIApp:
    def refusing(status: int, advice: str = "") -> Callable[[Request, Exception], Response]:
        return lambda request, error: Call(request, service).refusal(status, f"{error}{advice}")

    def refused(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        message = _NO_SUCH_ROUTE.get(error.detail, error.detail)
        return Call(request, service).refusal(error.status_code, message)

    def failed(request: Request, _error: Exception) -> Response:
        message = "This is a fault in recrawl. The terminal that runs it shows the cause."
        return Call(request, service).refusal(500, message)

    handlers = {
        UsageError: refusing(400),
        Outdated: refusing(409, ". Go back, reload the page and try again."),
        RecrawlError: refusing(503),
        HTTPException: refused,
        Exception: failed,
    }
    app = Starlette(routes=ROUTES, exception_handlers=handlers)
    app.router.redirect_slashes = False  # it knows nothing of a proxy's prefix
    app.state.service = service
    return Gate(app, service)
