"""Fetched text, and word diffs of it, as harmless terminal text, Markdown or HTML."""

import re
import unicodedata
from urllib.parse import quote

from markupsafe import Markup

from recrawl.diff.marking import Excerpt
from recrawl.report.plain import for_terminal

_BRACKETS = {"removed": ("[-", "-]"), "added": ("{+", "+}"), "match": ("*", "*")}
_COLOURS = {"removed": "31", "added": "32", "match": "1;33", "strong": "1", "faint": "2"}
_EMPHASIS = {"removed": "~~", "added": "**", "match": "**"}
_TAGS = {"removed": "del", "added": "ins", "match": "mark"}
_MOVED = "(moved) "

_BREAK = re.compile(r"[\t\n\u2028\u2029]")
_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
_MARKDOWN = re.compile(r"[\\`*_\[\]~|#]|^[-+=]|(?:(?<=^\d)|(?<=^\d\d))[.)](?= |$)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def line(text: str) -> str:
    """The text on one line, with any control code spelt out. Every format begins with this."""
    return for_terminal(_NOT_IN_XML.sub("\ufffd", _BREAK.sub(" ", text)))


def link(url: str) -> str:
    """An address that is safe between quotes or brackets, or nothing if it is not http(s)."""
    is_web = url.lower().startswith(("http://", "https://"))
    return quote(url, safe="%/:?#@!$&+,;=*~[]", errors="replace") if is_web else ""


def styled(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if colour and style in _COLOURS else text


def diff_text(excerpt: Excerpt, colour: bool = False) -> str:
    """A word diff as text, like `agreed that [-forty-] {+fourteen+} workers`."""
    parts, last = [], ""
    for piece in excerpt:
        start, end = _BRACKETS.get(piece.kind, (_MOVED * (piece.kind == "moved"), ""))
        gap = " " * ((last, piece.kind) == ("removed", "added"))
        parts.append(gap + styled(f"{start}{line(piece.text)}{end}", piece.kind, colour))
        last = piece.kind
    return "".join(parts)


def markdown(text: str) -> str:
    escaped = _MARKDOWN.sub(lambda match: f"\\{match[0]}", line(text))
    return escaped.translate(_ENTITIES)


def diff_markdown(excerpt: Excerpt) -> str:
    text, closed = "", False
    for piece in excerpt:
        mark, words = _EMPHASIS.get(piece.kind, ""), markdown(piece.text)
        # A delimiter counts only with a space or punctuation on its outer side.
        if (mark and (closed or _binds(text[-1:]))) or (closed and _binds(words[:1])):
            text += " "
        text += f"{mark}{words.strip()}{mark}" if mark else _MOVED * (piece.kind == "moved") + words
        closed = bool(mark)
    return text


def diff_html(excerpt: Excerpt) -> Markup:
    html, last = Markup(), ""
    for piece in excerpt:
        if (last, piece.kind) == ("removed", "added"):
            html += " "
        if tag := _TAGS.get(piece.kind):
            html += Markup("<{0}>{1}</{0}>").format(tag, line(piece.text))
        else:
            html += _MOVED * (piece.kind == "moved") + line(piece.text)
        last = piece.kind
    return html


def _binds(character: str) -> bool:
    return bool(character) and unicodedata.category(character)[0] not in "PZ"
