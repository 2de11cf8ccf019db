"""Recognise a wall by its shape, in any language: a little text, and then a way through."""

from urllib.parse import unquote, urlsplit

from recrawl.detect import phrases
from recrawl.detect.loss import PARAGRAPH, story_size
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.reading import Reading

_MAX_LINKS = 6  # a wall has no menu, or next to none
_BUTTONS = ".//button | .//input[@type='submit']"
_FIELDS = (
    ".//input[not(@type='hidden' or @type='submit' or @type='checkbox' or @type='radio')]"
    " | .//*[self::p or self::legend][contains(., '?')]"  # "Was this helpful?"
)


def is_gate(page: HtmlPage, new: Reading) -> bool:
    """A page wrongly taken for a wall is never tracked, so one button alone is not enough."""
    links = sum(block.is_link for block in page.all_blocks)
    if not new.lines or links > _MAX_LINKS or story_size(new) > 2 * PARAGRAPH:
        return False
    if page.root.xpath("//article | //table | //pre") or phrases.PRICE.search(new.document.text):
        return False
    if new.document.text.endswith(("?", "？")):
        return False
    forms = [form for form in page.root.iter("form") if not form.xpath(_FIELDS)]
    if any(len(form.xpath(_BUTTONS)) == 2 for form in forms):
        return True  # a choice: to accept or to refuse
    if _is_named_a_gate(page, new):
        return bool(page.root.xpath(f"{_BUTTONS} | //a[@href]"))
    if links > 1:
        return False
    is_posted = any(form.get("method", "").lower() == "post" for form in forms)
    has_choice = sum(block.is_button for block in page.blocks[-2:]) == 2
    return (not links and (is_posted or has_choice)) or _leads_back(page)


def _is_named_a_gate(page: HtmlPage, new: Reading) -> bool:
    """By the class of a box that holds all of the text. A banner over a real page holds none."""
    first = new.headline_position if new.headline_position >= 0 else new.lines[0].position
    return any(
        box.tag not in ("html", "body")
        and box.holds(new.lines[-1].position)
        and phrases.GATE_MARKUP.search(box.classes or "")
        for box in page.blocks[first].box.outwards()
    )


def _leads_back(page: HtmlPage) -> bool:
    """Whether its one link carries the page's own address, to return to."""
    path = unquote(urlsplit(page.url).path)
    queries = (unquote(block.href.partition("?")[2]) for block in page.blocks if block.is_link)
    return len(path) > 1 and any(query.endswith(path) for query in queries)
