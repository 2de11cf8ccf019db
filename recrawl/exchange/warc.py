"""The history as WARC 1.1: a response for each version, a revisit each time it was confirmed."""

import io
import re
from collections import Counter
from collections.abc import Iterable
from http.client import responses
from pathlib import Path
from typing import Any

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from recrawl._version import __version__
from recrawl.errors import StoreError
from recrawl.model.reasons import Code
from recrawl.steps import counting, step
from recrawl.store.queries import captures
from recrawl.store.queries.captures import Capture
from recrawl.store.queries.selection import Selection

NOT_MODIFIED = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"
IDENTICAL = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
# The standard has no profile for other bytes that say the same, and allows for further ones.
NO_REAL_CHANGE = "urn:recrawl:revisit:no-real-change"

# Bodies are stored inflated and whole, so these would now mislead a reader.
_OF_THE_TRANSFER = {"content-encoding", "content-length", "transfer-encoding"}
_CONTROL = re.compile("[\x00-\x1f\x7f]")


def write_warc(selection: Selection, path: Path) -> tuple[dict[str, int], int]:
    """The records written, by type, and how many versions were left out for want of a body."""
    counts, lost = Counter({"response": 0, "revisit": 0}), 0
    with (
        path.open("wb") as file,
        captures.beside(selection.connection) as bodies,
        step("Visits") as tell,
    ):
        writer = WARCWriter(file, gzip=path.suffix.lower() == ".gz", warc_version="1.1")
        about = {"software": f"recrawl/{__version__}", "format": "WARC File Format 1.1"}
        writer.write_record(writer.create_warcinfo_record(path.name, about))
        stored, original, identical = (0, 0), None, False
        for capture in counting(captures.selected(selection), tell):
            rendered = None
            if capture.headers is not None:
                try:
                    record = _response(writer, capture, captures.body(bodies, capture))
                    rendered = captures.rendered_body(bodies, capture)
                except StoreError:
                    lost += 1
                    continue
                stored, original = (capture.page_id, capture.version), record.rec_headers
                identical = True
            elif (capture.page_id, capture.version) == stored:
                # A visit compares its bytes with the previous visit's, not with the stored ones.
                identical &= capture.status == 304 or capture.reason_code == Code.SAME_BYTES
                record = _revisit(writer, capture, original, identical)
            else:
                continue
            writer.write_record(record)
            counts[record.rec_type] += 1
            if rendered is not None:
                writer.write_record(_conversion(writer, capture, original, rendered))
                counts["conversion"] += 1
    return counts, lost


def _response(writer: Any, capture: Capture, body: bytes) -> Any:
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


def _conversion(writer: Any, capture: Capture, original: Any, rendered: bytes) -> Any:
    """What a browser made of the response `original`."""
    return writer.create_warc_record(
        capture.url,
        "conversion",
        payload=io.BytesIO(rendered),
        length=len(rendered),
        warc_content_type="text/html; charset=utf-8",
        warc_headers_dict={"WARC-Date": capture.date, "WARC-Refers-To": original["WARC-Record-ID"]},
    )


def _revisit(writer: Any, capture: Capture, original: Any, identical: bool) -> Any:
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
    # With no HTTP head of its own, it replays with the original's. A 304 would replay as a blank.
    for name, value in (("ETag", capture.etag), ("Last-Modified", capture.last_modified)):
        if value and capture.status == 304:
            fields[f"Recrawl-{name}"] = _CONTROL.sub(" ", value)
    return writer.create_warc_record(capture.url, "revisit", warc_headers_dict=fields)


def _http(status: int, headers: Iterable[tuple[str, str | None]]) -> Any:
    lines = [(name, _CONTROL.sub(" ", value)) for name, value in headers if value is not None]
    return StatusAndHeaders(f"{status} {responses.get(status, 'OK')}", lines, protocol="HTTP/1.1")
