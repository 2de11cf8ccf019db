"""The links, pictures and embeds that belong to a page's story."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

from lxml.html import HtmlElement

from recrawl.extraction.blocks import PROSE_SIZE, Block
from recrawl.extraction.details.credits import shown_credits
from recrawl.extraction.details.values import SHOWN, DetailValue
from recrawl.extraction.fingerprint import short_hash
from recrawl.extraction.furniture import NAMED_BY_ID, Use, use_of
from recrawl.extraction.lexicon import pattern
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.reading import Reading, Role
from recrawl.extraction.shown import FRAME_ADDRESS
from recrawl.model.document import DetailName
from recrawl.parse.words import tidy
from recrawl.urls import MAX_URL_LENGTH

PICTURE_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|jxl)(?![a-z\d])", re.IGNORECASE)

_PICTURES = ("img", "amp-img")
_MEDIA = (*_PICTURES, "source", "video", "audio", "embed", "object")
# A script that loads lazily keeps the real address in one of the first, and a stand-in in `src`.
_LAZY = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-url")
_SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_NO_TARGET = ("#", "javascript:", "data:", "about:", "blob:")
_MAX_ICON = 100  # pixels
_ADVERT_SIZES = {(300, 250), (336, 280), (728, 90), (970, 250), (300, 600), (160, 600), (320, 50)}
_MAX_LINKS = 400
_MAX_MEDIA = 60
_MAX_EXAMINED = 1000  # pictures and embeds on the whole page


def shown_values(
    page: HtmlPage, reading: Reading, addresses: list[DetailValue] | None
) -> list[DetailValue]:
    """The details that stand in and around the lines of the reading.

    `addresses` are its links, pictures and embeds, if those are known already.
    """
    lines = _blocks_of(page, reading)
    if not lines:
        return []
    values = [*_links(lines), *_media(page, lines)] if addresses is None else addresses
    if reading.selected:
        return values
    opening = next((block for block in lines if block.size >= PROSE_SIZE), lines[0])
    running = [line.position for line in reading.lines if line.role is Role.STORY]
    start = running[0] if running and reading.keys == page.keys else opening.index
    return [*shown_credits(page, {block.index for block in lines}, start), *values]


def address_hash(page: HtmlPage, values: Iterable[DetailValue]) -> int:
    """A hash of where the page uses these values' addresses, made without reading its blocks.

    While it and the story's lines stay the same, so do the story's links, pictures and embeds.
    """
    known = {_first(each) for value in values for each in (value.text, *value.alternatives)}
    links = page.root.xpath("//a/@href", smart_strings=False)
    media = [element.values() for element in page.root.iter(*_MEDIA)]
    addresses = map(_first, (*links, *(each for attributes in media for each in attributes)))
    return short_hash(f"{len(media)} {[each for each in addresses if each in known]}")


def is_ornament(address: str) -> bool:
    """Whether the address is that of a logo, an icon or a stand-in."""
    name = address.partition("?")[0].rpartition("/")[2]
    return name.lower().endswith(".svg") or bool(pattern("details", "ornament").search(name))


def _first(addresses: str) -> str:
    return addresses.strip().partition(" ")[0]


def _blocks_of(page: HtmlPage, reading: Reading) -> list[Block]:
    """The page's blocks that are lines of the reading, other than teasers."""
    positions = [line.position for line in reading.lines if line.role is not Role.ITEM]
    if reading.keys == page.keys:
        return [page.blocks[position] for position in positions]
    wanted = {reading.keys[position] for position in positions}
    return [block for block, key in zip(page.blocks, page.keys, strict=True) if key in wanted]


def _links(lines: list[Block]) -> list[DetailValue]:
    by_element: dict[HtmlElement | None, list[Block]] = {}
    for block in lines:
        by_element.setdefault(block.box.element, []).append(block)
    found: list[DetailValue] = []
    for element, blocks in by_element.items():
        for anchor in () if element is None else element.iter("a"):
            href, words = anchor.get("href", "").strip(), tidy(anchor.text_content())
            holder = next((each for each in anchor.iterancestors() if each in by_element), element)
            is_own = holder is element and words and _is_address(href)
            if is_own and (line := next((x.text for x in blocks if words in x.text), "")):
                place = f"{short_hash(f'{line} {words}'):x}"
                found.append(DetailValue(DetailName.LINK, place, href, words))
            if len(found) == _MAX_LINKS:
                return found
    return found


