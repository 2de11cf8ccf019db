"""A feed reader's OPML export.

Many exports put raw HTML, quotes and all, into a description. No XML reader finds the end of such
a tag, so here an outline runs to the next one, and a value to a quote that another attribute or
the end of the tag follows.
"""

import re
from html import unescape

from recrawl.exchange.entry import Contents, Entry

_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_OUTLINE = re.compile(r"<(/?)(?:\w+:)?outline(?=[\s/>])", re.IGNORECASE)
_VALUE = r"""\s*=\s*(?:(["'])(.*?)\1(?=\s*[\w:.-]+\s*=\s*["']|\s*/?>|\s*\Z)|([^\s"'>]+))"""
_SELF_CLOSING = re.compile(r"/\s*>\s*(?:</[^<>]*>\s*)*\Z")
# Only with its semicolon: in `?a=1&copy=2` the ampersand is merely unescaped.
_REFERENCE = re.compile(r"&#?\w+;")


def is_opml(text: str) -> bool:
    return bool(re.match(r"\s*<", text) and re.search(r"<(?:\w+:)?(?:opml|outline)\b", text, re.I))


def read_opml(text: str) -> Contents:
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    before, *pieces = _OUTLINE.split(text)
    entries, line = [], before.count("\n") + 1
    folders: list[str] = []
    for closing, tag in zip(pieces[::2], pieces[1::2], strict=True):
        place, line = f"line {line}", line + tag.count("\n")
        if closing:
            del folders[-1:]
            continue
        name, feed = _attribute(tag, "title") or _attribute(tag, "text"), _attribute(tag, "xmlUrl")
        if feed:
            tags = tuple(filter(None, folders))
            entries.append(Entry(place, feed, name, tags=tags, is_feed=True))
        elif _attribute(tag, "htmlUrl") or _attribute(tag, "url"):
            entries.append(Entry(place, "", name, refusal="it has a link but no feed (xmlUrl)"))
        if not _SELF_CLOSING.search(tag):
            folders.append("" if feed else name)
    whole = re.search(r"</(?:\w+:)?(?:opml|body)\s*>", text, re.IGNORECASE)
    return Contents("OPML", tuple(entries), () if whole else ("the file seems to be cut short",))


def _attribute(tag: str, name: str) -> str:
    found = re.search(rf"(?<![\w.-]){name}{_VALUE}", tag, re.IGNORECASE | re.DOTALL)
    value = (found[2] or found[3] or "") if found else ""
    return _REFERENCE.sub(lambda reference: unescape(reference[0]), value).strip()
