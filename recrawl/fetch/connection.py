"""An httpx transport that is one kept connection.

httpx's own has the same parser, h11, under a pool and locks that each request pays for. A host gets
one request at a time here, so none of that is needed. It also cannot be told what to dial.
"""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import cast

import h11
import httpx

# Longer than any adaptive pause, since a TLS handshake costs more than the request.
KEEPALIVE_S = 45.0
# With several addresses to try, one that swallows packets must not use up the fetch's deadline.
CONNECT_ATTEMPT_S = 5.0
_MAX_HEAD_BYTES = 100 * 1024
_MAX_UNREAD_BYTES = 256 * 1024
_NEVER_S = 1e9  # the fetch has a deadline of its own


class Connection(httpx.AsyncBaseTransport):
    """For one origin. `addresses` gives what may be dialled for its host name."""

    def __init__(self, tls: ssl.SSLContext, addresses: Callable[[str], Awaitable[list[str]]]):
        self._tls = tls
        self._addresses = addresses
        self._wire: _Wire | None = None

    @property
    def is_open(self) -> bool:
        return self._wire is not None and self._wire.is_ready()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        if self._wire is None or not self._wire.is_ready():
            await self.aclose()
            self._wire = await self._dial(request.url)
        wire = self._wire
        try:
            wire.send(request)
            while not isinstance(head := await wire.next_event(), h11.Response):
                pass  # such as 103 Early Hints
        except BaseException:
            await self.aclose()
            raise
        return httpx.Response(head.status_code, headers=head.headers.raw_items(), stream=wire)

    async def aclose(self) -> None:
        if self._wire:
            self._wire.transport.abort()
        self._wire = None

    async def _dial(self, url: httpx.URL) -> "_Wire":
        hostname, secure = url.raw_host.decode(), url.scheme == "https"
        addresses = await self._addresses(hostname)
        try:
            wire = await _connect(addresses, url.port or (443 if secure else 80))
            if secure:
                await wire.secure(self._tls, hostname)
        except OSError as error:
            raise httpx.ConnectError(str(error)) from error
        return wire


async def _connect(addresses: list[str], port: int) -> "_Wire":
    faults: list[OSError] = []
    for address in addresses:
        try:
            async with asyncio.timeout(None if address == addresses[-1] else CONNECT_ATTEMPT_S):
                return (await asyncio.get_running_loop().create_connection(_Wire, address, port))[1]
        except OSError as fault:
            faults.append(fault if str(fault) else OSError(f"no answer from {address}"))
    raise faults[0]  # the later addresses are often of a kind that this machine cannot reach


class _Wire(asyncio.Protocol, httpx.AsyncByteStream):
    """A socket with its parser. As a stream, it is the body of the latest response."""

    transport: asyncio.Transport

    def __init__(self) -> None:
        self._http = h11.Connection(h11.CLIENT, max_incomplete_event_size=_MAX_HEAD_BYTES)
        self._arrived = asyncio.Event()
        self._unread = 0
        self._idle_since = 0.0
        self._ended = False
        self._fault: Exception | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if self._http.our_state is h11.IDLE:  # it would be taken for the next response
            self.transport.abort()
            return
        self._http.receive_data(data)
        self._unread += len(data)
        if self._unread > _MAX_UNREAD_BYTES:
            self.transport.pause_reading()
        self._arrived.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._ended, self._fault = True, exc
        self._arrived.set()

    async def secure(self, tls: ssl.SSLContext, hostname: str) -> None:
        transport = await asyncio.get_running_loop().start_tls(
            self.transport, self, tls, server_hostname=hostname, ssl_handshake_timeout=_NEVER_S
        )
        if transport is None:
            raise ConnectionResetError("the connection was closed during the TLS handshake")
        self.transport = transport

    def is_ready(self) -> bool:
        is_open = not self._ended and not self.transport.is_closing()
        return is_open and time.monotonic() - self._idle_since < KEEPALIVE_S

    def send(self, request: httpx.Request) -> None:
        try:
            head = h11.Request(
                method=request.method, target=request.url.raw_path, headers=request.headers.raw
            )
            data = self._http.send(head) + self._http.send(h11.EndOfMessage())
        except h11.LocalProtocolError as error:
            raise httpx.LocalProtocolError(str(error)) from None
        self.transport.write(data)

    async def next_event(self) -> object:
        try:
            while (event := self._http.next_event()) is h11.NEED_DATA:
                await self._more()
        except h11.RemoteProtocolError as error:
            raise httpx.RemoteProtocolError(str(error)) from None
        return event

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while isinstance(event := await self.next_event(), h11.Data):
            yield bytes(event.data)

    async def aclose(self) -> None:
        """The response is done with. Only one that ended exactly leaves the connection usable."""
        http = self._http
        if http.our_state is http.their_state is h11.DONE and not http.trailing_data[0]:
            http.start_next_cycle()
            self._idle_since = time.monotonic()
            self._read_on()
        else:
            self.transport.abort()

    async def _more(self) -> None:
        if not self._ended:
            self._read_on()
            self._arrived.clear()
            await self._arrived.wait()
        elif self._fault:  # unlike a close, a reset does not end a body that has no length
            raise httpx.ReadError(str(self._fault)) from self._fault
        elif self._http.their_state is h11.SEND_RESPONSE:
            raise httpx.RemoteProtocolError("the server closed the connection")
        else:
            self._http.receive_data(b"")

    def _read_on(self) -> None:
        if self._unread > _MAX_UNREAD_BYTES and not self._ended:
            self.transport.resume_reading()
        self._unread = 0
