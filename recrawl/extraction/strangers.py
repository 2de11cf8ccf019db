"""Find the prose on a page that is not the page's own: readers' comments, and other stories."""

from collections import defaultdict
from itertools import islice

from recrawl.extraction.blocks import BODY_SIZE, PROSE_SIZE, Block, Box, Style
from recrawl.extraction.furniture import Use
from recrawl.extraction.lexicon import pattern
from recrawl.extraction.metadata import Metadata
from recrawl.extraction.prose import total_size

_SIGNATURE_DEPTH = 4  # boxes from the line that signs a comment out to the comment
_COMMENT_TYPES = ("/Comment", "/UserComments")
_LEAST_POSTS = 3  # so many articles in a row are the posts of one live report
_LEAST_STORY = 2 * PROSE_SIZE


def find_comments(
    blocks: list[Block], prose: list[Block], headline: Box | None, metadata: Metadata
) -> set[int]:
    """The indexes of the blocks that readers wrote.

    A box that is called "comment" may be an opinion piece, and a thread may be the whole point of
    its page. So comments count as such only in a thread, or below a text to comment on.
    """
    centre = headline.start if headline else -1
    named = {
        mark
        for block in prose
        for mark in block.box.marks_beside(centre)
        if mark.use is Use.COMMENTS
    }
    signed = set() if metadata.is_live_blog else _signed_boxes(blocks, centre)
    signed |= {box for block in prose if (box := _declared_comment(block))}
    if metadata.is_dated_article:  # a section of a document may be called "Comments"
        signed |= _headed_boxes(blocks, prose, centre)
    found: set[int] = set()
    for box in sorted(named | signed, key=lambda b: (b.start, -b.end)):
        if box.start in found:
            continue
        before = total_size(block for block in prose if centre < block.index < box.start)
        inside = [block for block in prose if box.holds(block.index)]
        is_one_text = len({block.box.parent for block in inside}) == 1
        is_the_story = is_one_text and before < BODY_SIZE <= total_size(inside)
        if box.start < centre or (before >= _LEAST_STORY and not (is_the_story and box in named)):
            found.update(range(box.start, box.end))
    return found


def _declared_comment(block: Block) -> Box | None:
    """The box around a block that microdata calls a comment."""
    for box in islice(block.box.outwards(), _SIGNATURE_DEPTH):
        if box.element is not None and box.element.get("itemtype", "").endswith(_COMMENT_TYPES):
            return box
    return None


def _headed_boxes(blocks: list[Block], prose: list[Block], centre: int) -> set[Box]:
    """The boxes that open with a heading such as "12 comments", and hold their prose in posts."""
    heading, found = pattern("furniture", "comments_heading"), set()
    for block in blocks[centre + 1 :]:
        if block.box.heading and heading.fullmatch(block.text):
            box = next((b for b in block.box.outwards() if b.end > block.index + 1), None)
            if box and box.start == block.index:
                found.add(box)
    return found - {block.box.parent for block in prose}


def _signed_boxes(blocks: list[Block], centre: int) -> set[Box]:
    """Like boxes, side by side, that each hold a line such as "Ann says:" or "Reply"."""
    signature = pattern("furniture", "signature")
    rows = defaultdict[tuple[Box | None, Style], set[Box]](set)
    for block in blocks[centre + 1 :]:
        if block.size < PROSE_SIZE and signature.search(block.text):
            boxes = islice(block.box.outwards(), _SIGNATURE_DEPTH)
            post = next(
                (b for b in boxes if total_size(blocks[b.start : b.end]) > PROSE_SIZE), None
            )
            if post and not post.holds(centre) and post.tag != "blockquote":
                rows[post.parent, post.style].add(post)
    return {post for row in rows.values() if len(row) > 1 for post in row}


def find_other_stories(
    blocks: list[Block], prose: list[Block], headline: Box | None, is_news: bool
) -> set[int]:
    """The indexes of the blocks of whole stories that follow the page's own, for endless scroll."""
    if not headline:
        return set()
    own = next((box for box in headline.outwards() if box.tag == "article"), None)
    later = [
        box
        for block in blocks[headline.end :]
        if block.box.heading and block.box.heading.start == block.index
        if (box := _opened_by(block.box.heading, blocks, headline))
        if box.tag == "article" or (is_news and block.box.heading.style == headline.style)
    ]
    found: set[int] = set()
    for box in later:
        before = total_size(block for block in prose if headline.start < block.index < box.start)
        heading = next(block for block in blocks[box.start : box.end] if block.box.heading)
        is_beside = own and box.start >= own.end and len(later) < _LEAST_POSTS
        is_headed = heading.box.tag == "h1" or heading.is_link
        is_nested = own and own.holds(box.start)
        if before >= BODY_SIZE / 2 and (is_beside or (is_headed and (own or is_news))):
            found.update(() if is_nested else range(box.start, box.end))
    return found


def _opened_by(heading: Box, blocks: list[Block], headline: Box) -> Box | None:
    """The box of a body of text that starts with this heading, give or take a kicker."""
    for box in heading.outwards():
        if box.holds(headline.start) or total_size(blocks[box.start : heading.start]) > PROSE_SIZE:
            break
        if total_size(blocks[box.start : box.end]) >= BODY_SIZE:
            return box
    return None
