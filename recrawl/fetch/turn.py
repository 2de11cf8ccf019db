"""One batch's turn at its host: robots.txt first, one request at a time, a pause between."""

import asyncio
import math
import random
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce

from recrawl import urls
from recrawl.fetch import pacing
from recrawl.fetch.fetcher import Clock, Fetched, Fetcher, Request, access_for
from recrawl.model.host import ROBOTS_MAX_REDIRECTS, Pace, RobotsFile
from recrawl.model.work import Access, Batch, Response, Task
from recrawl.parse.robots import MAX_ROBOTS_BYTES, read_robots

# A longer wait is spent by the coordinator, where it holds up no other host.
MAX_WAIT_S = 2.0
# These come from our proxy or our own slowness, and do not say that the site has no robots.txt.
_NOT_THE_SITES_WORD = (407, 408)
_JITTER = random.Random()


class TurnOver(Exception):
    """The remaining tasks must wait for another turn."""


class HostUnusable(TurnOver):
    """The host must be left alone for the rest of the run. The message says why."""


class HostGate:
    """Keeps requests to a host and its twin apart, even those of a redirected robots.txt."""

    def __init__(self) -> None:
        self.lock = asyncio.Lock()
        self._ended_at = self._ended_monotonic = -math.inf

    def note_request(self, now: float) -> None:
        self._ended_at, self._ended_monotonic = now, time.monotonic()

    def idle_s(self, now: float) -> float:
        """The real time since the last request ended, or more if the clock has jumped ahead."""
        return max(time.monotonic() - self._ended_monotonic, now - self._ended_at)


@dataclass(slots=True)
class _Count:
    requests: int = 0


