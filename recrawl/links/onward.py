"""Finding where a browser would take the reader for a page's content: a refresh, or a frame."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lxml.html import HtmlElement

from recrawl import urls
from recrawl.links.declared import DeclaredRefresh, base_of, meta_refresh, read_refresh
from recrawl.model.work import Refresh, Response
from recrawl.parse.parsed import Parsed
from recrawl.parse.tree import parse_html

AT_ONCE_S = 1.0
# A slower refresh counts only on a page that has nothing else to show, and only up to this delay.
MAX_DELAY_S = 10.0
# Sizes of a page's own text. Letters serve in every script, where words would not.
_SIGNPOST_LETTERS = 200  # "This page has moved. If nothing happens, follow this link."
_SURROUND_LETTERS = 800  # a heading and an introduction, round a frame
_MAX_SCRIPTED_BYTES = 32 * 1024
_MAX_SOURCE_CHARS = 2 * urls.MAX_URL_LENGTH  # of a script
_MAX_FRAMES = 20
_LEAST_FRAME_PX = 100

# A script is plain if it sets the location to a literal, and all else in it is of these kinds.
_GO = re.compile(
    r"""\b(?:(?:window|document|self|top|parent)\.)*location(?:(?:\.href)?\s*=|\.(?:replace|assign)"""
    r"""\s*\()\s*(["'])(?P<target>[^"'\n]*)\1(?:\s*\+\s*[\w.]*location\.(?:search|hash))*"""
)
_SCAFFOLD = re.compile(
    r"""(?:[\s;,(){}=>\d]|//.*|<!--|-->|/\*(?s:.*?)\*/|(?:window\.)?(?:onload|setTimeout)"""
    r"""|function|javascript:|["']use strict["'])*+"""
)
_NOT_SHOWN = ("script", "style", "template", "noscript", "noframes", "title", "svg", "iframe")
_FURNITURE = ("nav", "header", "footer", "aside")
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_PIXELS = re.compile(r"\s*(\d{1,5})\s*(?:px)?\s*")


class _Instruction(NamedTuple):
    written: str  # the address, which may be relative or empty
    at_once: bool  # then it is obeyed on any page, and may be a move


def find_refresh(parsed: Parsed, response: Response) -> Refresh | None:
    """The redirect that a page makes by a Refresh header, a meta refresh or a plain script."""
    url, header = response.url, _obeyed(read_refresh(response.address_in("refresh") or ""))
    if header and header.at_once:
        return _resolved(header, url, url)
    if (root := parsed.page) is None:
        return None
    is_small = len(parsed.body) <= _MAX_SCRIPTED_BYTES
    nodes = root.iter("meta", "script", "body") if is_small else root.iter("meta")
    if not (instructions := [*filter(None, [header]), *_instructions(nodes)]):
        return None
    if not any(each.at_once for each in instructions) and not _is_within(root, _SIGNPOST_LETTERS):
        return None
    instructions.sort(key=lambda each: not each.at_once)
    refreshes = (_resolved(each, base_of(root, url), url) for each in instructions)
    return next(filter(None, refreshes), None)


def find_frames(root: HtmlElement, url: str) -> tuple[str, ...]:
    """The addresses of the frames that hold a page's content, if it has little of its own."""
    frames = list(root.iter("frame", "iframe"))
    if not frames or not _is_within(root, _SURROUND_LETTERS):
        return ()
    base = base_of(root, url)
    written = (each.get("src", "") for each in frames if _is_in_view(each))
    found = (urls.normalise(each, base) for each in written if each.strip())
    return tuple(dict.fromkeys(each for each in found if each))[:_MAX_FRAMES]


def has_own_frame(html: str, url: str) -> bool:
    """Whether a frame from the page's own host holds its content."""
    if (own := urls.resolve(url, None)) is None:
        return False
    return urls.site_of(own) in map(urls.site_of, find_frames(parse_html(html), own))


def _instructions(nodes: Iterable[HtmlElement]) -> Iterator[_Instruction]:
    """Those that a browser with scripts obeys, and then those for one without."""
    fallbacks = []
    for node in nodes:
        if node.tag != "meta":
            source = node.get("onload") if node.tag == "body" else node.text
            yield from _script(source or "")
        elif refresh := _obeyed(meta_refresh(node)):
            if (hider := _around(node, _NOT_SHOWN)) is None:
                yield refresh
            elif hider == "noscript":
                fallbacks.append(refresh._replace(at_once=False))
    yield from fallbacks


def _obeyed(refresh: DeclaredRefresh | None) -> _Instruction | None:
    if refresh is None or refresh.delay_s > MAX_DELAY_S:
        return None
    return _Instruction(refresh.written, refresh.delay_s <= AT_ONCE_S)


def _script(source: str) -> Iterator[_Instruction]:
    go = _GO.search(source) if len(source) <= _MAX_SOURCE_CHARS else None
    if go is None or "//" in source[: go.start()].rpartition("\n")[2]:
        return
    if _SCAFFOLD.fullmatch(source, 0, go.start()) and _SCAFFOLD.fullmatch(source, go.end()):
        yield _Instruction(go["target"].replace("\\/", "/"), at_once=False)


def _resolved(instruction: _Instruction, base: str, url: str) -> Refresh | None:
    """None for an address that is no web page's, and for a page that reloads at leisure."""
    target = urls.resolve(instruction.written, base) if instruction.written.strip() else url
    if target is None or (target == url and not instruction.at_once):
        return None
    return Refresh(target, lasting=instruction.at_once)


def _is_within(root: HtmlElement, most_letters: int) -> bool:
    """Whether the page shows no more text than this, apart from its menus and footer."""
    letters, waiting = 0, [root]
    while waiting and letters <= most_letters:
        node = waiting.pop()
        letters += len((node.tail or "").strip())
        if node.tag not in _NOT_SHOWN and node.tag not in _FURNITURE:
            letters += len((node.text or "").strip())
            waiting.extend(node)
    return letters <= most_letters


def _is_in_view(frame: HtmlElement) -> bool:
    sizes = (_PIXELS.fullmatch(frame.get(side, "")) for side in ("width", "height"))
    return not (
        any(size and int(size[1]) < _LEAST_FRAME_PX for size in sizes)
        or frame.get("hidden") is not None
        or _HIDDEN.search(frame.get("style", ""))
        or _around(frame, (*_NOT_SHOWN, *_FURNITURE))
    )


def _around(node: HtmlElement, tags: tuple[str, ...]) -> str | None:
    """The tag of the nearest ancestor that is one of these."""
    return next((str(each.tag) for each in node.iterancestors(*tags)), None)
