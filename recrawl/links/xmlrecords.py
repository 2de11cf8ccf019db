"""The entries of a sitemap or feed, streamed out of XML that need not be well formed.

lxml is no use here: once it has recovered from one slip it drops every later `&amp;`, which
silently corrupts addresses. This reader matches tags by name, so a slip costs one entry at most.
It reads no DTD, so there is nothing that it could expand or fetch.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from html import unescape
from html.entities import html5

from recrawl.parse.inflate import StoppedEarly

_MAX_TOKENS = 3_000_000  # more than fit in the largest real sitemap
_MAX_DEPTH = 64
_MAX_FIELDS = 500  # of one record
_MAX_TEXT = 20_000  # of one element

# Every character is in some token. An element that holds only text, as most do, is one token.
_TOKEN = re.compile(
    r"""(?P<space>\s*+)
    (?: <(?P<open>[^\W\d][\w.:-]*+)(?P<attributes>(?:=\s*"[^"<]*"|=\s*'[^'<]*'|[^<>])*+)>
        (?:(?P<leaf>[^<]*+)</(?P=open)>)?
      | </(?P<close>[\w.:-]++)\s*>
      | <!\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z)
      | <!--.*?(?:-->|\Z)
      | <[?!][^<>]*+>
      | (?P<text><[^<]*+|[^<]++|\Z) )""",
    re.VERBOSE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""(?<![\w.:-])([\w.:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
# Only with its semicolon: in `?a=1&copy=2` the ampersand is merely unescaped.
_REFERENCE = re.compile(r"&(#[0-9]{1,7};|#[xX][0-9A-Fa-f]{1,6};|[0-9A-Za-z]{2,32};)")


@dataclass(slots=True)
class Element:
    """One element, with its names in lower case. Below an entry's fields, text keeps its tags."""

    prefix: str
    name: str
    parent: "Element | None"
    attributes: str  # as written
    text: str = ""

    def get(self, attribute: str) -> str:
        """An attribute's value, whatever its case or prefix."""
        for name, *values in _ATTRIBUTE.findall(self.attributes):
            if _split(name)[1] == attribute:
                return _unescape("".join(values)).strip()
        return ""

    def bases(self) -> list[str]:
        """Each `xml:base` in force, outermost first."""
        outer = self.parent.bases() if self.parent else []
        return [*outer, self.get("base")] if "xml:base" in self.attributes else outer


@dataclass(slots=True)
class Record:
    """An entry's element, and by name every element inside it."""

    root: Element
    fields: dict[str, list[Element]] = field(default_factory=dict)
    size: int = 0

    def children(self, name: str) -> list[Element]:
        """The entry's own elements of this name; those of extensions come last."""
        found = [each for each in self.fields.get(name, ()) if each.parent is self.root]
        if len(found) > 1:
            found.sort(key=lambda each: each.prefix != self.root.prefix)
        return found

    def text(self, *names: str) -> str:
        """The text of the first child that has any, trying each name in turn."""
        for name in names:
            for child in self.children(name):
                if text := child.text.strip():
                    return text
        return ""

    def text_in(self, parent: str, name: str) -> str:
        """The text of a field of an extension, such as the `title` in `news`."""
        for each in self.fields.get(name, ()):
            if each.parent and each.parent.name == parent:
                return each.text.strip()
        return ""


def read_records(text: Iterable[str], names: Collection[str]) -> Iterator[Record]:
    """Each complete element with one of these names, less the records nested in it.

    Raises `StoppedEarly`, after the last good record, if the document is broken off.
    """
    reader = _Reader(names)
    for count, token in enumerate(_tokens(text)):
        if count == _MAX_TOKENS:
            raise StoppedEarly(f"it has more than {_MAX_TOKENS:,} tags")
        reader.read(*token.groups())
        if reader.finished:
            yield from reader.finished
            reader.finished.clear()
    if reader.is_cut_short():
        raise StoppedEarly("its XML is cut short")


