"""One worker's turn at one host: robots.txt first, one request at a time, a pause between."""

import asyncio
import random
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from recrawl import urls
from recrawl.fetch import pacing
from recrawl.fetch.http import Client, Fetched
from recrawl.model.host import ROBOTS_MAX_REDIRECTS, Pace, RobotsFile
from recrawl.model.page import Validators
from recrawl.model.work import Access, Batch, Task
from recrawl.parse.robots import MAX_ROBOTS_BYTES, Robots

# A longer wait is spent by the coordinator, where it holds up no other host.
MAX_WAIT_S = 2.0

read_robots = lru_cache(maxsize=1024)(Robots.parse)


class HandBack(Exception):
    """The remaining tasks must wait for another turn."""


class Unusable(HandBack):
    """The host must be left alone for the rest of the run. The message says why."""


class Gates:
    """Keeps requests to a host apart even when another host's robots.txt redirects to it."""

    def __init__(self) -> None:
        self._locks: dict[str, asyncio.Lock] = {}
        self.ended_at: dict[str, float] = {}

    def lock(self, host: str) -> asyncio.Lock:
        return self._locks.setdefault(host, asyncio.Lock())


class Session:
    def __init__(
        self,
        batch: Batch,
        client: Client,
        gates: Gates,
        clock: Callable[[], float],
        rng: random.Random,
    ) -> None:
        self._batch = batch
        self._client = client
        self._gates = gates
        self._clock = clock
        self._rng = rng
        self._robots = {file.origin: file for file in batch.robots}
        self.pace = batch.pace
        self.new_robots: list[RobotsFile] = []
        self.requests = 0

    async def fetch(self, task: Task) -> Fetched | None:
        """The response, or None where robots.txt forbids the request."""
        robots = await self._robots_for(task)
        self.pace = replace(self.pace, crawl_delay_s=robots.crawl_delay_s or 0.0)
        if not robots.allows(task.url):
            return None
        now = self._clock()
        if pacing.ready_at(self.pace, task.access.delay_s) - now > MAX_WAIT_S:
            raise HandBack
        return await self._request(task.url, task.access, task.validators)

    async def _robots_for(self, task: Task) -> Robots:
        origin = urls.origin_of(task.url)
        file = self._robots.get(origin)
        if file is None or not file.is_fresh(self._clock() + MAX_WAIT_S):
            file = RobotsFile(origin, self._clock(), await self._fetch_robots(origin, task.access))
            self._robots[origin] = file
            self.new_robots.append(file)
        return read_robots(file.body)

    async def _fetch_robots(self, origin: str, own: Access) -> bytes:
        # One byte more lets the parser see that the last line was cut.
        own = replace(own, max_bytes=MAX_ROBOTS_BYTES + 1)
        url: str | None = f"{origin}/robots.txt"
        for _ in range(1 + ROBOTS_MAX_REDIRECTS):
            if url is None:
                break
            fetched = await self._request(url, _access_for(url, origin, own), clip=True)
            response, status = fetched.response, fetched.response.status or 0
            if response.error or status == 429 or status >= 500:
                cause = response.error or f"HTTP {status}"
                raise Unusable(f"robots.txt cannot be read ({cause}), so nothing may be fetched")
            if not response.location:
                return fetched.body
            url = urls.resolve(response.location, url)
        return b""  # a redirect that leads nowhere counts as no file

    async def _request(
        self, url: str, access: Access, validators: Validators | None = None, *, clip: bool = False
    ) -> Fetched:
        fetched = await self._send(url, access, validators, clip)
        if fetched.stale and self.requests < self._batch.max_requests:
            fetched = await self._send(url, access, validators, clip)
        self.pace = pacing.after(
            self.pace,
            fetched.response,
            failed=fetched.host_failed,
            max_failures=self._batch.max_failures,
            jitter=self._rng.random(),
        )
        return fetched

    async def _send(
        self, url: str, access: Access, validators: Validators | None, clip: bool
    ) -> Fetched:
        if self.requests >= self._batch.max_requests:
            raise HandBack
        host = urls.host_of(url)
        async with self._gates.lock(host):
            pace = self._pace_of(host)
            ended_at = max(pace.last_request_at, self._gates.ended_at.get(host, 0.0))
            pace = replace(pace, last_request_at=min(ended_at, self._clock()))
            if (wait_s := pacing.ready_at(pace, access.delay_s) - self._clock()) > 0:
                await asyncio.sleep(wait_s)
            self.requests += 1
            try:
                return await self._client.get(url, access, validators, clip=clip)
            finally:
                self._gates.ended_at[host] = self._clock()
                self.pace = replace(self.pace, last_request_at=self._clock())

    def _pace_of(self, host: str) -> Pace:
        if host == self._batch.host:
            return self.pace
        pace = next((each.pace for each in self._batch.neighbours if each.host == host), Pace())
        if pacing.held_until(pace) > self._clock():
            raise Unusable(f"its robots.txt is on {host}, which must be left alone for now")
        return pace


def _access_for(url: str, origin: str, own: Access) -> Access:
    """A redirect takes the site's credentials and its right to a private address no further."""
    if urls.origin_of(url) == origin:
        return own
    names = {urls.hostname_of(address).removeprefix("www.") for address in (url, origin + "/")}
    return replace(own, headers=(), private=own.intranet or (own.private and len(names) == 1))
