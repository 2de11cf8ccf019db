"""Reaching a host: cached DNS, the guard against non-public addresses, and its proxy."""

import asyncio
import ipaddress
import socket
import time
import urllib.request
from collections.abc import Awaitable, Callable
from contextlib import suppress

from recrawl import urls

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
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._proxies = urllib.request.getproxies()
        self._dns: dict[str, tuple[float, list[str]]] = {}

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

    def proxy_for(self, origin: str) -> str | None:
        proxy = self._proxies.get(origin.partition(":")[0]) or self._proxies.get("all")
        if not proxy or urllib.request.proxy_bypass(urls.host_of(origin + "/")):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"
