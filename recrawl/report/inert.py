"""An archived page with everything taken out that could make a browser run or ask for anything.

It is served under a content security policy as well. This covers what no policy does: hints to
look up a name or open a connection, and links that someone might click.
"""

from lxml import etree

from recrawl.parse.charset import decode
from recrawl.parse.tree import parse_html

_ACTIVE = ("script", "link", "meta", "base", "iframe", "frame", "object", "embed", "template")
_FOREIGN = ("svg", "math")  # within these, a browser reads as markup what our parser took for text
_FETCHING = {"href", "src", "srcset", "action", "formaction", "ping", "background"}
_START = """<!doctype html><style>
html { background: #fff; color: #111; font: 16px/1.5 system-ui, sans-serif }
img, video { max-width: 100% }
</style>"""


def inert_html(body: bytes, content_type: str) -> str:
    root = parse_html(decode(body, content_type))
    etree.strip_elements(root, *_ACTIVE, *_FOREIGN, with_tail=False)
    etree.strip_tags(root, "noscript")
    for element in root.iter(etree.Element):
        for name, value in element.items():
            is_inline_picture = (element.tag, name, value[:11]) == ("img", "src", "data:image/")
            if name.startswith("on") or (name in _FETCHING and not is_inline_picture):
                del element.attrib[name]
    return _START + etree.tostring(root, method="html", encoding="unicode")
