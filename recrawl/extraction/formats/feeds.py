"""Read feeds and sitemaps as one line for each entry. Dates are left out: many are the present.

An entry with a page of its own is `title — summary — address`. Any other is its words in full,
with no address, since nothing else will show them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from lxml import etree

from recrawl.extraction.formats.content import Content
from recrawl.extraction.formats.selection import (
    ATOM,
    Element,
    XmlSelection,
    apply_to_xml,
    local_name,
    text_of,
)
from recrawl.extraction.formats.xml import parse_xml, read_xml, xml_lines
from recrawl.links.entries import plain_text
from recrawl.links.feeds import FeedEntry, mended, read_feed
from recrawl.links.outlinks import read_outlinks
from recrawl.model.document import Kind, Rules
from recrawl.parse.charset import decode
from recrawl.parse.inflate import inflate
from recrawl.parse.words import tidy
from recrawl.urls import path_of

_BREAK = " — "
_ADDRESS_AT_END = re.compile(rf"(?:^|{_BREAK})(https?://\S+)$")
_UTF8 = "application/xml; charset=utf-8"
# What a feed may hold before it has any entry.
_HEAD = frozenset({"title", "subtitle", "description", "link", "id", "updated", "language"})


def words_and_address(line: str) -> tuple[str, str]:
    """The two parts of an entry's line. The address is empty if it has no page of its own."""
    found = _ADDRESS_AT_END.search(line)
    return (line[: found.start()], found[1]) if found else (line, "")


def read_entries(body: bytes, url: str, content_type: str, rules: Rules) -> Content:
    """The entries of a feed, each with its id."""
    root, selection = with_rules(body, content_type, rules)
    if root is not None and not selection.matched.isdisjoint(rules.drop):
        kept = etree.tostring(root, encoding="utf-8")
        whole = read_feed(body, url=url, content_type=content_type)
        feed = replace(read_feed(kept, url=url, content_type=_UTF8), problem=whole.problem)
    else:
        feed = read_feed(body, url=url, content_type=content_type)
    if not feed.entries and (other := _as_plain_xml(body, content_type, rules)):
        return other
    if feed.problem and not feed.entries:
        return Content(Kind.FEED, note=feed.problem, is_broken=True)
    pages = _own_pages(feed.entries, url)
    lines = [(_line(each, pages), each.id) for each in feed.entries]
    is_selected = not selection.matched.isdisjoint(rules.select)
    if root is not None and is_selected:
        lines = _selected_lines(root, selection, lines)
    return Content(
        Kind.FEED,
        tuple(line for line, _ in lines if line),
        tidy(feed.title),
        owners=tuple(tidy(owner) for line, owner in lines if line),
        note=feed.problem or "",
        fields=selection.fields,
        is_selected=is_selected,
        matched=selection.matched,
    )


def read_sitemap_lines(body: bytes, url: str, content_type: str, rules: Rules) -> Content:
    """The addresses of a sitemap, each after its title if it has one."""
    root, selection = with_rules(body, content_type, rules)
    if root is not None and not selection.matched.isdisjoint(rules.drop):
        body, content_type = etree.tostring(root, encoding="utf-8"), _UTF8
    found = read_outlinks(body, url=url, content_type=content_type)
    if is_selected := not selection.matched.isdisjoint(rules.select):
        lines = tuple(filter(None, map(text_of, selection.chosen)))
    else:
        lines = tuple(_joined(link.text, link.summary, link.url) for link in found.links)
    return Content(
        Kind.SITEMAP,
        lines,
        tidy(found.title),
        note=found.problem or "",
        is_broken=bool(found.problem) and not found.links,
        fields=selection.fields,
        is_selected=is_selected,
        matched=selection.matched,
    )


def with_rules(body: bytes, content_type: str, rules: Rules) -> tuple[Element | None, XmlSelection]:
    """The tree less what is dropped, and what is selected in it. No tree if there is no rule."""
    if not (rules.select or rules.drop or rules.fields):
        return None, XmlSelection()
    root = parse_xml(mended(decode(inflate(body)[0], content_type)), recover=True)
    return root, XmlSelection() if root is None else apply_to_xml(root, rules)


def _as_plain_xml(body: bytes, content_type: str, rules: Rules) -> Content | None:
    """The content of XML whose root is called `feed` or `channel`, but which is no news feed."""
    text = decode(body, content_type)
    root = parse_xml(text)
    if root is None or ATOM in root.tag or local_name(root.tag).lower() in ("rss", "rdf"):
        return None
    is_empty_feed = _HEAD.issuperset(local_name(child.tag) for child in root)
    return None if is_empty_feed else read_xml(text, rules, is_declared=True)


def _own_pages(entries: Sequence[FeedEntry], feed_url: str) -> set[str]:
    """The addresses that one entry alone leads to, bar the front page and the feed itself."""
    distinct = {(each.url, each.title, each.summary) for each in entries}
    counts = Counter(url for url, *_ in distinct if url and url != feed_url and path_of(url) != "/")
    return {url for url, count in counts.items() if count == 1}


def _line(entry: FeedEntry, pages: set[str]) -> str:
    if entry.url in pages:
        return _joined(entry.title, entry.summary, entry.url)
    is_opening = entry.content.startswith(entry.summary.removesuffix("…"))
    words = _joined(entry.title, "" if is_opening else entry.summary, entry.content)
    # Words that end in an address must not pass for an entry with a page.
    return f"{words} ." if words_and_address(words)[1] else words


def _selected_lines(
    root: Element, selection: XmlSelection, lines: list[tuple[str, str]]
) -> list[tuple[str, str]]:
    """The lines and ids of the selected entries, or of the parts that are selected in them."""
    elements = list(root.iter("{*}item", "{*}entry"))
    # Unless the two parsers agree on the entries, there is no telling which line is whose.
    entries = dict(zip(elements, lines, strict=True)) if len(elements) == len(lines) else {}
    found, parts = [], defaultdict[Element, list[str]](list)
    for match in selection.chosen:
        element = match if isinstance(match, Element) else getattr(match, "getparent", type(None))()
        around = () if element is None else (element, *element.iterancestors())
        entry = next(filter(entries.__contains__, around), None)
        within = [x for x in match.iter() if x in entries] if isinstance(match, Element) else []
        if within:
            found += [entries[each] for each in within]
        elif entry is not None:
            parts[entry].append(plain_text(text_of(match)) or " ".join(xml_lines([match])))
        else:
            found.append((_joined(*xml_lines([match])), ""))
    for entry, texts in parts.items():
        line, owner = entries[entry]
        found.append((_joined(*texts, words_and_address(line)[1]), owner))
    return found


def _joined(*parts: str | None) -> str:
    return tidy(_BREAK.join(filter(None, parts)))
