"""The HTTP fetcher: one request at a time for each origin, under a deadline and a size limit."""

import asyncio
import ssl
import time
from dataclasses import dataclass, replace
from functools import cached_property, partial
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING

import httpcore
import httpx

from recrawl import urls
from recrawl.fetch.body import Body, TooLarge
from recrawl.fetch.causes import cause_of, lacks_issuer
from recrawl.fetch.fetcher import Clock, Fetched, Request, access_for
from recrawl.fetch.mending import Garbled
from recrawl.fetch.network import FetchError, Network, PageError
from recrawl.fetch.outgoing import on_the_wire
from recrawl.fetch.stream import Presented
from recrawl.fetch.tls import peeking_context, tls_context
from recrawl.fetch.transports import Channel, Direct, Proxied
from recrawl.model.work import Response
from recrawl.parse.sniff import sniff

if TYPE_CHECKING:
    from recrawl.fetch.chains import Chains

# A short error page is read to keep the connection; a long or slow one is not worth it.
MAX_DISCARDED_BYTES = 256 * 1024
MAX_DISCARDING_S = 1.0
SNIFFED_BYTES = 64 * 1024
# Idle connections kept, well under the usual limit of 1,024 open files.
MAX_IDLE_CONNECTIONS = 400
# For fetching a certificate that a server has left out.
MAX_CERTIFICATE_BYTES = 64 * 1024
CERTIFICATE_TIMEOUT_S = 5.0
MAX_CERTIFICATE_REDIRECTS = 2

_FAULTS = (httpcore.NetworkError, httpcore.ProtocolError, httpcore.ProxyError, Garbled, OSError)


@dataclass(slots=True)
class _Exchange:
    """One request's connection, and as much of the response as has arrived."""

    request: Request
    deadline: asyncio.Timeout
    connection: Channel | None = None
    reused: bool = False
    status: int = 0
    headers: tuple[tuple[str, str], ...] = ()
    size: int = 0
    body: bytes = b""
    throttled_s: float = 0.0


