"""Recognise a story that has been cut short behind an offer."""

from recrawl.detect.presence.loss import MOST, PARAGRAPH, ContentLoss, story_size
from recrawl.detect.presence.signals import says
from recrawl.extraction.furniture import Use
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.stamps import is_notice, is_stamp
from recrawl.model.document import Kind

_OFFER_BLOCKS = 8  # how far after the cut the offer may start
# Sizes, in letters.
_OPENING_LETTERS = 40
_LONGEST_OFFER = 1500
_MAX_PRICE_LINE = 150
_MAX_CONTROL = 40
# The most that may be left of the story, where the signs of an offer are weak.
_LEFT_BEFORE_A_BOX = 0.4
_LEFT_IF_DECLARED = 0.5


def is_paywall(page: HtmlPage, loss: ContentLoss) -> bool:
    """The story's opening or its headline is left, the rest is not, and an offer follows."""
    amount = story_size(loss.old)
    if loss.old.document.kind is not Kind.ARTICLE or amount < PARAGRAPH or loss.share_left >= MOST:
        return False
    if any(is_notice(line.text) for line in loss.fresh_lines):
        return False
    if loss.new.document.kind is Kind.ARTICLE and loss.fresh_size > max(
        PARAGRAPH, min(amount / 3, _LONGEST_OFFER)
    ):
        return False
    positions = [loss.position_of(line) for line in loss.story]
    kept = next((n for n, position in enumerate(positions) if position is None), len(positions))
    rest = list(zip(loss.story[kept:], positions[kept:], strict=True))
    if 4 * sum(len(line.text) for line, at in rest if at is not None) > sum(
        len(line.text) for line, _ in rest
    ):
        return False
    cut = _end_of_opening(page, loss, kept)
    has_opening = cut is not None
    if cut is None:
        lead = _lead_positions(loss)
        is_retitled = bool(lead) and not says("not_found", [loss.new.headline])
        if loss.new.headline_position < 0 or not (loss.has_same_headline or is_retitled):
            return False
        cut = max([loss.new.headline_position, *lead])
    following = [index for index in loss.fresh_positions if cut < index <= cut + _OFFER_BLOCKS]
    if any(_is_offer(page, index, cut, has_opening) for index in following):
        return True
    if (
        has_opening
        and loss.share_left < _LEFT_BEFORE_A_BOX
        and _is_boxed_message(page, cut, following)
    ):
        return True
    # The offer itself is often left to a script.
    is_declared = page.metadata.is_locked or says("offer_markup", [page.html])
    return is_declared and loss.share_left < _LEFT_IF_DECLARED and (has_opening or bool(following))


def _end_of_opening(page: HtmlPage, loss: ContentLoss, kept: int) -> int | None:
    """Where the story stops on the new page, perhaps in the middle of a paragraph."""
    start = loss.story[min(kept, len(loss.story) - 1)].text[:_OPENING_LETTERS]
    for index in loss.fresh_positions:
        if page.blocks[index].text.startswith(start):
            return index
    return loss.position_of(loss.story[kept - 1]) if kept else None


def _lead_positions(loss: ContentLoss) -> list[int]:
    """Where the standfirst and captions that came before the story are now."""
    lead = (line for line in loss.old.lines if line.position < loss.story[0].position)
    return [position for line in lead if (position := loss.position_of(line)) is not None]


def _is_boxed_message(page: HtmlPage, cut: int, following: list[int]) -> bool:
    """In any language: right after the cut, new words that are not set like the story's."""
    if cut + 1 not in following or cut + 1 in page.cards:
        return False
    block, story = page.blocks[cut + 1], page.blocks[cut].box
    is_text = block.box.parent is story.parent and block.box.tag not in ("div", "form", "aside")
    return (
        not is_text
        and block.box.tag not in ("li", "td", "th")
        and block.box.use_beside(cut) in (Use.NONE, Use.MARGIN)
        and not is_stamp(block.text)
    )


def _is_offer(page: HtmlPage, index: int, cut: int, has_opening: bool) -> bool:
    block = page.blocks[index]
    if says("offer", [block.text]):
        return True
    if index in page.cards and page.cards[index].is_display:
        return False
    if block.size < _MAX_PRICE_LINE and says("price", [block.text]) and not block.is_link:
        return True
    # In any language: something new to press, just where the story stops.
    is_short_link = bool(block.href) and block.linked_size <= _MAX_CONTROL
    is_control = block.is_button or (is_short_link and block.box.use_beside(cut) < Use.TEASER)
    return has_opening and is_control
