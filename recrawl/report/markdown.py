"""The stored text of a page as Markdown, with the structure that its markup gave it.

The words are exactly those of the reading; the markup only says how each is set.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from lxml.html import HtmlElement

from recrawl.extraction.blocks import Block, Box
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.reading import Line, Reading, Role
from recrawl.report.markup import line as one_line
from recrawl.report.markup import link, markdown
from recrawl.urls import resolve

_EMPHASIS = {"strong": "**", "b": "**", "em": "*", "i": "*"}
_CODE = ("code", "kbd", "samp", "tt")
_CELLS = ("td", "th")
_MAX_CELL_BLOCKS = 4  # a table with more in a cell lays out the page
_MAX_INDENTS = 8
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


class _Style(NamedTuple):
    """How a letter is set."""

    href: str = ""
    emphasis: frozenset[str] = frozenset()
    is_code: bool = False


def plain_markdown(title: str, lines: Iterable[str]) -> str:
    """The Markdown of a text without markup: a heading, and a paragraph for each line."""
    heading = [f"# {_escaped(title)}"] if title else []
    return "\n\n".join([*heading, *map(_escaped, lines)])


def page_markdown(page: HtmlPage, reading: Reading) -> str:
    writer = _Writer(page)
    text, last_list = plain_markdown(reading.document.title, ()), None
    for whole, group in groupby(reading.lines, key=writer.whole_of):
        for box, rows in writer.parts(whole, list(group)):
            lists = [each for each in box.outwards() if each.tag in ("ul", "ol")]
            is_tight = lists and lists[-1] is last_list and writer.opens_an_item(box)
            text += ("\n" if is_tight else "\n\n") + "\n".join(writer.indented(box, rows))
            last_list = lists[-1] if lists else None
    return text.lstrip("\n")


class _Writer:
    def __init__(self, page: HtmlPage) -> None:
        self._page = page
        self._boxes = {box.element: box for block in page.blocks for box in block.box.outwards()}
        self._letters: dict[Box, tuple[str, list[_Style]]] = {}
        self._cursors: dict[Box, int] = {}
        self._markers: dict[Box, str] = {}  # of the list items that have begun
        self._counts: dict[Box | None, int] = {}  # of those, by list
        self._layout_tables = {
            table
            for box in self._boxes.values()
            if box.tag == "table" or (box.tag in _CELLS and box.end - box.start > _MAX_CELL_BLOCKS)
            if (table := _around(box.parent, "table"))
        }

    def whole_of(self, line: Line) -> Box | None:
        """The table or the piece of code that a line is written as part of."""
        box = self._block(line).box
        if code := _around(box, "pre"):
            return code
        table = _around(box, "table") if _around(box, *_CELLS) else None
        return None if table in self._layout_tables else table

    def parts(self, whole: Box | None, lines: list[Line]) -> Iterator[tuple[Box, list[str]]]:
        """Each paragraph, table or piece of code, as its box and its rows of Markdown."""
        if whole and whole.tag == "pre":
            yield whole, self._code(whole, lines)
        elif whole and (rows := self._table(lines)):
            yield whole, rows
        else:
            for line in lines:
                box = self._block(line).box
                level = max(2, int(box.heading.tag[1])) if box.heading else 0
                yield box, [f"{'#' * level} {self._inline(line)}".lstrip()]

    def opens_an_item(self, box: Box) -> bool:
        return _around(box, "li") not in (None, *self._markers)

    def indented(self, box: Box, rows: list[str]) -> Iterator[str]:
        """The rows within the list items and quotations around their box."""
        outer = [each for each in box.outwards() if each.tag in ("li", "blockquote")]
        for row in rows:
            yield "".join(map(self._prefix, reversed(outer[:_MAX_INDENTS]))) + row

    def _prefix(self, box: Box) -> str:
        if box.tag == "blockquote":
            return "> "
        if box in self._markers:
            return " " * len(self._markers[box])
        self._counts[box.parent] = number = self._counts.get(box.parent, 0) + 1
        is_numbered = box.parent and box.parent.tag == "ol"
        return self._markers.setdefault(box, f"{number}. " if is_numbered else "- ")

    def _block(self, line: Line) -> Block:
        return self._page.blocks[line.position]

    def _code(self, box: Box, lines: list[Line]) -> list[str]:
        source = "" if box.element is None else box.element.text_content()
        is_whole = len(lines) == 1 and source.split() == lines[0].text.split()
        rows = source.strip("\n").splitlines() if is_whole else [line.text for line in lines]
        fence = _fence(" ".join(rows), least=3)
        return [fence, *(one_line(row.expandtabs(4)) for row in rows), fence]

    def _table(self, lines: list[Line]) -> list[str]:
        """The rows of a Markdown table; none if it has only one column."""
        cells = [_around(self._block(line).box, *_CELLS) for line in lines]
        columns = [_column_of(cell.element) if cell else 0 for cell in cells]
        if not (last := max(columns)):
            return []
        rows: dict[Box | None, list[list[str]]] = {}
        for line, cell, column in zip(lines, cells, columns, strict=True):
            row = rows.setdefault(cell and cell.parent, [[] for _ in range(last + 1)])
            row[column].append(re.sub(r"(?<!\\)\|", r"\\|", self._inline(line)))
        head, *body = (f"| {' | '.join(map(' '.join, row))} |" for row in rows.values())
        return [head, f"|{' --- |' * (last + 1)}", *body]

    def _inline(self, line: Line) -> str:
        """One line, with its links, emphasis and code."""
        styles = _with_valid_edges(line.text, self._styles(line))
        if line.role is Role.ITEM and line.href and not any(style.href for style in styles):
            styles = [style._replace(href=line.href) for style in styles]
        text = ""
        for href, run in groupby(zip(line.text, styles, strict=True), key=lambda x: x[1].href):
            words = "".join(
                _set("".join(letter for letter, _ in piece), style)
                for style, piece in groupby(run, key=lambda x: x[1])
            )
            if address := link(resolve(href, self._page.url) or "") if href else "":
                text = re.sub("!$", r"\\!", text) + _wrapped(words, "[", f"]({address})")
            else:
                text += words
        return _LIST_NUMBER.sub(r"\1\\\2", text)

    def _styles(self, line: Line) -> list[_Style]:
        """The style of each letter of a line. A space has what its two neighbours share."""
        box = self._block(line).box
        if box not in self._letters:
            pieces = list(self._pieces(box.element, _Style(_link_around(box.element))))
            kept = [(x, style) for text, style in pieces for x in text if not x.isspace()]
            self._letters[box] = "".join(x for x, _ in kept), [style for _, style in kept]
        (letters, known), at = self._letters[box], self._cursors.get(box, 0)
        styles: list[_Style] = []
        for word in line.text.split(" "):
            found = letters.find(word, at)
            own = known[found : found + len(word)] if found >= 0 else [_Style()] * len(word)
            at = found + len(word) if found >= 0 else at
            styles += [_shared(styles[-1], own[0] if own else _Style()), *own] if styles else own
        self._cursors[box] = at
        return styles

    def _pieces(self, element: HtmlElement | None, style: _Style) -> Iterator[tuple[str, _Style]]:
        """The text of an element, without that of the boxes inside it."""
        stack: list[tuple[HtmlElement | str, _Style]] = (
            [] if element is None else [(element, style)]
        )
        while stack:
            node, style = stack.pop()
            if isinstance(node, str):
                yield node, style
            elif node is element or node not in self._boxes:
                inner = _within(node, style)
                yield node.text or "", inner
                for child in reversed(node):
                    stack += [(child.tail or "", inner), (child, inner)]


def _around(box: Box | None, *tags: str) -> Box | None:
    return next((each for each in box.outwards() if each.tag in tags), None) if box else None


def _column_of(cell: HtmlElement | None) -> int:
    earlier = () if cell is None else cell.itersiblings(*_CELLS, preceding=True)
    spans = (each.get("colspan", "") for each in earlier)
    return sum(int(span) if re.fullmatch("[1-9]", span) else 1 for span in spans)


def _link_around(element: HtmlElement | None) -> str:
    anchors = () if element is None else element.iterancestors("a")
    return next((anchor.get("href", "") for anchor in anchors), "")


def _within(element: HtmlElement, style: _Style) -> _Style:
    if element.tag == "a" and not (href := element.get("href", "")).startswith("#"):
        return style._replace(href=href)
    if element.tag in _EMPHASIS:
        return style._replace(emphasis=style.emphasis | {_EMPHASIS[element.tag]})
    return style._replace(is_code=True) if element.tag in _CODE else style


def _shared(a: _Style, b: _Style) -> _Style:
    href = a.href if a.href == b.href else ""
    return _Style(href, a.emphasis & b.emphasis, a.is_code and b.is_code)


def _with_valid_edges(text: str, styles: list[_Style]) -> list[_Style]:
    """The styles, less emphasis on punctuation that touches a word, which Markdown cannot set."""
    styles = list(styles)
    for step, places in ((1, range(1, len(text))), (-1, range(len(text) - 2, -1, -1))):
        is_touching = False
        for at in places:
            outer, style = styles[at - step], styles[at]
            is_touching = (is_touching or text[at - step].isalnum()) and not text[at].isalnum()
            if is_touching := is_touching and style.emphasis > outer.emphasis:
                styles[at] = style._replace(emphasis=outer.emphasis)
    return styles


def _set(text: str, style: _Style) -> str:
    if style.is_code:
        fence, gap = _fence(text, least=1), " " * ("`" in text)
        return _wrapped(one_line(text), fence + gap, gap + fence)
    mark = "".join(style.emphasis) if any(map(str.isalnum, text)) else ""
    return _wrapped(markdown(text), mark, mark)


def _wrapped(text: str, start: str, end: str) -> str:
    """The text between two marks, with its outer spaces left outside them."""
    words = text.strip()
    return text.replace(words, f"{start}{words}{end}", 1) if words else text


def _fence(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def _escaped(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", markdown(text))
