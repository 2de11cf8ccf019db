"""The rules that label the blocks of a page with prose: a news story or a document.

trafilatura says where the story is. Its text is not used as it stands, because it skips captions,
cells and short lines at whim. The rules go from what a block is, through where it stands and what
its box is called, to how it is set.
"""

import re

from recrawl.extraction.blocks import HEADLINE_SIZE, PROSE_SIZE, Block
from recrawl.extraction.furniture import Use
from recrawl.extraction.labels.listing import is_item
from recrawl.extraction.layout import StoryPlace
from recrawl.extraction.lexicon import pattern
from recrawl.extraction.prose import (
    ADDRESS,
    is_caption,
    is_entry,
    is_labelled_figure,
    is_pointer,
    is_prose,
    is_structured,
    may_be_dateline,
)
from recrawl.extraction.reading import Role
from recrawl.extraction.ruletable import Decision, RuleTable
from recrawl.extraction.stamps import (
    TIME_OF_DAY,
    has_date,
    has_figure,
    is_advert_label,
    is_live_value,
    is_notice,
    is_revision_date,
    is_tally,
)
from recrawl.parse.words import ends_sentence, words_of

STORY = RuleTable[StoryPlace, Block, Role](Decision(Role.INSET, "within the story"))
rule = STORY.rule

_FILE = re.compile(r"\.(?:pdf|docx?|xlsx?|csv|od[ts])(?:$|[?#])", re.IGNORECASE)
_FULL_STOPS = (".", "。", "।", ".”", '."')
_MAX_COPYRIGHT = 150  # letters
_NOTICE_REACH = 20  # blocks below the story
_PARAGRAPH_REACH = 2
_OWN_WORDS = 8  # letters outside a link that make a line more than the link
_FACT_WORDS = 5
_SUMMARY_OPENING = 40  # letters


# What a block is.


@rule("a link beside the story", Role.FURNITURE)
def _link_beside(story: StoryPlace, block: Block) -> bool:
    return block.is_link and story.is_beside(block) and block.index not in story.teasers


@rule("a reader's comment", Role.FURNITURE)
def _comment(story: StoryPlace, block: Block) -> bool:
    return block.index in story.page.comments


@rule("prose that only seems to be another story", Role.ASIDE)
def _seeming_story(story: StoryPlace, block: Block) -> bool:
    """With no <article> to say so, it may be a section of this one."""
    if block.index not in story.page.other_stories or block.index in story.page.cards:
        return False
    return is_prose(block) and all(box.tag != "article" for box in block.box.outwards())


@rule("another story, appended", Role.FURNITURE)
def _other_story(story: StoryPlace, block: Block) -> bool:
    return block.index in story.page.other_stories


@rule("an advert's label", Role.FURNITURE)
def _advert_label(story: StoryPlace, block: Block) -> bool:
    return block.box.tag in ("div", "p") and is_advert_label(block.text)


@rule("a copyright line", Role.FURNITURE)
def _copyright(story: StoryPlace, block: Block) -> object:
    is_last = block.index >= story.span[-1] and block.size < _MAX_COPYRIGHT
    return is_last and pattern("furniture", "copyright").match(block.text)


@rule("a teaser on a page of prose and teasers", Role.ITEM)
def _own_teaser(story: StoryPlace, block: Block) -> bool:
    return block.index in story.teasers and is_item(block)


@rule("a caption", Role.INSET)
def _caption(story: StoryPlace, block: Block) -> bool:
    is_near = story.is_lead(block) or block.index in story.span
    is_near = is_near or (story.is_inside(block) and not story.use(block))
    return (
        is_near
        and is_caption(block)
        and not (story.leads_away(block) or block.is_button or is_live_value(block.text))
        and story.use(block) not in (Use.TEASER, Use.RAIL)
    )


@rule("the summary that the page declares", Role.INSET)
def _summary(story: StoryPlace, block: Block) -> bool:
    opening = story.page.metadata.description[:_SUMMARY_OPENING]
    is_lead = story.is_lead(block) and not block.is_link
    return is_lead and len(opening) == _SUMMARY_OPENING and opening in block.text


