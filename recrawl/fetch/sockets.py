"""TCP and TLS for httpcore, straight on asyncio. Neither sets a time limit or reads ahead.

httpcore's own backend goes through anyio, whose cancel scopes cost as much as parsing. asyncio's
TLS transport would hold 256 KiB for each idle connection.
"""

import asyncio
import socket
import ssl
from contextlib import suppress
from typing import Protocol

_READ_BYTES = 64 * 1024


class Line(Protocol):
    """Carries bytes both ways, and raises OSError when it fails."""

    async def receive(self) -> bytes:
        """Some bytes, or none at the end."""

    async def send(self, data: bytes) -> None: ...

    def is_readable(self) -> bool:
        """Whether `receive` would not have to wait."""

    def close(self) -> None: ...


class Tcp:
    def __init__(self, family: socket.AddressFamily) -> None:
        self._loop = asyncio.get_running_loop()
        self._socket = socket.socket(family)
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)

    async def connect(self, address: str, port: int) -> None:
        try:
            await self._loop.sock_connect(self._socket, (address, port))
        except BaseException:
            self.close()
            raise

    async def receive(self) -> bytes:
        await asyncio.sleep(0)  # or a server that never pauses would outlast any deadline
        return await self._loop.sock_recv(self._socket, _READ_BYTES)

    async def send(self, data: bytes) -> None:
        await self._loop.sock_sendall(self._socket, data)

    def is_readable(self) -> bool:
        try:
            self._socket.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        return True

    def close(self) -> None:
        self._socket.close()


class Tls:
    """TLS over another line, which may itself be the TLS of a proxy."""

    def __init__(self, under: Line, context: ssl.SSLContext, hostname: str | None) -> None:
        self._under = under
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.session = context.wrap_bio(self._incoming, self._outgoing, server_hostname=hostname)
        self._is_over = False
        self._fault: ssl.SSLError | None = None  # to be raised after what came before it

    async def shake_hands(self) -> None:
        while True:
            with suppress(ssl.SSLWantReadError):
                self.session.do_handshake()
                return await self._flush()
            if not await self._exchange():
                self._incoming.write_eof()

    async def receive(self) -> bytes:
        """Many servers close without TLS's own goodbye, so that counts as an end like any other."""
        while not (data := self._decrypt()):
            if self._fault:
                raise self._fault
            if self._is_over or not await self._exchange():
                break
        return data

    async def send(self, data: bytes) -> None:
        self.session.write(data)
        await self._flush()

    def is_readable(self) -> bool:
        return self._is_over or bool(self._incoming.pending) or self._under.is_readable()

    def close(self) -> None:
        self._under.close()

    def _decrypt(self) -> bytes:
        """All the whole records that have arrived, up to a goodbye or a fault."""
        records = []
        try:
            while self._incoming.pending and not self._is_over:
                records.append(self.session.read(_READ_BYTES))
                self._is_over = not records[-1]
        except ssl.SSLWantReadError:
            pass
        except ssl.SSLError as fault:
            self._is_over, self._fault = True, fault
        return b"".join(records)

    async def _exchange(self) -> bool:
        """Send what TLS has to say, and wait for more from the server. False at the end."""
        await self._flush()
        return bool(self._incoming.write(await self._under.receive()))

    async def _flush(self) -> None:
        if self._outgoing.pending:
            await self._under.send(self._outgoing.read())
