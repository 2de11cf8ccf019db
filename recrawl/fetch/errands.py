"""The further requests that a page needs during its host's turn, whichever host they go to.

Every host gets a turn of its own, so each request meets that host's robots.txt and pauses.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterator

from recrawl import urls
from recrawl.durations import format_duration
from recrawl.fetch.fetcher import Fetched, Request
from recrawl.fetch.turn import HostTurn, HostUnusable

# A page cannot be kept open for a host that must be left alone for longer than this.
MAX_WAIT_S = 60.0


class Withheld(Exception):
    """A request was not sent. The message says why."""

    def __init__(self, why: str, *, for_now: bool = False) -> None:
        super().__init__(why)
        self.for_now = for_now  # the host is in trouble or has asked for a pause


class Errands:
    def __init__(self, turn: HostTurn) -> None:
        self.own = turn
        self._turns: dict[str, HostTurn] = {}
        self._queues: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._unusable: dict[str, Withheld] = {}  # by origin

    def others(self) -> Iterator[HostTurn]:
        """The turns at other hosts that made a request."""
        return (turn for turn in self._turns.values() if turn.sent)

    @property
    def is_sending(self) -> bool:
        """Whether a request is on the wire, rather than waiting out a pause."""
        return any(turn.is_sending for turn in (self.own, *self._turns.values()))

    async def fetch(self, request: Request) -> Fetched:
        """Raises Withheld, or TurnOver once the batch has made all the requests that it may."""
        url, origin = request.url, urls.origin_of(request.url)
        async with self._queues[urls.site_of(url)]:
            if origin in self._unusable:
                raise self._unusable[origin]
            turn = self._turn_at(urls.host_of(url))
            try:
                self._check_wait(turn, request)
                if not await turn.allows(url, request.access):
                    raise Withheld("robots.txt forbids it")
                self._check_wait(turn, request)  # its Crawl-delay is known only now
                return await turn.request(request)
            except HostUnusable as reason:
                self._unusable[origin] = Withheld(str(reason), for_now=True)
                raise self._unusable[origin] from None

    def _turn_at(self, host: str) -> HostTurn:
        if host == self.own.host:
            return self.own
        if host not in self._turns:
            self._turns[host] = self.own.beside(host)
        return self._turns[host]

    def _check_wait(self, turn: HostTurn, request: Request) -> None:
        if (wait_s := turn.wait_s(request.url, request.access)) > MAX_WAIT_S:
            why = f"{turn.host} must be left alone for {format_duration(round(wait_s))}"
            raise Withheld(why, for_now=True)