class _Reader:
    """Holds only the open elements and records, so that memory does not grow with the file."""

    def __init__(self, names: Collection[str]) -> None:
        self.finished: list[Record] = []
        self._names = names
        self._stack: list[Element] = []
        self._records: list[Record] = []
        self._container: Element | None = None  # around the latest record

    def read(
        self,
        space: str,
        opened: str | None,
        attributes: str,
        leaf: str | None,
        closed: str | None,
        cdata: str | None,
        text: str | None,
    ) -> None:
        if space:
            self._add_text(" ")
        if opened:
            if self._open(opened, attributes[:_MAX_TEXT]):
                if leaf:
                    self._add_text(_unescape(leaf))
                if leaf is not None or attributes.endswith("/"):
                    self._close_top()
        elif closed:
            self._close(*_split(closed))
        elif cdata or text:
            self._add_text(cdata or _unescape(text or ""))

    def is_cut_short(self) -> bool:
        # Tags left open outside the document, as in a server's warning, do not count.
        if self._records or any(each is self._container for each in self._stack):
            return True
        return self._container is None and bool(self._stack)

    def _open(self, tag: str, attributes: str) -> bool:
        prefix, name = _split(tag)
        stack, records = self._stack, self._records
        is_record = name in self._names
        if is_record and records and records[-1].root.name == name:
            # Either the last entry lacks its end tag, or this belongs to an extension inside it.
            last = records[-1].root
            is_record = last.prefix == prefix and (
                stack[-1] is last or bool(stack[-1].text.strip())
            )
            if is_record:
                self._close(prefix, name)
        if len(stack) == _MAX_DEPTH:
            return False
        element = Element(prefix, name, stack[-1] if stack else None, attributes)
        stack.append(element)
        if is_record:
            self._container = element.parent or element
            records.append(Record(element))
        elif records and records[-1].size < _MAX_FIELDS:
            records[-1].fields.setdefault(name, []).append(element)
            records[-1].size += 1
        return True

    def _close(self, prefix: str, name: str) -> None:
        """Close the nearest such element and all inside it. A stray end tag closes nothing."""
        for depth in range(len(self._stack) - 1, -1, -1):
            if self._stack[depth].name == name and self._stack[depth].prefix == prefix:
                while len(self._stack) > depth:
                    self._close_top()
                return

    def _close_top(self) -> None:
        element = self._stack.pop()
        if not self._records:
            return
        root = self._records[-1].root
        if element is root:
            self.finished.append(self._records.pop())
        elif element.parent is not root:
            self._add_text(f"<{element.name}>{element.text}</{element.name}>")

    def _add_text(self, text: str) -> None:
        if self._records and len(self._stack[-1].text) < _MAX_TEXT:
            self._stack[-1].text += text[:_MAX_TEXT]


def _tokens(text: Iterable[str]) -> Iterator[re.Match[str]]:
    held = ""
    for piece in text:
        buffer = held + piece.replace("\x00", "")
        # The last token may go on in the next piece, so it is read again with that.
        for token in _TOKEN.finditer(buffer):
            if token.end() == len(buffer):
                held = buffer[token.start() :]
                break
            yield token
        if len(held) > 4 * _MAX_TEXT:  # only its two ends can matter
            held = held.lstrip()
            held = held[: 2 * _MAX_TEXT] + held[2 * _MAX_TEXT :][-_MAX_TEXT:]
    yield from _TOKEN.finditer(held)


@lru_cache(maxsize=512)
def _split(tag: str) -> tuple[str, str]:
    prefix, _, name = tag.lower().rpartition(":")
    return prefix, name


def _unescape(text: str) -> str:
    return _REFERENCE.sub(_character, text[:_MAX_TEXT]) if "&" in text else text


def _character(reference: re.Match[str]) -> str:
    name = reference[1]
    return unescape(reference[0]) if name[0] == "#" else html5.get(name, reference[0])
