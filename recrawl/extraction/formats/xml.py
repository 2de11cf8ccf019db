"""Read XML as one line for each element that has text or attributes."""

import re
from collections.abc import Iterable, Iterator

from lxml import etree

from recrawl.extraction.formats.content import Content, row, short_path
from recrawl.extraction.formats.selection import Element, apply_to_xml, local_name, text_of
from recrawl.model.document import Kind, Rules
from recrawl.parse.sniff import find_root


def read_xml(text: str, rules: Rules, *, is_declared: bool) -> Content | None:
    """None if it is not well-formed, unless it was declared XML and has no end: that is broken."""
    root = parse_xml(text)
    if root is None:
        opening = find_root(text)
        if is_declared and opening and not re.search(rf"[/:]{opening['name']}\s*>", text):
            return Content(Kind.XML, note="the XML is cut short", is_broken=True)
        return None
    selection = apply_to_xml(root, rules)
    is_selected = not selection.matched.isdisjoint(rules.select)
    return Content(
        Kind.XML,
        tuple(xml_lines(selection.chosen if is_selected else [root])),
        fields=selection.fields,
        is_selected=is_selected,
        matched=selection.matched,
    )


def parse_xml(text: str | bytes, *, recover: bool = False) -> Element | None:
    """The root, or None if the XML is malformed or beyond libxml2's limits. Nothing is fetched."""
    parser = etree.XMLParser(
        encoding="utf-8" if isinstance(text, str) else None,
        recover=recover,
        remove_comments=True,
        remove_pis=True,
        resolve_entities="internal",  # type: ignore[arg-type]
    )
    data = text.lstrip("\ufeff \t\r\n").encode(errors="replace") if isinstance(text, str) else text
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError:
        return None


def xml_lines(matches: Iterable[Element | str]) -> Iterator[str]:
    """The lines of some elements, each with all that is in it, and of some bare values."""
    for match in matches:
        if isinstance(match, Element):
            yield from _lines(match, local_name(match.tag))
        elif text := text_of(match):
            yield text


def _lines(element: Element, path: str, *, with_text: bool = True) -> Iterator[str]:
    """`path: text | attribute: value`. Text that is mixed with elements is read as one passage."""
    own = (element.text, *(child.tail for child in element))
    has_text = with_text and any(piece and not piece.isspace() for piece in own)
    attributes = sorted(f"{local_name(name)}: {value!s}" for name, value in element.items())
    if has_text:
        yield row([f"{path}: {''.join(map(str, element.itertext()))}", *attributes])
    elif attributes or (with_text and not len(element)):
        yield row([path, *attributes])
    for child in element.iterchildren("*"):
        below = short_path(f"{path}/{local_name(child.tag)}")
        yield from _lines(child, below, with_text=with_text and not has_text)
