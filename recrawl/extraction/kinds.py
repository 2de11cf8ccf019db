"""Tell an article from a listing."""

from recrawl.extraction.blocks import HEADLINE_SIZE
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.prose import total_size
from recrawl.extraction.teasers import is_blog_roll, is_listing, opens_with_prose
from recrawl.model.document import Kind
from recrawl.parse.words import size

_LEAST_TEASERS_ABOVE = 6


def kind_of(page: HtmlPage) -> Kind:
    blocks, cards, box, metadata = page.blocks, page.cards, page.headline.box, page.metadata
    following = [index for index in page.main if not box or index >= box.end]
    is_story = box and metadata.is_dated_article and opens_with_prose(blocks, following, cards)
    if metadata.is_live_blog or is_story or page.supplied.paragraphs:
        return Kind.ARTICLE
    listing = (
        is_listing(blocks, following, cards, metadata.is_article)
        or (not metadata.is_article and is_blog_roll(blocks, following))
        or _is_named_below_teasers(page)
    )
    return Kind.LISTING if listing else Kind.ARTICLE


def _is_named_below_teasers(page: HtmlPage) -> bool:
    """A section page may put its name, and some prose about itself, below all of its teasers."""
    if page.is_news or (size(page.headline.text) >= HEADLINE_SIZE and not page.is_hub):
        return False
    cards, position = page.cards, page.headline.position
    above = [at for at in page.main if at < position and at in cards and cards[at].is_display]
    teasers = total_size(page.blocks[index] for index in above)
    prose = total_size(block for block in page.own_prose if block.index > position)
    return len({cards[index] for index in above}) >= _LEAST_TEASERS_ABOVE and teasers > prose
