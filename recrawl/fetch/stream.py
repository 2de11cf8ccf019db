"""The socket under httpcore, through which every response is mended before it is parsed."""

# ruff: noqa: ASYNC109  (the signatures are httpcore's)
import asyncio
import ssl
from contextlib import suppress
from typing import Any

import httpcore

from recrawl.fetch.mending import Mender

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

    def __init__(self, raw: httpcore.AsyncNetworkStream) -> None:
        self._raw = raw
        self._tls: ssl.SSLObject | None = raw.get_extra_info("ssl_object")
        self._mender: Mender | None = None

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if buffer.startswith(_REQUESTS):
            self._mender = Mender()
        await self._raw.write(buffer)

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if (mender := self._mender) is None:
            return await self._raw.read(max_bytes)
        while not mender.fault and (data := await self._receive(max_bytes, mender.may_be_whole)):
            if mended := mender.feed(data):
                return mended
            await asyncio.sleep(0)  # so that endless padding cannot outlast the deadline
        return mender.finish()

    async def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> "MendedStream":
        """Never gives a stream to a server that has not been verified."""
        try:
            secure = await self._raw.start_tls(ssl_context, server_hostname)
            if ssl_context.verify_mode != ssl.CERT_REQUIRED:
                raise Presented(secure.get_extra_info("ssl_object").getpeercert(True))
        except BaseException:
            await self.aclose()  # httpcore would leave the socket of a cancelled handshake open
            raise
        return MendedStream(secure)

    async def aclose(self) -> None:
        await self._raw.aclose()

    def get_extra_info(self, info: str) -> Any:
        """httpcore asks `is_readable` of an idle connection, and gives it up if so."""
        return (info == "is_readable" and self._has_surplus()) or self._raw.get_extra_info(info)

    async def _receive(self, max_bytes: int, may_be_whole: bool) -> bytes:
        if not may_be_whole:
            return await self._raw.read(max_bytes)
        with suppress(TimeoutError):
            async with asyncio.timeout(QUIET_S):
                return await self._raw.read(max_bytes)
        return b""

    def _has_surplus(self) -> bool:
        """Whether bytes followed the last response, which would pass for the next one."""
        if self._mender and self._mender.has_surplus:
            return True
        if self._tls is None:
            return False
        try:
            self._tls.read(1)  # a record may have left the socket without reaching the mender
        except ssl.SSLError as error:
            return not isinstance(error, ssl.SSLWantReadError)
        return True
