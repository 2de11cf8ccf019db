"""A page as the blocks of text that a reader sees, each with its place in the page."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

from lxml import etree
from lxml.html import HtmlElement

from recrawl.extraction.furniture import (
    NAMED_BY_ID,
    Use,
    is_declared_furniture,
    is_named,
    use_of,
)
from recrawl.extraction.stamps import CLOCK
from recrawl.parse.words import size, tidy

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_INLINE = frozenset(
    """a abbr acronym b bdi bdo big cite code data del dfn em font i img ins kbd label mark nobr q
    ruby rb s samp small span strike strong sub sup time tt u var wbr picture source input meta
    link math mi mn mo mrow msup msub mfrac relative-time time-ago""".split()  # noqa: SIM905
)
_NOT_A_PAGE = ("#", "mailto:", "tel:", "javascript:")
_PICTURE = (".jpg", ".jpeg", ".png", ".gif", ".webp")
_LINKED_SHARE = 0.6
_MAX_NESTING = 80
_MAX_TEASER_PIECES = 20
_MAX_LIVE_VALUE = 30  # letters
_NONE, _TEASER = Use.NONE, Use.TEASER  # looking a member up is slow, for once an element
HEADLINE_SIZE = 25  # a link this long names a story rather than a section
PROSE_SIZE = 60  # a block this long is a sentence or more
BODY_SIZE = 600  # this much prose is a body of text, whatever its box is called

Name = tuple[str, str | None]  # a tag and its classes
Style = tuple[Name, Name | None]  # of a box and its parent: like boxes look alike


@dataclass(slots=True, eq=False)
class Box:
    """An element that breaks the line. It holds blocks `start` up to, but not including, `end`."""

    tag: str
    classes: str | None
    parent: "Box | None"
    start: int
    end: int = 0
    use: Use = Use.NONE
    element: HtmlElement | None = None  # absent only for the box around the whole page
    marked: "Box | None" = None  # the nearest box with a use: this one, or one around it
    heading: "Box | None" = None  # likewise, the nearest heading
    is_main: bool = False  # declared as the main content
    in_main: bool = False  # such a box, or inside one
    bare_link: str = ""  # the target of a link in it that has no text, such as a picture
    overlay: str = ""  # of a link in it with nothing at all inside, which styles lay over the box

    @property
    def style(self) -> Style:
        parent = self.parent
        return (self.tag, self.classes), (parent.tag, parent.classes) if parent else None

    @property
    def has_classes(self) -> bool:
        return any(name and name[1] for name in self.style)

    def holds(self, index: int) -> bool:
        return self.start <= index < self.end

    def outwards(self) -> Iterator["Box"]:
        box: Box | None = self
        while box:
            yield box
            box = box.parent

    def marks_beside(self, content_index: int) -> Iterator["Box"]:
        """The boxes with a use around this one, bar those that hold the content too."""
        box = self.marked
        while box and not box.start <= content_index < box.end:
            yield box
            box = box.parent and box.parent.marked

    def use_beside(self, content_index: int) -> Use:
        """The strongest use among those boxes."""
        strongest = _NONE
        for box in self.marks_beside(content_index) if self.marked else ():
            if box.use > strongest:
                strongest = box.use
        return strongest

    def is_declared_beside(self, content_index: int) -> bool:
        """Whether one of those boxes is furniture by its tag or role, and not just by its name."""
        return any(
            box.element is not None and is_declared_furniture(box.tag, box.element.get("role"))
            for box in self.marks_beside(content_index)
        )

    def wrappers(self) -> set[Name]:
        return {(box.tag, box.classes) for box in self.outwards() if box.classes}


@dataclass(slots=True, eq=False)
class Block:
    """A run of text between two line breaks. `box.element` is the element that holds it."""

    index: int  # among the blocks of its page
    text: str
    box: Box
    size: int
    linked_size: int  # of the text in links to other pages
    href: str  # of the longest such link
    link_text: str = ""  # of that link, if the block has other words too
    has_small_print: bool = False  # some of it is in <time> or <small>
    is_link: bool = False  # most of it is in links to other pages

    @property
    def is_button(self) -> bool:
        return self.box.tag == "button"


def read_blocks(roots: Iterable[HtmlElement], url: str) -> list[Block]:
    reader = _Reader(url)
    for root in roots:
        reader.read(root)
    reader.box.end = len(reader.blocks)
    return reader.blocks


class _Reader:
    def __init__(self, url: str) -> None:
        self.blocks: list[Block] = []
        self.box = Box("", None, None, 0)
        self._open_boxes = [self.box]
        address = urlsplit(url)
        self._path = address.path
        self._own_addresses = (url, address.path) if address.path[1:] and not address.query else ()
        self._last_linked = -1  # the index of the latest block with a link
        self._pieces: list[str] = []
        self._has_small_print = False
        self._linked: list[tuple[str, str]] = []  # (text, href)

    def read(self, root: HtmlElement) -> None:
        # This loop runs for every element of every fetch, so it is written flat.
        pieces, href, link_has_text = self._pieces, "", False
        walk = etree.iterwalk(root, events=("start", "end"))
        for event, element in walk:
            tag = element.tag
            if event == "start":
                text = element.text
                if tag == "a":
                    href, link_has_text = self._target(element), False
                    if text in ("¶", "#") and not href:
                        continue
                    if href and self._linked and self._follows_a_teaser(href):
                        self._flush()
                elif tag == "br":
                    if self.box.heading:
                        pieces.append(" ")
                    else:
                        self._flush()
                elif tag not in _INLINE:
                    self._open(element, tag)
                elif text and (
                    _is_live_value(element, tag, text) or (not pieces and _dates_a_post(element))
                ):
                    continue
                elif tag in ("time", "small"):
                    self._has_small_print = True
            else:
                text = element.tail if element is not root else None
                if tag == "a":
                    if href and not link_has_text:
                        self._note_bare_link(element, href)
                    href = ""
                elif tag not in _INLINE and tag != "br":
                    self._close()
            if text and (pieces or not text.isspace()):
                pieces.append(text)
                if href and not text.isspace():
                    self._linked.append((text, href))
                    link_has_text = True
        self._flush()

    def _target(self, anchor: HtmlElement) -> str:
        """Where a link leads, if that is another page."""
        href: str = anchor.get("href", "").strip()
        address = href.partition("?")[0].lower()
        if address.startswith(_NOT_A_PAGE) or address.endswith(_PICTURE):
            return ""
        if href in self._own_addresses:
            return ""
        if "#" in href and len(self._path) > 1 and re.split("[?#]", href)[0].endswith(self._path):
            return ""
        return href

    def _note_bare_link(self, anchor: HtmlElement, href: str) -> None:
        self.box.bare_link = href
        if "?" not in href and anchor.find(".//img") is None:
            self.box.overlay = href

    def _follows_a_teaser(self, href: str) -> bool:
        """Whether the line so far is one long link: styles often stack such links as items."""
        if (
            self._linked[-1][1] == href
            or len(self._pieces) > _MAX_TEASER_PIECES
            or self.box.heading
        ):
            return False
        linked = "".join(text for text, _ in self._linked).split()
        return len(linked) > 3 and "".join(linked) == "".join("".join(self._pieces).split())

    def _open(self, element: HtmlElement, tag: str) -> None:
        if self._pieces:
            self._flush()
        boxes, get = self._open_boxes, element.get
        # Very deep boxes become siblings, which bounds every walk outwards.
        parent = boxes[-1] if len(boxes) <= _MAX_NESTING else boxes[_MAX_NESTING]
        classes, role = get("class"), get("role")
        use = use_of(tag, role, classes, get("id") if tag in NAMED_BY_ID else None)
        self.box = box = Box(tag, classes, parent, len(self.blocks), 0, use, element)
        box.marked = box if use else parent.marked
        box.heading = box if tag in HEADINGS else parent.heading
        if tag == "main" or role == "main":
            box.is_main = box.in_main = True
        elif parent.in_main:
            box.in_main = True
        boxes.append(box)

    def _close(self) -> None:
        if self._pieces:
            self._flush()
        box = self._open_boxes.pop()
        box.end = len(self.blocks)
        if box.use is _TEASER and not box.bare_link and self._last_linked < box.start:
            box.use = Use.NONE  # a "teaser" that leads nowhere is the story's own summary
        self.box = outer = self._open_boxes[-1]
        if box.bare_link and not outer.bare_link:
            outer.bare_link = box.bare_link
        if box.overlay and box.start == box.end:
            outer.overlay = box.overlay

    def _flush(self) -> None:
        pieces, linked = self._pieces, self._linked
        if pieces and (text := tidy("".join(pieces))):
            index, is_small = len(self.blocks), self._has_small_print
            block = Block(index, text, self.box, size(text), 0, "", "", is_small)
            if linked:
                self._measure_links(block)
            self.blocks.append(block)
        pieces.clear()
        linked.clear()
        self._has_small_print = False

    def _measure_links(self, block: Block) -> None:
        longest, self._last_linked = 0, len(self.blocks)
        for piece, href in self._linked:
            piece_size = block.size if piece == block.text else size(" ".join(piece.split()))
            block.linked_size += piece_size + 1
            if piece_size > longest:
                block.href, longest = href, piece_size
        block.is_link = block.linked_size >= _LINKED_SHARE * block.size
        if len(self._pieces) > len(self._linked):
            block.link_text = tidy("".join([p for p, to in self._linked if to == block.href]))


def _is_live_value(element: HtmlElement, tag: str, text: str) -> bool:
    """A clock or counter that the markup names as one, even in the middle of a line."""
    if len(text) > _MAX_LIVE_VALUE:
        return False
    if tag == "span":
        return is_named(element.get("class"), "live_value")
    return "time" in tag and bool(CLOCK.search(text))


def _dates_a_post(element: HtmlElement) -> bool:
    """A clock that stands before a sentence, and is no part of it."""
    opening = (element.tail or "").lstrip(" \n\t:-–—|·")[:1]
    return (
        opening.isupper()
        and len(element.text) <= _MAX_LIVE_VALUE
        and bool(CLOCK.fullmatch(element.text))
    )
