"""Tell the format of a body from its content: names and Content-Type headers often misstate it."""

import re

from recrawl.parse.charset import decode
from recrawl.parse.inflate import inflate

_HEAD_BYTES = 16384
_ROOTS = {
    "urlset": "sitemap",
    "sitemapindex": "sitemap",
    "rss": "feed",
    "feed": "feed",
    "entry": "feed",
    "channel": "feed",
}
_HTML_TAGS = frozenset(
    """html head body title meta link base script style noscript div span p a br hr b i em strong
    font center h1 h2 h3 h4 h5 h6 ul ol li dl table form img pre blockquote iframe frameset main
    article section header footer nav aside figure""".split()  # noqa: SIM905
)
# Comments, processing instructions and declarations match without a name, and are passed over.
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<!(?P<html>doctype\s+html)|<[?!](?:[^<>\"]|\"[^\"]*\")*"
    r"|<(?:[\w.-]+:)?(?P<name>[a-z][\w.-]*)(?=[\s/>])",
    re.DOTALL | re.IGNORECASE,
)
_PADDING = re.compile(r"\A(?:[\ufeff\x00\s]+|<\?xml[^<>]*>|<!--.*?(?:-->|\Z))*+", re.DOTALL)
_JSON_FEED = re.compile(rb'"version"\s*:\s*"https?:\\?/\\?/jsonfeed\.org')
_ADDRESS_LINE = re.compile(r"""["']?https?://[^\s<>]+(?: [^\s<>]+)?""", re.IGNORECASE)


def sniff(body: bytes) -> str:
    """`html`, `feed`, `sitemap` or `other`. Looks inside gzip."""
    head = _head(body)
    if head.startswith(("{", "[")):
        # Writers that sort their keys put the version last.
        ends = (head.encode(), body[-_HEAD_BYTES:])
        return "feed" if head[0] == "{" and any(map(_JSON_FEED.search, ends)) else "other"
    if head.startswith("%PDF-") or "\x00\x00" in head[:512]:
        return "other"
    if root := find_root(head):
        return _format_of(root, head)
    lines = [line for line in map(str.strip, head.splitlines()) if line and line[0] != "#"]
    addresses = sum(bool(_ADDRESS_LINE.fullmatch(line)) for line in lines)
    return "sitemap" if addresses > len(lines) / 2 else "other"


def _head(body: bytes) -> str:
    """The start of the text, past any blank lines and comments, however many."""
    for size in (_HEAD_BYTES, 64 * _HEAD_BYTES):
        start = inflate(body, size)[0]
        head = _PADDING.sub("", decode(start))
        if len(start) < size or len(head) > 1024:
            break
    return head[:_HEAD_BYTES]


def find_root(head: str) -> re.Match[str] | None:
    """The opening of the document's root element, past any warning that a server printed first."""
    first = None
    for tag in _MARKUP.finditer(head):
        name = (tag["name"] or "").lower()
        if tag["html"] or name in ("html", "head", "body", "rdf") or name in _ROOTS:
            return tag
        if name:
            first = first or tag
            if name not in ("br", "b", "font", "p", "pre"):
                break
    return first


def _format_of(root: re.Match[str], head: str) -> str:
    name = (root["name"] or "html").lower()
    if name == "rdf":
        return "feed" if re.search(r"purl\.org/rss/|<(?:\w+:)?channel\b", head) else "other"
    if name in _ROOTS:
        return _ROOTS[name]
    # Plain text may mention a tag, so a page must open with one, or nearly.
    opens_page = head.startswith("<") or name in ("html", "head", "body") or root.start() < 200
    is_html = name in _HTML_TAGS or (name != "svg" and "<a href" in head)
    return "html" if is_html and opens_page else "other"