@rule("a correction notice", Role.INSET)
def _notice(story: StoryPlace, block: Block) -> bool:
    return (
        story.opening <= block.index < story.span.stop + _NOTICE_REACH
        and block.box.style not in story.running
        and not story.leads_away(block)
        and story.use(block) < Use.RAIL
        and is_notice(block.text)
    )


@rule("a labelled figure in a document", Role.INSET)
def _labelled_figure(story: StoryPlace, block: Block) -> bool:
    return not story.page.is_news and not story.use(block) and is_labelled_figure(block)


# Where it stands, and what its box is called.


@rule("a card within a document", Role.LINK)
def _card(story: StoryPlace, block: Block) -> bool:
    if story.page.is_news or not story.is_in_teaser(block) or story.is_beside(block):
        return False
    is_file = _FILE.search(story.page.cards[block.index].href)
    return is_item(block) and not (is_file or _linked_section(story, block))


@rule("unlinked words of a teaser near the story", Role.ASIDE)
def _near_teaser(story: StoryPlace, block: Block) -> bool:
    """An icon or a link beside a standfirst or a paragraph can make it look like a teaser."""
    is_near = story.opening <= block.index <= story.span.stop + _PARAGRAPH_REACH
    is_unlinked = block.index in story.page.cards and not block.is_link
    if not (is_near and is_unlinked) or story.use(block) >= Use.TEASER:
        return False
    return not story.is_inside(block) or (
        story.is_in_teaser(block) and not _linked_section(story, block)
    )


@rule("a teaser beside the story", Role.FURNITURE)
def _teaser_beside(story: StoryPlace, block: Block) -> bool:
    return block.index in story.page.cards and story.is_beside(block)


@rule("in a box named as furniture", Role.ASIDE)
def _named_furniture(story: StoryPlace, block: Block) -> bool:
    return story.use(block) >= Use.TEASER


@rule("part of the story, outside its box", Role.INSET)
def _stray_anchor(story: StoryPlace, block: Block) -> bool:
    return block.index in story.anchors and not story.is_inside(block)


@rule("a standfirst", Role.INSET)
def _standfirst(story: StoryPlace, block: Block) -> bool:
    if not story.is_lead(block) or story.is_inside(block) or story.use(block):
        return False
    is_subheading = bool(block.box.heading) and block.size >= HEADLINE_SIZE
    return is_prose(block) or is_entry(block) or is_subheading


@rule("outside the story", Role.ASIDE)
def _outside(story: StoryPlace, block: Block) -> bool:
    return not story.is_inside(block)


@rule("a clock or a counter", Role.STAMP)
def _live_value(story: StoryPlace, block: Block) -> bool:
    if not is_live_value(block.text) or (block.index in story.span and is_structured(block)):
        return False
    return not (is_tally(block.text) and (is_entry(block) or story.is_like_text(block)))


@rule("named as a byline or a date", Role.STAMP)
def _named_stamp(story: StoryPlace, block: Block) -> bool:
    if story.use(block) is not Use.STAMP or is_prose(block):
        return False
    if block.box.heading and block.index in story.span and not is_revision_date(block.text):
        return False
    is_fact = has_figure(block.text) and not has_date(block.text) and block.index > story.run.start
    return story.page.is_news or not is_fact


@rule("in a margin", Role.ASIDE)
def _margin(story: StoryPlace, block: Block) -> bool:
    use = story.use(block)
    if not use or block.index in story.span:
        return block.is_button and bool(use)
    if use is Use.STAMP:
        return is_prose(block)
    marks = block.box.marks_beside(story.centre)
    is_summary = block.index < story.span.start and any(mark.tag == "aside" for mark in marks)
    return block.is_button or not (is_summary or story.is_sibling(block, "aside"))


# Links within the story.


@rule("a file that a document offers", Role.INSET)
def _attachment(story: StoryPlace, block: Block) -> object:
    return block.is_link and not story.page.is_news and _FILE.search(block.href)


@rule("a section under a linked heading", Role.STORY)
def _linked_section(story: StoryPlace, block: Block) -> bool:
    is_text = story.is_like_text(block) and block.box.has_classes and not block.is_link
    return is_text and story.is_in_teaser(block)


