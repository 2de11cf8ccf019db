"""The presence rules, in order. The first that applies decides; None says that this is the page."""

import re
from urllib.parse import urlsplit

from recrawl.detect import reasons
from recrawl.detect.presence.gates import is_consent_page, is_gate, is_login_page
from recrawl.detect.presence.loss import FEW_WORDS, PARAGRAPH, story_size
from recrawl.detect.presence.paywall import is_paywall
from recrawl.detect.presence.signals import Signals, says
from recrawl.extraction.blocks import PROSE_SIZE
from recrawl.extraction.crosscheck import has_code
from recrawl.extraction.furniture import is_named
from recrawl.extraction.headline import FRONT_PAGE
from recrawl.extraction.lexicon import pattern
from recrawl.extraction.reading import Role
from recrawl.extraction.ruletable import Decision, RuleTable
from recrawl.extraction.stamps import is_notice
from recrawl.model.document import Kind, Verdict
from recrawl.parse.words import size

Absence = tuple[Verdict, str]

PRESENCE = RuleTable[Signals, Absence | None](Decision(None, "the page"))
rule = PRESENCE.rule

_ABSENT = (Verdict.DROPOUT, "the content is absent")
_NOT_FOUND = (Verdict.NOT_FOUND, "the page says that it was not found")
_FORM = (Verdict.WALL, "a form stands in place of the content")
_ONLY_SCRIPT = (Verdict.WALL, reasons.ONLY_SCRIPT)
_PARKED = (Verdict.WALL, "a parking page stands in place of the site")

_SCRIPT = re.compile(r"<(?:no)?script|http-equiv=.?refresh", re.IGNORECASE)
_ERROR_CODE = re.compile(r"\b404\b")
_SET_OFF_CODE = re.compile(r"(?:^|[(\[]|^\w+ )404 ?(?:$|[-–—:|.!)\]])")  # unlike "404 rescued"
_REFRESH = "//meta[@http-equiv='refresh' or @http-equiv='Refresh']/@content"
_MAX_REST_OF_TITLE = 16  # letters beside "not found"
_MAX_WAY_OUT = 40  # letters in a link such as "Continue"
_OPENING_BLOCKS = 6
_LEAST_ITEMS = 3


def _is_front_page(url: str | None) -> bool:
    return bool(url and FRONT_PAGE.fullmatch(url))


@rule("cut short behind an offer", (Verdict.PAYWALL, "the story is cut short behind an offer"))
def _paywall(seen: Signals) -> object:
    return seen.loss and is_paywall(seen.page, seen.loss)


# Causes that show on the page itself, even at first sight.


@rule(
    "a refresh to the front page",
    (Verdict.NOT_FOUND, "the page sends its readers to the front page"),
)
def _refresh(seen: Signals) -> bool:
    if not seen.gone or _is_front_page(seen.page.url):
        return False
    targets = (
        content.partition("=")[2].strip("'\" ") for content in seen.page.root.xpath(_REFRESH)
    )
    return any(map(_is_front_page, targets))


@rule("only a script", _ONLY_SCRIPT)
def _only_script(seen: Signals) -> object:
    is_bare = not seen.page.all_blocks and _SCRIPT.search(seen.page.html) and not seen.is_picture
    return is_bare and not _challenge(seen)


@rule("a domain for sale", _PARKED)
def _for_sale(seen: Signals) -> bool:
    if not seen.is_unfamiliar or seen.page.is_news:
        return False
    if seen.gone and not seen.gone.has_same_headline:
        return says("parked", [*seen.titles, *(block.text for block in seen.page.blocks)])
    has_article = any(box.tag == "article" for box in seen.headline_boxes)
    return seen.page.is_hub and not has_article and says("parked", seen.titles)


@rule("another site's page about this domain", _PARKED)
def _another_site(seen: Signals) -> bool:
    """In any language: not one block is left, and the new headline is or holds the domain."""
    if not seen.gone or seen.gone.has_same_headline or seen.is_listing or seen.page.is_news:
        return False
    domain = (urlsplit(seen.page.url).hostname or "").removeprefix("www.")
    is_all_new = len(seen.gone.fresh_positions) == len(seen.new.keys)
    return is_all_new and "." in domain and domain in seen.new.headline.casefold()


