"""The entries of a sitemap or feed, streamed out of XML that need not be well formed.

The text is repaired before lxml sees it, because lxml's own recovery silently drops whatever
follows a bare `&`. The repair also turns every declaration and unknown entity into plain text, so
the parser never meets anything that it could expand or fetch.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from html import escape, unescape
from html.entities import html5

from lxml import etree

from recrawl.parse.inflate import StoppedEarly

_MAX_FIELDS = 500  # of one record
_MAX_TEXT = 20_000  # of one field
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"

_SECTION = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z))", re.DOTALL)
_SECTION_MARKS = {"<![CDATA[": "]]>", "<!--": "-->"}
_UNFINISHED_MARKUP = re.compile(r"[<&][^<&>]{0,40}\Z")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)(#?[0-9A-Za-z]{1,32};)?")
# A `<` that opens no element, or an HTML one: unescaped HTML is what leaves tags unbalanced.
_TEXT_BRACKET = re.compile(
    r"""<(?: (?!/?[^\W\d][\w.:-]*(?:[\s/>]|\Z))
           | /?(?:x?html:)?(?: [abipsu] | [bh]r | h[1-6] | [dou]l | li | d[dt] | t[dhr] | em | img
               | div | span | font | strong | small | su[bp] | center | blockquote | pre | code
               | table | tbody | figure | figcaption | iframe | embed | input | meta | wbr | script
               | style )(?=[\s/>]) )""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(slots=True)
class Element:
    """One element, with its names in lower case and only the text that is directly inside it."""

    name: str
    namespace: str  # its address, or its prefix if that was never declared
    parent: "Element | None"
    attributes: Mapping[str, str]
    text: str = ""

    def get(self, attribute: str) -> str:
        """An attribute's value, in whatever case or namespace the file has its name."""
        found = (value for key, value in self.attributes.items() if _split(key)[1] == attribute)
        return next(found, "").strip()

    def bases(self) -> list[str]:
        """Each `xml:base` in force, outermost first."""
        outer = self.parent.bases() if self.parent else []
        return [*outer, self.attributes[_XML_BASE]] if _XML_BASE in self.attributes else outer


@dataclass(slots=True)
class Record:
    """An entry's element, and every element inside it."""

    root: Element
    fields: list[Element] = field(default_factory=list)

    def children(self, name: str) -> list[Element]:
        """The entry's own elements of this name; those of extensions come last."""
        found = [each for each in self.fields if each.name == name and each.parent is self.root]
        return sorted(found, key=lambda each: each.namespace != self.root.namespace)

    def text(self, *names: str) -> str:
        """The text of the first child that has any, trying each name in turn."""
        texts = (child.text.strip() for name in names for child in self.children(name))
        return next(filter(None, texts), "")


def read_records(text: Iterable[str], names: Collection[str]) -> Iterator[Record]:
    """Each complete element with one of these names, less the records nested in it.

    Raises `StoppedEarly`, after the last good record, if the document is broken off.
    """
    collector = _Collector(names)
    parser = etree.XMLParser(
        target=collector,  # type: ignore[arg-type]
        recover=True,
        resolve_entities=False,
        no_network=True,
    )
    # Under a root of our own, text before or after the document's root does no harm.
    parser.feed("<document>")
    for piece in _repaired(text):
        parser.feed(piece)
        yield from collector.take()
    parser.feed("<end-of-document/>")
    yield from collector.take()
    if not collector.ended_cleanly:
        raise StoppedEarly("its XML is cut short or its tags do not match")


class _Collector:
    """A target for lxml that builds no tree, so that memory does not grow with the file."""

    def __init__(self, names: Collection[str]) -> None:
        self.ended_cleanly = False
        self._names = names
        self._element: Element | None = None
        self._open: list[Record] = []
        self._done: list[Record] = []

    def take(self) -> list[Record]:
        done, self._done = self._done, []
        return done

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        namespace, name = _split(tag)
        parent = self._element
        self._element = Element(name, namespace, parent, attributes)
        if name == "end-of-document":
            self.ended_cleanly = parent is not None and parent.parent is None
        elif name in self._names:
            self._open.append(Record(self._element))
        elif self._open and len(self._open[-1].fields) < _MAX_FIELDS:
            self._open[-1].fields.append(self._element)

    def data(self, text: str) -> None:
        element = self._element
        if element and len(element.text) < _MAX_TEXT:
            element.text += (text if element.text else text.lstrip())[:_MAX_TEXT]

    def end(self, tag: str) -> None:
        if self._open and self._open[-1].root is self._element:
            self._done.append(self._open.pop())
        self._element = self._element.parent if self._element else None

    def close(self) -> None:
        """Required of a target."""


@lru_cache(maxsize=512)
def _split(tag: str) -> tuple[str, str]:
    namespace, _, name = tag.rpartition("}" if tag.startswith("{") else ":")
    return namespace.lstrip("{"), name.lower()


def _repaired(text: Iterable[str]) -> Iterator[str]:
    held = ""
    for piece in text:
        ready, held = _hold_back(held + _FORBIDDEN.sub("", piece))
        yield _repair(ready)
    yield _repair(held)


def _hold_back(text: str) -> tuple[str, str]:
    """Split text so that no entity, tag name, comment or CDATA section straddles the cut."""
    *before, tail = _SECTION.split(text)
    if before and not tail:
        for opening, closing in _SECTION_MARKS.items():
            inside = before[-1].removeprefix(opening)
            if before[-1].startswith(opening) and not inside.endswith(closing):
                kept = inside[-2:]  # may be the start of the closing mark
                return text[: len(text) - len(kept)] + closing, opening + kept
    unfinished = _UNFINISHED_MARKUP.search(tail[-41:])
    cut = len(text) - len(unfinished[0] if unfinished else "")
    return text[:cut], text[cut:]


def _repair(text: str) -> str:
    parts = _SECTION.split(text)
    parts[0::2] = [_repair_markup(part) for part in parts[0::2]]
    parts[1::2] = ["" if part.startswith("<!--") else part for part in parts[1::2]]
    return "".join(parts)


def _repair_markup(text: str) -> str:
    text = _AMPERSAND.sub(_repair_reference, text)
    return _TEXT_BRACKET.sub("&lt;", text).replace("]]>", "]]&gt;")


def _repair_reference(found: re.Match[str]) -> str:
    name = found[1] or ""
    known = name in html5 or name.startswith("#")
    return escape(_FORBIDDEN.sub("", unescape(found[0])) if known else found[0])