@rule("a linked subheading", Role.LINK)
def _linked_subheading(story: StoryPlace, block: Block) -> bool:
    heading = block.box.heading
    is_among = heading and block.index < story.span.stop and story.is_sibling(block, heading.tag)
    return bool(is_among) and story.is_in_teaser(block)


@rule("a teaser within a document", Role.ASIDE)
def _teaser_in_document(story: StoryPlace, block: Block) -> bool:
    return story.is_in_teaser(block) and not story.page.is_news


@rule("a teaser within the story", Role.FURNITURE)
def _teaser_in_story(story: StoryPlace, block: Block) -> bool:
    return story.is_in_teaser(block)


@rule("a sentence that is mostly a link", Role.STORY)
def _linked_sentence(story: StoryPlace, block: Block) -> bool:
    return (
        story.is_link_line(block)
        and block.size - block.linked_size >= _OWN_WORDS
        and block.text.endswith(_FULL_STOPS)
        and story.is_like_text(block)
        and not is_pointer(block)
    )


@rule("an address written out", Role.INSET)
def _address(story: StoryPlace, block: Block) -> object:
    is_near = block.index in story.span or story.is_like_text(block)
    return is_near and story.is_link_line(block) and ADDRESS.search(block.text)


@rule("a linked item of a document", Role.INSET)
def _linked_item(story: StoryPlace, block: Block) -> object:
    return story.is_plain_link(block) and (not story.page.is_story or _FILE.search(block.href))


@rule("a link that promotes another page", Role.FURNITURE)
def _promotion(story: StoryPlace, block: Block) -> bool:
    if not story.page.metadata.is_article or (
        story.is_plain_link(block) and not story.page.is_news
    ):
        return False
    return is_pointer(block) or (story.is_link_line(block) and block.index not in story.span)


@rule("a link on a line of its own", Role.LINK)
def _link(story: StoryPlace, block: Block) -> bool:
    return story.is_link_line(block)


# How it is set.


@rule("running text", Role.STORY)
def _running(story: StoryPlace, block: Block) -> bool:
    return block.box.style in story.running


@rule("the title of a rail", Role.ASIDE)
def _rail_title(story: StoryPlace, block: Block) -> bool:
    heading = block.box.heading
    if not heading or block.index < story.span.stop or is_prose(block):
        return False
    below = story.page.blocks[heading.end : heading.end + 1]
    if any(_linked_item(story, each) and not story.is_beside(each) for each in below):
        return False
    return all(story.leads_away(each) or story.is_beside(each) for each in below)


@rule("small print above a post", Role.STAMP)
def _small_print(story: StoryPlace, block: Block) -> bool:
    if not block.has_small_print or block.index >= story.run.start or ends_sentence(block.text):
        return False
    return story.is_post and may_be_dateline(block) and not is_entry(block)


@rule("a date or a counter above the story", Role.STAMP)
def _stamp_above(story: StoryPlace, block: Block) -> bool:
    if block.index >= story.run.start or not story.is_set_as_stamp(block):
        return False
    if block.box.tag == "p" and not block.box.classes and not TIME_OF_DAY.search(block.text):
        return story.page.is_news  # in a document, "In force from 1 May"
    return not (block.index in story.span and story.is_sibling(block, "p"))


@rule("the time of a live blog's post", Role.STAMP)
def _stamp_within(story: StoryPlace, block: Block) -> bool:
    if block.index not in story.run or block.box.tag not in ("div", "header"):
        return False
    is_timed = bool(TIME_OF_DAY.search(block.text)) or block.index in story.post_stamps
    return is_timed and not story.is_like_text(block) and may_be_dateline(block)


@rule("a date or a counter below the story", Role.STAMP)
def _stamp_below(story: StoryPlace, block: Block) -> bool:
    if block.index < story.run.stop or block.box.tag in ("p", "li", "address"):
        return False
    is_wordy = len(words_of(block.text)) >= _FACT_WORDS or block.size >= PROSE_SIZE
    is_fact = is_wordy and not story.page.is_news and not TIME_OF_DAY.search(block.text)
    return story.is_set_as_stamp(block) and not (is_fact or story.is_sibling(block, "aside"))
