"""The seam between deciding when to ask a host and getting its answer, over HTTP or otherwise."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol

from recrawl import urls
from recrawl.model.page import Validators
from recrawl.model.work import Access, Response

Clock = Callable[[], float]


@dataclass(frozen=True, slots=True)
class Request:
    url: str
    access: Access
    validators: Validators | None = None
    spent_s: float = 0.0  # of the timeout, by the requests that led here
    clip: bool = False  # cut an oversized body, rather than refuse it
    hops: tuple[Response, ...] = ()  # the redirects that led here, whose cookies are sent back
    # Only a page's scripts give these three. Names are in lower case.
    method: str = "GET"
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    body: bytes | None = field(default=None, repr=False)

    @property
    def is_repeatable(self) -> bool:
        """Whether its method is safe, in the sense of RFC 9110."""
        return self.method in ("GET", "HEAD", "OPTIONS")


@dataclass(frozen=True, slots=True)
class Fetched:
    response: Response
    body: bytes = b""
    host_failed: bool = False  # no answer, or one that says the server is in trouble
    stale: bool = False  # a kept connection was dropped or timed out: a new one may do better


class Fetcher(Protocol):
    async def get(self, request: Request, clock: Clock) -> Fetched:
        """Ask once, following no redirect. A failure is returned. `clock` dates the response."""

    async def close(self) -> None: ...


def access_for(url: str, origin: str, own: Access) -> Access:
    """How to fetch what `origin` refers to, as by a redirect of its robots.txt.

    The site's credentials and its right to a private address go no further than the site.
    """
    if urls.origin_of(url) == origin:
        return own
    names = {urls.hostname_of(address).removeprefix("www.") for address in (url, origin + "/")}
    return replace(own, headers=(), private=own.intranet or (own.private and len(names) == 1))
