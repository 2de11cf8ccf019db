"""Collecting a response body in bounded memory, and telling whether it is whole.

httpx would inflate without a limit, and takes a gzip stream that stops short for a whole one.
"""

import zlib

from recrawl.fetch.network import PageError

ACCEPT_ENCODING = "gzip, deflate"
_NOT_OFFERED = frozenset(("br", "zstd", "compress", "x-compress", "dcb", "dcz", "aes128gcm", "exi"))
_GZIP_MAGIC = b"\x1f\x8b"


class TooLarge(PageError):
    pass


class Body:
    def __init__(self, content_encoding: str | None, max_bytes: int) -> None:
        codings = [part.strip() for part in (content_encoding or "").lower().split(",")]
        if unasked := _NOT_OFFERED.intersection(codings):
            raise PageError(f"the body is encoded as {min(unasked)}, which was not offered")
        # Other labels, such as "utf-8" or "none", are servers' slips and mean no encoding.
        self._inflaters = [
            _Inflater(coding)
            for coding in reversed(codings)
            if coding.endswith(("gzip", "deflate"))
        ]
        self._max_bytes = max_bytes
        self.data = bytearray()
        self.received = 0

    def feed(self, chunk: bytes) -> None:
        self.received += len(chunk)
        overflow = self.received > self._max_bytes
        room = self._max_bytes - len(self.data)
        for inflater in self._inflaters:
            chunk = inflater.feed(chunk, room + 1)
            overflow |= len(chunk) > room
        self.data += chunk[:room]
        if overflow:
            raise TooLarge(f"the body is larger than the limit of {self._max_bytes:,} bytes")

    def finish(self) -> bytes:
        if self.received and not all(inflater.whole for inflater in self._inflaters):
            raise PageError("truncated: the compressed body stops short")
        return bytes(self.data)


class _Inflater:
    def __init__(self, coding: str) -> None:
        self._gzip = coding != "deflate"
        self._stream: zlib._Decompress | None = None
        self._held = b""  # too few bytes to tell what comes next
        self._plain = False

    @property
    def whole(self) -> bool:
        return self._plain or (self._stream is not None and self._stream.eof)

    def feed(self, chunk: bytes, limit: int) -> bytes:
        chunk, self._held, inflated = self._held + chunk, b"", b""
        while chunk and len(inflated) < limit and not self._plain:
            if self._stream is None or self._stream.eof:
                if len(chunk) < 2:
                    self._held = chunk
                    return inflated
                if self._stream is not None and not chunk.startswith(_GZIP_MAGIC):
                    return inflated  # padding after the last member
                if self._gzip and not chunk.startswith(_GZIP_MAGIC):
                    self._plain = True  # labelled gzip, sent as it is
                    break
                self._stream = zlib.decompressobj(_window_bits(chunk))
            try:
                inflated += self._stream.decompress(chunk, limit - len(inflated))
            except zlib.error as error:
                raise PageError(f"the compressed body is corrupt: {error}") from None
            chunk = self._stream.unused_data
        return chunk if self._plain else inflated


def _window_bits(start: bytes) -> int:
    """Servers send "deflate" both with and without its zlib wrapper."""
    wrapped = start[0] & 0x0F == 8 and int.from_bytes(start[:2]) % 31 == 0
    return zlib.MAX_WBITS | 32 if wrapped or start.startswith(_GZIP_MAGIC) else -zlib.MAX_WBITS
