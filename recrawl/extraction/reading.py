"""A body's content, in the form in which two visits are compared."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from recrawl.model.document import Document, Kind

UNORDERED = frozenset({Kind.LISTING, Kind.FEED, Kind.SITEMAP})  # sets of items


class Role(IntEnum):
    """What a block is to the watcher. The numbers are stored."""

    STORY = 0  # running text
    INSET = 1  # set apart from the running text, such as a caption or a box
    LINK = 2  # points to another page; rewording it is an edit, swapping it is not
    ITEM = 3  # one of a set; a new or rewritten one is a change, and their order is none
    HEADLINE = 4
    ASIDE = 5  # left out only for where it stands; rewording it in place is still an edit
    STAMP = 6  # a byline, date, clock or counter
    FURNITURE = 7  # menus, adverts, teasers for other pages, readers' comments

    @property
    def is_content(self) -> bool:
        """Whether such a block is a line of the document's text."""
        return self < _HEADLINE


_HEADLINE = Role.HEADLINE  # looking a member up is slow, for once a block


class Line(NamedTuple):
    text: str
    position: int  # in `Reading.keys`, and so among the page's blocks
    role: Role = Role.STORY
    href: str = ""  # where it leads; outside HTML, the id of its entry or the name of its table


@dataclass(frozen=True, slots=True)
class Reading:
    document: Document
    lines: tuple[Line, ...]  # the content
    headline: str  # as the page alone gives it; the host's profile may shorten the document's
    keys: tuple[int, ...] = ()  # a hash of every visible block of an HTML page, content or not
    headline_position: int = -1  # in `keys`, if the page shows its headline
    selected: bool = False  # by the user's rule, so nothing in it is second-guessed
    anchors: tuple[int, ...] = ()  # in `keys`: the prose by which an article's story was located
    asides: tuple[Line, ...] = ()  # the prose and figures beside the content
    markup: tuple[int, ...] = ()  # a sample of the page's tags and classes, to tell a redesign by
    is_news: bool = False  # a dated story, unlike a document such as terms or guidance
    revised: str = ""  # a document's "Last updated" line
    is_from_data: bool = False  # the story was read from the page's JSON
    is_thin: bool = False  # the markup has so little prose that the story may be in the JSON