@rule("a title that says not found", _NOT_FOUND)
def _title_not_found(seen: Signals) -> bool:
    if not seen.may_be_message:
        return False
    found = ((title, pattern("walls", "not_found").search(title)) for title in seen.titles)
    is_said = any(m and len(title) - len(m[0]) <= _MAX_REST_OF_TITLE for title, m in found)
    return is_said and (seen.is_listing or bool(seen.gone) or not _opens_an_essay(seen))


def _opens_an_essay(seen: Signals) -> bool:
    """An error page may go on with suggestions, but only a page about errors opens with prose."""
    position = seen.new.headline_position
    if position < 0 or seen.amount <= PARAGRAPH:
        return seen.amount > PARAGRAPH
    opening = (line for line in seen.new.lines if line.position <= position + _OPENING_BLOCKS)
    return sum(size(line.text) for line in opening if line.role is Role.STORY) > FEW_WORDS


@rule("a message that says not found", _NOT_FOUND)
def _message_not_found(seen: Signals) -> bool:
    return says("not_found", seen.message if seen.gone else seen.message[:2])


@rule("a title that names a server error", (Verdict.DROPOUT, "the page reports a server error"))
def _server_error(seen: Signals) -> bool:
    return seen.may_be_wall and seen.amount <= FEW_WORDS and says("server_error", seen.titles)


@rule("a template named not found", _NOT_FOUND)
def _named_not_found(seen: Signals) -> object:
    return seen.message and any(is_named(box.classes, "not_found") for box in seen.headline_boxes)


@rule("a title with the code 404", _NOT_FOUND)
def _coded_not_found(seen: Signals) -> object:
    is_coded = seen.message and any(map(_SET_OFF_CODE.search, seen.titles))
    return is_coded and not seen.page.root.xpath("//article")


@rule("a challenge", (Verdict.WALL, reasons.CHALLENGE))
def _challenge(seen: Signals) -> bool:
    if not seen.may_be_wall or seen.amount > PARAGRAPH:
        return False
    is_titled = any(map(pattern("walls", "challenge").fullmatch, seen.titles))
    return (
        is_titled or says("challenge", seen.message) or says("challenge_markup", [seen.page.html])
    )


@rule("a request to turn scripts on", _ONLY_SCRIPT)
def _wants_scripts(seen: Signals) -> bool:
    return seen.may_be_wall and seen.amount <= PARAGRAPH and says("scripts_wanted", seen.message)


@rule("a login form", (Verdict.WALL, "a login form"))
def _login(seen: Signals) -> object:
    return seen.message and is_login_page(seen.page, seen.new)


@rule("a consent page", (Verdict.WALL, "a consent page"))
def _consent(seen: Signals) -> bool:
    return seen.may_be_wall and is_consent_page(seen.page, seen.new, seen.gone)


@rule("the shape of a gate", _FORM)
def _gate(seen: Signals) -> object:
    is_open = seen.may_be_wall and not seen.is_listing and (not seen.loss or seen.gone)
    return is_open and is_gate(seen.page, seen.new)


# The user's selector.


@rule("a selector that stopped matching", (Verdict.DROPOUT, "the selector matches nothing"))
def _selector_broke(seen: Signals) -> object:
    return seen.old and seen.old.selected and not seen.new.selected


@rule("a selected element on the same page", None)
def _selected(seen: Signals) -> bool:
    """It may be empty, as a list of vacancies is when the last one goes."""
    is_same_page = not seen.loss or seen.loss.has_same_headline
    return seen.new.selected and is_same_page and not says("failure", seen.brief_words)


# The old text is gone: what stands in its place?


@rule("a notice in the story's place", None)
def _retraction(seen: Signals) -> bool:
    return any(is_notice(block.text) for block in seen.stand_ins if not block.is_link)


@rule("not found, in the story's place", _NOT_FOUND)
def _stand_in_not_found(seen: Signals) -> bool:
    return says("not_found", seen.brief_words)


