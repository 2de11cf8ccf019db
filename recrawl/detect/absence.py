"""Recognise a 200 that is not the page: a wall, an error, or a page without its content.

With an earlier version to go by, the main sign is the same in every language: its text is gone,
and little has taken its place. Phrases then only name the cause.
"""

import re

from recrawl.detect import phrases
from recrawl.detect.gates import is_gate
from recrawl.detect.loss import FEW_WORDS, PARAGRAPH, Loss, story_size
from recrawl.detect.paywall import is_paywall
from recrawl.extraction.blocks import Block
from recrawl.extraction.headline import title_ends
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.reading import Reading, Role
from recrawl.extraction.stamps import is_notice
from recrawl.model.document import Kind, Verdict
from recrawl.parse.words import size

Absence = tuple[Verdict, str]

_ABSENT = (Verdict.DROPOUT, "the content is absent")
_NOT_FOUND = (Verdict.NOT_FOUND, "the page says that it was not found")
_FORM = (Verdict.WALL, "a form stands in place of the content")
_LONGEST_WALL = 3500
_SCRIPT = re.compile(r"<(?:no)?script|http-equiv=.?refresh", re.IGNORECASE)
_ERROR_CODE = re.compile(r"\b404\b")
_SET_OFF_CODE = re.compile(r"(?:^|[(\[]|^\w+ )404 ?(?:$|[-–—:|.!)\]])")  # unlike "404 rescued"
_FRONT_PAGE = re.compile(r"\w+://[^/]+/?")
_PASSWORD = (
    "//input[@type='password'][not(ancestor::*[self::nav or self::header or self::footer"
    " or self::aside or self::dialog or @hidden or @role='dialog' or @aria-hidden='true'"
    " or contains(@class, 'modal') or contains(@class, 'dropdown') or contains(@class, 'popup')])]"
)


def find_absence(page: HtmlPage, new: Reading, old: Reading | None) -> Absence | None:
    """None if this is the page."""
    loss = Loss(old, new) if old and old.lines else None
    if loss and is_paywall(page, loss):
        return Verdict.PAYWALL, "the story is cut short behind an offer"
    if (not loss or loss.share_left < 0.3) and (cause := _named_cause(page, new, loss)):
        return cause
    if old and old.selected and not new.selected:
        return Verdict.DROPOUT, "the selector matches nothing"
    if loss and loss.is_total:
        return _unnamed_cause(page, loss)
    if not new.lines and new.headline_position < 0 and not _is_a_picture(page):
        return Verdict.DROPOUT, "nothing could be extracted"
    return None


def _named_cause(page: HtmlPage, new: Reading, loss: Loss | None) -> Absence | None:
    """The causes that show on the page itself, even at first sight."""
    if loss and loss.is_total and _refreshes_to_front_page(page):
        return Verdict.NOT_FOUND, "the page sends its readers to the front page"
    if not page.all_blocks and _SCRIPT.search(page.html) and not _is_a_picture(page):
        return Verdict.WALL, "the page holds only a script"
    is_gone, amount = bool(loss and loss.is_total), story_size(new)
    is_listing = new.document.kind is Kind.LISTING
    is_declared = page.metadata.is_dated_article or (not loss and _is_set_as_story(page, new))
    if not is_listing and (amount > _LONGEST_WALL or (is_declared and new.lines and not is_gone)):
        return None
    titles = [new.headline] if new.headline_position >= 0 else []
    titles += title_ends(page.head.title) or [page.head.title]
    if any(map(_says_not_found, titles)) and (is_listing or is_gone or not _opens_an_essay(new)):
        return _NOT_FOUND
    if is_listing and amount > FEW_WORDS:
        return None
    said = [] if is_listing else _brief_message(page, new, PARAGRAPH if is_gone else FEW_WORDS)
    if any(map(phrases.NOT_FOUND.search, said if is_gone else said[:2])):
        return _NOT_FOUND
    if amount <= FEW_WORDS and any(map(phrases.SERVER_ERROR.search, titles)):
        return Verdict.DROPOUT, "the page reports a server error"
    if said and _is_marked_not_found(page, titles):
        return _NOT_FOUND
    if amount <= PARAGRAPH and (
        any(map(phrases.CHALLENGE.fullmatch, titles))
        or any(map(phrases.CHALLENGE.search, said))
        or phrases.CHALLENGE_MARKUP.search(page.html)
    ):
        return Verdict.WALL, "a challenge to prove that a person is reading"
    if said and _is_login(page, new):
        return Verdict.WALL, "a login form"
    if _is_consent(page, new, loss):
        return Verdict.WALL, "a consent page"
    return _FORM if (not loss or is_gone) and not is_listing and is_gate(page, new) else None