class HostTurn:
    """Makes a batch's requests, and gathers what the coordinator must learn of the host."""

    def __init__(
        self, batch: Batch, fetcher: Fetcher, gates: Mapping[str, HostGate], clock: Clock
    ) -> None:
        self._batch = batch
        self._fetcher = fetcher
        self._gates = gates
        self._clock = clock
        self._robots = {
            file.origin: file
            for file in batch.robots
            if file.origin.partition("://")[2] == batch.host
        }
        self._count = _Count()  # shared with the turns beside it
        self.host = batch.host
        self.pace = batch.pace
        self.new_robots: list[RobotsFile] = []
        self.sent = 0
        self.is_sending = False

    @property
    def requests(self) -> int:
        """Those made for the batch, at any host."""
        return self._count.requests

    def beside(self, host: str) -> "HostTurn":
        """A turn at another host, whose requests count towards this batch's."""
        batch = self._batch
        paces = {each.host: each.pace for each in batch.neighbours}
        paces |= {urls.twin_of(batch.host): batch.twin, batch.host: self.pace}
        pace, twin = (paces.get(name, Pace()) for name in (host, urls.twin_of(host)))
        batch = replace(batch, host=host, pace=pace, twin=twin)
        turn = HostTurn(batch, self._fetcher, self._gates, self._clock)
        turn._count = self._count
        return turn

    async def fetch(self, task: Task) -> Fetched | None:
        """The response, or None where robots.txt forbids the request."""
        if not await self.allows(task.url, task.access):
            return None
        if self.wait_s(task.url, task.access) > MAX_WAIT_S:
            raise TurnOver
        spent_s = sum(hop.seconds for hop in task.hops)
        return await self.request(
            Request(task.url, task.access, task.validators, spent_s, hops=task.hops)
        )

    async def allows(self, url: str, access: Access) -> bool:
        """Whether robots.txt allows the address. The file is fetched if need be."""
        origin = urls.origin_of(url)
        file = self._robots.get(origin)
        if file is None or not file.is_fresh(self._clock() + MAX_WAIT_S):
            file = RobotsFile(origin, self._clock(), await self._fetch_robots(origin, access))
            self._robots[origin] = file
            self.new_robots.append(file)
        # The files of http and https may differ, but one server answers both.
        delay_s = max(read_robots(each.body).crawl_delay_s or 0.0 for each in self._robots.values())
        if delay_s != self.pace.crawl_delay_s:
            self.pace = replace(self.pace, crawl_delay_s=delay_s)
        return read_robots(file.body).allows(url.partition("#")[0])

    def wait_s(self, url: str, access: Access) -> float:
        """How long a request would have to wait for the host's pause."""
        return pacing.ready_at(self._pace_of(url), access.delay_s) - self._clock()

    async def _fetch_robots(self, origin: str, own: Access) -> bytes:
        # One byte more lets the parser see that the last line was cut.
        own = replace(own, max_bytes=MAX_ROBOTS_BYTES + 1)
        url: str | None = f"{origin}/robots.txt"
        hops: tuple[Response, ...] = ()
        for _ in range(1 + ROBOTS_MAX_REDIRECTS):
            if url is None:
                break
            access, spent_s = access_for(url, origin, own), sum(hop.seconds for hop in hops)
            fetched = await self.request(Request(url, access, None, spent_s, clip=True, hops=hops))
            response = fetched.response
            if _is_unreachable(response):
                cause = response.error or f"HTTP {response.status}"
                raise HostUnusable(
                    f"robots.txt cannot be read ({cause}), so nothing may be fetched"
                )
            if not response.location:
                return fetched.body
            url, hops = urls.resolve(response.location, url), (*hops, response)
        return b""  # a redirect that leads nowhere counts as no file

    async def request(self, request: Request) -> Fetched:
        """Send, once more if a kept connection proves stale, and bring the pace up to date."""
        try:
            fetched = await self._send(request)
            if fetched.stale and request.is_repeatable:
                self.pace = replace(self.pace, last_request_at=fetched.response.at)
                spent_s = request.spent_s + fetched.response.seconds
                fetched = await self._send(replace(request, spent_s=spent_s))
        except asyncio.CancelledError:
            self.pace = replace(self.pace, last_request_at=self._clock())
            raise
        self.pace = pacing.after(
            self.pace,
            fetched.response,
            failed=fetched.host_failed,
            max_failures=self._batch.max_failures,
            jitter=_JITTER.random(),
        )
        return fetched

    async def _send(self, request: Request) -> Fetched:
        self._check_count()
        gate = self._gates[urls.site_of(request.url)]
        async with gate.lock:
            pace, now = self._pace_of(request.url), self._clock()
            idle_s = min(max(0.0, now - pace.last_request_at), gate.idle_s(now))
            pause_s = pacing.pause_s(pace, request.access.delay_s)
            if (wait_s := max(pause_s - idle_s, pacing.held_until(pace) - now)) > 0:
                await asyncio.sleep(wait_s)
            self._check_count()  # a turn beside this one may have sent meanwhile
            self._count.requests += 1
            self.sent, self.is_sending = self.sent + 1, True
            try:
                return await self._fetcher.get(request, self._clock)
            finally:
                self.is_sending = False
                gate.note_request(self._clock())

    def _check_count(self) -> None:
        if self.requests >= self._batch.max_requests:
            raise TurnOver

    def _pace_of(self, url: str) -> Pace:
        host = urls.host_of(url)
        sharing = (host, urls.twin_of(host))
        if self._batch.host in sharing:
            return pacing.joint(self.pace, self._batch.twin)
        paces = (each.pace for each in self._batch.neighbours if each.host in sharing)
        pace = reduce(pacing.joint, paces, Pace())
        if pacing.held_until(pace) > self._clock():
            raise HostUnusable(f"its robots.txt is on {host}, which must be left alone for now")
        return pace


def _is_unreachable(robots: Response) -> bool:
    """RFC 9309, section 2.3.1.4, and those 4xx that are no answer to whether there are rules."""
    status = robots.status or 0
    failed = status >= 500 or status in _NOT_THE_SITES_WORD
    return bool(robots.error) or failed or pacing.is_refusal(robots)
