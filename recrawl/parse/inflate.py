"""Unpack a body that may be a gzip file, up to a limit on its size."""

import gzip
import zlib
from io import BufferedIOBase, BytesIO

MAX_INFLATED_BYTES = 50 * 1024 * 1024  # the limit of the sitemap protocol

_GZIP = b"\x1f\x8b"
_CHUNK_BYTES = 1024 * 1024


def inflate(body: bytes, limit: int = MAX_INFLATED_BYTES) -> tuple[bytes, str | None]:
    """The content of the body, up to `limit` bytes, and why the rest is missing, if any is."""
    if len(body) <= limit and not body.startswith(_GZIP):
        return body, None
    stream: BufferedIOBase = BytesIO(body)
    content = BytesIO()
    try:
        if body.startswith(_GZIP):
            stream = outer = gzip.GzipFile(fileobj=stream)
            if outer.peek(2).startswith(_GZIP):  # a .gz file that was compressed once more
                stream = gzip.GzipFile(fileobj=outer, mode="rb")
        # `read` would discard what it had inflated on meeting damage; `read1` hands it over first.
        while piece := stream.read1(min(_CHUNK_BYTES, limit - content.tell())):
            content.write(piece)
        problem = f"it is larger than {limit >> 20} MB" if stream.read1(1) else None
    except (OSError, EOFError, zlib.error):
        problem = "its gzip data is damaged or cut short"
    return content.getvalue(), problem
