"""One HTTP request, under a wall-clock deadline and a size limit. It follows no redirect."""

import asyncio
import ssl
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass

import httpx

from recrawl import urls
from recrawl.fetch.body import ACCEPT_ENCODING, Body, TooLarge
from recrawl.fetch.connection import Connection
from recrawl.fetch.network import FetchError, Network, PageError
from recrawl.model.page import Validators
from recrawl.model.work import Access, Response
from recrawl.parse.sniff import sniff

ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
# A short error page is read to keep the connection; a long one is not worth it.
MAX_DISCARDED_BYTES = 256 * 1024
SNIFFED_BYTES = 64 * 1024
# Idle connections kept, well under the usual limit of 1,024 open files.
MAX_IDLE_CONNECTIONS = 400


@dataclass(frozen=True, slots=True)
class Fetched:
    response: Response
    body: bytes = b""
    host_failed: bool = False  # no answer, or one that says the server is in trouble
    stale: bool = False  # a kept connection gave no answer: the server may just have closed it


class Client:
    def __init__(
        self,
        network: Network,
        *,
        clock: Callable[[], float],
        bytes_per_s: int | None = None,
    ) -> None:
        self._network = network
        self._clock = clock
        self._bytes_per_s = bytes_per_s
        self._line_free_at = 0.0
        self._idle: OrderedDict[tuple[str, bool], httpx.AsyncBaseTransport] = OrderedDict()

    async def get(
        self,
        url: str,
        access: Access,
        validators: Validators | None = None,
        *,
        clip: bool = False,
        spent_s: float = 0.0,  # of the timeout, by the requests that led here
    ) -> Fetched:
        """A failure is returned, not raised. With `clip`, an oversized body is cut, not refused."""
        key = (urls.origin_of(url), access.private)
        began, transport = time.monotonic(), self._idle.pop(key, None)
        reused = transport.is_open if isinstance(transport, Connection) else transport is not None
        exchange = _Exchange()
        error, host_failed, stale = None, False, False
        try:
            transport = transport or self._network.transport(*key)
            request = httpx.Request("GET", url, headers=self._headers_for(url, access, validators))
            async with asyncio.timeout(access.timeout_s - spent_s) as deadline:
                reply = await transport.handle_async_request(request)
                await self._read(reply, exchange, access, deadline, clip)
        except TimeoutError:
            error, host_failed = f"timeout: no whole response in {access.timeout_s:g} s", True
        except FetchError as fault:
            error, host_failed = str(fault), not isinstance(fault, PageError)
        except (httpx.InvalidURL, UnicodeError) as fault:
            error = f"the address cannot be requested: {fault}"
        except (httpx.HTTPError, OSError) as fault:
            error, host_failed = _cause(fault, answered=exchange.status is not None), True
            stale = reused and exchange.status is None and not isinstance(fault, httpx.ConnectError)
        finally:
            if transport:
                await self._keep(key, transport)
        response = Response(
            url=url,
            at=self._clock(),
            seconds=max(0.0, time.monotonic() - began - exchange.throttled_s),
            status=exchange.status,
            headers=exchange.headers,
            size=exchange.size,
            error=error,
        )
        return Fetched(response, exchange.body, host_failed or (exchange.status or 0) >= 500, stale)

    async def close(self) -> None:
        while self._idle:
            await self._idle.popitem()[1].aclose()

    def _headers_for(
        self, url: str, access: Access, validators: Validators | None
    ) -> list[tuple[bytes, bytes]]:
        headers = {
            "user-agent": access.user_agent,
            "accept": ACCEPT,
            "accept-encoding": ACCEPT_ENCODING,
            **{name.lower(): value for name, value in access.headers},
        }
        if validators and validators.url == url:
            if validators.etag:
                headers["if-none-match"] = validators.etag
            if validators.last_modified:
                headers["if-modified-since"] = validators.last_modified
        return [(name.title().encode(), value.encode("latin-1")) for name, value in headers.items()]

    async def _read(
        self,
        reply: httpx.Response,
        exchange: "_Exchange",
        access: Access,
        deadline: asyncio.Timeout,
        clip: bool,
    ) -> None:
        exchange.status = reply.status_code
        exchange.headers = tuple(
            (name.decode("latin-1").lower(), value.decode("latin-1"))
            for name, value in reply.headers.raw
        )
        try:
            wanted = 200 <= reply.status_code < 300
            body = (
                Body(reply.headers.get("content-encoding"), access.max_bytes)
                if wanted
                else Body(None, MAX_DISCARDED_BYTES)
            )
            try:
                async for chunk in reply.aiter_raw():
                    exchange.size += len(chunk)
                    body.feed(chunk)
                    if self._bytes_per_s:
                        exchange.throttled_s += await self._throttle(len(chunk), deadline)
                exchange.body = body.finish() if wanted else b""
            except TooLarge:
                # Of an oversized sitemap, the entries so far are worth having.
                if wanted and not clip and sniff(bytes(body.data[:SNIFFED_BYTES])) != "sitemap":
                    raise
                exchange.body = bytes(body.data) if wanted else b""
        finally:
            await reply.aclose()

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

    async def _keep(self, key: tuple[str, bool], transport: httpx.AsyncBaseTransport) -> None:
        surplus = self._idle.pop(key, None)
        self._idle[key] = transport
        if surplus is None and len(self._idle) > MAX_IDLE_CONNECTIONS:
            surplus = self._idle.popitem(last=False)[1]
        if surplus:
            await surplus.aclose()


@dataclass(slots=True)
class _Exchange:
    """As much of a response as has arrived, for the record of a fetch that then fails."""

    status: int | None = None
    headers: tuple[tuple[str, str], ...] = ()
    size: int = 0
    body: bytes = b""
    throttled_s: float = 0.0


def _cause(fault: BaseException, answered: bool) -> str:
    chain: list[BaseException] = []
    link: BaseException | None = fault
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    for link in chain:
        if isinstance(link, ssl.SSLCertVerificationError):
            return f"bad TLS certificate: {link.verify_message} (ca_file names a private authority)"
        if isinstance(link, ssl.SSLError) and link.reason == "WRONG_VERSION_NUMBER":
            return "TLS failed: the server does not speak https, so try http://"
        if isinstance(link, ssl.SSLError):
            return f"TLS failed: {link.reason or link}"
        if isinstance(link, ConnectionRefusedError):
            return "connection refused: the site is down, or its port is wrong"
    detail = next((str(link) for link in chain if str(link)), "the connection was lost")
    if answered:
        return f"truncated: {detail}"
    if isinstance(fault, httpx.ProxyError):
        return f"the proxy refused: {detail}"
    return (
        f"cannot connect: {detail}"
        if isinstance(fault, httpx.ConnectError)
        else (f"no response: {detail}")
    )
