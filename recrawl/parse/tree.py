"""HTML text to an element tree, within a limit on nesting."""

import re

from lxml import etree
from lxml.html import HtmlElement, HTMLParser

from recrawl.errors import RecrawlError

MAX_DEPTH = 2048  # where libxml2 stops reading

_UNSEEN = (
    *("script", "style", "template", "svg", "iframe", "canvas", "noembed"),
    *("select", "datalist", "textarea", "rt", "rp", "title"),
)
_DOCUMENT_END = re.compile(rb"</(?i:html|body)\s*>")
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none")
_HIDDEN = "(//@hidden | //@style[contains(., 'none')])/.."
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LEAST_FALLBACK = 500  # letters in a <noscript> that holds the page, not an apology


def parse_html(text: str) -> HtmlElement:
    """The tree of a page, without comments. Raises RecrawlError if it nests too deep."""
    parser = HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True, collect_ids=False
    )
    parser.set_element_class_lookup(etree.ElementDefaultClassLookup(element=HtmlElement))
    # libxml2 drops whatever follows a stray closing tag of the document; browsers show it.
    data = _DOCUMENT_END.sub(b"", text.encode(errors="replace"))
    root = etree.fromstring(data, parser) if data.strip() else None
    if any("depth" in error.message for error in parser.error_log.filter_from_fatals()):
        raise RecrawlError(f"the page nests elements deeper than the limit of {MAX_DEPTH}")
    return etree.fromstring(b"<html></html>", parser) if root is None else root


def fit_for_tree(text: str) -> str:
    """The text less the characters that lxml reads from a page, but refuses to be given."""
    return text if text.isprintable() else _NOT_IN_XML.sub("", text)


def strip_unseen(root: HtmlElement) -> None:
    """Remove the elements whose text a browser does not show on the page."""
    for template in list(root.iter("template")):
        if template.get("shadowrootmode"):  # a browser shows it in place, with no script
            template.tag = "div"
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    fallback = max((len(each.text_content()) for each in root.iter("noscript")), default=0)
    if fallback < _LEAST_FALLBACK or 2 * fallback < len(root.text_content()):
        etree.strip_elements(root, "noscript", with_tail=False)


def strip_hidden_values(root: HtmlElement) -> None:
    """Empty hidden elements that hold a token or an id. Hidden prose is a folded section."""
    for element in root.xpath(_HIDDEN):
        if len(element) or not element.text or len(element.text.split()) > 3:
            continue
        if element.get("hidden") is not None or _NOT_DISPLAYED.search(element.get("style")):
            element.text = None
