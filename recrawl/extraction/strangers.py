"""Find the prose on a page that is not the page's own: readers' comments, and other stories."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from recrawl.extraction.blocks import BODY_SIZE, HEADLINE_SIZE, PROSE_SIZE, Block, Box, Style
from recrawl.extraction.furniture import Use
from recrawl.extraction.lexicon import mentions, pattern
from recrawl.extraction.metadata import Metadata
from recrawl.extraction.prose import is_prose, total_size
from recrawl.extraction.stamps import CLOCK, TIME_OF_DAY, has_date, is_notice, is_revision_date

_SIGNATURE_DEPTH = 4  # boxes from the line that signs a comment out to the comment
_COMMENT_TYPES = ("/Comment", "/UserComments")
_LEAST_POSTS = 3  # so many articles in a row are the posts of one live report
_CREDIT_LINES = 3  # below a heading, in which its byline and date may stand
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
    rows = defaultdict[tuple[Box | None, Style], set[Box]](set)
    for block in blocks[centre + 1 :]:
        if block.size < PROSE_SIZE and mentions("furniture", "signature", block.text):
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
    bodies = {
        heading: box
        for block in blocks[headline.end :]
        if (heading := block.box.heading) and heading.start == block.index
        if (box := _opened_by(heading, blocks, headline))
    }
    later = [
        box
        for heading, box in bodies.items()
        if box.tag == "article" or (is_news and heading.style == headline.style)
    ]
    found: set[int] = set()
    for box in later:
        before = total_size(block for block in prose if headline.start < block.index < box.start)
        title = next(block for block in blocks[box.start : box.end] if block.box.heading)
        is_beside = own and box.start >= own.end and len(later) < _LEAST_POSTS
        is_headed = title.box.tag == "h1" or title.is_link
        is_nested = own and own.holds(box.start)
        if before >= BODY_SIZE / 2 and (is_beside or (is_headed and (own or is_news))):
            found.update(() if is_nested else range(box.start, box.end))
    if bodies and (story := own or _box_of_story(prose, headline)):
        for box in _plain_stories(blocks, prose, bodies, headline, story, is_news):
            found.update(range(box.start, box.end))
    return found


def _box_of_story(prose: list[Block], headline: Box) -> Box | None:
    """The smallest box with the headline and the first body's worth of prose below it."""
    held = 0
    for block in prose:
        held += block.size if block.index >= headline.end else 0
        if held >= BODY_SIZE:
            return next(box for box in headline.outwards() if box.holds(block.index))
    return None


def _plain_stories(
    blocks: list[Block],
    prose: list[Block],
    bodies: dict[Box, Box],
    headline: Box,
    story: Box,
    is_news: bool,
) -> Iterator[Box]:
    """Of the `bodies` by heading, those below the story's box that more than a tag sets apart.

    A section or a live blog's post may stand there too, and no one sign tells a story from those.
    So it takes two of these: the page is news, its story's <article> has ended, the heading is set
    as the headline is, and a byline or a date follows it. A lesser heading counts only on news,
    and a correction is never another story.
    """
    below = {heading: box for heading, box in bodies.items() if box.start >= story.end}
    if not below or total_size(b for b in prose if story.holds(b.index)) < BODY_SIZE:
        return
    for heading, box in below.items():
        if total_size(blocks[heading.start : heading.end]) < HEADLINE_SIZE:
            continue
        lead = [b for b in blocks[box.start : heading.end + _CREDIT_LINES] if not b.box.heading]
        is_credited, is_closed = any(map(_is_credit, lead)), story.tag == "article"
        if heading.tag == "h1" or (heading.classes and heading.style[0] == headline.style[0]):
            is_story = is_news or is_closed or is_credited
        else:
            is_story = is_news and (is_closed or is_credited)
            is_story = is_story and not _is_post(heading, lead, blocks[headline.end :])
        if is_story and not any(is_notice(b.text) for b in blocks[heading.start : heading.end + 1]):
            yield box


def _is_credit(block: Block) -> bool:
    """Whether a line is marked or worded as a byline or a date of publication."""
    if is_prose(block) or is_revision_date(block.text):
        return False
    is_marked = block.box.use is Use.STAMP or (block.has_small_print and has_date(block.text))
    return is_marked or bool(pattern("details", "by").fullmatch(block.text.partition(" ")[0]))


def _is_post(heading: Box, lead: list[Block], blocks: list[Block]) -> bool:
    """Whether a heading opens a part of one report: it is timed but not dated, or one of a row."""
    stamps = " ".join(block.text for block in lead if not is_prose(block))
    is_timed = TIME_OF_DAY.search(stamps) or CLOCK.search(stamps)
    if is_timed and not has_date(TIME_OF_DAY.sub("", stamps)):
        return True
    alike = (b for b in blocks if b.box.heading and b.box.heading.style == heading.style)
    return len({block.box.heading for block in alike}) >= _LEAST_POSTS


def _opened_by(heading: Box, blocks: list[Block], headline: Box) -> Box | None:
    """The box of a body of text that starts with this heading, give or take a kicker."""
    for box in heading.outwards():
        if box.holds(headline.start) or total_size(blocks[box.start : heading.start]) > PROSE_SIZE:
            break
        if total_size(blocks[box.start : box.end]) >= BODY_SIZE:
            return box
    return None
