"""Read the links of an HTML page, each with its text and any teaser."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import cast
from urllib.parse import quote, unquote

from lxml.etree import XPath
from lxml.html import HtmlElement

from recrawl.decoding import encoding_and_text
from recrawl.errors import RecrawlError
from recrawl.links.entries import (
    MAX_ENTRIES,
    MAX_SUMMARY,
    MAX_TEXT,
    address,
    gather,
    one_line,
    target_of,
)
from recrawl.links.lineup import lineup_of
from recrawl.model.link import Link, Outlinks, Target
from recrawl.parse.directives import PRODUCT_TOKEN, read_directives
from recrawl.parse.tree import parse_html
from recrawl.urls import resolve, route_of

_LINKING = ("a", "area", "link", "frame", "iframe", "meta")
_SHOWN_TEXT = XPath(".//text()[not(parent::script or parent::style)]", smart_strings=False)
_FEED_TYPE = re.compile(r"(?:application|text)/(?:x[.-])?(?:rss|atom|rdf|feed)\b", re.IGNORECASE)
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(["']?)(.+?)\1?\s*$""", re.I | re.S)
_UNFILLED_TEMPLATE = re.compile(r"\{\{|\$\{|<%|\{%")

_MIN_HEADLINE = 20  # characters
_MIN_TEASER = 30
_MAX_TEASER_PARAGRAPHS = 3  # a block with more is a story, which merely has a link
_TEASER_LEVELS = 4  # from a headline's link up to the block that holds its teaser


def read_page(
    body: bytes, *, url: str, content_type: str = "", routes: bool = False, lineup: bool = False
) -> Outlinks:
    """The links of a page that has not been parsed yet."""
    encoding, text = encoding_and_text(body, content_type)
    try:
        return read_anchors(
            parse_html(text), url=url, encoding=encoding, routes=routes, lineup=lineup
        )
    except RecrawlError as error:
        return Outlinks("html", problem=str(error))


def read_anchors(
    root: HtmlElement,
    *,
    url: str,
    encoding: str = "utf-8",
    routes: bool = False,
    lineup: bool = False,
) -> Outlinks:
    """The links in a tree from `parse_html`, before anything is stripped from it.

    The tree is left as it is. `encoding` is the one that the page was written in.
    """
    declared = root.find(".//base[@href]")
    base = (None if declared is None else resolve(declared.get("href", ""), url)) or url
    anchors = list(islice(_anchors(root, base, encoding), MAX_ENTRIES + 1))
    if routes:
        anchors = _routed(anchors, root)
    links, problem = gather(link for link, _ in anchors)
    teasers = _teasers(anchors)
    if teasers:
        links = tuple(
            replace(link, summary=teasers[link.url]) if link.url in teasers else link
            for link in links
        )
    stories = tuple(lineup_of(anchors, url).items()) if lineup else None
    return Outlinks("html", links, problem=problem, lineup=stories)


def _anchors(root: HtmlElement, base: str, encoding: str) -> Iterator[tuple[Link, HtmlElement]]:
    """Each link in document order, with the element that makes it."""
    page_nofollow = _forbids_following(root)
    inert = {node for template in root.iter("template") for node in template.iter(*_LINKING)}
    for node in root.iter(*_LINKING):
        rel = node.get("rel", "").lower().replace(",", " ").split()
        written, target = ("", None) if node in inert else _reference(node, rel)
        if not written or written[0] == "#" or _UNFILLED_TEMPLATE.search(written):
            continue
        url = address(written if written.isascii() else _encode_query(written, encoding), base)
        if url is not None:
            text, nofollow = _label(node), page_nofollow or "nofollow" in rel
            yield Link(url, target or target_of(url), text, nofollow=nofollow), node


def _routed(
    anchors: list[tuple[Link, HtmlElement]], root: HtmlElement
) -> list[tuple[Link, HtmlElement]]:
    """The links with their hash routes, less any query that only names a heading of this page."""
    headings = {node.get("id") for node in root.iter("h1", "h2", "h3", "h4", "h5", "h6")}
    routed = []
    for link, node in anchors:
        written = node.get("href", "").strip()
        route, mark, query = written.partition("#")[2].partition("#")[0].partition("?")
        if unquote(query.partition("=")[2]) in headings:
            mark = query = ""
        routed.append((replace(link, url=link.url + route_of(f"#{route}{mark}{query}")), node))
    return routed


