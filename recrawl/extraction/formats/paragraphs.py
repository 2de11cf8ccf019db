"""The paragraphs and table rows of one XML part of an office file.

Word, PowerPoint and OpenDocument name these elements nearly alike. Walking the XML finds what the
libraries' own lists leave out: text boxes, form controls, footnotes and tracked insertions.
"""

from collections.abc import Iterator

from recrawl.extraction.formats.content import row
from recrawl.extraction.formats.selection import Element, local_name
from recrawl.parse.words import tidy

_PARAGRAPHS = ("p", "h")
_ROWS = ("tr", "table-row", "ser")  # a chart's series is a row of its points
_CELLS = ("tc", "table-cell", "covered-table-cell", "pt")
_SPACES = (*_PARAGRAPHS, "tab", "br", "cr", "s", "line-break")
_WITH_TEXT = ("t", "v")  # in Microsoft's formats, the text of any other element is a setting
# Tracked deletions, and the second copy of a shape that is kept for older programs.
_UNSEEN = ("del", "moveFrom", "tracked-changes", "Fallback")
_OPEN_DOCUMENT = "{urn:oasis:names:tc:opendocument"
_REPEATS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}number-columns-repeated"
_MAX_REPEATS = 32  # of one cell; a longer run is written with its count


def paragraphs_of(element: Element) -> Iterator[str]:
    """A line for each paragraph and each row of a table, in order."""
    name = local_name(element.tag)
    if name in _UNSEEN:
        return
    if name in _ROWS or name in _PARAGRAPHS:
        if line := row(_cells(element)) if name in _ROWS else tidy("".join(_pieces(element))):
            yield line
    else:
        for child in element.iterchildren("*"):
            yield from paragraphs_of(child)


def _cells(parent: Element) -> Iterator[str]:
    for child in parent.iterchildren("*"):
        name = local_name(child.tag)
        if name in _CELLS:
            text, repeats = "".join(_pieces(child)), child.get(_REPEATS, "1")
            if repeats.isdecimal() and len(repeats) <= 2 and int(repeats) <= _MAX_REPEATS:
                yield from [text] * int(repeats)
            else:
                yield text.strip() and f"{text} × {repeats}"
        elif name not in _UNSEEN:
            yield from _cells(child)


def _pieces(element: Element) -> Iterator[str]:
    name, is_open = local_name(element.tag), element.tag.startswith(_OPEN_DOCUMENT)
    if name in _UNSEEN:
        return
    if name in _SPACES:
        yield " "
    if is_open or name in _WITH_TEXT:
        yield element.text or ""
    for child in element.iterchildren("*"):
        yield from _pieces(child)
        if is_open:
            yield child.tail or ""
