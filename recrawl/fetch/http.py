"""The HTTP fetcher: one request at a time for each origin, under a deadline and a size limit."""

import asyncio
import ssl
import time
from dataclasses import dataclass

import httpx

from recrawl import urls
from recrawl.fetch.body import ACCEPT_ENCODING, Body, TooLarge
from recrawl.fetch.fetcher import Clock, Fetched, Request
from recrawl.fetch.network import FetchError, Network, PageError, Transport
from recrawl.model.work import Response
from recrawl.parse.sniff import sniff

ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
# A short error page is read to keep the connection; a long one is not worth it.
MAX_DISCARDED_BYTES = 256 * 1024
SNIFFED_BYTES = 64 * 1024
# Idle connections kept, well under the usual limit of 1,024 open files.
MAX_IDLE_CONNECTIONS = 400
_HUNG_UP = "Server disconnected"  # as httpcore puts it


@dataclass(slots=True)
class _Received:
    """As much of a response as has arrived, for the record of a fetch that then fails."""

    status: int | None = None
    headers: tuple[tuple[str, str], ...] = ()
    size: int = 0
    body: bytes = b""
    throttled_s: float = 0.0


class HttpFetcher:
    """Keeps a connection to each origin, and shares `bytes_per_s` among all requests."""

    def __init__(self, network: Network, bytes_per_s: int | None = None) -> None:
        self._network = network
        self._bytes_per_s = bytes_per_s
        self._line_free_at = 0.0
        self._idle: dict[tuple[str, bool], Transport] = {}  # the longest unused first

    async def get(self, request: Request, clock: Clock) -> Fetched:
        url, access = request.url, request.access
        key = (urls.origin_of(url), access.private)
        began, transport, got = time.monotonic(), self._idle.pop(key, None), _Received()
        error, host_failed, stale = None, False, False
        try:
            if transport and not transport.is_reusable():
                await transport.aclose()
                transport = None
            reused = transport is not None
            transport = transport or self._network.transport(*key)
            sent = httpx.Request("GET", url, headers=_headers_for(request))
            async with asyncio.timeout(access.timeout_s - request.spent_s) as deadline:
                await self._read(await transport.handle_async_request(sent), got, request, deadline)
        except TimeoutError:
            error, host_failed = f"timeout: no whole response in {access.timeout_s:g} s", True
        except FetchError as fault:
            error, host_failed = str(fault), not isinstance(fault, PageError)
        except (httpx.InvalidURL, UnicodeError) as fault:
            error = f"the address cannot be requested: {fault}"
        except (httpx.HTTPError, OSError) as fault:
            error, host_failed = _cause(fault, answered=got.status is not None), True
            stale = reused and got.status is None and not isinstance(fault, httpx.ConnectError)
        finally:
            if transport:
                await self._keep(key, transport)
        response = Response(
            url=url,
            at=clock(),
            seconds=max(0.0, time.monotonic() - began - got.throttled_s),
            status=got.status,
            headers=got.headers,
            size=got.size,
            error=error,
        )
        return Fetched(response, got.body, host_failed or (got.status or 0) >= 500, stale)

    async def close(self) -> None:
        while self._idle:
            await self._idle.popitem()[1].aclose()

    async def _read(
        self, reply: httpx.Response, got: _Received, request: Request, deadline: asyncio.Timeout
    ) -> None:
        got.status = reply.status_code
        got.headers = tuple(
            (name.decode("latin-1").lower(), value.decode("latin-1"))
            for name, value in reply.headers.raw
        )
        wanted, body = reply.is_success, Body(None, MAX_DISCARDED_BYTES)
        try:
            if wanted:
                body = Body(reply.headers.get("content-encoding"), request.access.max_bytes)
            async for chunk in reply.aiter_raw():
                got.size += len(chunk)
                body.feed(chunk)
                if self._bytes_per_s:
                    got.throttled_s += await self._throttle(len(chunk), deadline)
            got.body = body.finish() if wanted else b""
        except TooLarge:
            # Of an oversized sitemap, the entries so far are worth having.
            if wanted and not request.clip and sniff(bytes(body.data[:SNIFFED_BYTES])) != "sitemap":
                raise
            got.body = bytes(body.data) if wanted else b""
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

    async def _keep(self, key: tuple[str, bool], transport: Transport) -> None:
        surplus = self._idle.pop(key, None)
        self._idle[key] = transport
        if surplus is None and len(self._idle) > MAX_IDLE_CONNECTIONS:
            surplus = self._idle.pop(next(iter(self._idle)))
        if surplus:
            await surplus.aclose()


def _headers_for(request: Request) -> list[tuple[bytes, bytes]]:
    headers = {
        "user-agent": request.access.user_agent,
        "accept": ACCEPT,
        "accept-encoding": ACCEPT_ENCODING,
        **{name.lower(): value for name, value in request.access.headers},
    }
    if (validators := request.validators) and validators.url == request.url:
        if validators.etag:
            headers["if-none-match"] = validators.etag
        if validators.last_modified:
            headers["if-modified-since"] = validators.last_modified
    return [(name.title().encode(), value.encode("latin-1")) for name, value in headers.items()]


def _cause(fault: BaseException, answered: bool) -> str:
    """Why a request failed, in the user's words. The libraries wrap the true cause in layers."""
    chain: list[BaseException] = []
    link: BaseException | None = fault
    while link is not None and link not in chain and not isinstance(link, ssl.SSLWantReadError):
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
    detail = next((str(link) for link in reversed(chain) if str(link)), "the connection was lost")
    if answered:
        return f"truncated: {detail}"
    if isinstance(fault, httpx.ProxyError):
        return f"the proxy refused: {detail}"
    if isinstance(fault, httpx.ConnectError):
        return f"cannot connect: {detail}"
    return f"no response: {'the server closed the connection' if _HUNG_UP in detail else detail}"