def _is_set_as_story(page: HtmlPage, new: Reading) -> bool:
    """A headline and a paragraph or more in an <article> that has nothing to press."""
    boxes = page.headline.box.outwards() if page.headline.box else ()
    article = next((box for box in boxes if box.tag == "article"), None)
    if not article or phrases.NOT_FOUND_MARKUP.search(article.classes or ""):
        return False
    inside = [line.text for line in new.lines if article.holds(line.position)]
    blocks = page.blocks[article.start : article.end]
    return (
        sum(map(size, inside)) > FEW_WORDS
        and not any(block.is_button or block.is_link for block in blocks)
        and not any(map(phrases.NOT_FOUND.search, inside[:1]))
    )


def _is_marked_not_found(page: HtmlPage, titles: list[str]) -> bool:
    """In any language: by the code in its title, or by the name of its template."""
    boxes = page.headline.box.outwards() if page.headline.box else ()
    if any(phrases.NOT_FOUND_MARKUP.search(box.classes or "") for box in boxes):
        return True
    return any(map(_SET_OFF_CODE.search, titles)) and not page.root.xpath("//article")


def _refreshes_to_front_page(page: HtmlPage) -> bool:
    contents = page.root.xpath("//meta[@http-equiv='refresh' or @http-equiv='Refresh']/@content")
    targets = (content.partition("=")[2].strip("'\" ") for content in contents)
    return not _is_front_page(page.url) and any(map(_leads_home, targets))


def _leads_home(href: str) -> bool:
    return href == "/" or _is_front_page(href)


def _brief_message(page: HtmlPage, new: Reading, limit: int) -> list[str]:
    """The page's lines, if they are so few that a phrase in them is what the page is about."""
    texts = [line.text for line in new.lines] or [block.text for block in page.all_blocks]
    return texts if sum(map(size, texts)) <= limit and not any(map(is_notice, texts)) else []


def _says_not_found(title: str) -> bool:
    """The phrase is most of the title, not a part of a headline."""
    found = phrases.NOT_FOUND.search(title)
    return bool(found and len(title) - len(found[0]) <= 16)


def _opens_an_essay(new: Reading) -> bool:
    """An error page may go on with suggestions, but only a page about errors opens with prose."""
    if new.headline_position < 0 or story_size(new) <= PARAGRAPH:
        return story_size(new) > PARAGRAPH
    opening = (line for line in new.lines if line.position <= new.headline_position + 6)
    return sum(size(line.text) for line in opening if line.role is Role.STORY) > FEW_WORDS


def _is_login(page: HtmlPage, new: Reading) -> bool:
    """A password field in the open, on a page with little else. Many sites hide one everywhere."""
    links = sum(block.is_link for block in page.all_blocks)
    return (links <= 30 or not new.lines) and bool(page.root.xpath(_PASSWORD))


