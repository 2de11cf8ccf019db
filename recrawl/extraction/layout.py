"""The shape of a page's story: the facts that the rules in `labels/` ask about."""

from collections import Counter, defaultdict
from functools import cached_property
from itertools import islice

from recrawl.extraction.blocks import BODY_SIZE, HEADLINE_SIZE, Block, Box, Style
from recrawl.extraction.furniture import Use
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.prose import (
    is_count,
    is_entry,
    is_pointer,
    is_prose,
    is_structured,
    may_be_dateline,
    total_size,
)
from recrawl.extraction.stamps import is_stamp, without_figures
from recrawl.parse.words import words_of

_MENU_LINKS = 4  # short links in a row that make a menu
_ZONE_SHARE = 0.9  # of the anchors' text
_RUNNING_SHARE = 0.2  # of that text, for a style to be the story's own
_SIBLING_DEPTH = 4
_LEAST_POSTS = 3
_LEAST_TEASERS = 4
_TEASERS_ON_A_HUB = 12  # on a page that calls itself a dated story
_TEASER_SHARE = 0.3  # of the size of the prose, for a page to be watched for its teasers too
_NOT_A_ZONE = ("p", "li", "ul", "ol", "td", "dd", "dl")


class StoryPlace:
    """Where the story lies: a zone of the page, and within it a run of like paragraphs."""

    def __init__(self, page: HtmlPage, anchors: tuple[int, ...]) -> None:
        self.page, blocks, headline = page, page.blocks, page.headline.box
        found = [blocks[index] for index in anchors]
        self.centre = _middle_of(found)
        self._wrappers = blocks[self.centre].box.wrappers()
        self._overruled = _marks_over_prose(found)
        self._uses: dict[Block, Use] = {}
        found = [block for block in found if self.use(block) <= Use.STAMP]
        self.anchors = {block.index for block in found}
        zone = _find_zone(blocks, found, self.centre)
        inside = [block for block in found if zone.holds(block.index)]
        # A news story is its prose. On another page the facts may be in a table or a box beside it.
        if not page.is_news and headline:
            zone = next(box for box in zone.outwards() if box.holds(headline.start))
        self.zone = zone
        self._styles = styles = Counter[Style]()
        for block in inside:
            styles[block.box.style] += block.size
        least = min(_RUNNING_SHARE * styles.total(), max(styles.values()))
        self.running = {style for style, total in styles.items() if total >= least}
        run = [block for block in inside if block.box.style in self.running]
        self.run = range(run[0].index, run[-1].index + 1)  # from the first such paragraph
        self.span = range(inside[0].index, inside[-1].index + 1)  # from the first anchor
        top = min(self.span.start, headline.start) if headline else self.span.start
        self._between_menus = _between_menus(blocks, range(top, self.span.stop))
        self._parents = {block.box.parent for block in run}
        self.opening = headline.start if headline else zone.start - 2

    def use(self, block: Block) -> Use:
        """What the boxes around a block are for, leaving out those that hold the story."""
        if not block.box.marked:
            return Use.NONE
        if block not in self._uses:
            self._uses[block] = self._use(block)
        return self._uses[block]

    def _use(self, block: Block) -> Use:
        # A story may be split over several boxes that are named alike.
        uses = (
            mark.use
            for mark in block.box.marks_beside(self.centre)
            if mark not in self._overruled and (mark.tag, mark.classes) not in self._wrappers
        )
        use, headline = max(uses, default=Use.NONE), self.page.headline.box
        if use and headline and block.index >= headline.end and is_prose(block):
            # A standfirst shares the headline's box, whatever that is called.
            return min(use, block.box.use_beside(headline.start))
        return use

    def is_inside(self, block: Block) -> bool:
        """Whether the block is in the story's zone, below its opening and not beyond a menu."""
        index = block.index
        return (
            self.zone.holds(index)
            and (index in self._between_menus or block.box.in_main)
            and not (index < self.opening <= self.span.start and index not in self.anchors)
        )

    def is_lead(self, block: Block) -> bool:
        """Whether the block stands between the headline and the story."""
        return self.opening <= block.index < self.span.start

    def leads_away(self, block: Block) -> bool:
        return block.is_link or block.index in self.page.cards

    def is_beside(self, block: Block) -> bool:
        """Whether the block is outside the story, or in a box that is marked as something else."""
        return bool(self.use(block)) or not self.is_inside(block)

    def is_in_teaser(self, block: Block) -> bool:
        card = self.page.cards.get(block.index)
        return bool(card and card.is_display)

    def is_link_line(self, block: Block) -> bool:
        """Whether the block is there to lead to another page, unlike a linked phrase."""
        is_at_edge = block.is_link and block.index not in self.span
        return is_at_edge or block.index in self.page.cards or is_pointer(block)

    def is_plain_link(self, block: Block) -> bool:
        """Whether it is such a link in a plain list, paragraph or table, as an author sets one."""
        is_plain = not block.box.classes and (block.box.tag in ("li", "p") or is_structured(block))
        is_link = self.is_link_line(block) and not is_pointer(block)
        return is_plain and is_link and block.index > self.opening

    def is_set_as_stamp(self, block: Block) -> bool:
        """Whether the block may be a dateline, and is neither set as text nor a stated fact."""
        is_text = self.is_like_text(block) or block.box.tag == "blockquote" or is_entry(block)
        return not is_text and may_be_dateline(block) and (self.is_post or not is_count(block))

    def is_like_text(self, block: Block) -> bool:
        """Whether the block is set as the story's paragraphs are."""
        style = block.box.style
        return style in self.running or (block.box.tag == "p" and style in self._styles)

    def is_sibling(self, block: Block, *tags: str) -> bool:
        """Whether the block is in such an element that stands among the story's paragraphs."""
        boxes = islice(block.box.outwards(), _SIBLING_DEPTH)
        return any(box.tag in tags and box.parent in self._parents for box in boxes)

    @cached_property
    def is_post(self) -> bool:
        """Whether the page is, or is set like, a story with a byline, counters and rails."""
        headline = self.page.headline.box
        boxes = headline.outwards() if headline else ()
        return self.page.is_story or any(box.tag == "article" for box in boxes)

    @cached_property
    def post_stamps(self) -> set[int]:
        """Lines like "5 minutes ago" that head the posts of a live blog: alike but for a figure."""
        alike = defaultdict[tuple[Style, str], list[int]](list)
        for block in self.page.blocks[self.run.start : self.run.stop]:
            text = block.text
            if block.index + 1 in self.anchors and is_stamp(text) and len(words_of(text)) > 2:
                alike[block.box.style, without_figures(text)].append(block.index)
        return {index for group in alike.values() if len(group) >= _LEAST_POSTS for index in group}

    @cached_property
    def teasers(self) -> set[int]:
        """The blocks of the teasers that are a main part of the page, and not a story's rails."""
        page = self.page
        if self.is_post and not page.is_hub:
            return set()
        blocks = [
            block
            for block in (page.blocks[index] for index in page.main if index in page.cards)
            if page.cards[block.index].is_display and self.use(block) is not Use.RAIL
        ]
        prose = total_size(page.blocks[index] for index in self.anchors)
        count = len({page.cards[block.index] for block in blocks})
        is_many = count >= (_TEASERS_ON_A_HUB if page.is_news else _LEAST_TEASERS)
        is_main_part = total_size(blocks) >= _TEASER_SHARE * prose
        return {block.index for block in blocks} if is_many and is_main_part else set()


