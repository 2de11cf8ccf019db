"""Recognise a wall by its shape: a little text, and then a way through."""

from urllib.parse import unquote, urlsplit

from recrawl.detect.presence.loss import PARAGRAPH, ContentLoss, story_size
from recrawl.detect.presence.signals import says
from recrawl.extraction.blocks import Block
from recrawl.extraction.furniture import is_named
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.reading import Reading
from recrawl.extraction.stamps import speaks_of_consent

_MAX_LINKS = 6  # a wall has no menu, or next to none
_SMALL_PAGE = 30  # blocks
_CHOICE_BLOCKS = 4  # how far below a consent text its buttons may stand
_MAX_LABEL = 40  # letters on a button
_PASSWORD = (
    "//input[@type='password'][not(ancestor::*[self::nav or self::header or self::footer"
    " or self::aside or self::dialog or @hidden or @role='dialog' or @aria-hidden='true'"
    " or contains(@class, 'modal') or contains(@class, 'dropdown') or contains(@class, 'popup')])]"
)
_BUTTONS = ".//button | .//input[@type='submit']"
_FIELDS = (
    ".//input[not(@type='hidden' or @type='submit' or @type='checkbox' or @type='radio')]"
    " | .//*[self::p or self::legend][contains(., '?')]"  # "Was this helpful?"
)


def is_gate(page: HtmlPage, new: Reading) -> bool:
    """Whether the page is a short text with no menu and only a way through, in any language.

    A page wrongly taken for a wall is never tracked, so one button alone is not enough.
    """
    links = sum(block.is_link for block in page.all_blocks)
    if not new.lines or links > _MAX_LINKS or story_size(new) > 2 * PARAGRAPH:
        return False
    if page.root.xpath("//article | //table | //pre") or says("price", [new.document.text]):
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
        and is_named(box.classes, "gate")
        for box in page.blocks[first].box.outwards()
    )


def _leads_back(page: HtmlPage) -> bool:
    """Whether its one link carries the page's own address, to return to."""
    path = unquote(urlsplit(page.url).path)
    queries = (unquote(block.href.partition("?")[2]) for block in page.blocks if block.is_link)
    return len(path) > 1 and any(query.endswith(path) for query in queries)


def is_login_page(page: HtmlPage, new: Reading) -> bool:
    """A password field in the open, on a page with little else. Many sites hide one everywhere."""
    links = sum(block.is_link for block in page.all_blocks)
    return (links <= _SMALL_PAGE or not new.lines) and bool(page.root.xpath(_PASSWORD))


def is_consent_page(page: HtmlPage, new: Reading, gone: ContentLoss | None) -> bool:
    """The text itself, and not a banner laid over it, is about consent and ends in a choice."""
    blocks = page.blocks
    text = f"{new.headline}\n{new.document.text}"
    if gone:
        if gone.has_same_headline and not gone.stand_ins:
            return False
        text = "\n".join(blocks[index].text for index in gone.fresh_positions)
    elif not new.lines and (new.headline_position < 0 or len(blocks) < _SMALL_PAGE):
        text = "\n".join(block.text for block in blocks)
    elif new.lines:
        centre = new.lines[len(new.lines) // 2].position
        near = blocks[new.lines[0].position : new.lines[-1].position + _CHOICE_BLOCKS]
        blocks = [block for block in near if not _is_in_banner(block, centre)]
    if not speaks_of_consent(text):
        return False
    labels = [block.text for block in blocks if block.is_button or block.is_link]
    labels += page.root.xpath("//input[@type='submit' or @type='button']/@value")
    return says("accept", [label for label in labels if len(label) <= _MAX_LABEL])


def _is_in_banner(block: Block, centre: int) -> bool:
    """In a marked box that has words of its own, unlike a bare row of buttons."""
    marks = block.box.marks_beside(centre)
    return any(mark.tag not in ("form", "button") and mark.end - mark.start > 1 for mark in marks)
