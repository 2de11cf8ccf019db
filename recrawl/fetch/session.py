"""One worker's turn at one host: robots.txt first, one request at a time, a pause between."""

import asyncio
import random
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from recrawl import urls
from recrawl.fetch import pacing
from recrawl.fetch.http import Client, Fetched
from recrawl.model.host import ROBOTS_MAX_REDIRECTS, Pace, RobotsFile
from recrawl.model.page import Validators
from recrawl.model.work import Access, Batch, Response, Task
from recrawl.parse.robots import MAX_ROBOTS_BYTES, read_robots

# A longer wait is spent by the coordinator, where it holds up no other host.
MAX_WAIT_S = 2.0
# These come from our proxy or our own slowness, and do not say that the site has no robots.txt.
_NOT_THE_SITES_WORD = (407, 408)


class HandBack(Exception):
    """The remaining tasks must wait for another turn."""


class Unusable(HandBack):
    """The host must be left alone for the rest of the run. The message says why."""


class Gates:
    """Keeps requests to a host apart even when another host's robots.txt redirects to it."""

    def __init__(self) -> None:
        self.locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.ended_at: dict[str, float] = {}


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
        origin = urls.origin_of(task.url)
        file = self._robots.get(origin)
        if file is None or not file.is_fresh(self._clock() + MAX_WAIT_S):
            file = RobotsFile(origin, self._clock(), await self._fetch_robots(origin, task.access))
            self._robots[origin] = file
            self.new_robots.append(file)
        robots = read_robots(file.body)
        if (crawl_delay_s := robots.crawl_delay_s or 0.0) != self.pace.crawl_delay_s:
            self.pace = replace(self.pace, crawl_delay_s=crawl_delay_s)
        if not robots.allows(task.url):
            return None
        if pacing.ready_at(self.pace, task.access.delay_s) - self._clock() > MAX_WAIT_S:
            raise HandBack
        spent_s = sum(hop.seconds for hop in task.hops) if task.hops else 0.0
        return await self._request(task.url, task.access, spent_s, task.validators)

    async def _fetch_robots(self, origin: str, own: Access) -> bytes:
        # One byte more lets the parser see that the last line was cut.
        own = replace(own, max_bytes=MAX_ROBOTS_BYTES + 1)
        url: str | None = f"{origin}/robots.txt"
        spent_s = 0.0
        for _ in range(1 + ROBOTS_MAX_REDIRECTS):
            if url is None:
                break
            fetched = await self._request(url, _access_for(url, origin, own), spent_s, clip=True)
            response = fetched.response
            if _is_unreachable(response):
                cause = response.error or f"HTTP {response.status}"
                raise Unusable(f"robots.txt cannot be read ({cause}), so nothing may be fetched")
            if not response.location:
                return fetched.body
            url, spent_s = urls.resolve(response.location, url), spent_s + response.seconds
        return b""  # a redirect that leads nowhere counts as no file

    async def _request(
        self,
        url: str,
        access: Access,
        spent_s: float,
        validators: Validators | None = None,
        *,
        clip: bool = False,
    ) -> Fetched:
        """`spent_s` is what the earlier requests of this fetch have used of its timeout."""
        try:
            fetched = await self._send(url, access, spent_s, validators, clip)
            if fetched.stale and self.requests < self._batch.max_requests:
                spent_s += fetched.response.seconds
                fetched = await self._send(url, access, spent_s, validators, clip)
        except asyncio.CancelledError:
            self.pace = replace(self.pace, last_request_at=self._clock())
            raise
        self.pace = pacing.after(
            self.pace,
            fetched.response,
            failed=fetched.host_failed,
            max_failures=self._batch.max_failures,
            jitter=self._rng.random(),
        )
        return fetched

    async def _send(
        self, url: str, access: Access, spent_s: float, validators: Validators | None, clip: bool
    ) -> Fetched:
        if self.requests >= self._batch.max_requests:
            raise HandBack
        host = urls.host_of(url)
        async with self._gates.locks[host]:
            pace, now = self._pace_of(host), self._clock()
            ended_at = min(max(pace.last_request_at, self._gates.ended_at.get(host, 0.0)), now)
            ready_at = max(ended_at + pacing.pause_s(pace, access.delay_s), pacing.held_until(pace))
            if ready_at > now:
                await asyncio.sleep(ready_at - now)
            self.requests += 1
            try:
                return await self._client.get(url, access, validators, clip=clip, spent_s=spent_s)
            finally:
                self._gates.ended_at[host] = self._clock()

    def _pace_of(self, host: str) -> Pace:
        if host == self._batch.host:
            return self.pace
        pace = next((each.pace for each in self._batch.neighbours if each.host == host), Pace())
        if pacing.held_until(pace) > self._clock():
            raise Unusable(f"its robots.txt is on {host}, which must be left alone for now")
        return pace


def _is_unreachable(robots: Response) -> bool:
    """RFC 9309, section 2.3.1.4, and those 4xx that are no answer to whether there are rules."""
    status = robots.status or 0
    failed = status >= 500 or status in _NOT_THE_SITES_WORD
    return bool(robots.error) or failed or pacing.is_refusal(robots)


def _access_for(url: str, origin: str, own: Access) -> Access:
    """A redirect takes the site's credentials and its right to a private address no further."""
    if urls.origin_of(url) == origin:
        return own
    names = {urls.hostname_of(address).removeprefix("www.") for address in (url, origin + "/")}
    return replace(own, headers=(), private=own.intranet or (own.private and len(names) == 1))
