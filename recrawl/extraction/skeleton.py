"""A page cut down to what trafilatura judges by, so that it is asked about far fewer elements."""

from collections import defaultdict

from lxml.etree import SubElement
from lxml.html import HtmlElement

from recrawl.extraction.blocks import Block, Box
from recrawl.parse.tree import fit_for_tree

# Those that trafilatura reads on a box.
_ATTRIBUTES = frozenset({"class", "id", "role", "itemprop", "style", "aria-hidden"})


def skeleton(root: HtmlElement, blocks: list[Block], prose: list[Block]) -> HtmlElement:
    """A new tree with the prose as plain text, in the boxes that hold it, under their own names.

    Each of those boxes also gets the text of the links that stand in it beside the prose, since a
    box that is mostly links is no story. All else is left out: only prose is to be vouched for.
    """
    top = root.makeelement("html")
    copies: dict[Box, HtmlElement] = {}

    def copy_of(box: Box) -> HtmlElement:
        if box not in copies:
            element = box.element
            if box.parent is None or element is None or element is root:
                copies[box] = top
            else:
                names = {
                    key: fit_for_tree(text) for key, text in element.items() if key in _ATTRIBUTES
                }
                tag = box.tag if box.tag.isalnum() else "div"
                copies[box] = SubElement(copy_of(box.parent), tag, names)
        return copies[box]

    for block in prose:
        copy, text = copy_of(block.box), fit_for_tree(block.text)
        if copy.text or len(copy):
            SubElement(copy, "br").tail = text
        else:
            copy.text = text
    links = defaultdict[HtmlElement, list[str]](list)
    for block in blocks:
        if block.is_link:
            box: Box | None = block.box
            while box and box not in copies:
                box = box.parent
            links[copies[box] if box else top].append(block.text)
    for copy, texts in links.items():
        if copy.tag not in ("html", "body"):
            SubElement(copy, "a", href="/").text = fit_for_tree(" ".join(texts))
    return top
