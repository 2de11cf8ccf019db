"""HTML text to an element tree, within a limit on nesting."""

from lxml import etree
from lxml.html import HtmlElement, HTMLParser

from recrawl.errors import RecrawlError

MAX_DEPTH = 2048  # where libxml2 stops reading

_PARSER = HTMLParser(
    encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True, collect_ids=False
)
_PARSER.set_element_class_lookup(etree.ElementDefaultClassLookup(element=HtmlElement))
_UNSEEN = (
    *("script", "style", "noscript", "template", "svg", "iframe", "canvas", "noembed"),
    *("select", "datalist", "textarea", "rt", "rp", "title"),
)


def parse_html(text: str) -> HtmlElement:
    # libxml2 drops whatever follows a stray closing tag of the document; browsers show it.
    data = text.encode(errors="replace").replace(b"</html>", b"").replace(b"</body>", b"")
    root: HtmlElement | None = etree.fromstring(data, _PARSER) if data.strip() else None
    if any("depth" in error.message for error in _PARSER.error_log.filter_from_fatals()):
        raise RecrawlError(f"the page nests elements deeper than the limit of {MAX_DEPTH}")
    return etree.fromstring(b"<html></html>", _PARSER) if root is None else root


def strip_unseen(root: HtmlElement) -> None:
    """Remove the elements whose text a browser does not show on the page."""
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
