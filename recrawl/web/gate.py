"""What a request must pass before any screen sees it, and the headers that every answer gets."""

import time
from collections import deque
from urllib.parse import quote, unquote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from recrawl.web.address import Address
from recrawl.web.calls import MAX_FORM_BYTES, Call, Service
from recrawl.web.keys import PASSWORD_VARIABLE, SESSION_S, same

MAX_ADDRESS_CHARS = 8000

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    # Not no-referrer, under which a browser sends our own forms with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_GUESSES_A_MINUTE = 10
_STATIC = "/static/"


class Gate:
    """Middleware that checks the host, who is asking, and where a post comes from."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service
        self._wrong_guesses = deque[float](maxlen=_GUESSES_A_MINUTE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        prefix = unquote(self._service.address.prefix)  # a proxy may pass it on, or take it off
        if prefix and f"{scope['path']}/".startswith(f"{prefix}/"):
            scope["path"] = scope["path"].removeprefix(prefix) or "/"
        # A browser may keep a static file, if it asks each time whether that has changed.
        caching = "no-cache" if scope["path"].startswith(_STATIC) else "no-store"

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                headers["Cache-Control"] = caching
            await send(message)

        call = Call(Request(scope, receive), self._service)
        try:
            answer = await self._intercept(call)
        except HTTPException as refusal:
            answer = call.refusal(refusal.status_code, refusal.detail)
        await (answer or self._app)(scope, receive, send_guarded)
        return None

    async def _intercept(self, call: Call) -> Response | None:
        """The gate's own answer, or None to let the request through."""
        request, keys = call.request, self._service.keys
        path, is_reading = request.scope["path"], request.method in ("GET", "HEAD")
        _check_route(request, self._service.address)
        if path.startswith(_STATIC):
            return None
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            if not self._is_secret(bearer.strip()):
                raise HTTPException(401, "That is not the token or password of this server.")
        else:
            if not is_reading:
                _check_origin(request, self._service.address)
            if path == "/login" and not is_reading:
                return await self._log_in(call)
            if is_reading and self._is_secret_in_address(request):
                rest = [pair for pair in request.query_params.multi_items() if pair[0] != "token"]
                return self._with_session(call, f"{quote(path)}?{urlencode(rest)}".rstrip("?"))
            has_session = keys.is_session(request.cookies.get(keys.cookie_name, ""))
            is_feed = path == "/feed.atom" and same(call.query("key"), keys.feed_key)
            if not (has_session or is_feed):
                return self._ask_for_the_secret(call, call.here if is_reading else "/")
        if not is_reading and path != "/logout" and call.room.is_read_only:
            raise HTTPException(403, "This server is read-only, so nothing can be changed here.")
        request.state.is_admitted = True
        return None

    def _is_secret_in_address(self, request: Request) -> bool:
        """Whether the address holds the token. A password does not count: proxies log those."""
        token = request.query_params.get("token")
        return token is not None and not self._service.keys.has_password and self._is_secret(token)

    def _is_secret(self, guess: str) -> bool:
        keys, wrong, now = self._service.keys, self._wrong_guesses, time.monotonic()
        if len(wrong) == wrong.maxlen and now - wrong[0] < 60:
            raise HTTPException(429, "There have been too many wrong passwords. Wait a minute.")
        if not (is_right := keys.is_secret(guess)) and keys.has_password:
            wrong.append(now)
        return is_right

    async def _log_in(self, call: Call) -> Response:
        async with call.receiving(MAX_FORM_BYTES):
            secret, then = call.field("secret"), call.field("next")
        if self._is_secret(secret):
            return self._with_session(call, then)
        return self._ask_for_the_secret(call, then, was_wrong=True)

    def _ask_for_the_secret(self, call: Call, then: str, was_wrong: bool = False) -> Response:
        if call.wants_json:
            raise HTTPException(401, "Send the token or password as `Authorization: Bearer ...`.")
        has_password = self._service.keys.has_password
        return call.page("login.html", 401, next=then, wrong=was_wrong, has_password=has_password)

    def _with_session(self, call: Call, then: str) -> Response:
        keys, address = self._service.keys, self._service.address
        answer = RedirectResponse(call.url(call.own_path(then)), 303)
        # Lax, so that a link in a mailed digest opens. Posts are checked by their origin.
        answer.set_cookie(
            keys.cookie_name,
            keys.new_session(),
            SESSION_S,
            path=call.url("/"),
            secure=address.is_https,
            httponly=True,
            samesite="lax",
        )
        return answer


def _check_route(request: Request, address: Address) -> None:
    """Refuse a request that came by a way which this server does not know of."""
    advice = f"start `recrawl serve` with --url and that address, and set {PASSWORD_VARIABLE}."
    if not address.answers_to(request.headers.get("host", "")):
        raise HTTPException(421, f"This server does not answer to that name. To share it, {advice}")
    if not address.is_shared and any(name in request.headers for name in _PROXY_HEADERS):
        raise HTTPException(403, f"This request came through a proxy. To allow that, {advice}")
    if len(request.scope["path"]) + len(request.scope["query_string"]) > MAX_ADDRESS_CHARS:
        raise HTTPException(414, f"An address may have {MAX_ADDRESS_CHARS:,} characters.")


def _check_origin(request: Request, address: Address) -> None:
    """Refuse a post from another origin, such as another port, which shares our cookie."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        is_own = site == "same-origin"
    else:  # browsers send that header only over HTTPS and to loopback
        is_own = address.is_own_origin(headers.get("origin", ""), headers.get("host", ""))
    if not is_own:
        raise HTTPException(
            403,
            "This post did not come from one of this server's own pages, so nothing was changed. "
            "A program sends the token or password as `Authorization: Bearer ...`.",
        )
