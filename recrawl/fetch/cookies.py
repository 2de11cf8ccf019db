"""The cookies of one visit. There is no lasting jar: they are read off the visit's own hops."""

from collections.abc import Sequence
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx

from recrawl import urls
from recrawl.fetch.network import PageError
from recrawl.model.work import Response

# The least that RFC 6265 asks a browser to hold.
_MAX_COOKIES = 50
_MAX_COOKIE_BYTES = 4096
# As in browsers, a cookie without a Domain is not for subdomains.
_POLICY = DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)


def cookie_header(url: str, hops: Sequence[Response], configured: str | None) -> str:
    """The Cookie header for `url`: what the hops have set for it, over what the schedule gives."""
    jar = CookieJar(_POLICY)
    for hop in hops:
        # The jar does not know that `co.uk` is no site.
        if (lines := hop.headers_named("set-cookie")) and _domain(hop.url) == _domain(url):
            kept = [line for line in lines[:_MAX_COOKIES] if len(line) <= _MAX_COOKIE_BYTES]
            reply = httpx.Response(200, request=_request(hop.url))
            reply.headers = httpx.Headers([("set-cookie", line) for line in kept], "latin-1")
            httpx.Cookies(jar).extract_cookies(reply)
    request = _request(url)
    request.headers.encoding = "latin-1"
    httpx.Cookies(jar).set_cookie_header(request)
    return overlaid(configured, request.headers.get("cookie"))


def overlaid(older: str | None, newer: str | None) -> str:
    """Two Cookie headers as one. Where both have a name, the newer wins."""
    fresh = _pairs(newer)
    names = set(map(_name, fresh))
    return "; ".join([*(each for each in _pairs(older) if _name(each) not in names), *fresh])


def _request(url: str) -> httpx.Request:
    try:
        return httpx.Request("GET", url)
    except httpx.InvalidURL as fault:
        raise PageError(f"the address cannot be requested: {fault}") from None


def _domain(url: str) -> str:
    hostname = urls.hostname_of(url)
    return urls.registered_domain(hostname) or hostname


def _pairs(header: str | None) -> list[str]:
    return [pair.strip(" ") for pair in (header or "").split(";") if pair.strip(" ")]


def _name(pair: str) -> str:
    return pair.partition("=")[0]
