"""Give each block of a page one label: its role, and the named rule that decided it.

There is a table of rules for each shape of page. Extraction, the shortcut and `show --why` all read
the same labels, so they cannot disagree.
"""

from collections.abc import Callable
from functools import partial

from recrawl.extraction.blocks import Block
from recrawl.extraction.labels.bare import BARE, Bare
from recrawl.extraction.labels.listing import LISTING, Listing
from recrawl.extraction.labels.story import STORY
from recrawl.extraction.layout import StoryPlace
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.reading import Role
from recrawl.extraction.ruletable import Decision
from recrawl.model.document import Kind

Label = Decision[Role]
Labeller = Callable[[Block], Label]

_HEADLINE = Decision(Role.HEADLINE, "the headline")
_SELECTED = Decision(Role.STORY, "chosen by `select`")


def labeller(page: HtmlPage, kind: Kind, anchors: tuple[int, ...]) -> Labeller:
    """A function that labels any block of the page. `anchors` locate an article's story."""
    decide: Labeller
    if page.applied.selected:
        decide = _selected
    elif kind is Kind.LISTING:
        decide = partial(LISTING.decide, Listing(page))
    elif anchors:
        decide = partial(STORY.decide, StoryPlace(page, anchors))
    else:
        decide = partial(BARE.decide, Bare(page))
    box = page.headline.box
    headline = range(box.start, box.end) if box else range(0)
    return lambda block: _HEADLINE if block.index in headline else decide(block)


def _selected(_: Block) -> Label:
    return _SELECTED
