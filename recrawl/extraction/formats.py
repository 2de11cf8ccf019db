"""The lines of bodies that are not HTML: feeds, sitemaps, JSON, text and PDF."""

import io
import json
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

import xxhash

from recrawl.errors import RecrawlError
from recrawl.links.outlinks import read_outlinks
from recrawl.model.document import Kind
from recrawl.parse.charset import decode
from recrawl.parse.sniff import sniff
from recrawl.parse.words import tidy

MAX_JSON_DEPTH = 200
MAX_PDF_PAGES = 2000
_MAX_PATH_LENGTH = 200
_TAG = re.compile(rb"<(?:!doctype html|html|head|body|div|p|h[1-6]|a|table|ul|script)[\s>]", re.I)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_MEDIA = ("image/", "audio/", "video/", "font/")

# pypdf logs each flaw that it repairs, which would otherwise reach stderr.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


@dataclass(frozen=True, slots=True)
class Content:
    kind: Kind
    lines: tuple[str, ...] = ()
    title: str = ""
    note: str = ""  # why the body is tracked by its hash, or could not be read
    is_broken: bool = False


def read_other(body: bytes, url: str, content_type: str) -> Content | None:
    """None if the body is HTML. The bytes outrank the label."""
    label = content_type.partition(";")[0].strip().lower()
    start = body[:2048].removeprefix(b"\xef\xbb\xbf").lstrip()
    if start.startswith(b"%PDF-"):
        return _pdf(body)
    found = sniff(body)
    if found in ("feed", "sitemap"):
        return _entries(body, url, content_type, Kind(found))
    is_wide = body.startswith((b"\xff\xfe", b"\xfe\xff")) or "utf-16" in content_type.lower()
    has_controls = not is_wide and len(_CONTROL.findall(start)) > len(start) / 50
    if start and found != "html" and (has_controls or label.startswith(_MEDIA)):
        return _opaque(body, Kind.BINARY, "not text, so tracked by its hash")
    if start.startswith((b"{", b"[")) or ("json" in label and found != "html"):
        try:
            return _json(decode(body, content_type))
        except ValueError:
            if "json" in label and not re.search(rb"[}\]]\s*\n\s*[{\[]", body):
                return Content(Kind.JSON, note="the JSON is malformed", is_broken=True)
    is_plain = label.startswith("text/") and "html" not in label
    if found == "html" and (start.startswith(b"<") or not is_plain):
        return None
    if "html" in label or not start or (not is_plain and _TAG.search(start)):
        return None
    return Content(Kind.TEXT, _lines(decode(body, content_type)))


def _lines(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(tidy, text.splitlines())))


def _opaque(body: bytes, kind: Kind, note: str) -> Content:
    return Content(kind, (f"{len(body)} bytes, hash {xxhash.xxh3_128_hexdigest(body)}",), note=note)


def _entries(body: bytes, url: str, content_type: str, kind: Kind) -> Content:
    """One line an entry. Dates are left out, because many sites set them to the present."""
    found = read_outlinks(body, url=url, content_type=content_type)
    parts = ((link.text, link.summary, link.url) for link in found.links)
    lines = tuple(tidy(" — ".join(filter(None, part))) for part in parts)
    is_broken = bool(found.problem) and not lines
    return Content(kind, lines, tidy(found.title), found.problem or "", is_broken)


def _json(text: str) -> Content:
    try:
        value = json.loads(text, parse_float=Decimal, parse_int=Decimal, strict=False)
        return Content(Kind.JSON, tuple(_leaves(value, "", 0)))
    except RecursionError:
        raise RecrawlError(f"the JSON nests deeper than the limit of {MAX_JSON_DEPTH}") from None
    except ArithmeticError:
        raise ValueError("a number is out of range") from None


def _leaves(value: object, path: str, depth: int) -> Iterator[str]:
    """A `path: value` line for each leaf, in key order.

    Paths hold no array index, so that one inserted element changes only its own lines.
    """
    if depth > MAX_JSON_DEPTH:
        raise RecursionError
    if len(path) > _MAX_PATH_LENGTH:
        path = f"{xxhash.xxh32_hexdigest(path.encode(errors='replace'))}…{path[-60:]}"
    if isinstance(value, dict) and value:
        for key in sorted(value):
            yield from _leaves(value[key], f"{path}.{key}" if path else key, depth + 1)
    elif isinstance(value, list) and value:
        for member in value:
            if isinstance(member, list):
                yield tidy(f"{path}[]:")
            yield from _leaves(member, f"{path}[]", depth + 1)
    else:
        is_number = isinstance(value, Decimal)
        shown = _number(str(value)) if is_number else json.dumps(value, ensure_ascii=False)
        yield tidy(f"{path}: {shown}" if path else shown)


def _number(text: str) -> str:
    """1.50 and 1.5 are one number."""
    return text.rstrip("0").rstrip(".") if "." in text and "E" not in text else text


def _pdf(body: bytes) -> Content:
    try:
        from pypdf import PdfReader
    except ImportError:
        return _opaque(body, Kind.PDF, "tracked by its hash; install recrawl[pdf] to compare text")
    try:
        reader = PdfReader(io.BytesIO(body))
        if len(reader.pages) > MAX_PDF_PAGES:
            return _opaque(body, Kind.PDF, f"over {MAX_PDF_PAGES} pages, so tracked by its hash")
        lines = _lines("\n".join(page.extract_text() for page in reader.pages))
        title = tidy(str(reader.metadata.title or "")) if reader.metadata else ""
    except Exception:  # on a damaged file pypdf raises nearly any kind
        if b"%%EOF" not in body[-2048:]:
            return Content(Kind.PDF, note="the PDF is cut short", is_broken=True)
        lines = ()
    if not lines:
        return _opaque(body, Kind.PDF, "no readable text, so tracked by its hash")
    return Content(Kind.PDF, lines, title)