def _media(page: HtmlPage, lines: list[Block]) -> list[DetailValue]:
    headline = page.headline.box
    boxes = [block.box for block in lines] + ([headline] if headline else [])
    own = {box.element for box in boxes}
    holders = {outer.element for box in set(boxes) for outer in box.outwards()}
    selected = page.applied.selected
    elements = (element for root in selected or (page.root,) for element in root.iter(*_MEDIA))
    stands_in_story = cache(lambda wrapper: _stands_in_story(wrapper, holders, own))
    found: list[DetailValue] = []
    for element in islice(elements, _MAX_EXAMINED):
        wrappers = _wrappers(element, holders)
        is_own = not _is_furniture(wrappers) and (selected or stands_in_story(wrappers[-1]))
        if is_own and (value := _value_of(element)):
            found.append(value)
    return list({value.text: value for value in found}.values())[:_MAX_MEDIA]


def _wrappers(element: HtmlElement, holders: set[HtmlElement | None]) -> list[HtmlElement]:
    """The element, and those around it that hold none of the story's text."""
    wrappers = [element]
    while (parent := wrappers[-1].getparent()) is not None and parent not in holders:
        wrappers.append(parent)
    return wrappers


def _stands_in_story(
    wrapper: HtmlElement, holders: set[HtmlElement | None], own: set[HtmlElement | None]
) -> bool:
    """Whether it is in one of the story's blocks, between two, or a bare figure next to one."""
    if wrapper.getparent() in own:
        return True
    is_bare = wrapper.tag == "figure" or not wrapper.text_content().strip()
    if is_bare and (wrapper.getprevious() in own or wrapper.getnext() in own):
        return True
    if not is_bare and wrapper.find(".//a") is not None and wrapper.find(".//figure") is None:
        return False  # words and a link that are not the story's make a teaser or a promotion
    outwards = (wrapper, *wrapper.iterancestors())
    return all(
        any(
            sibling in holders for each in outwards for sibling in each.itersiblings(preceding=side)
        )
        for side in (True, False)
    )


def _is_furniture(wrappers: list[HtmlElement]) -> bool:
    for element in wrappers:
        tag, get = element.tag, element.get
        name = get("id") if tag in NAMED_BY_ID else None
        if tag != "button" and use_of(tag, get("role"), get("class"), name) > Use.NONE:
            return True
        if tag == "a" and _is_address(href := get("href", "")) and not PICTURE_FILE.search(href):
            return True
    return False


def _value_of(element: HtmlElement) -> DetailValue | None:
    get = element.get
    width, height = (_pixels(get(side, "")) for side in ("width", "height"))
    if (width, height) in _ADVERT_SIZES or 0 < width <= _MAX_ICON or 0 < height <= 1:
        return None
    is_picture = element.tag in _PICTURES
    addresses = [each for each in _addresses(element) if _is_address(each)]
    if is_picture:
        addresses = [each for each in addresses if not is_ornament(each)]
    if not addresses or pattern("details", "advert").search(addresses[0].partition("?")[0]):
        return None
    if not is_picture:
        return DetailValue(DetailName.EMBED, SHOWN, addresses[0])
    if pattern("details", "ornament").search(get("class", "").replace("loading", "")):
        return None
    first, *others = dict.fromkeys(addresses)
    return DetailValue(DetailName.PICTURE, SHOWN, first, tidy(get("alt", "")), tuple(others))


def _addresses(element: HtmlElement) -> Iterator[str]:
    get, parent = element.get, element.getparent()
    if element.tag == "source" and not get(FRAME_ADDRESS):
        # Those of a picture are read with it, and those of a film are one film in several formats.
        is_first = parent.tag in ("video", "audio") and parent.find("source") is element
        yield get("src", "").strip() if is_first and not parent.get("src") else ""
        return
    yield from (get(name, "").strip() for name in (FRAME_ADDRESS, *_LAZY, "src", "data"))
    sources = parent.findall("source")[:1] if parent is not None and parent.tag == "picture" else []
    yield from (_first(each.get(name, "")) for each in (element, *sources) for name in _SOURCE_SETS)


def _is_address(text: str) -> bool:
    return 0 < len(text) <= MAX_URL_LENGTH and not text.lower().startswith(_NO_TARGET)


def _pixels(text: str) -> int:
    return int(text) if re.fullmatch(r"[0-9]{1,5}", text) else 0
