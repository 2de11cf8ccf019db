"""Reaching a host: cached DNS, the guard against non-public addresses, and connections."""

import asyncio
import ipaddress
import socket
import ssl
import time
import urllib.request
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from functools import partial
from importlib.util import find_spec
from typing import Any

import httpcore

from recrawl import urls
from recrawl.fetch.stream import MendedStream, dial

Resolver = Callable[[str], Awaitable[list[str]]]

DNS_TTL_S = 300.0
# Longer than any adaptive pause, since a TLS handshake costs more than the request.
KEEPALIVE_S = 45.0

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class FetchError(Exception):
    """No whole response. The message is the cause, for the `error` column."""


class PageError(FetchError):
    """A fault of this one response, which says nothing about the health of its host."""


async def system_resolver(hostname: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(hostname, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(info[4][0]) for info in found))


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        # These forms carry an IPv4 address, and reach whatever that one would.
        carried = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else None
        inner = ip.ipv4_mapped or ip.sixtofour or carried
        if inner:
            return is_public(str(inner))
        if ip.is_site_local or ip.is_reserved:
            return False
    return ip.is_global and not ip.is_multicast


class Network:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._proxies = urllib.request.getproxies()
        self._dns: dict[str, tuple[float, list[str]]] = {}

    def connection(self, origin: str, private: bool, tls: ssl.SSLContext) -> "Channel":
        """One connection to one origin, which is opened by its first request."""
        guard = partial(self.addresses, private=private)
        if proxy := self._proxy_for(origin):
            return _Proxied(proxy, tls, guard)
        return _Direct(tls, guard)

    async def addresses(self, hostname: str, private: bool) -> list[str]:
        """The guard: gives the addresses that may be dialled for a host, or refuses it."""
        addresses = await self._resolve(hostname)
        if not private and (inner := [a for a in addresses if not is_public(a)]):
            raise PageError(
                f"refused: {hostname} is at the non-public address {inner[0]}; name it in the "
                "schedule, or set intranet = true, in a site that is not public_only"
            )
        return addresses

    async def _resolve(self, hostname: str) -> list[str]:
        with suppress(ValueError):
            return [str(ipaddress.ip_address(hostname))]
        expires, addresses = self._dns.get(hostname, (0.0, []))
        if expires <= time.monotonic():
            try:
                addresses = await self._resolver(hostname)
            except (OSError, UnicodeError):
                addresses = []
            if not addresses:
                raise FetchError(f"cannot find the host {hostname}: check its spelling, and DNS")
            self._dns[hostname] = (time.monotonic() + DNS_TTL_S, addresses)
        return addresses

    def _proxy_for(self, origin: str) -> str | None:
        proxy = self._proxies.get(origin.partition(":")[0]) or self._proxies.get("all")
        if not proxy or urllib.request.proxy_bypass(urls.host_of(origin + "/")):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"


class _Direct:
    """Dials the very addresses that the guard has checked: a second look-up could give others."""

    def __init__(self, tls: ssl.SSLContext, guard: Resolver) -> None:
        self._tls = tls
        self._guard = guard
        self._http: httpcore.AsyncHTTP11Connection | None = None

    async def send(self, request: httpcore.Request) -> httpcore.Response:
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


class _Proxied:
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

    async def send(self, request: httpcore.Request) -> httpcore.Response:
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
    import httpx  # slow to import, and seldom needed

    with suppress(ValueError, httpx.InvalidURL):
        proxy = httpx.Proxy(address)
        if proxy.url.scheme in ("http", "https") or find_spec("socksio"):
            return httpcore.Proxy(str(proxy.url), proxy.raw_auth)
    raise FetchError(
        "the proxy variable must be an http or https address (for SOCKS, install httpx[socks])"
    )


Channel = _Direct | _Proxied
