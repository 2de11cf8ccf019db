"""Read the links of an HTML page, each with its text and any teaser."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from urllib.parse import quote, unquote

from lxml.html import HtmlElement

from recrawl.links.declared import base_of, meta_refresh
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
from recrawl.parse.tree import strip_unseen
from recrawl.urls import resolve, route_of

_LINKING = ("a", "area", "link", "frame", "iframe", "meta")
_FEED_TYPE = re.compile(r"(?:application|text)/(?:x[.-])?(?:rss|atom|rdf|feed)\b", re.IGNORECASE)
_UNFILLED_TEMPLATE = re.compile(r"\{\{|\$\{|<%|\{%")

_MIN_HEADLINE = 20  # characters
_MIN_TEASER = 30
_MAX_TEASER_PARAGRAPHS = 3  # a block with more is a story, which merely has a link
_TEASER_LEVELS = 4  # from a headline's link up to the block that holds its teaser


class Anchors:
    """The elements of a page that may link, noted before anything is stripped from its tree.

    They are read only if their links are wanted, and then with the text that a reader sees.
    """

    def __init__(self, root: HtmlElement, encoding: str = "utf-8") -> None:
        """`encoding` is the one that the page was written in."""
        self._root, self._encoding = root, encoding
        self._nodes = list(root.iter(*_LINKING))
        self._inert = {node for each in root.iter("template") for node in each.iter(*_LINKING)}

    def read(self, url: str, *, routes: bool = False, lineup: bool = False) -> Outlinks:
        """The page's links. This strips the tree of what is unseen, if that is yet to be done."""
        strip_unseen(self._root)
        anchors = list(islice(self._links(base_of(self._root, url)), MAX_ENTRIES + 1))
        if routes:
            anchors = _routed(anchors, self._root)
        links, problem = gather(link for link, _ in anchors)
        teasers = _teasers(anchors)
        if teasers:
            links = tuple(
                replace(link, summary=teasers[link.url]) if link.url in teasers else link
                for link in links
            )
        stories = tuple(lineup_of(anchors, url).items()) if lineup else None
        return Outlinks("html", links, problem=problem, lineup=stories)

    def _links(self, base: str) -> Iterator[tuple[Link, HtmlElement]]:
        """Each link in document order, with the element that makes it."""
        page_nofollow = any(_forbids_following(node) for node in self._nodes if node.tag == "meta")
        origin = resolve("/", base) or base
        for node in self._nodes:
            rel = given.lower().replace(",", " ").split() if (given := node.get("rel")) else []
            written, target = ("", None) if node in self._inert else _reference(node, rel)
            if not written or written[0] == "#" or _UNFILLED_TEMPLATE.search(written):
                continue
            if not written.isascii():
                written = _encode_query(written, self._encoding)
            is_rooted = written.startswith(("/", "http://", "https://"))
            if found := _destination(written, origin if is_rooted else base):
                text, nofollow = _label(node), page_nofollow or "nofollow" in rel
                yield Link(found[0], target or found[1], text, "", nofollow), node


@lru_cache(maxsize=20_000)  # a site's pages share their menus
def _destination(written: str, base: str) -> tuple[str, Target] | None:
    url = address(written, base)
    return None if url is None else (url, target_of(url))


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
        refresh = meta_refresh(node)
        return (refresh.written.strip() if refresh else ""), None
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


def _forbids_following(meta: HtmlElement) -> bool:
    is_for_us = meta.get("name", "").lower() in ("robots", PRODUCT_TOKEN)
    return is_for_us and "nofollow" in read_directives(meta.get("content", ""))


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
    return separator.join(node.itertext()) if len(node) else node.text or ""
