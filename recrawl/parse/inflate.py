"""Sitemaps and feeds as a bounded stream, whether or not they are gzip files."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from io import BufferedIOBase, BytesIO
from itertools import chain

from recrawl.parse.charset import STRAY_BYTES, encoding_of

MAX_INFLATED_BYTES = 50 * 1024 * 1024  # the limit of the sitemap protocol

_GZIP = b"\x1f\x8b"
_CHUNK_BYTES = 1024 * 1024
_DAMAGE = (OSError, EOFError, zlib.error)


class StoppedEarly(Exception):
    """The rest of a file cannot be read. What came before it is good."""


def head_of(body: bytes, size: int) -> bytes:
    """The first `size` inflated bytes, or as many as can be had."""
    try:
        return next(_chunks(body, size), b"")
    except StoppedEarly:
        return b""


def inflated(body: bytes) -> bytes:
    """The body itself or, for a gzip file, as much of its content as the limit allows."""
    return head_of(body, MAX_INFLATED_BYTES) if body.startswith(_GZIP) else body


def text_of(body: bytes, content_type: str = "") -> Iterator[str]:
    """The inflated and decoded body, piece by piece. Raises `StoppedEarly` after the last piece."""
    chunks = _chunks(body, _CHUNK_BYTES)
    first = next(chunks, b"")
    encoding = encoding_of(first, content_type)
    decoder = codecs.getincrementaldecoder(encoding)(
        STRAY_BYTES if encoding == "utf-8" else "replace"
    )
    room = MAX_INFLATED_BYTES
    try:
        for chunk in chain([first.removeprefix(codecs.BOM_UTF8)], chunks):
            yield decoder.decode(chunk[:room])
            room -= len(chunk)
            if room < 0:
                raise StoppedEarly(f"it is larger than {MAX_INFLATED_BYTES >> 20} MB")
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:  # ISO-2022-JP, on an endless escape, whatever its error handler
        raise StoppedEarly(f"it is not valid {encoding}") from error


def _chunks(body: bytes, size: int) -> Iterator[bytes]:
    stream: BufferedIOBase = BytesIO(body)
    chunk = bytearray()
    try:
        if body.startswith(_GZIP):
            stream = inflated = gzip.GzipFile(fileobj=stream)
            if inflated.peek(2).startswith(_GZIP):  # a .gz file that was compressed once more
                stream = gzip.GzipFile(fileobj=inflated, mode="rb")
        # `read` would discard what it had inflated on meeting damage; `read1` hands it over first.
        while piece := stream.read1(size - len(chunk)):
            chunk += piece
            if len(chunk) == size:
                yield bytes(chunk)
                chunk.clear()
    except _DAMAGE as error:
        yield bytes(chunk)
        raise StoppedEarly("its gzip data is damaged or cut short") from error
    yield bytes(chunk)
