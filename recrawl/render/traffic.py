"""Answering the requests of one render: which are sent, within what limits, and what came back."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass

from recrawl import urls
from recrawl.fetch.errands import Withheld
from recrawl.fetch.fetcher import Fetched, Request
from recrawl.fetch.pacing import is_refusal
from recrawl.model.rendering import Headers, RenderLimits
from recrawl.render import recipes
from recrawl.render.supply import Supply

# The browser's names for what a page's text can come from. Pictures, fonts, media, frames,
# beacons, prefetches and event streams are not fetched.
_SCRIPTS = ("Script", "Stylesheet")
_DATA = ("XHR", "Fetch", "Preflight", "Other")  # the last is what workers ask for
_METHODS = ("GET", "HEAD", "OPTIONS", "POST")  # a POST may be a query; the others never are
# These would describe a browser in place of recrawl, or bring an answer that is not whole.
_NOT_PASSED_ON = ("user-agent", "sec-ch-", "if-", "upgrade-insecure-requests")
# A page that asks the same thing more often is polling. It gets the last answer, after a while.
_MAX_REPEATS = 3
_POLL_S = 0.25


@dataclass(frozen=True, slots=True)
class Ask:
    """A request as the browser would have sent it. Header names are in lower case."""

    url: str
    sort: str
    method: str = "GET"
    headers: Headers = ()
    body: bytes | None = None


@dataclass(frozen=True, slots=True)
class Subrequest:
    """One request of a render, and what came of it."""

    sort: str
    request: Request
    fetched: Fetched | None  # None if it was withheld
    problem: str | None = None
    may_mend: bool = False  # the problem is of a kind that passes

    @property
    def described(self) -> str:
        """The problem, with the address less its query, which may hold a key."""
        return f"{self.request.url.partition('?')[0]}: {self.problem}"


class Traffic:
    """The requests of one render."""

    def __init__(self, supply: Supply, limits: RenderLimits) -> None:
        self._supply = supply
        self._limits = limits
        self._asked: dict[object, list[asyncio.Task[Subrequest]]] = defaultdict(list)
        self._waiting: dict[asyncio.Task[Subrequest], str] = {}  # each with its address
        self._bytes = 0
        self._is_closed = False
        self.requests = 0
        self.exceeded: str | None = None  # the limit that the page ran into

    @property
    def uses(self) -> list[Subrequest]:
        """The last outcome of each different request. Raises what any has raised."""
        last = (
            [task for task in tasks if task.done() and not task.cancelled()][-1:]
            for tasks in self._asked.values()
        )
        return [task.result() for tasks in last for task in tasks]

    @property
    def awaited(self) -> list[str]:
        """The addresses whose answers have yet to come."""
        return list(self._waiting.values())

    @property
    def is_pausing(self) -> bool:
        """Whether the page is kept waiting by our pauses alone."""
        return bool(self._waiting) and not self._supply.is_sending

    async def answer(self, ask: Ask) -> Fetched | None:
        """The answer to one of the page's requests. None tells the browser that it failed."""
        url = urls.resolve(ask.url, None)
        if not url or urls.has_credentials(url) or not _is_wanted(ask):
            return None
        earlier = self._asked[ask.method, recipes.unstamped(url, time.time()), ask.body]
        if len(earlier) >= _MAX_REPEATS:
            await asyncio.sleep(_POLL_S)
        elif self._has_room():
            self.requests += 1
            earlier.append(task := asyncio.create_task(self._fetch(url, ask)))
            self._waiting[task] = url
            task.add_done_callback(self._waiting.pop)
        else:
            return None
        await asyncio.wait([task := earlier[-1]])
        fetched = None if task.cancelled() or task.exception() else task.result().fetched
        return fetched if fetched and not fetched.response.error else None

    async def idle(self) -> None:
        """Wait until every request so far has its answer."""
        while self._waiting:
            await asyncio.wait(self._waiting)

    async def close(self) -> None:
        """Give up the requests that are under way."""
        self._is_closed = True
        for task in (waiting := list(self._waiting)):
            task.cancel()
        await asyncio.gather(*waiting, return_exceptions=True)

    def _has_room(self) -> bool:
        if self.requests >= self._limits.requests:
            self.exceeded = f"it made more than {self.requests:,} requests (render_max_requests)"
        return not (self.exceeded or self._is_closed)

    async def _fetch(self, url: str, ask: Ask) -> Subrequest:
        headers = tuple(each for each in ask.headers if not each[0].startswith(_NOT_PASSED_ON))
        request = self._supply.request(url, headers, ask.method, ask.body)
        get = self._supply.script if ask.sort in _SCRIPTS else self._supply.data
        try:
            fetched = await get(request)
        except Withheld as why:
            return Subrequest(ask.sort, request, None, str(why), why.for_now)
        self._bytes += len(fetched.body)
        if self._bytes > self._limits.bytes:
            self.exceeded = f"it asked for more than {self._limits.bytes:,} bytes (render_max_size)"
            for task in self._waiting.keys() - {asyncio.current_task()}:
                task.cancel()
            return Subrequest(ask.sort, request, None, self.exceeded)
        response = fetched.response
        status = f"HTTP {response.status}" if (response.status or 0) >= 400 else None
        may_mend = fetched.host_failed or is_refusal(response)
        return Subrequest(ask.sort, request, fetched, response.error or status, may_mend)


def _is_wanted(ask: Ask) -> bool:
    headers = dict(ask.headers)
    is_icon = ask.sort == "Other" and headers.get("accept", "").startswith("image/")
    is_for_later = "service-worker" in headers or "sec-purpose" in headers
    return (
        ask.sort in (*_SCRIPTS, *_DATA) and ask.method in _METHODS and not (is_icon or is_for_later)
    )
