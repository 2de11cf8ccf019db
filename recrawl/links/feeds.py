"""Read the entries of a feed: RSS, Atom and RDF with feedparser, and JSON Feed."""

import json
import re
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import islice
from typing import Any

from recrawl.links.entries import (
    CUT_SHORT,
    MAX_ENTRIES,
    MAX_SUMMARY,
    MAX_TEXT,
    TOO_MANY_ENTRIES,
    entry_address,
    one_line,
    plain_text,
)
from recrawl.parse.charset import decode
from recrawl.parse.dates import parse_date
from recrawl.parse.inflate import inflate
from recrawl.parse.sniff import find_root

MAX_TAGS = 500_000  # fewer than for a sitemap, since feedparser is slow

_OLDER_PAGES = ("next", "prev-archive")
_ABSOLUTE = re.compile(r"https?://\S+", re.IGNORECASE)
_ENTRY_END = re.compile(r"</(?:\w+:)?(?:item|entry)\s*>", re.IGNORECASE)
# feedparser reads the `&copy` of `?a=1&copy=2` as a sign, and raises on a reference to a number
# that is no character. CDATA sections match too, and are put back as they were.
_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&#(?:([0-9]{1,7})|[xX]([0-9a-fA-F]{1,6}));|&(?![a-zA-Z]\w*;)",
    re.DOTALL,
)
# feedparser takes the caption in an attached picture for the entry's teaser, or for its content.
_ATTACHMENT = re.compile(
    r"<media:content\b[^<>]*(?<!/)>(?:[^<]++|<(?!/?media:content\b))*+</media:content\s*>"
)
# A slip of feeds made from templates. Strings match too, and are put back as they were.
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[\]}])', re.DOTALL)


@dataclass(frozen=True, slots=True)
class FeedEntry:
    """One entry of a feed. Its texts are plain, and each is one line."""

    id: str  # as the feed gives it; empty if it gives none
    url: str | None  # normalised; other entries may have the same
    title: str
    summary: str  # the teaser, or else the start of the content
    content: str  # in full: the content, or else the teaser
    published_at: float | None
    modified_at: float | None


@dataclass(frozen=True, slots=True)
class Feed:
    """A feed's title and every entry, in document order."""

    title: str = ""
    entries: tuple[FeedEntry, ...] = ()
    problem: str | None = None  # why reading stopped early; `entries` holds what came before
    older: str | None = None  # the address of its next older page (RFC 5005)


def read_feed(body: bytes, *, url: str, content_type: str = "") -> Feed:
    """The feed that was fetched from `url`, which may be a gzip file. Bad content never raises."""
    content, damage = inflate(body)
    text = decode(content, content_type).replace("\x00", "").lstrip("\ufeff \t\r\n")
    root = None if text.startswith("{") else find_root(text)
    # Starting at the root element leaves out any DTD, so no entity is expanded or fetched.
    feed = (
        _xml_feed(text[root.start() :], root["name"] or "", url) if root else _json_feed(text, url)
    )
    if len(feed.entries) > MAX_ENTRIES:
        return Feed(feed.title, feed.entries[:MAX_ENTRIES], TOO_MANY_ENTRIES)
    return replace(feed, problem=damage or feed.problem)


def _xml_feed(xml: str, root: str, url: str) -> Feed:
    import feedparser  # slow to import

    xml, problem = _readable_part(xml, root)
    headers = {"content-type": "application/xml; charset=utf-8"}
    if "xml:base" in xml:  # only then, since given a base it makes an address of the id `4711`
        headers["content-location"] = url
        xml = xml.replace(' href=""', "")  # which it would take for a link to the base itself
    # A stream, because feedparser would try bytes or a string as a path or an address.
    stream = BytesIO(mended(_ATTACHMENT.sub("", xml)).encode())
    try:
        parsed = feedparser.parse(
            stream, response_headers=headers, sanitize_html=False, resolve_relative_uris=False
        )
    except Exception:  # on malformed markup it raises nearly any kind
        return Feed(problem="its XML is malformed")
    is_atom = root.lower() in ("feed", "entry")
    # As plain dictionaries: feedparser's own give `published` when asked for a missing `updated`.
    entries = tuple(_xml_entry(dict(dict.items(each)), url, is_atom) for each in parsed.entries)
    paging = (x for x in parsed.feed.get("links", ()) if _string(x, "rel") in _OLDER_PAGES)
    older = _page_of([_string(link, "href") for link in paging], "", url)
    return Feed(plain_text(_string(parsed.feed, "title"), MAX_TEXT), entries, problem, older)


