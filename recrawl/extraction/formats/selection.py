"""Apply a user's selectors to XML.

A name with no prefix finds an element in any namespace, and a prefix is the document's own.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from lxml import etree

from recrawl.config.patterns import TooSlow
from recrawl.extraction.rules import owner_of, xml_matches
from recrawl.model.document import Rules
from recrawl.parse.words import tidy

Element = etree._Element

ATOM = "http://www.w3.org/2005/Atom"


@dataclass(frozen=True, slots=True)
class XmlSelection:
    # What `select` found: the outermost elements in document order, and then texts and attributes.
    chosen: tuple[Element | str, ...] = ()
    fields: tuple[tuple[str, str], ...] = ()
    matched: frozenset[str] = frozenset()  # the selectors that found something


def apply_to_xml(root: Element, rules: Rules) -> XmlSelection:
    """Read the fields, find what is selected, and remove what is dropped from `root`."""
    selectors = {*rules.select, *rules.drop, *(selector for _, selector in rules.fields)}
    found = _find(root, selectors, rules.select)
    fields = tuple(
        (name, "\n".join(filter(None, map(text_of, found[selector]))))
        for name, selector in rules.fields
        if found[selector]
    )
    wanted = [match for selector in rules.select for match in found[selector]]
    elements = {match for match in wanted if isinstance(match, Element)}
    for selector in rules.drop:
        for match in found[selector]:
            _drop(match)
    outermost = (
        element
        for element in (root.iter() if elements else ())
        if element in elements and elements.isdisjoint(element.iterancestors())
    )
    values = (x if isinstance(x, str) else str(x) for x in wanted if not isinstance(x, Element))
    return XmlSelection((*outermost, *values), fields, frozenset(filter(found.get, found)))


def local_name(tag: str | bytes) -> str:
    """The name of an element or attribute without its namespace or prefix."""
    return str(tag).rpartition("}")[2].rpartition(":")[2]


def text_of(match: object) -> str:
    return tidy(" ".join(map(str, match.itertext())) if isinstance(match, Element) else str(match))


def _find(root: Element, selectors: set[str], select: tuple[str, ...]) -> dict[str, list[object]]:
    """Try each selector on the names as they are written, as XPath sees them, and bare."""
    if not selectors:
        return {}
    spaced = [element for element in root.iter("*") if element.tag.startswith("{")]
    declared = (pair for element in root.iter("*") for pair in element.nsmap.items())
    prefixes = {"atom": ATOM} | {prefix: uri for prefix, uri in declared if prefix}
    unprefixed = [element for element in spaced if not element.prefix]
    found: dict[str, list[object]] = {selector: [] for selector in selectors}
    for bare in (unprefixed, [], spaced) if spaced else ([],):
        with _without_namespaces(bare):
            for selector in selectors:
                try:
                    found[selector] = found[selector] or xml_matches(root, selector, prefixes)
                except TooSlow:  # it then selects everything, and drops nothing
                    found[selector] = [root if selector in select else ""]
    return found


@contextmanager
def _without_namespaces(elements: list[Element]) -> Iterator[None]:
    tags = [element.tag for element in elements]
    for element in elements:
        element.tag = local_name(element.tag)
    yield
    for element, tag in zip(elements, tags, strict=True):
        element.tag = tag


def _drop(match: object) -> None:
    if isinstance(match, Element):
        parent, before = match.getparent(), match.getprevious()
        if parent is None:
            match.clear()
            return
        if before is None:
            parent.text = (parent.text or "") + (match.tail or "")
        else:
            before.tail = (before.tail or "") + (match.tail or "")
        parent.remove(match)
    elif (owner := owner_of(match)) is not None:
        setattr(owner, "tail" if getattr(match, "is_tail", False) else "text", None)
    elif name := getattr(match, "attrname", None):
        match.getparent().attrib.pop(name, None)  # type: ignore[attr-defined]