def _is_consent(page: HtmlPage, new: Reading, loss: Loss | None) -> bool:
    """The text itself, and not a banner laid over it, is about consent and ends in a choice."""
    blocks = page.blocks
    text = f"{new.headline}\n{new.document.text}"
    if loss and loss.is_total:
        if loss.has_same_headline and not loss.stand_ins:
            return False
        text = "\n".join(blocks[index].text for index in loss.fresh_positions)
    elif not new.lines and (new.headline_position < 0 or len(blocks) < 30):
        text = "\n".join(block.text for block in blocks)
    elif new.lines:
        centre = new.lines[len(new.lines) // 2].position
        near = blocks[new.lines[0].position : new.lines[-1].position + 4]
        blocks = [block for block in near if not _is_in_banner(block, centre)]
    if sum(bool(topic.search(text)) for topic in phrases.CONSENT_TOPICS) < 2:
        return False
    labels = [block.text for block in blocks if block.is_button or block.is_link]
    labels += page.root.xpath("//input[@type='submit' or @type='button']/@value")
    return any(len(label) <= 40 and phrases.ACCEPT.search(label) for label in labels)


def _is_in_banner(block: Block, centre: int) -> bool:
    """In a marked box that has words of its own, unlike a bare row of buttons."""
    marks = block.box.marks_beside(centre)
    return any(mark.tag not in ("form", "button") and mark.end - mark.start > 1 for mark in marks)


def _unnamed_cause(page: HtmlPage, loss: Loss) -> Absence | None:
    """The old text is gone. None if a real text has taken its place."""
    old, new, fresh = loss.old.document, loss.new.document, loss.fresh_lines
    standing = [page.blocks[index] for index in loss.stand_ins]
    said = [block.text for block in standing if not block.is_link]
    is_brief = sum(block.size for block in standing) <= PARAGRAPH
    if any(map(is_notice, said)):
        return None
    if is_brief and any(map(phrases.NOT_FOUND.search, said)):
        return _NOT_FOUND
    if is_brief and not loss.has_same_headline and any(block.is_button for block in standing):
        return _FORM
    if is_brief and any(map(phrases.FAILURE.search, said)):
        return _ABSENT
    if is_brief and said and _ends_in_a_way_out(loss, standing[-1]):
        if _leads_home(standing[-1].href) and not _is_front_page(page.url):
            return Verdict.NOT_FOUND, "only a link to the front page is left"
        return Verdict.WALL, "a few words and a link stand in place of the content"
    if _is_front_page(new.canonical_url) and not (
        _is_front_page(old.canonical_url) or _is_front_page(page.url)
    ):
        return Verdict.NOT_FOUND, "the front page stands in its place"
    has_code = not loss.has_same_headline and _ERROR_CODE.search(f"{page.head.title} {new.title}")
    if has_code and (new.kind is Kind.LISTING or loss.fresh_size <= PARAGRAPH):
        return _NOT_FOUND
    if new.kind is Kind.LISTING:
        is_real = old.kind is Kind.LISTING or (len(fresh) >= 3 and not loss.has_same_headline)
        return None if fresh and is_real else _ABSENT
    if loss.fresh_size >= min(story_size(loss.old) / 2, 2 * PARAGRAPH):
        return None
    if not loss.has_same_headline and _has_new_button(page, loss):
        return _FORM
    # Under the same headline even one sentence is the story's new text.
    return _ABSENT if loss.fresh_size < (60 if loss.has_same_headline else FEW_WORDS) else None


def _ends_in_a_way_out(loss: Loss, last: Block) -> bool:
    """In any language: another headline, a message in place of the content, and one short link."""
    was_listing = loss.old.document.kind is Kind.LISTING
    return (
        loss.new.document.kind is Kind.ARTICLE
        and loss.new.headline_position >= 0
        and not loss.has_same_headline
        and (was_listing or 3 * loss.fresh_size < story_size(loss.old))
        and last.is_link
        and last.size <= 40
    )


def _is_front_page(url: str | None) -> bool:
    return bool(url and _FRONT_PAGE.fullmatch(url))


def _has_new_button(page: HtmlPage, loss: Loss) -> bool:
    if any(page.blocks[index].is_button for index in loss.fresh_positions):
        return True
    # A search form, as on many error pages, is sent by GET.
    posted = "//form[@method='post' or @method='POST']//input[@type='submit']"
    return len(page.blocks) < 20 and bool(page.root.xpath(posted))


def _is_a_picture(page: HtmlPage) -> bool:
    """A real page may have no words: a comic strip, a scan, a frameset."""
    if page.root.xpath("//frame | //main//img | //article//img"):
        return True
    return not page.blocks and bool(page.root.xpath("//img[not(@width='1')] | //video"))
