"""The rules that label the blocks of a listing: a front page, a section page or an index."""

from recrawl.extraction.blocks import HEADLINE_SIZE, PROSE_SIZE, Block
from recrawl.extraction.furniture import Use
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.reading import Role
from recrawl.extraction.ruletable import Decision, RuleTable
from recrawl.extraction.stamps import is_advert_label, is_live_value, is_stamp, without_figures
from recrawl.parse.words import size

_LEAST_HEADING = 15  # letters; a shorter one names a section
_FRONT_TEASERS = 5  # with fewer, a listing is an index


class Listing:
    """The facts about a listing that its rules ask about."""

    def __init__(self, page: HtmlPage) -> None:
        blocks, self.cards = page.blocks, page.cards
        self.main = set(page.main)
        cards = self.cards.items()
        self.displays = {card for at, card in cards if card.is_display and at in self.main}
        self.headed = {card for at, card in cards if blocks[at].box.heading}
        self.adverts = {card for at, card in cards if is_advert_label(blocks[at].text)}

    def is_in_index(self, block: Block) -> bool:
        """In an index of names or files, unlike a front page, the short lines are the items."""
        is_teaser = self.cards.get(block.index) in self.displays
        return len(self.displays) < _FRONT_TEASERS and not is_teaser

    def leads_away(self, block: Block) -> bool:
        return block.is_link or block.index in self.cards


LISTING = RuleTable[Listing, Block, Role](Decision(Role.ASIDE, "a short line"))
rule = LISTING.rule


def is_item(block: Block) -> bool:
    """Whether a block of a teaser is its headline or summary, and not a label or a stamp."""
    is_worded = bool(block.box.heading) or (_is_wordy(block) and not is_stamp(block.text))
    return is_worded and not is_live_value(block.text)


def _is_wordy(block: Block) -> bool:
    """Unlike a label, or a line of share prices."""
    return size(without_figures(block.text).replace("#", "")) >= HEADLINE_SIZE


@rule("a link in a menu or a margin", Role.FURNITURE)
def _link_around(listing: Listing, block: Block) -> bool:
    return block.index not in listing.main and listing.leads_away(block)


@rule("outside the main part", Role.ASIDE)
def _around(listing: Listing, block: Block) -> bool:
    return block.index not in listing.main


@rule("a clock or a counter", Role.STAMP)
def _live_value(listing: Listing, block: Block) -> bool:
    return is_live_value(block.text)


@rule("a labelled advert", Role.FURNITURE)
def _advert(listing: Listing, block: Block) -> bool:
    return listing.cards.get(block.index) in listing.adverts


@rule("a heading", Role.ITEM)
def _heading(listing: Listing, block: Block) -> bool:
    is_item = block.size >= _LEAST_HEADING or block.index in listing.cards
    return is_item and bool(block.box.heading)


@rule("a teaser's byline or date", Role.STAMP)
def _named_stamp(listing: Listing, block: Block) -> bool:
    is_named = block.box.use is Use.STAMP and block.size < 2 * PROSE_SIZE
    return is_named and (listing.leads_away(block) or not block.text.replace(",", "").isdigit())


@rule("a link in an index", Role.ITEM)
def _index_link(listing: Listing, block: Block) -> bool:
    return block.is_link and listing.is_in_index(block) and not block.box.heading


@rule("a headline with a figure", Role.ITEM)
def _headline_with_figure(listing: Listing, block: Block) -> bool:
    is_sole = listing.leads_away(block) and listing.cards.get(block.index) not in listing.headed
    return is_sole and is_stamp(block.text) and _is_wordy(block)


@rule("a headline or a summary", Role.ITEM)
def _wording(listing: Listing, block: Block) -> bool:
    is_wanted = listing.is_in_index(block) or _is_wordy(block)
    return is_wanted and not block.box.heading and not is_stamp(block.text)


@rule("a teaser's label", Role.STAMP)
def _label(listing: Listing, block: Block) -> bool:
    return listing.leads_away(block)
