"""Connections: cached DNS, the guard against non-public addresses, TLS and proxies."""

import asyncio
import ipaddress
import socket
import ssl
import time
import urllib.request
from collections.abc import Awaitable, Callable
from functools import partial

import httpx

from recrawl import urls
from recrawl.fetch.connection import KEEPALIVE_S, Connection

Resolver = Callable[[str], Awaitable[list[str]]]

DNS_TTL_S = 300.0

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
    def __init__(self, tls: ssl.SSLContext, resolver: Resolver) -> None:
        self._tls = tls
        self._resolver = resolver
        self._proxies = urllib.request.getproxies()
        self._dns: dict[str, tuple[float, list[str]]] = {}

    def transport(self, origin: str, private: bool) -> httpx.AsyncBaseTransport:
        """One connection to one origin. A bare transport keeps no cookies, follows no redirect."""
        if proxy := self._proxy_for(origin):
            limits = httpx.Limits(max_connections=1, keepalive_expiry=KEEPALIVE_S)
            try:
                inner = httpx.AsyncHTTPTransport(verify=self._tls, limits=limits, proxy=proxy)
            except (ValueError, ImportError, httpx.InvalidURL):
                raise FetchError(
                    "the proxy variable must be an http or https address (for SOCKS, install "
                    "httpx[socks])"
                ) from None
            return _Proxied(inner, self, private)
        # The check is on the very addresses that are dialled: resolving twice would let a host
        # answer differently the second time.
        return Connection(self._tls, partial(self.addresses, private=private))

    async def addresses(self, hostname: str, private: bool) -> list[str]:
        addresses = await self._resolve(hostname)
        if not private and (inner := [a for a in addresses if not is_public(a)]):
            raise PageError(
                f"refused: {hostname} is at the non-public address {inner[0]}; name it in the "
                "schedule, or set intranet = true"
            )
        return addresses

    async def _resolve(self, hostname: str) -> list[str]:
        try:
            return [str(ipaddress.ip_address(hostname))]
        except ValueError:
            pass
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


class _Proxied(httpx.AsyncBaseTransport):
    """The proxy does the dialling, so the guard can only go by our own look-up."""

    def __init__(self, inner: httpx.AsyncBaseTransport, network: Network, private: bool) -> None:
        self._inner = inner
        self._network = network
        self._private = private

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        try:
            await self._network.addresses(request.url.raw_host.decode(), self._private)
        except PageError:
            raise
        except FetchError:
            pass  # behind a proxy, often only the proxy can resolve names
        return await self._inner.handle_async_request(request)

    async def aclose(self) -> None:
        await self._inner.aclose()
