"""Feeds: RSS, Atom, RDF and JSON Feed."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from recrawl.links.entries import (
    MAX_SUMMARY,
    MAX_TEXT,
    entry_address,
    gather,
    one_line,
    plain_text,
    target_of,
)
from recrawl.links.xmlrecords import Element, Record, read_records
from recrawl.model.link import Link, Outlinks
from recrawl.parse.dates import parse_date
from recrawl.parse.inflate import StoppedEarly, text_of
from recrawl.parse.sniff import is_markup
from recrawl.urls import resolve

_ENTRIES = ("item", "entry")
_HEADERS = ("channel", "feed")
_ABSOLUTE = re.compile(r"https?://\S+", re.IGNORECASE)
# A slip of feeds made from templates. Strings match too, and are put back as they were.
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[\]}])', re.DOTALL)


def read_feed(body: bytes, *, url: str, content_type: str = "") -> Outlinks:
    titles: list[str] = []  # the readers stream their entries, and leave the feed's title here
    read = _xml_entries if is_markup(body) else _json_entries
    links, problem = gather(read(text_of(body, content_type), url, titles))
    return Outlinks("feed", links, plain_text(titles[0], MAX_TEXT) if titles else "", problem)


def _xml_entries(text: Iterable[str], base: str, titles: list[str]) -> Iterator[Link | None]:
    for record in read_records(text, _ENTRIES + _HEADERS):
        if record.root.name in _ENTRIES:
            yield _xml_entry(record, base)
        elif not titles:
            titles.append(record.text("title"))


def _xml_entry(record: Record, base: str) -> Link | None:
    urls = (entry_address(text, _base_of(at, base)) for text, at in _addresses(record))
    url = next(filter(None, urls), None)
    if url is None:
        return None
    teasers = [record.text(name) for name in ("description", "summary", "encoded", "content")]
    teasers.append(record.text_in("group", "description"))  # Media RSS
    return Link(
        url,
        target_of(url),
        text=plain_text(record.text("title"), MAX_TEXT),
        summary=next(filter(None, (plain_text(each, MAX_SUMMARY) for each in teasers)), ""),
        published_at=_date(record, "pubdate", "published", "issued", "date", "created"),
        modified_at=_date(record, "updated", "modified"),
    )


def _addresses(record: Record) -> Iterator[tuple[str, Element]]:
    """What might be the entry's page, likeliest first."""
    links = [link for link in record.children("link") if link.get("rel") in ("", "alternate")]
    for link in sorted(links, key=lambda link: "html" not in (link.get("type") or "html")):
        yield link.get("href") or link.text, link
    # Failing a link, an identifier that is an address is the best there is.
    for identifier in (record.text("guid"), record.root.get("about"), record.text("id")):
        if _ABSOLUTE.match(identifier):
            yield identifier, record.root


def _base_of(element: Element, base: str) -> str:
    for declared in element.bases():
        base = resolve(declared, base) or base
    return base


def _date(record: Record, *names: str) -> float | None:
    return next(filter(None, (parse_date(record.text(name)) for name in names)), None)


def _json_entries(text: Iterable[str], base: str, titles: list[str]) -> Iterator[Link | None]:
    source = "".join(text).lstrip("\ufeff\x00")
    try:
        feed = json.loads(_TRAILING_COMMA.sub(r"\1", source), strict=False)
    except (ValueError, RecursionError) as error:
        raise StoppedEarly("its JSON is cut short or malformed") from error
    titles.append(_string(feed, "title"))
    items = feed.get("items") if isinstance(feed, dict) else None
    for item in items if isinstance(items, list) else ():
        yield _json_entry(item, base)


def _json_entry(item: Any, base: str) -> Link | None:
    identifier = _string(item, "id")
    permalink = identifier if _ABSOLUTE.match(identifier) else _string(item, "external_url")
    url = entry_address(_string(item, "url") or permalink, base)
    if url is None:
        return None
    summary = one_line(_string(item, "summary") or _string(item, "content_text"), MAX_SUMMARY)
    return Link(
        url,
        target_of(url),
        text=one_line(_string(item, "title"), MAX_TEXT),
        summary=summary or plain_text(_string(item, "content_html"), MAX_SUMMARY),
        published_at=parse_date(_string(item, "date_published")),
        modified_at=parse_date(_string(item, "date_modified")),
    )


def _string(mapping: Any, key: str) -> str:
    value = mapping.get(key) if isinstance(mapping, dict) else None
    # JSON can spell half of a surrogate pair, which no database will store.
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""
