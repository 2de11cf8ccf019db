"""The stream under httpcore, through which every response is mended before it is parsed."""

# ruff: noqa: ASYNC109  (the signatures are httpcore's)
import asyncio
import socket
import ssl
from contextlib import suppress

import httpcore

from recrawl.fetch.mending import Mender
from recrawl.fetch.sockets import Line, Tcp, Tls

# With several addresses to try, one that swallows packets must not use up the fetch's deadline.
CONNECT_ATTEMPT_S = 5.0
# A body whose length is in doubt is over when it stops for this long at one of the stated lengths.
QUIET_S = 1.0
# Anything else that is written is a request's body, or a SOCKS greeting.
_REQUESTS = (b"GET ", b"HEAD ", b"OPTIONS ", b"POST ", b"CONNECT ")


class Presented(Exception):
    """Ends a handshake that verified nothing, with the certificate that it was made to see."""

    def __init__(self, certificate: bytes) -> None:
        self.certificate = certificate


class MendedStream(httpcore.AsyncNetworkStream):
    """Sets no time limit of its own: the fetcher has one deadline for everything."""

    def __init__(self, line: Line) -> None:
        self._line = line
        self._mender: Mender | None = None

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if buffer.startswith(_REQUESTS):
            self._mender = Mender()
        try:
            if buffer:
                await self._line.send(buffer)
        except OSError as error:
            raise httpcore.WriteError(error) from error

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        """httpcore takes whatever it is given, so `max_bytes` is left to the line."""
        if (mender := self._mender) is None:
            return await self._receive()
        while not mender.fault and (
            data := await (self._receive_unless_quiet if mender.may_be_whole else self._receive)()
        ):
            if mended := mender.feed(data):
                return mended
        return mender.finish()

    async def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> "MendedStream":
        """Never gives a stream to a server that has not been verified."""
        try:
            tls = Tls(self._line, ssl_context, server_hostname)
            await tls.shake_hands()
            if ssl_context.verify_mode != ssl.CERT_REQUIRED:
                raise Presented(tls.session.getpeercert(True) or b"")
        except BaseException as error:
            self._line.close()
            if isinstance(error, OSError):
                raise httpcore.ConnectError(error) from error
            raise
        return MendedStream(tls)

    async def aclose(self) -> None:
        self._line.close()

    def get_extra_info(self, info: str) -> bool | None:
        """httpcore asks `is_readable` of an idle connection, and gives it up if so.

        Bytes that followed the last response would pass for the next one.
        """
        if info != "is_readable":
            return None
        return bool(self._mender and self._mender.has_surplus) or self._line.is_readable()

    async def _receive(self) -> bytes:
        try:
            return await self._line.receive()
        except OSError as error:
            raise httpcore.ReadError(error) from error

    async def _receive_unless_quiet(self) -> bytes:
        with suppress(TimeoutError):
            async with asyncio.timeout(QUIET_S):
                return await self._receive()
        return b""


async def dial(addresses: list[str], port: int) -> MendedStream:
    """Connect to the first of the IP addresses that answers."""
    faults: list[OSError] = []
    for address in addresses:
        try:
            async with asyncio.timeout(None if address == addresses[-1] else CONNECT_ATTEMPT_S):
                tcp = Tcp(socket.AF_INET6 if ":" in address else socket.AF_INET)
                await tcp.connect(address, port)
                return MendedStream(tcp)
        except TimeoutError:
            faults.append(TimeoutError(f"no answer from {address}"))
        except OSError as fault:
            faults.append(fault)
    # The later addresses are often of a kind that this machine cannot reach.
    raise httpcore.ConnectError(faults[0]) from faults[0]
