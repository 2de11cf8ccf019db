"""The history as WARC 1.1: a response for each version, a revisit each time it was confirmed."""

import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from http.client import responses
from pathlib import Path
from typing import Any

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from recrawl._version import __version__
from recrawl.errors import StoreError
from recrawl.exchange.selection import Selection
from recrawl.model.work import Packed
from recrawl.store import packing
from recrawl.store.history import Connection, scalar
from recrawl.store.views import literal

NOT_MODIFIED = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"
IDENTICAL = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
# The standard has no profile for other bytes that say the same, and allows for further ones.
NO_REAL_CHANGE = "urn:recrawl:revisit:no-real-change"

# Bodies are stored inflated and whole, so these would now mislead a reader.
_OF_THE_TRANSFER = {"content-encoding", "content-length", "transfer-encoding"}
_CONTROL = re.compile("[\x00-\x1f\x7f]")

# Each version, then the visits that confirmed it, under the address that the page had at the time.
_CAPTURES = """
WITH sights AS (
    SELECT seq, page_id, version, first_seen_at AS seen_at, body_hash, headers FROM log.versions
    UNION ALL BY NAME
    SELECT seq, page_id, version, visited_at AS seen_at FROM log.visits AS v
    ANTI JOIN log.versions AS s ON s.page_id = v.page_id AND s.first_seen_at = v.visited_at
    WHERE version IS NOT NULL
), copies AS (
    SELECT body_hash, seq, base_hash
    FROM log.bodies
    QUALIFY row_number() OVER (PARTITION BY body_hash ORDER BY base_hash NULLS FIRST) = 1
)
SELECT o.page_id, s.version + o.version_shift, coalesce(v.redirected_to, i.url, o.url), s.seen_at,
    coalesce(v.http_status, 200), v.reason, v.etag, v.last_modified, b.seq, k.seq, s.headers
FROM sights AS s
JOIN log.owners AS o ON o.logged_id = s.page_id
ASOF LEFT JOIN log.identities AS i ON i.page_id = s.page_id AND i.seq <= s.seq
LEFT JOIN log.visits AS v ON v.page_id = s.page_id AND v.visited_at = s.seen_at
LEFT JOIN copies AS b ON b.body_hash = s.body_hash
LEFT JOIN copies AS k ON k.body_hash = b.base_hash
WHERE o.site IN (FROM chosen)
    AND (o.page_id, s.version + o.version_shift) NOT IN (SELECT (page_id, version) FROM withheld)
ORDER BY 1, 2, s.headers IS NULL, s.seen_at
"""


@dataclass(frozen=True, slots=True)
class _Capture:
    page_id: int
    version: int
    url: str
    at: float
    status: int
    reason: str | None
    etag: str | None
    last_modified: str | None
    body_seq: int | None
    base_seq: int | None  # of the body against which that one is compressed
    headers: list[list[str]] | None  # only where the version was first seen

    @property
    def date(self) -> str:
        return f"{datetime.fromtimestamp(self.at, UTC):%Y-%m-%dT%H:%M:%S.%fZ}"


def write_warc(selection: Selection, path: Path) -> tuple[dict[str, int], int]:
    """The records written, by type, and how many versions were left out for want of a body."""
    counts, lost = Counter({"response": 0, "revisit": 0}), 0
    with path.open("wb") as file, _beside(selection.connection) as bodies:
        writer = WARCWriter(file, gzip=path.suffix.lower() == ".gz", warc_version="1.1")
        about = {"software": f"recrawl/{__version__}", "format": "WARC File Format 1.1"}
        writer.write_record(writer.create_warcinfo_record(path.name, about))
        stored, original, identical = (0, 0), None, False
        for capture in (_Capture(*row) for row in selection.rows(_CAPTURES)):
            if capture.headers is not None:
                try:
                    record = _response(writer, capture, _body(bodies, capture))
                except StoreError:
                    lost += 1
                    continue
                stored, original = (capture.page_id, capture.version), record.rec_headers
                identical = True
            elif (capture.page_id, capture.version) == stored:
                # A visit compares its bytes with the previous visit's, not with the stored ones.
                identical &= capture.status == 304 or capture.reason == "same bytes"
                record = _revisit(writer, capture, original, identical)
            else:
                continue
            writer.write_record(record)
            counts[record.rec_type] += 1
    return counts, lost


def _beside(connection: Connection) -> Connection:
    """A second connection to the same views, since the first is busy streaming."""
    database = scalar(connection, "SELECT current_database()")
    return connection.cursor().execute(f"SET search_path = {literal(f'{database}.main')}")


def _body(connection: Connection, capture: _Capture) -> bytes:
    """By `seq`, which DuckDB can seek: to look up each body by its hash would scan them all."""
    stored = "SELECT body_hash, base_hash, data FROM log.bodies WHERE seq = ?"
    found = [
        Packed(*connection.execute(stored, [seq]).fetchall()[0])
        for seq in (capture.body_seq, capture.base_seq)
        if seq is not None
    ]
    if not found:
        raise StoreError("the body has been pruned")
    return packing.unpack(*found)


def _response(writer: Any, capture: _Capture, body: bytes) -> Any:
    headers = [
        (f"x-archive-orig-{name}" if name in _OF_THE_TRANSFER else name, value)
        for name, value in capture.headers or ()
    ]
    return writer.create_warc_record(
        capture.url,
        "response",
        payload=io.BytesIO(body),
        length=len(body),
        warc_headers_dict={"WARC-Date": capture.date},
        http_headers=_http(capture.status, [*headers, ("content-length", str(len(body)))]),
    )


def _revisit(writer: Any, capture: _Capture, original: Any, identical: bool) -> Any:
    unchanged = IDENTICAL if identical else NO_REAL_CHANGE
    fields = {
        "WARC-Date": capture.date,
        "WARC-Profile": NOT_MODIFIED if capture.status == 304 else unchanged,
        "WARC-Refers-To": original["WARC-Record-ID"],
        "WARC-Refers-To-Target-URI": original["WARC-Target-URI"],
        "WARC-Refers-To-Date": original["WARC-Date"],
        "WARC-Payload-Digest": original["WARC-Payload-Digest"],
        "Recrawl-Reason": _CONTROL.sub(" ", capture.reason or ""),
    }
    validators = (("etag", capture.etag), ("last-modified", capture.last_modified))
    # Only for a 304 are these all that matters. Without any, replay uses the original's.
    http = _http(304, validators) if capture.status == 304 else None
    return writer.create_warc_record(
        capture.url, "revisit", warc_headers_dict=fields, http_headers=http
    )


def _http(status: int, headers: Iterable[tuple[str, str | None]]) -> Any:
    lines = [(name, _CONTROL.sub(" ", value)) for name, value in headers if value is not None]
    return StatusAndHeaders(f"{status} {responses.get(status, 'OK')}", lines, protocol="HTTP/1.1")
