"""A request as it is sent: its target and its headers."""

from functools import lru_cache

import httpx

from recrawl import urls
from recrawl.fetch.body import ACCEPT_ENCODING
from recrawl.fetch.cookies import cookie_header, overlaid
from recrawl.fetch.fetcher import Request

ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
# Headers that a page's request does not get to choose.
_OUR_OWN = frozenset(
    ("host", "user-agent", "accept-encoding", "connection", "content-length", "transfer-encoding")
)

_parsed = lru_cache(maxsize=1024)(httpx.URL)


def on_the_wire(request: Request) -> httpx.Request:
    """The request to send. Its target is spelt as a browser would, which httpx must not redo."""
    headers = _headers(request).items()
    target = urls.path_of(request.url.partition("#")[0]).encode("ascii") or b"/"
    return httpx.Request(
        request.method,
        _parsed(urls.origin_of(request.url)),
        headers=[(name.title().encode(), text.encode("latin-1")) for name, text in headers],
        stream=httpx.ByteStream(request.body or b""),
        extensions={"target": target},
    )


def _headers(request: Request) -> dict[str, str]:
    headers = {
        "host": urls.host_of(request.url),
        "user-agent": request.access.user_agent,
        "accept": ACCEPT,
        "accept-encoding": ACCEPT_ENCODING,
        **{name: value for name, value in request.headers if name not in _OUR_OWN},
    }
    from_the_page = headers.get("cookie")
    headers |= {name.lower(): value for name, value in request.access.headers}
    if from_the_page or any(hop.cookies for hop in request.hops):
        given = cookie_header(request.url, request.hops, headers.pop("cookie", None))
        if cookies := overlaid(given, from_the_page):
            headers["cookie"] = cookies
    if request.body is not None:
        headers["content-length"] = str(len(request.body))
    if (validators := request.validators) and validators.url == request.url:
        if validators.etag:
            headers["if-none-match"] = validators.etag
        if validators.last_modified:
            headers["if-modified-since"] = validators.last_modified
    return headers
