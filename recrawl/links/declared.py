"""What a page declares about its addresses: their base, and where it refreshes to."""

import re
from typing import NamedTuple

from lxml.html import HtmlElement

from recrawl.urls import MAX_URL_LENGTH, resolve

# After the HTML standard's "shared declarative refresh steps".
_REFRESH = re.compile(
    r"""\s*+(?P<delay>\d++|(?=\.))[\d.]*+(?:$|[\s;,]++(?:url\s*+=\s*+)?"""
    r"""(?:"(?P<double>[^"]*)|'(?P<single>[^']*)|(?P<bare>.*)))""",
    re.IGNORECASE | re.DOTALL,
)


class DeclaredRefresh(NamedTuple):
    written: str  # the address, which may be relative or empty
    delay_s: float


def base_of(root: HtmlElement, url: str) -> str:
    """The address against which the links of the page at `url` are resolved."""
    declared = root.find(".//base[@href]")
    return (None if declared is None else resolve(declared.get("href", ""), url)) or url


def read_refresh(value: str) -> DeclaredRefresh | None:
    """What a Refresh header says."""
    if not (parts := _REFRESH.match(value[: 2 * MAX_URL_LENGTH])):
        return None
    written = parts["double"] or parts["single"] or parts["bare"] or ""
    return DeclaredRefresh(written, float(parts["delay"] or 0))


def meta_refresh(meta: HtmlElement) -> DeclaredRefresh | None:
    """What a <meta> says, if it stands for that header."""
    is_refresh = meta.get("http-equiv", "").strip().lower() == "refresh"
    return read_refresh(meta.get("content", "")) if is_refresh else None
