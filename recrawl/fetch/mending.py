"""Rewrite a sloppy HTTP/1 response as a well-formed one, for httpcore's strict parser. Pure.

Only the head and the framing are mended, as far as curl or a browser forgives them. The bytes of
the body are never touched, and a body that stops short still does.
"""

import math
import re
from collections.abc import Callable

MAX_HEAD_BYTES = 256 * 1024  # as in Chromium; interim responses count towards it
_MAX_CHUNK_LINE_BYTES = 4096
_TELLING_BYTES = 16  # enough to show whether an answer is HTTP
_BODILESS = (204, 304)

_PADDING = b"\r\n\t \0\xef\xbb\xbf"  # before a status line: blank lines, or a byte order mark
_PROTOCOL = re.compile(rb".{0,4}?(?:HTTP|ICY)", re.IGNORECASE)
_STATUS_LINE = re.compile(
    _PROTOCOL.pattern + rb"(?:[ \t]*/[ \t]*(?P<version>[\d.]*+))?[ \t]*(?P<status>[1-9]\d\d)(?!\d)",
    re.IGNORECASE,
)
_HEAD_END = re.compile(rb"\n\r{0,2}\n")
_NAME = re.compile(rb"[-!#$%&'*+.^_`|~0-9a-zA-Z]+")
_CONTROLS_TO_SPACES = bytes.maketrans(b"\0\r\v\f", b"    ")
_LENGTH = re.compile(rb"""["' +]*(\d{1,18})(?!\d)""")
_CHUNK_SIZE = re.compile(rb"(?:0x)?([0-9a-f]{1,16})[ \t]*(?:;.*)?", re.IGNORECASE)

_Headers = list[tuple[bytes, bytes]]


class Garbled(Exception):
    """A response that is past mending. The message says how, in the user's words."""


