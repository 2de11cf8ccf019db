"""Make a tree's text say what a reader is shown, where markup alone changes that."""

import re

from lxml.html import HtmlElement

from recrawl.extraction.stamps import STRUCK_OUT

FRAME_ADDRESS = "data-frame"

_STRUCK_BY_STYLE = "//@style[contains(., 'line-through')]/.."
# Style sheets are not read, but these names of classes mean one thing everywhere.
_STRUCK_CLASSES = frozenset({"line-through", "strikethrough", "strike-through", "strikeout"})
_MASKED = "data-cfemail"  # an address in hexadecimal, each byte XORed with the first
_MASKED_LINK = "//a[contains(@href, '/email-protection')]"
_MASK = re.compile(r"(?:[0-9a-f]{2}){2,255}", re.IGNORECASE)


def mark_struck_text(root: HtmlElement, html: str) -> None:
    """Put a marker in place of words that are struck through: they are withdrawn."""
    struck = list(root.iter("del", "s", "strike"))
    if has_line := "line-through" in html:
        struck += root.xpath(_STRUCK_BY_STYLE)
    if has_line or ("strike" in html and any(name in html for name in _STRUCK_CLASSES)):
        named = root.xpath("//@class[contains(., 'through') or contains(., 'strikeout')]/..")
        struck += [x for x in named if not _STRUCK_CLASSES.isdisjoint(x.get("class").split())]
    for element in struck:
        if any(map(str.isalnum, element.text_content())):
            del element[:]
            element.text = STRUCK_OUT


def mark_frames(root: HtmlElement) -> None:
    """Put an empty element with each frame's address beside it, since frames are removed."""
    for frame in list(root.iter("iframe")):
        if address := frame.get("data-src") or frame.get("data-lazy-src") or frame.get("src"):
            mark = root.makeelement("source")
            names = {name: frame.get(name, "") for name in ("class", "width", "height")}
            for name, value in (names | {FRAME_ADDRESS: address}).items():
                mark.set(name, "".join(filter(str.isprintable, value)))
            frame.addprevious(mark)


def unmask_addresses(root: HtmlElement, html: str) -> None:
    """Write out the e-mail addresses that a CDN masks with a new key at each fetch."""
    if _MASKED not in html:
        return
    for element in root.xpath(f"//*[@{_MASKED}]"):
        if _MASK.fullmatch(element.get(_MASKED)):
            key, *masked = bytes.fromhex(element.get(_MASKED))
            address = bytes(byte ^ key for byte in masked).decode(errors="replace")
            del element[:]
            element.text = "".join(filter(str.isprintable, address))
    for link in root.xpath(_MASKED_LINK):
        link.set("href", "mailto:")
