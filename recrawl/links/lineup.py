"""The stories on a front or section page, from the top down, each under its headline."""

from collections.abc import Iterable

from lxml.html import HtmlElement

from recrawl.links.entries import MAX_TEXT, one_line
from recrawl.model.link import Link, Target
from recrawl.parse.words import size

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BESIDE_THE_STORIES = ("nav", "aside", "footer", "menu", "template")
_BESIDE_ROLES = ("navigation", "complementary", "contentinfo", "banner")
_CONTENT = ("main", "article", "section")
# A shorter text names a section, or says "Read more". A heading is likelier to be a headline.
_LEAST_SIZE, _LEAST_HEADING_SIZE = 25, 15
_MOST_STORIES = 300


def lineup_of(anchors: Iterable[tuple[Link, HtmlElement]], own_url: str) -> dict[str, str]:
    """By address, in the order of the markup. A story that stands twice has its higher place."""
    lineup: dict[str, str] = {}
    for link, node in anchors:
        is_candidate = node.tag == "a" and link.target is Target.PAGE and link.url != own_url
        if is_candidate and link.url not in lineup and (headline := _headline(link, node)):
            lineup[link.url] = headline
            if len(lineup) == _MOST_STORIES:
                break
    return lineup


def _headline(link: Link, node: HtmlElement) -> str:
    """Nothing for a link in a menu, a rail or running text, or one stripped from the page."""
    around = list(node.iterancestors())
    if not around or around[-1].tag != "html" or _is_beside_the_stories(around):
        return ""
    heading = next(node.iter(*_HEADINGS), None)
    if heading is None and not any(each.tag in _HEADINGS for each in around[:2]):
        is_picture = not node.text_content().strip() and node.find(".//img") is not None
        in_prose = around[0].tag == "p" and size(around[0].text_content()) > 2 * size(link.text)
        return "" if is_picture or in_prose or size(link.text) < _LEAST_SIZE else link.text
    # A link round a whole card also holds its summary and its age.
    text = link.text if heading is None else one_line(" ".join(heading.itertext()), MAX_TEXT)
    return text if size(text) >= _LEAST_HEADING_SIZE else ""


def _is_beside_the_stories(around: list[HtmlElement]) -> bool:
    """By a link's ancestors. Outside all content, so is a masthead, or what is called a menu."""
    if any(each.tag in _BESIDE_THE_STORIES or each.get("role") in _BESIDE_ROLES for each in around):
        return True
    is_in_content = any(each.tag in _CONTENT for each in around)
    return not is_in_content and any(map(_is_masthead_or_menu, around[:-2]))  # not html and body


def _is_masthead_or_menu(element: HtmlElement) -> bool:
    """A wrapper of the whole page may be called `menu-open`, but it holds headings or content."""
    if element.tag == "header":
        return next(element.iter(*_CONTENT), None) is None
    is_called_one = "menu" in element.get("class", "").lower()
    return is_called_one and next(element.iter(*_CONTENT, *_HEADINGS[:3]), None) is None