def zone_around(blocks: list[Block], prose: list[Block]) -> Box:
    """The box that would be the zone of a story made of this prose."""
    return _find_zone(blocks, prose, _middle_of(prose))


def _middle_of(blocks: list[Block]) -> int:
    """The index of the block that has half of their text on either side."""
    remaining = total_size(blocks) / 2
    for block in blocks:
        remaining -= block.size
        if remaining <= 0:
            break
    return block.index


def _marks_over_prose(anchors: list[Block]) -> set[Box]:
    """The boxes that are named like furniture, but hold a body of the story's prose."""
    held = Counter[Box]()
    for block in anchors:
        for mark in block.box.marks_beside(-1):
            held[mark] += block.size
    return {mark for mark, total in held.items() if total >= BODY_SIZE}


def _find_zone(blocks: list[Block], anchors: list[Block], centre: int) -> Box:
    """The smallest box with nearly all of the story, widened to the section that it is part of."""
    least = _ZONE_SHARE * total_size(anchors)
    for zone in blocks[centre].box.outwards():
        held = total_size(block for block in anchors if zone.holds(block.index))
        if held >= least and zone.tag not in _NOT_A_ZONE:
            break
    for box in zone.outwards():
        if box.tag == "section" or (box.start, box.end) == (zone.start, zone.end):
            zone = box
        elif box.tag == "article" or box.is_main:
            around = blocks[box.start : zone.start] + blocks[zone.end : box.end]
            is_links = 2 * sum(block.linked_size for block in around) > total_size(around)
            return zone if is_links else box
        elif box.tag == "body":
            break
    return zone


def _between_menus(blocks: list[Block], span: range) -> range:
    """The span, widened each way up to a run of short links: a menu, though nothing says so."""

    def edge(indexes: range, default: int) -> int:
        run = 0
        for index in indexes:
            block = blocks[index]
            is_entry = block.is_link and block.size < HEADLINE_SIZE and block.box.tag != "td"
            run = run + 1 if is_entry else 0
            if run == _MENU_LINKS:
                return index - (run - 1) * indexes.step
        return default

    before, after = range(span.start - 1, -1, -1), range(span.stop, len(blocks))
    return range(edge(before, -1) + 1, edge(after, len(blocks)))
