"""The rules that label the blocks of a page without prose, such as a table, a price or a status."""

from recrawl.extraction.blocks import Block
from recrawl.extraction.furniture import Use
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.prose import is_count, is_structured
from recrawl.extraction.reading import Role
from recrawl.extraction.ruletable import Decision, RuleTable
from recrawl.extraction.stamps import is_live_value


class Bare:
    """The facts about a page without prose that its rules ask about."""

    def __init__(self, page: HtmlPage) -> None:
        self.page = page
        self._has_main = any(block.box.in_main for block in page.blocks)
        box = page.headline.box
        self._start = box.end if box and box.end < len(page.blocks) else 0

    def is_beside(self, block: Block) -> bool:
        """Whether the block is outside <main>, above the headline, or marked as furniture."""
        is_inside = block.box.in_main if self._has_main else block.index >= self._start
        use = block.box.use_beside(self.page.headline.position)
        is_fact = use is Use.STAMP and not self.page.is_news and is_count(block)
        return not is_inside or (bool(use) and not is_fact)


BARE = RuleTable[Bare, Block, Role](Decision(Role.STORY, "on a page without prose"))
rule = BARE.rule


@rule("a menu, a teaser or a comment", Role.FURNITURE)
def _furniture(bare: Bare, block: Block) -> bool:
    card = bare.page.cards.get(block.index)
    if (card and card.is_display) or block.index in bare.page.comments:
        return True
    return block.is_link and bare.is_beside(block)


@rule("outside the main part", Role.ASIDE)
def _beside(bare: Bare, block: Block) -> bool:
    return bare.is_beside(block)


@rule("a clock or a counter", Role.STAMP)
def _live_value(bare: Bare, block: Block) -> bool:
    return not is_structured(block) and is_live_value(block.text)


@rule("a link on a line of its own", Role.LINK)
def _link(bare: Bare, block: Block) -> bool:
    return block.is_link