class Mender:
    """Mends one response: `feed` it the bytes as they arrive, and parse what it gives back."""

    def __init__(self) -> None:
        # Each step takes what it can from the buffer, and returns None if it needs more.
        self._step: Callable[[], bytes | None] = self._head
        self._buffer = bytearray()
        self._searched = 0  # bytes of the buffer that hold no end of a head
        self._head_bytes = 0
        self._left = math.inf  # of the body, or of its current chunk
        self._body_bytes = 0
        self._doubtful_lengths: set[int] = set()
        self.fault: Garbled | None = None  # to be raised once what came before it has been parsed

    @property
    def has_surplus(self) -> bool:
        """Once the response is over, whether more followed it."""
        return bool(self._buffer)

    @property
    def may_be_whole(self) -> bool:
        """Whether the body has just reached a length that the head gave, but not clearly."""
        return self._body_bytes in self._doubtful_lengths

    def feed(self, data: bytes) -> bytes:
        self._buffer += data
        mended = bytearray()
        try:
            while not self.fault and (piece := self._step()) is not None:
                mended += piece
        except Garbled as fault:
            self.fault = fault
        return bytes(mended)

    def finish(self) -> bytes:
        """What is still owed to the parser, now that the server has closed the connection."""
        if self.fault:
            raise self.fault
        if self._step == self._trailer:
            return self.feed(b"\r\n\r\n")
        if self._body_bytes < min(self._doubtful_lengths, default=0):
            raise Garbled("the body stops short of its stated length")
        if self._step != self._head or not self._buffer:
            return b""
        self._check_protocol()
        # The whole lines of a redirect or an error say all that is wanted of it.
        line = _STATUS_LINE.match(self._buffer)
        if line and int(line["status"]) >= 300 and self._buffer.endswith(b"\n"):
            return self.feed(b"\n")
        raise Garbled("the connection closed in the middle of the headers")

    def _head(self) -> bytes | None:
        if not self._searched:
            self._take_head(len(self._buffer) - len(self._buffer.lstrip(_PADDING)))
        end = _HEAD_END.search(self._buffer, max(0, self._searched - len(b"\n\r\r")))
        if end or len(self._buffer) >= _TELLING_BYTES:
            self._check_protocol()
        if end is None:
            self._searched = len(self._buffer)
            self._check_room(self._searched)
            return None
        self._searched = 0
        first, *lines = self._take_head(end.end()).translate(_CONTROLS_TO_SPACES).split(b"\n")
        if not (line := _STATUS_LINE.match(first)):
            raise Garbled(f"the answer has no HTTP status code: it begins {_quoted(first)}")
        if (status := int(line["status"])) < 200:
            return b""  # an interim response: the real one follows
        version = b"1.0" if line["version"] in (None, b"", b"0.9", b"1.0") else b"1.1"
        fields = b"".join(b"%s: %s\r\n" % each for each in self._framed(status, _headers(lines)))
        return b"HTTP/%s %d\r\n%s\r\n" % (version, status, fields)

    def _framed(self, status: int, headers: _Headers) -> _Headers:
        """Decide where the body ends, and give the headers with at most one that says so."""
        stated, codings = (
            _values(headers, b"content-length"),
            _values(headers, b"transfer-encoding"),
        )
        headers = [h for h in headers if h[0] not in (b"content-length", b"transfer-encoding")]
        headers += [(b"content-encoding", c) for c in codings if c not in (b"chunked", b"identity")]
        lengths = {int(number[1]) for each in stated if (number := _LENGTH.match(each))}
        self._step = self._body
        if status in _BODILESS:
            self._left = 0
        elif b"chunked" in codings:
            self._step = self._chunk_size
            headers.append((b"transfer-encoding", b"chunked"))
        elif len(lengths) == 1 and all(map(bytes.isdigit, stated)):
            self._left = lengths.pop()
            headers.append((b"content-length", b"%d" % self._left))
        else:
            self._doubtful_lengths = lengths  # so the body runs until the server closes or stops
        return headers

    def _body(self) -> bytes | None:
        data = self._take(int(min(self._left, len(self._buffer))))
        self._left -= len(data)
        self._body_bytes += len(data)
        return data or None

    def _chunk_size(self) -> bytes | None:
        if not (line := self._line()):
            return line
        if not (size := _CHUNK_SIZE.fullmatch(line)):
            raise Garbled(f"the body's chunks are garbled, at {_quoted(line)}")
        self._left = int(size[1], 16)
        self._step = self._chunk if self._left else self._trailer
        return b"%x\r\n" % self._left

    def _chunk(self) -> bytes | None:
        if self._left:
            return self._body()
        self._step = self._chunk_size
        return b"\r\n"

    def _trailer(self) -> bytes | None:
        """Drop the headers that may follow the last chunk."""
        if (line := self._line()) == b"":
            self._step = self._body
            return b"\r\n"
        return line and b""

    def _line(self) -> bytes | None:
        """The next line of the chunks' framing, without its ending."""
        if (end := self._buffer.find(b"\n", 0, _MAX_CHUNK_LINE_BYTES)) >= 0:
            return self._take(end + 1).strip()
        if len(self._buffer) >= _MAX_CHUNK_LINE_BYTES:
            raise Garbled(f"the body's chunks are garbled, at {_quoted(self._buffer)}")
        return None

    def _take(self, size: int) -> bytes:
        taken = bytes(self._buffer[:size])
        del self._buffer[:size]
        return taken

    def _take_head(self, size: int) -> bytes:
        self._check_room(size)
        self._head_bytes += size
        return self._take(size)

    def _check_room(self, size: int) -> None:
        if self._head_bytes + size > MAX_HEAD_BYTES:
            raise Garbled(f"the headers are too long: over {MAX_HEAD_BYTES // 1024} KiB")

    def _check_protocol(self) -> None:
        if not _PROTOCOL.match(self._buffer):
            raise Garbled(f"the answer is not HTTP: it begins {_quoted(self._buffer)}")


def _headers(lines: list[bytes]) -> _Headers:
    """Names and values, with folded lines joined. A line without a proper name is dropped."""
    unfolded: list[list[bytes]] = []
    for line in lines:
        if not (unfolded and line.startswith((b" ", b"\t"))):
            unfolded.append([])
        unfolded[-1].append(line.strip())
    fields = (b" ".join(parts).partition(b":") for parts in unfolded)
    return [
        (name.rstrip().lower(), value.strip())
        for name, colon, value in fields
        if colon and _NAME.fullmatch(name.rstrip())
    ]


def _values(headers: _Headers, name: bytes) -> list[bytes]:
    """The items of a header that is a list, from all its lines."""
    items = (item for key, value in headers if key == name for item in value.split(b","))
    return [item.strip().lower() for item in items if item.strip()]


def _quoted(data: bytes | bytearray) -> str:
    return ascii(data[: 2 * _TELLING_BYTES].decode("latin-1").rstrip())