class HttpFetcher:
    """Keeps a connection to each origin, and shares `bytes_per_s` among all requests."""

    def __init__(
        self, network: Network, ca_file: Path | None = None, bytes_per_s: int | None = None
    ) -> None:
        self._network = network
        self._ca_file = ca_file
        self._tls = tls_context(ca_file)
        self._completed: dict[str, ssl.SSLContext] = {}  # for origins that lack an intermediate
        self._bytes_per_s = bytes_per_s
        self._line_free_at = 0.0
        self._idle: dict[tuple[str, bool], Channel] = {}  # the longest unused first

    async def get(self, request: Request, clock: Clock) -> Fetched:
        return await self._get(request, clock, may_complete=True)

    async def close(self) -> None:
        while self._idle:
            await self._idle.popitem()[1].aclose()

    async def _get(self, request: Request, clock: Clock, *, may_complete: bool) -> Fetched:
        url, access, began = request.url, request.access, time.monotonic()
        key = (urls.origin_of(url), access.private)
        got = _Exchange(request, asyncio.timeout(access.timeout_s - request.spent_s))
        error, host_failed, dropped = None, False, False
        try:
            async with got.deadline:
                await self._read(await self._send(got, key, may_complete), got)
        except TimeoutError:
            error, host_failed = f"timeout: no whole response in {access.timeout_s:g} s", True
        except FetchError as fault:
            error, host_failed = str(fault), not isinstance(fault, PageError)
        except (httpx.InvalidURL, UnicodeError) as fault:
            error = f"the address cannot be requested: {fault}"
        except _FAULTS as fault:
            error = cause_of(fault, answered=bool(got.status), has_ca_file=bool(self._ca_file))
            host_failed, dropped = True, not got.status
        finally:
            await self._keep(key, got)
        if got.status >= HTTPStatus.MULTIPLE_CHOICES:
            error, host_failed = None, got.status >= 500  # its body was not wanted, whole or not
        response = Response(
            url=url,
            at=clock(),
            seconds=max(0.0, time.monotonic() - began - got.throttled_s),
            status=got.status or None,
            headers=got.headers,
            size=got.size,
            error=error,
        )
        stale = got.reused and (dropped or got.status == HTTPStatus.REQUEST_TIMEOUT)
        return Fetched(response, got.body, host_failed, stale)

    async def _send(
        self, got: _Exchange, key: tuple[str, bool], may_complete: bool
    ) -> httpx.Response:
        """Send on the kept connection, or else on a new one."""
        origin, sent = key[0], on_the_wire(got.request)
        if kept := self._idle.pop(key, None):
            if kept.is_reusable():
                got.connection, got.reused = kept, True
                return await kept.handle_async_request(sent)
            await kept.aclose()

        async def send_under(tls: ssl.SSLContext) -> httpx.Response:
            if got.connection:
                await got.connection.aclose()
            got.connection = self._connection(*key, tls)
            return await got.connection.handle_async_request(sent)

        try:
            return await send_under(self._completed.get(origin, self._tls))
        except httpcore.ConnectError as fault:
            if not (may_complete and lacks_issuer(fault)):
                raise
            refusal = fault
        try:
            return await send_under(peeking_context())  # which never returns
        except Presented as presented:
            leaf = presented.certificate
        async for tls in self._chains.contexts(leaf, partial(self._download, got.request)):
            try:
                reply = await send_under(tls)
            except httpcore.ConnectError as fault:
                if not lacks_issuer(fault):
                    raise
            else:
                self._completed[origin] = tls
                return reply
        raise refusal

    def _connection(self, origin: str, private: bool, tls: ssl.SSLContext) -> Channel:
        guard = partial(self._network.addresses, private=private)
        proxy = self._network.proxy_for(origin)
        return Proxied(proxy, tls, guard) if proxy else Direct(tls, guard)

    @cached_property
    def _chains(self) -> "Chains":
        from recrawl.fetch.chains import Chains  # slow to import, and seldom needed

        return Chains(self._ca_file)

    async def _download(self, cause: Request, url: str) -> bytes:
        """The certificate at `url`, which the unverified server of `cause` has named."""
        own = replace(
            cause.access,
            headers=(),
            max_bytes=MAX_CERTIFICATE_BYTES,
            timeout_s=CERTIFICATE_TIMEOUT_S,
        )
        for _ in range(1 + MAX_CERTIFICATE_REDIRECTS):
            request = Request(url, access_for(url, urls.origin_of(cause.url), own))
            fetched = await self._get(request, time.time, may_complete=False)
            location = fetched.response.location
            if not (target := location and urls.resolve(location, url)):
                break
            url = target
        return fetched.body

    async def _read(self, reply: httpx.Response, got: _Exchange) -> None:
        got.status = reply.status_code
        reply.headers.encoding = "latin-1"
        got.headers = tuple(reply.headers.multi_items())
        try:
            if got.status < HTTPStatus.MULTIPLE_CHOICES:
                await self._read_body(reply, got)
            else:
                patience = asyncio.get_running_loop().time() + MAX_DISCARDING_S
                got.deadline.reschedule(min(got.deadline.when() or patience, patience))
                await self._collect(reply, got, Body(None, MAX_DISCARDED_BYTES))
        finally:
            await reply.aclose()

    async def _read_body(self, reply: httpx.Response, got: _Exchange) -> None:
        codings = ",".join(value for name, value in got.headers if name == "content-encoding")
        body = Body(None if got.request.method == "HEAD" else codings, got.request.access.max_bytes)
        try:
            await self._collect(reply, got, body)
            got.body = body.finish()
        except TooLarge:
            # Of an oversized sitemap, the entries so far are worth having.
            if not got.request.clip and sniff(bytes(body.data[:SNIFFED_BYTES])) != "sitemap":
                raise
            got.body = bytes(body.data)

    async def _collect(self, reply: httpx.Response, got: _Exchange, body: Body) -> None:
        async for chunk in reply.aiter_raw():
            got.size += len(chunk)
            body.feed(chunk)
            if self._bytes_per_s:
                got.throttled_s += await self._throttle(len(chunk), got.deadline)

    async def _throttle(self, size: int, deadline: asyncio.Timeout) -> float:
        """Wait until the shared line has had time to carry `size`. The wait is ours, not theirs."""
        assert self._bytes_per_s
        now = time.monotonic()
        self._line_free_at = max(self._line_free_at, now) + size / self._bytes_per_s
        wait_s = self._line_free_at - now
        if not deadline.expired():
            deadline.reschedule((deadline.when() or 0.0) + wait_s)
        await asyncio.sleep(wait_s)
        return wait_s

    async def _keep(self, key: tuple[str, bool], got: _Exchange) -> None:
        """Keep the connection for the origin's next request, unless it has failed this one."""
        surplus = got.connection
        if got.connection and got.status not in (0, HTTPStatus.REQUEST_TIMEOUT):
            surplus = self._idle.pop(key, None)
            self._idle[key] = got.connection
            if surplus is None and len(self._idle) > MAX_IDLE_CONNECTIONS:
                surplus = self._idle.pop(next(iter(self._idle)))
        if surplus:
            await surplus.aclose()