@rule("a button in the story's place", _FORM)
def _stand_in_button(seen: Signals) -> object:
    is_another_page = seen.gone and not seen.gone.has_same_headline
    return is_another_page and any(block.is_button for block in seen.brief_stand_ins)


@rule("an apology in the story's place", _ABSENT)
def _stand_in_failure(seen: Signals) -> bool:
    return says("failure", seen.brief_words)


def _way_out(seen: Signals) -> str:
    """The target of the one short link that ends a message under another headline, if any."""
    gone = seen.gone
    if not gone or not seen.brief_words or seen.is_listing or gone.has_same_headline:
        return ""
    last = seen.stand_ins[-1]
    is_less = gone.old.document.kind is Kind.LISTING or 3 * gone.fresh_size < story_size(gone.old)
    is_short_link = last.is_link and last.size <= _MAX_WAY_OUT
    return last.href if is_less and is_short_link and seen.new.headline_position >= 0 else ""


@rule("a message and a link home", (Verdict.NOT_FOUND, "only a link to the front page is left"))
def _link_home(seen: Signals) -> bool:
    return _is_front_page(_way_out(seen)) and not _is_front_page(seen.page.url)


@rule(
    "a message and a link", (Verdict.WALL, "a few words and a link stand in place of the content")
)
def _link_onward(seen: Signals) -> object:
    return _way_out(seen)


@rule("the front page in its place", (Verdict.NOT_FOUND, "the front page stands in its place"))
def _front_page(seen: Signals) -> bool:
    if not seen.gone or not _is_front_page(seen.new.document.canonical_url):
        return False
    return not any(map(_is_front_page, (seen.gone.old.document.canonical_url, seen.page.url)))


@rule("404 in a new title", _NOT_FOUND)
def _new_title_with_code(seen: Signals) -> object:
    gone = seen.gone
    if not gone or gone.has_same_headline or (not seen.is_listing and gone.fresh_size > PARAGRAPH):
        return False
    return _ERROR_CODE.search(f"{seen.page.head.title} {seen.new.document.title}")


@rule("a listing of new items", None)
def _new_listing(seen: Signals) -> bool:
    gone = seen.gone
    if not gone or not seen.is_listing or not gone.fresh_lines:
        return False
    is_another_page = len(gone.fresh_lines) >= _LEAST_ITEMS and not gone.has_same_headline
    return gone.old.document.kind is Kind.LISTING or is_another_page


@rule("only teasers are left", _ABSENT)
def _only_teasers(seen: Signals) -> object:
    return seen.gone and seen.is_listing


@rule(
    "a holding page in a listing's place",
    (Verdict.DROPOUT, "a holding page stands in place of the site"),
)
def _holding_page(seen: Signals) -> bool:
    """Such as a web server's default page: a short text, with not even the site's menu left."""
    if not seen.gone or seen.gone.old.document.kind is not Kind.LISTING:
        return False
    return seen.amount <= 2 * PARAGRAPH and len(seen.gone.fresh_positions) == len(seen.new.keys)


@rule("another real text", None)
def _another_text(seen: Signals) -> object:
    gone = seen.gone
    return gone and gone.fresh_size >= min(story_size(gone.old) / 2, 2 * PARAGRAPH)


@rule("next to nothing in the story's place", _ABSENT)
def _nothing_instead(seen: Signals) -> object:
    """Under the same headline even one sentence is the story's new text."""
    gone = seen.gone
    return gone and gone.fresh_size < (PROSE_SIZE if gone.has_same_headline else FEW_WORDS)


@rule("menus, and scripts to fill the rest", (Verdict.DROPOUT, reasons.EMPTY_SHELL))
def _empty_shell(seen: Signals) -> object:
    return _nothing_at_all(seen) and has_code(seen.page)


@rule("neither text nor headline", (Verdict.DROPOUT, "nothing could be extracted"))
def _nothing_at_all(seen: Signals) -> bool:
    return not seen.new.lines and seen.new.headline_position < 0 and not seen.is_picture
