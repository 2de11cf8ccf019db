"""One request as a screen sees it, and the ways to answer it.

A screen is a plain function from a `Call` to a response, which runs on a thread. It raises
`UsageError` for bad input, and `HTTPException` for any other refusal.
"""

import json
import re
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, unquote, urlencode

import jinja2
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import Message

from recrawl.daemon.attendant import Attendant
from recrawl.errors import RecrawlError, UsageError
from recrawl.report.plain import format_size
from recrawl.report.tables import to_json
from recrawl.store.history import Connection
from recrawl.store.reader import reading
from recrawl.web.address import Address
from recrawl.web.keys import Keys
from recrawl.web.room import Room

MAX_FORM_BYTES = 250_000
MAX_UPLOAD_BYTES = 5_000_000

_MAX_NUMBER = 2**62
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")
_TOLD = "recrawl-told"  # the cookie that carries a message to the next page
_TOLD_CHARS = 300


@dataclass(frozen=True, slots=True)
class Service:
    """What all requests share."""

    room: Room
    attendant: Attendant
    address: Address
    keys: Keys
    templates: jinja2.Environment


class Call:
    """One request: what it asks, and the ways to answer it."""

    def __init__(self, request: Request, service: Service) -> None:
        self.request = request
        self.service = service
        self.room = service.room
        self.form = FormData()
        self.body = b""

    # What was asked

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "").strip()

    def field(self, name: str) -> str:
        """A text field of the form, or nothing."""
        value = self.form.get(name, "")
        return value if isinstance(value, str) else ""

    def part(self, name: str) -> int:
        """A number in the path."""
        return whole_number(str(self.request.path_params[name]), name)

    def number(self, name: str, default: int = 0, most: int = _MAX_NUMBER) -> int:
        """A number in the query."""
        return whole_number(text, name, most) if (text := self.query(name)) else default

    @property
    def here(self) -> str:
        """This request's path and query, without the prefix."""
        query = urlencode(self.request.query_params.multi_items())
        return quote(self.request.scope["path"]) + (f"?{query}" if query else "")

    @property
    def wants_json(self) -> bool:
        accepted = self.request.headers.get("accept", "")
        return self.request.scope["path"].startswith("/api/") or accepted == "application/json"

    @asynccontextmanager
    async def receiving(self, max_bytes: int) -> AsyncIterator[None]:
        """Fill in `body` and `form` for the block, or refuse what is too large or malformed."""

        async def again() -> Message:
            return {"type": "http.request", "body": self.body}

        try:
            self.body = await _body_of(self.request, max_bytes)
            self.form = await Request(self.request.scope, again).form(max_part_size=max_bytes)
        except (ClientDisconnect, MultiPartException):
            raise HTTPException(400, "The form was cut short or is malformed.") from None
        try:
            yield
        finally:
            await self.form.close()

    def reading(self) -> AbstractContextManager[Connection]:
        """The history. Leave it before rendering: a run's rows wait while it is open."""
        if not self.room.has_history:
            raise HTTPException(404, "Nothing has been crawled yet. Try again in a minute.")
        return reading(self.room.data)

    # Answers

    def url(self, path: str, **query: object) -> str:
        """The address of one of our paths. An empty value is left out; a list repeats its key."""
        given = {name: value for name, value in query.items() if value not in (None, "", (), [])}
        text = urlencode(given, doseq=True)
        return self.service.address.prefix + path + (f"?{text}" if text else "")

    def whole_url(self, path: str, **query: object) -> str:
        public, prefix = self.service.address.public, self.service.address.prefix
        root = public or f"http://{self.request.headers['host']}/"
        return root.rstrip("/") + self.url(path, **query).removeprefix(prefix)

    @staticmethod
    def own_path(given: str) -> str:
        """A path from a form if it is one of ours, so that no redirect leads elsewhere."""
        return given if _OWN_PATH.fullmatch(given) else "/"

    def page(self, template: str, status: int = 200, **values: object) -> Response:
        """Render a template, which also gets `call`, `room`, `url`, `now`, `health` and `told`."""
        is_admitted = getattr(self.request.state, "is_admitted", False)
        health, told = None, self._told() if is_admitted else {}
        with suppress(RecrawlError):  # the page that says what is wrong with the folder must open
            health = self.room.health() if is_admitted else None
        shared = {"call": self, "room": self.room, "url": self.url, "now": self.room.now()}
        shared |= {"is_admitted": is_admitted, "health": health, "told": told}
        html = self.service.templates.get_template(template).render(shared | values)
        answer = HTMLResponse(html, status)
        if told:
            answer.delete_cookie(_TOLD, self.url("/"))
        return answer

    def redirect(self, path: str, say: str = "", undo: str = "") -> Response:
        """Go on to one of our paths, which then says this once, and offers to undo a marking."""
        answer = RedirectResponse(self.url(self.own_path(path)), 303)
        if say:
            told = quote(json.dumps({"say": say[:_TOLD_CHARS], "undo": undo}, ensure_ascii=False))
            answer.set_cookie(_TOLD, told, 60, path=self.url("/"), httponly=True)
        return answer

    def json(self, value: object, status: int = 200) -> Response:
        return Response(to_json(value).encode("utf-8", "replace"), status, None, "application/json")

    def refusal(self, status: int, message: str) -> Response:
        if self.wants_json:
            return self.json({"error": message}, status)
        return self.page("refusal.html", status, reason=HTTPStatus(status), message=message)

    def _told(self) -> dict[str, Any]:
        with suppress(ValueError, KeyError, TypeError):
            told = json.loads(unquote(self.request.cookies[_TOLD]))
            return {"say": str(told["say"]), "undo": str(told["undo"])}
        return {}


Screen = Callable[[Call], Response]


def get(path: str, screen: Screen) -> Route:
    return _route(path, screen, "GET", 0)


def post(path: str, screen: Screen, max_bytes: int = MAX_FORM_BYTES) -> Route:
    return _route(path, screen, "POST", max_bytes)


def whole_number(text: str, name: str, most: int = _MAX_NUMBER) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 20 and int(text) <= most):
        bound = f" up to {most:,}" if most < _MAX_NUMBER else ""
        raise UsageError(f'{name} must be a whole number{bound}, not "{text[:40]}"')
    return int(text)


def _route(path: str, screen: Screen, method: str, max_bytes: int) -> Route:
    async def endpoint(request: Request) -> Response:
        call = Call(request, request.app.state.service)
        async with call.receiving(max_bytes) if max_bytes else nullcontext():
            return await run_in_threadpool(screen, call)

    return Route(path, endpoint, methods=[method], name=f"{method} {path}")


async def _body_of(request: Request, max_bytes: int) -> bytes:
    received = bytearray()
    async for chunk in request.stream():
        received += chunk
        if len(received) > max_bytes:
            limit = format_size(max_bytes)
            raise HTTPException(413, f"That is too much to send here: the limit is {limit}.")
    return bytes(received)