def _readable_part(xml: str, root: str) -> tuple[str, str | None]:
    """The XML, or if it is broken off or too long, as much as holds whole entries, and why."""
    if excess := next(islice(re.finditer("<", xml), MAX_TAGS, None), None):
        xml, problem = xml[: excess.start()], f"it has more than {MAX_TAGS:,} tags"
    elif re.search(rf"</(?:\w+:)?{re.escape(root)}\s*>|\A<[^<>]*/>", xml, re.IGNORECASE):
        problem = None
    else:
        problem = CUT_SHORT
    ends = [end.end() for end in islice(_ENTRY_END.finditer(xml), MAX_ENTRIES + 1)]
    if problem or len(ends) > MAX_ENTRIES:
        xml = xml[: max(ends, default=0)]
    return xml, problem


def mended(xml: str) -> str:
    """The XML with its stray ampersands escaped, and no reference to a character that is none."""
    return _AMPERSAND.sub(_mended_ampersand, xml)


def _mended_ampersand(ampersand: re.Match[str]) -> str:
    cdata, decimal, hexadecimal = ampersand.groups()
    if not (decimal or hexadecimal):
        return cdata or "&amp;"
    code = int(decimal) if decimal else int(hexadecimal, 16)
    return ampersand[0] if 0 < code < 0xD800 or 0xE000 <= code <= 0x10FFFF else "\ufffd"


def _xml_entry(entry: dict[str, Any], base: str, is_atom: bool) -> FeedEntry:
    links = [link for link in entry.get("links", ()) if _string(link, "rel") in ("", "alternate")]
    links.sort(key=lambda link: "html" not in (_string(link, "type") or "html"))
    identifier = _string(entry, "id")
    teaser = plain_text(_string(entry, "summary"))
    contents = (plain_text(_string(each, "value")) for each in entry.get("content", ()))
    content = max(contents, key=len, default="") or teaser
    published_at = parse_date(_string(entry, "published") or _string(entry, "created"))
    modified_at = parse_date(_string(entry, "updated"))
    if published_at is None and not is_atom:  # feedparser calls `dc:date` an update
        published_at, modified_at = modified_at, None
    return FeedEntry(
        identifier,
        _page_of([_string(link, "href") for link in links], identifier, base),
        plain_text(_string(entry, "title"), MAX_TEXT),
        one_line(teaser or content, MAX_SUMMARY),
        content,
        published_at,
        modified_at,
    )


def _json_feed(text: str, url: str) -> Feed:
    try:
        feed = json.loads(_TRAILING_COMMA.sub(r"\1", text), strict=False, parse_int=str)
    except (ValueError, RecursionError):
        return Feed(problem="its JSON is cut short or malformed")
    items = feed.get("items") if isinstance(feed, dict) else None
    items = items[: MAX_ENTRIES + 1] if isinstance(items, list) else []
    entries = tuple(_json_entry(item, url) for item in items if isinstance(item, dict))
    older = _page_of([_string(feed, "next_url")], "", url)
    return Feed(plain_text(_string(feed, "title"), MAX_TEXT), entries, older=older)


def _json_entry(item: dict[str, Any], base: str) -> FeedEntry:
    identifier, teaser = _string(item, "id"), one_line(_string(item, "summary"))
    content = one_line(_string(item, "content_text")) or plain_text(_string(item, "content_html"))
    return FeedEntry(
        identifier,
        _page_of([_string(item, "url")], identifier, base)
        or entry_address(_string(item, "external_url"), base),
        one_line(_string(item, "title"), MAX_TEXT),
        one_line(teaser or content, MAX_SUMMARY),
        content or teaser,
        parse_date(_string(item, "date_published")),
        parse_date(_string(item, "date_modified")),
    )


def _page_of(links: list[str], identifier: str, base: str) -> str | None:
    """The first usable link of an entry or, failing that, its id if that is an address."""
    written = [*links, identifier] if _ABSOLUTE.match(identifier) else links
    return next(filter(None, (entry_address(each, base) for each in written)), None)


def _string(mapping: Any, key: str) -> str:
    value = mapping.get(key) if isinstance(mapping, dict) else None
    # JSON can spell half of a surrogate pair, which no database will store.
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""
