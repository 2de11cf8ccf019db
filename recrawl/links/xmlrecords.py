"""Read the entries of a sitemap out of XML that need not be well formed.

lxml is no use here: once it has recovered from one slip it drops every later `&amp;`, which
silently corrupts addresses. This reader matches tags by name, so a slip costs one entry at most.
It reads no DTD, so there is nothing that it could expand or fetch.
"""

import re
from collections.abc import Iterator
from html import unescape
from html.entities import html5
from typing import NamedTuple

from recrawl.links.entries import CUT_SHORT, StoppedEarly

MAX_TAGS = 3_000_000  # more than fit in the largest real sitemap

_DOCUMENTS = ("urlset", "sitemapindex")
_ENTRIES = ("url", "sitemap")
_MEDIA_PREFIXES = ("image:", "video:")  # their elements have a `loc` and a `title` too
_MAX_DEPTH = 64
_MAX_FIELDS = 500  # of one entry
_MAX_FIELD_LENGTH = 20_000

_LITERAL = r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)"
# A start tag with the text that follows it, an end tag, or a stretch in which tags do not count.
_TAG = re.compile(
    rf"""<(?P<start>[^\W\d][\w.:-]*+)(?P<attributes>(?:=\s*"[^"<]*"|=\s*'[^'<]*'|[^<>])*+)>
         (?P<text>(?:[^<]++|{_LITERAL}|<(?=[\s\d=]))*+)
       | </(?P<end>[\w.:-]++)\s*>
       | {_LITERAL}""",
    re.VERBOSE | re.DOTALL,
)
# A reference needs its semicolon: in `?a=1&copy=2` the ampersand is merely unescaped.
_ESCAPE = re.compile(rf"{_LITERAL}|&(?:#[0-9]{{1,7}}|#[xX][0-9A-Fa-f]{{1,6}}|\w{{2,32}});", re.S)


class SitemapEntry(NamedTuple):
    """One `url` or `sitemap` element. Names are in lower case, without their prefixes."""

    name: str
    fields: dict[str, str]  # text by path: "" for the element's own, "loc", "news/title"


def read_entries(xml: str) -> Iterator[SitemapEntry]:
    """Each complete entry. Raises `StoppedEarly`, after the last, if the document is broken off."""
    entry: SitemapEntry | None = None
    path: list[str] = []  # the elements that are open inside the entry
    is_unfinished = False
    for count, tag in enumerate(_TAG.finditer(xml.replace("\x00", ""))):
        if count == MAX_TAGS:
            raise StoppedEarly(f"it has more than {MAX_TAGS:,} tags")
        start, attributes, text, end = tag.groups()
        written = (start or end or "").lower()
        name = written if written.startswith(_MEDIA_PREFIXES) else written.rpartition(":")[2]
        if end and name in path:  # closes all inside it too; a stray end tag closes nothing
            del path[path.index(name) :]
        elif name in _DOCUMENTS or (name in _ENTRIES and (end or _is_between_fields(entry, path))):
            if entry:
                yield entry
            opens = bool(start) and not attributes.endswith("/")
            entry = SitemapEntry(name, {"": _plain(text)}) if opens and name in _ENTRIES else None
            path, is_unfinished = [], opens or name in _ENTRIES
        elif entry and start and not attributes.endswith("/") and len(path) < _MAX_DEPTH:
            path.append(name)
            if len(entry.fields) < _MAX_FIELDS and (value := _plain(text)):
                entry.fields.setdefault("/".join(path), value)
    if is_unfinished:
        raise StoppedEarly(CUT_SHORT)


def _is_between_fields(entry: SitemapEntry | None, path: list[str]) -> bool:
    """Whether a `<url>` here starts the next entry, rather than a field of an extension.

    An open element that already has text is a field whose end tag is missing.
    """
    return entry is None or not path or "/".join(path) in entry.fields


def _plain(text: str) -> str:
    """An element's text, with its references, CDATA sections and comments resolved."""
    return _ESCAPE.sub(_unescaped, text.strip()[:_MAX_FIELD_LENGTH]).strip()


def _unescaped(escape: re.Match[str]) -> str:
    written = escape[0]
    if written.startswith("&"):
        return unescape(written) if written[1] == "#" else html5.get(written[1:], written)
    return (
        "" if written.startswith("<!--") else written.removeprefix("<![CDATA[").removesuffix("]]>")
    )
