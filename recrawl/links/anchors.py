"""The links of an HTML page."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from recrawl.links.entries import (
    MAX_ENTRIES,
    MAX_SUMMARY,
    MAX_TEXT,
    address,
    gather,
    one_line,
    target_of,
)
from recrawl.model.link import Link, Outlinks, Target
from recrawl.parse.charset import decode, encoding_of
from recrawl.parse.robots import PRODUCT_TOKEN
from recrawl.urls import resolve

_LINKING = "a[href], area[href], link[href], frame[src], iframe[src], meta[http-equiv][content]"
_FEED_TYPE = re.compile(r"(?:application|text)/(?:x[.-])?(?:rss|atom|rdf|feed)\b", re.IGNORECASE)
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(["']?)(.+?)\1?\s*$""", re.I | re.S)
# Not the `none` of `max-image-preview: none`.
_NOFOLLOW = re.compile(r"\bnofollow\b|(?<!:)(?<!: )\bnone\b", re.IGNORECASE)
_UNFILLED_TEMPLATE = re.compile(r"\{\{|\$\{|<%|\{%")

_MIN_HEADLINE = 20  # characters
_MIN_TEASER = 30
_TEASER_LEVELS = 4  # from a headline's link up to the block that holds its teaser


def read_page(body: bytes, *, url: str, content_type: str = "") -> Outlinks:
    encoding = encoding_of(body, content_type)
    tree = LexborHTMLParser(decode(body, content_type))
    tree.strip_tags(["script", "style"])
    declared = tree.css_first("base[href]")
    base = (resolve(_attribute(declared, "href"), url) if declared else None) or url
    anchors = list(islice(_anchors(tree, base, encoding), MAX_ENTRIES + 1))
    links, problem = gather(link for link, _ in anchors)
    teasers = _teasers(anchors)
    if teasers:
        links = tuple(
            replace(link, summary=teasers[link.url]) if link.url in teasers else link
            for link in links
        )
    return Outlinks("html", links, problem=problem)


def _anchors(tree: LexborHTMLParser, base: str, encoding: str) -> Iterator[tuple[Link, LexborNode]]:
    page_nofollow = _forbids_following(tree)
    for node in tree.css(_LINKING):
        attributes = node.attributes
        rel = (attributes.get("rel") or "").lower().replace(",", " ").split()
        written, target = _reference(node.tag, attributes, rel)
        if not written or written[0] == "#" or _UNFILLED_TEMPLATE.search(written):
            continue
        url = address(written if written.isascii() else _encode_query(written, encoding), base)
        if url is not None:
            text, nofollow = _label(node, attributes), page_nofollow or "nofollow" in rel
            yield Link(url, target or target_of(url), text, nofollow=nofollow), node


def _reference(
    tag: str | None, attributes: dict[str, str | None], rel: list[str]
) -> tuple[str, Target | None]:
    """The address that an element links to, if any, and what the element says is there."""
    if tag == "meta":
        is_refresh = (attributes.get("http-equiv") or "").strip().lower() == "refresh"
        refresh = is_refresh and _REFRESH.match((attributes.get("content") or "")[:4096])
        return (refresh[2] if refresh else ""), None
    written = (attributes.get("src" if tag in ("frame", "iframe") else "href") or "").strip()
    media_type = (attributes.get("type") or "").strip()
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


def _forbids_following(tree: LexborHTMLParser) -> bool:
    return any(
        _NOFOLLOW.search(_attribute(meta, "content"))
        for meta in tree.css(f'meta[name="robots" i], meta[name="{PRODUCT_TOKEN}" i]')
    )


def _encode_query(written: str, encoding: str) -> str:
    """Browsers send a query in the encoding of the page, and old sites count on that."""
    if encoding.startswith("utf-"):
        return written
    path, mark, query = written.partition("#")[0].partition("?")
    keep = "".join(map(chr, range(128)))
    return path + mark + quote(query, keep, encoding, errors="replace")


def _label(node: LexborNode, attributes: dict[str, str | None]) -> str:
    text = one_line(node.text(separator=" "), MAX_TEXT) if node.tag == "a" else ""
    if text:
        return text
    text = attributes.get("aria-label") or attributes.get("title") or attributes.get("alt") or ""
    picture = None if text or node.tag != "a" else node.css_first("img[alt]")
    return one_line(_attribute(picture, "alt") if picture else text, MAX_TEXT)


def _teasers(anchors: list[tuple[Link, LexborNode]]) -> dict[str, str]:
    """For each headline, the first paragraph of a small block that holds no other headline."""
    headlines = [
        (link, blocks)
        for link, node in anchors
        if len(link.text) >= _MIN_HEADLINE and node.tag == "a" and (blocks := _blocks_around(node))
    ]
    stories_in: dict[int, set[str]] = defaultdict(set)
    for link, blocks in headlines:
        for block in blocks:
            stories_in[block.mem_id].add(link.url)
    teasers: dict[str, str] = {}
    for link, blocks in headlines:
        own = [block for block in blocks if len(stories_in[block.mem_id]) == 1]
        if own and link.url not in teasers and (teaser := _teaser_in(own, link.text)):
            teasers[link.url] = teaser
    return teasers


def _blocks_around(anchor: LexborNode) -> list[LexborNode]:
    """The link and its nearest ancestors; nothing for a link in running text."""
    blocks: list[LexborNode] = []
    node: LexborNode | None = anchor
    while node and len(blocks) <= _TEASER_LEVELS and node.tag not in ("body", "main"):
        if node.tag in ("p", "nav", "footer"):
            return []
        blocks.append(node)
        node = None if node.tag in ("article", "li") else node.parent
    return blocks


def _teaser_in(blocks: list[LexborNode], headline: str) -> str:
    # More paragraphs than a teaser has mean that the block is a story, which merely has a link.
    for block in reversed(blocks):
        paragraphs = block.css("p")
        if len(paragraphs) <= 3:
            texts = (one_line(paragraph.text(), MAX_SUMMARY) for paragraph in paragraphs)
            fit = (text for text in texts if len(text) >= _MIN_TEASER and text != headline)
            return next(fit, "")
    return ""


def _attribute(node: LexborNode, name: str) -> str:
    return node.attributes.get(name) or ""
