"""A body's content, in the form in which two visits are compared."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from recrawl.model.document import Document, Kind

UNORDERED = frozenset({Kind.LISTING, Kind.FEED, Kind.SITEMAP})  # sets of items


class Role(IntEnum):
    STORY = 0  # running text, or an item of a listing
    INSET = 1  # set apart from the running text, such as a caption or a box
    LINK = 2  # points to another page; rewording it is an edit, swapping it is not


class Line(NamedTuple):
    text: str
    position: int  # in `Reading.keys`
    role: Role = Role.STORY
    href: str = ""


@dataclass(frozen=True, slots=True)
class Reading:
    document: Document
    lines: tuple[Line, ...]  # the content
    headline: str  # as the page alone gives it; the host's profile may shorten the document's
    keys: tuple[int, ...] = ()  # a hash of every visible block of an HTML page, content or not
    headline_position: int = -1  # in `keys`, if the page shows its headline
    selected: bool = False  # by the user's rule, so nothing in it is second-guessed
    anchors: tuple[int, ...] = ()  # in `keys`: the prose by which an article's story was located
