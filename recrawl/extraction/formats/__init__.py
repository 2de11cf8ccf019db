"""Read a body that is not HTML as lines of text. There is one module for each format."""

import re
from dataclasses import replace

from recrawl.config.watch import PROBE
from recrawl.extraction.formats.calendars import read_calendar
from recrawl.extraction.formats.content import Content, by_hash, lines_of
from recrawl.extraction.formats.feeds import read_entries, read_sitemap_lines
from recrawl.extraction.formats.json import read_json
from recrawl.extraction.formats.office import read_zip
from recrawl.extraction.formats.pdf import read_pdf
from recrawl.extraction.formats.tables import read_csv
from recrawl.extraction.formats.xml import read_xml
from recrawl.model.document import Kind, Rules
from recrawl.parse.charset import decode
from recrawl.parse.parsed import Parsed
from recrawl.urls import path_of

__all__ = ["Content", "read_other"]

_START_BYTES = 2048
_MOST_CONTROLS = 0.02  # the share of control codes at the start of a text
_TAG = re.compile(r"<(?:!doctype html|html|head|body|div|p|h[1-6]|a|table|ul|script)[\s>]", re.I)
_PAGE_TAG = re.compile(r"<(?:!doctype\s+html|html)[\s>]", re.I)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_MEDIA = ("image/", "audio/", "video/", "font/")
_CSV_LABEL = re.compile(r"csv|-separated-values")


def read_other(parsed: Parsed, url: str, rules: Rules) -> Content | None:
    """The content of a body, or None if it is HTML. Its bytes count for more than its label."""
    content = _read(parsed, url, rules)
    if content is None or content.is_broken:
        return content
    fields = (selector for name, selector in rules.fields if not name.startswith(PROBE))
    selectors = dict.fromkeys((*rules.select, *rules.drop, *fields))
    unmatched = tuple(each for each in selectors if each not in content.matched)
    return replace(content, unmatched=unmatched)


def _read(parsed: Parsed, url: str, rules: Rules) -> Content | None:
    body, content_type = parsed.body, parsed.content_type
    label = content_type.partition(";")[0].strip().lower()
    extension = path_of(url).partition("?")[0].rpartition(".")[2].lower()
    head = body[:_START_BYTES]
    start = decode(head, content_type).lstrip("\ufeff \t\r\n")
    if start.startswith("%PDF-"):
        return read_pdf(body)
    if body.startswith(b"PK\x03\x04"):
        return read_zip(body, label, extension)
    found = parsed.format
    if found == "feed":
        return read_entries(body, url, content_type, rules)
    is_csv = bool(_CSV_LABEL.search(label)) or extension in ("csv", "tsv")
    if found == "sitemap" and (start.startswith("<") or not is_csv):
        return read_sitemap_lines(body, url, content_type, rules)
    is_wide = body.startswith((b"\xff\xfe", b"\xfe\xff")) or "utf-16" in content_type.lower()
    has_controls = not is_wide and len(_CONTROL.findall(head)) > _MOST_CONTROLS * len(head)
    if start and found != "html" and (has_controls or label.startswith(_MEDIA)):
        return by_hash(body, Kind.BINARY, "not text, so tracked by its hash")
    if content := _structured(body, content_type, start, label, found == "html", rules):
        return content
    is_plain = is_csv or (label.startswith("text/") and "html" not in label)
    if found == "html" and (start.startswith("<") or not is_plain):
        return None
    if not start or (not is_plain and ("html" in label or _TAG.search(start))):
        return None
    text = decode(body, content_type)
    return read_csv(text, is_declared=is_csv) or Content(Kind.TEXT, lines_of(text))


def _structured(
    body: bytes, content_type: str, start: str, label: str, is_like_html: bool, rules: Rules
) -> Content | None:
    """The body as a calendar, JSON or XML, if it is one of those."""
    if start.upper().startswith("BEGIN:VCALENDAR"):
        return read_calendar(decode(body, content_type))
    if start.startswith(("{", "[")) or ("json" in label and not is_like_html):
        return read_json(decode(body, content_type), is_declared="json" in label)
    if not start.startswith("<") or _PAGE_TAG.search(start):
        return None
    is_declared = start.startswith("<?xml") or (label.endswith("xml") and "html" not in label)
    if is_declared or not (is_like_html or "html" in label):
        return read_xml(decode(body, content_type), rules, is_declared=is_declared)
    return None
