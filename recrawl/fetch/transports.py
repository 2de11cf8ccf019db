"""The httpx transports, each of which is one kept connection to one origin.

httpx's own transport cannot be told which address to dial, and every request pays for its pool.
"""

import ssl
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import nullcontext, suppress
from importlib.util import find_spec
from typing import Any

import httpcore
import httpx

from recrawl.fetch.network import FetchError, PageError, Resolver, system_resolver
from recrawl.fetch.stream import MendedStream, dial

# Longer than any adaptive pause, since a TLS handshake costs more than the request.
KEEPALIVE_S = 45.0


class Channel(httpx.AsyncBaseTransport, ABC):
    """A connection that its first request opens. Its faults are httpcore's, which say more."""

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url, target = request.url, request.extensions["target"]
        reply = await self._exchange(
            httpcore.Request(
                request.method,
                httpcore.URL(
                    scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=target
                ),
                headers=request.headers.raw,
                content=request.read(),
            )
        )
        return httpx.Response(reply.status, headers=reply.headers, stream=_Arriving(reply))

    @abstractmethod
    def is_reusable(self) -> bool: ...

    @abstractmethod
    async def _exchange(self, request: httpcore.Request) -> httpcore.Response: ...


class _Arriving(httpx.AsyncByteStream):
    def __init__(self, reply: httpcore.Response) -> None:
        self._reply = reply

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._reply.aiter_stream()

    async def aclose(self) -> None:
        await self._reply.aclose()


class Direct(Channel):
    """Dials the very addresses that the guard has checked: a second look-up could give others."""

    def __init__(self, tls: ssl.SSLContext, guard: Resolver) -> None:
        self._tls = tls
        self._guard = guard
        self._http: httpcore.AsyncHTTP11Connection | None = None

    async def _exchange(self, request: httpcore.Request) -> httpcore.Response:
        if self._http is None:
            origin = request.url.origin
            stream = await dial(await self._guard(origin.host.decode()), origin.port)
            if origin.scheme == b"https":
                stream = await stream.start_tls(self._tls, origin.host.decode())
            self._http = httpcore.AsyncHTTP11Connection(origin, stream, KEEPALIVE_S)
            # One request has it at a time, and the lock would cost two turns of the event loop.
            self._http._state_lock = nullcontext()  # type: ignore[assignment]
        return await self._http.handle_async_request(request)

    def is_reusable(self) -> bool:
        return self._http is not None and self._http.is_available() and not self._http.has_expired()

    async def aclose(self) -> None:
        if self._http:
            await self._http.aclose()


class _ProxyDialler(httpcore.AsyncNetworkBackend):
    async def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> MendedStream:
        try:
            addresses = await system_resolver(host)
        except OSError:
            raise FetchError(f"cannot find the proxy {host}: check its spelling, and DNS") from None
        return await dial(addresses, port)


class Proxied(Channel):
    """Goes through a proxy. That does the dialling, so the guard can only go by our own look-up."""

    def __init__(self, proxy: str, tls: ssl.SSLContext, guard: Resolver) -> None:
        self._guard = guard
        self._pool = httpcore.AsyncConnectionPool(
            tls,
            _parse_proxy(proxy),
            max_connections=1,
            keepalive_expiry=KEEPALIVE_S,
            network_backend=_ProxyDialler(),
        )

    async def _exchange(self, request: httpcore.Request) -> httpcore.Response:
        try:
            await self._guard(request.url.host.decode())
        except PageError:
            raise
        except FetchError:
            pass  # behind a proxy, often only the proxy can resolve names
        return await self._pool.handle_async_request(request)

    def is_reusable(self) -> bool:
        return any(each.is_idle() and not each.has_expired() for each in self._pool.connections)

    async def aclose(self) -> None:
        await self._pool.aclose()


def _parse_proxy(address: str) -> httpcore.Proxy:
    with suppress(ValueError, httpx.InvalidURL):
        proxy = httpx.Proxy(address)
        if proxy.url.scheme in ("http", "https") or find_spec("socksio"):
            return httpcore.Proxy(str(proxy.url), proxy.raw_auth)
    raise FetchError(
        "the proxy variable must be an http or https address (for SOCKS, install httpx[socks])"
    )
