"""What the presence rules may ask about a page, each worked out at most once."""

from functools import cached_property

from recrawl.detect.presence.loss import FEW_WORDS, PARAGRAPH, ContentLoss, story_size
from recrawl.extraction.blocks import Block, Box
from recrawl.extraction.furniture import is_named
from recrawl.extraction.headline import title_ends
from recrawl.extraction.lexicon import pattern
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.prose import total_size
from recrawl.extraction.reading import Reading
from recrawl.extraction.stamps import is_notice
from recrawl.links.onward import has_own_frame
from recrawl.model.document import Kind
from recrawl.parse.words import size

_LONGEST_WALL = 3500  # letters
_LITTLE_LEFT = 0.3  # of the old story


def says(phrase: str, texts: list[str]) -> bool:
    """Whether any of the texts holds a phrase of that list in lexicon/walls.toml."""
    return any(map(pattern("walls", phrase).search, texts))


class Signals:
    def __init__(self, page: HtmlPage, new: Reading, old: Reading | None) -> None:
        self.page, self.new, self.old = page, new, old
        self.loss = ContentLoss(old, new) if old and old.lines else None
        self.is_listing = new.document.kind is Kind.LISTING

    @cached_property
    def amount(self) -> int:
        """The size of the page's content, in letters."""
        return story_size(self.new)

    @cached_property
    def gone(self) -> ContentLoss | None:
        """The loss, if next to nothing of the old content is left."""
        return self.loss if self.loss and self.loss.is_total else None

    @cached_property
    def is_unfamiliar(self) -> bool:
        """Whether the page is seen for the first time, or has little of its old content."""
        return not self.loss or self.loss.share_left < _LITTLE_LEFT

    @cached_property
    def may_be_message(self) -> bool:
        """Whether the page is unfamiliar, and neither too long for a message nor set as a story."""
        if not self.is_unfamiliar or self.is_listing:
            return self.is_unfamiliar
        is_story = self.page.metadata.is_dated_article or (
            not self.loss and self._is_set_as_story()
        )
        return self.amount <= _LONGEST_WALL and not (is_story and self.new.lines and not self.gone)

    @cached_property
    def may_be_wall(self) -> bool:
        """The same, and not a listing of any length."""
        return self.may_be_message and not (self.is_listing and self.amount > FEW_WORDS)

    @cached_property
    def titles(self) -> list[str]:
        """The headline, and the ends of the <title>."""
        shown = [self.new.headline] if self.new.headline_position >= 0 else []
        return [*shown, *(title_ends(self.page.head.title) or [self.page.head.title])]

    @cached_property
    def message(self) -> list[str]:
        """The page's lines, if they are so few that a phrase in them is what the page is about."""
        if self.is_listing or not self.may_be_message:
            return []
        texts = [line.text for line in self.new.lines] or [b.text for b in self.page.all_blocks]
        is_brief = sum(map(size, texts)) <= (PARAGRAPH if self.gone else FEW_WORDS)
        return texts if is_brief and not any(map(is_notice, texts)) else []

    @cached_property
    def stand_ins(self) -> list[Block]:
        """The new blocks that are where the story was, if that is gone."""
        return [self.page.blocks[index] for index in self.gone.stand_ins] if self.gone else []

    @cached_property
    def brief_stand_ins(self) -> list[Block]:
        return self.stand_ins if total_size(self.stand_ins) <= PARAGRAPH else []

    @cached_property
    def brief_words(self) -> list[str]:
        """What those say, apart from their links."""
        return [block.text for block in self.brief_stand_ins if not block.is_link]

    @cached_property
    def headline_boxes(self) -> list[Box]:
        box = self.page.headline.box
        return list(box.outwards()) if box else []

    @cached_property
    def is_picture(self) -> bool:
        """A real page may have no words: a comic strip, a scan, a frameset."""
        root = self.page.root
        if root.xpath("//frame | //main//img | //article//img"):
            return True
        return not self.page.blocks and (
            bool(root.xpath("//img[not(@width='1')] | //video"))
            or has_own_frame(self.page.html, self.page.url)
        )

    def _is_set_as_story(self) -> bool:
        """A headline and a paragraph or more in an <article> that has nothing to press."""
        article = next((box for box in self.headline_boxes if box.tag == "article"), None)
        if not article or is_named(article.classes, "not_found"):
            return False
        inside = [line.text for line in self.new.lines if article.holds(line.position)]
        blocks = self.page.blocks[article.start : article.end]
        return (
            sum(map(size, inside)) > FEW_WORDS
            and not any(block.is_button or block.is_link for block in blocks)
            and not says("not_found", inside[:1])
        )