def _reference(node: HtmlElement, rel: list[str]) -> tuple[str, Target | None]:
    """The address that an element links to, if any, and what the element says is there."""
    tag = node.tag
    if tag == "meta":
        is_refresh = node.get("http-equiv", "").strip().lower() == "refresh"
        refresh = is_refresh and _REFRESH.match(node.get("content", "")[:4096])
        return (refresh[2] if refresh else ""), None
    written = node.get("src" if tag in ("frame", "iframe") else "href", "").strip()
    media_type = node.get("type", "").strip()
    if tag != "link":
        return written, Target.FEED if _FEED_TYPE.match(media_type) else None
    if "sitemap" in rel:
        return written, Target.SITEMAP
    if "feed" in rel or ("alternate" in rel and _is_feed(media_type, written)):
        return written, Target.FEED
    return (written if "next" in rel else ""), None


def _is_feed(media_type: str, written: str) -> bool:
    # Plain JSON and XML alternates are mostly APIs.
    vague = media_type.lower() in ("application/json", "application/xml", "text/xml")
    return bool(_FEED_TYPE.match(media_type) or (vague and re.search("feed|rss|atom", written)))


def _forbids_following(root: HtmlElement) -> bool:
    return any(
        "nofollow" in read_directives(meta.get("content", ""))
        for meta in root.iter("meta")
        if meta.get("name", "").lower() in ("robots", PRODUCT_TOKEN)
    )


def _encode_query(written: str, encoding: str) -> str:
    """Escape a link's query in the encoding of its page, as browsers do and old sites expect."""
    if encoding.startswith("utf-"):
        return written
    path, mark, query = written.partition("#")[0].partition("?")
    keep = "".join(map(chr, range(128)))
    return path + mark + quote(query, keep, encoding, errors="replace")


def _label(node: HtmlElement) -> str:
    """The text of a link or, if it has none, what a screen reader would say for it."""
    text = _text(node, " ").strip() if node.tag == "a" else ""
    text = text or node.get("aria-label") or node.get("title") or node.get("alt") or ""
    picture = None if text or node.tag != "a" else node.find(".//img[@alt]")
    return one_line(text if picture is None else picture.get("alt", ""), MAX_TEXT)


def _teasers(anchors: list[tuple[Link, HtmlElement]]) -> dict[str, str]:
    """For each headline, the first paragraph of a small block that holds no other headline."""
    headlines = [
        (link, blocks)
        for link, node in anchors
        if len(link.text) >= _MIN_HEADLINE and node.tag == "a" and (blocks := _blocks_around(node))
    ]
    stories_in: dict[HtmlElement, set[str]] = defaultdict(set)
    for link, blocks in headlines:
        for block in blocks:
            stories_in[block].add(link.url)
    teasers: dict[str, str] = {}
    for link, blocks in headlines:
        own = [block for block in blocks if len(stories_in[block]) == 1]
        if own and link.url not in teasers and (teaser := _teaser_in(own, link.text)):
            teasers[link.url] = teaser
    return teasers


def _blocks_around(anchor: HtmlElement) -> list[HtmlElement]:
    """The link and its nearest ancestors; nothing for a link in running text."""
    blocks: list[HtmlElement] = []
    node: HtmlElement | None = anchor
    while node is not None and len(blocks) <= _TEASER_LEVELS and node.tag not in ("body", "main"):
        if node.tag in ("p", "nav", "footer"):
            return []
        blocks.append(node)
        node = None if node.tag in ("article", "li") else node.getparent()
    return blocks


def _teaser_in(blocks: list[HtmlElement], headline: str) -> str:
    """The first paragraph fit to be a teaser, in the widest block that is not a story."""
    for block in reversed(blocks):
        paragraphs = list(islice(block.iter("p"), _MAX_TEASER_PARAGRAPHS + 1))
        if len(paragraphs) <= _MAX_TEASER_PARAGRAPHS:
            texts = (one_line(_text(paragraph, ""), MAX_SUMMARY) for paragraph in paragraphs)
            fit = (text for text in texts if len(text) >= _MIN_TEASER and text != headline)
            return next(fit, "")
    return ""


def _text(node: HtmlElement, separator: str) -> str:
    return separator.join(cast(list[str], _SHOWN_TEXT(node))) if len(node) else node.text or ""
