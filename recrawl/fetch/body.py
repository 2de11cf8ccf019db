"""Collecting a response body in bounded memory, and telling whether it is whole.

httpx would inflate without a limit, and takes a compressed stream that stops short for a whole one.
"""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import brotli  # type: ignore[import-untyped]
import zstandard

from recrawl.fetch.network import PageError

ACCEPT_ENCODING = "gzip, deflate"
MAX_CODINGS = 5  # one on top of another, as in curl
_MAX_MEMBERS = 10_000  # compressed streams that follow one another in a body
_UNREADABLE = frozenset(("compress", "dcb", "dcz", "aes128gcm", "exi"))
_GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGICS = (b"\x28\xb5", *(bytes((first, 0x2A)) for first in range(0x50, 0x60)))  # or skippable


class TooLarge(PageError):
    pass


class Body:
    """The limit holds for the bytes received, and again after each coding is undone."""

    def __init__(self, content_encoding: str | None, max_bytes: int) -> None:
        labels = (content_encoding or "").lower().split(",")
        codings = [label.strip().removeprefix("x-") for label in reversed(labels)]
        if unreadable := _UNREADABLE.intersection(codings):
            raise PageError(
                f"the body is encoded as {min(unreadable)}, which was not offered and is not read"
            )
        # Other labels, such as "utf-8" or "none", are servers' slips and mean no encoding.
        codings = [coding for coding in codings if coding in _DECODERS]
        if len(codings) > MAX_CODINGS:
            raise PageError(f"the body is compressed more than {MAX_CODINGS} times over")
        self._decoders = [_DECODERS[coding]() for coding in codings]
        self._max_bytes = max_bytes
        self.data = bytearray()
        self.received = 0

    def feed(self, chunk: bytes) -> None:
        self.received += len(chunk)
        for decoder in self._decoders:
            chunk = decoder.feed(chunk, self._max_bytes + 1)
        self.data += chunk[: self._max_bytes - len(self.data)]
        if max([self.received, *(each.made for each in self._decoders)]) > self._max_bytes:
            raise TooLarge(f"the body is larger than the limit of {self._max_bytes:,} bytes")

    def finish(self) -> bytes:
        if self.received and not all(decoder.whole for decoder in self._decoders):
            raise PageError("truncated: the compressed body stops short")
        return bytes(self.data)


class _Decoder(ABC):
    """Undoes one coding, a slice at a time."""

    slice_bytes = 16 * 1024
    made = 0  # bytes given out so far
    whole = False

    def feed(self, chunk: bytes, limit: int) -> bytes:
        """What `chunk` holds. It stops soon after `made` reaches `limit`."""
        pieces = []
        try:
            for start in range(0, len(chunk), self.slice_bytes):
                if (room := limit - self.made) <= 0:
                    break
                pieces.append(self._decode(chunk[start : start + self.slice_bytes], room))
                self.made += len(pieces[-1])
        except (zlib.error, brotli.error, zstandard.ZstdError):
            raise PageError("the compressed body is corrupt") from None
        return b"".join(pieces)

    @abstractmethod
    def _decode(self, data: bytes, room: int) -> bytes: ...


class _Brotli(_Decoder):
    def __init__(self) -> None:
        self._stream = brotli.Decompressor()

    def _decode(self, data: bytes, room: int) -> bytes:
        decoded = bytearray(self._stream.process(data, output_buffer_limit=room))
        while len(decoded) < room and not self._stream.is_finished():
            if not (more := self._stream.process(b"", output_buffer_limit=room - len(decoded))):
                break
            decoded += more
        self.whole = self._stream.is_finished()
        return bytes(decoded)


class _Members(_Decoder):
    """For a coding whose streams may follow one another, each beginning with a magic number."""

    def __init__(self, magics: tuple[bytes, ...], *, needs_magic: bool = True) -> None:
        self._magics = magics
        self._needs_magic = needs_magic
        self._members = 0
        self._between = True
        self._held = b""  # too few bytes to tell what comes next
        self._rest: Callable[[bytes], bytes] | None = None  # for what is no member

    def _decode(self, data: bytes, room: int) -> bytes:
        data, self._held, decoded = self._held + data, b"", bytearray()
        while data and len(decoded) < room:
            if self._rest:
                return bytes(decoded) + self._rest(data)
            if not self._between:
                piece, data, self._between = self._unpack(data, room - len(decoded))
                decoded += piece
                self.whole = self._between
            elif len(data) < len(_GZIP_MAGIC):
                self._held, data = data, b""
            else:
                self._begin(data)
        return bytes(decoded)

    def _begin(self, data: bytes) -> None:
        if self._members >= _MAX_MEMBERS:
            raise PageError(f"the compressed body is in more than {_MAX_MEMBERS:,} parts")
        if data.startswith(self._magics) or not (self._needs_magic or self._members):
            self._open(data)
            self._members, self._between, self.whole = self._members + 1, False, False
        elif self._members:
            self._rest = lambda _: b""  # padding after the last member
        else:
            self._rest, self.whole = bytes, True  # labelled as compressed, and sent as it is

    @abstractmethod
    def _open(self, start: bytes) -> None: ...

    @abstractmethod
    def _unpack(self, data: bytes, room: int) -> tuple[bytes, bytes, bool]:
        """The content, whatever follows the member, and whether that has ended."""


class _Zlib(_Members):
    def _open(self, start: bytes) -> None:
        # Servers send "deflate" both with and without its zlib wrapper.
        wrapped = start[0] & 0x0F == zlib.DEFLATED and int.from_bytes(start[:2]) % 31 == 0
        has_header = wrapped or start.startswith(_GZIP_MAGIC)
        self._stream = zlib.decompressobj(zlib.MAX_WBITS | 32 if has_header else -zlib.MAX_WBITS)

    def _unpack(self, data: bytes, room: int) -> tuple[bytes, bytes, bool]:
        return self._stream.decompress(data, room), self._stream.unused_data, self._stream.eof


class _Zstd(_Members):
    # The library takes no limit on its output, but a slice this short holds at most about 2 MiB.
    slice_bytes = 64

    def _open(self, start: bytes) -> None:
        self._stream = zstandard.ZstdDecompressor().decompressobj()

    def _unpack(self, data: bytes, room: int) -> tuple[bytes, bytes, bool]:
        return self._stream.decompress(data), self._stream.unused_data, self._stream.eof


_DECODERS: dict[str, Callable[[], _Decoder]] = {
    "gzip": partial(_Zlib, (_GZIP_MAGIC,)),
    "deflate": partial(_Zlib, (_GZIP_MAGIC,), needs_magic=False),
    "br": _Brotli,
    "zstd": partial(_Zstd, _ZSTD_MAGICS),
}
