"""Why a visit ended as it did, or a page has its status: a code for programs, words for people."""

from enum import StrEnum, auto
from typing import NamedTuple


class Code(StrEnum):
    """Stored as `reason_code`, so a member is never renamed."""

    # The page was seen.
    FIRST_VERSION = auto()
    NOT_MODIFIED = auto()
    SAME_BYTES = auto()
    SAME_INGREDIENTS = auto()  # of a rendered page
    NEW_BASIS = auto()  # rendering was turned on or off
    COMPARED = auto()  # the words are those of the comparison
    DETAILS = auto()  # only they have changed
    ALTERNATES = auto()
    OLD_COPY = auto()  # from a cache
    TEMPLATE = auto()  # the change is the same on many pages
    COPY = auto()  # it is another address of a known page
    # It is not there.
    GONE = auto()  # HTTP 404 or 410
    NOT_FOUND = auto()  # an answer that amounts to that
    OUTAGE = auto()  # nor is the rest of its site
    # Something stands in its way.
    WALL = auto()
    NEEDS_SCRIPTS = auto()  # and is not rendered
    FORBIDDEN = auto()  # by robots.txt
    OUT_OF_SCOPE = auto()  # it redirects there
    REDIRECT = auto()  # that cannot be followed, or leads to something else
    # The visit failed.
    NO_RESPONSE = auto()
    HTTP_ERROR = auto()
    PAUSE = auto()  # the host asks for one
    DROPOUT = auto()
    UNREADABLE = auto()
    RENDER_FAILED = auto()
    NO_RENDERS_LEFT = auto()
    FAULT = auto()  # of recrawl's own
    # It is not visited.
    UNWANTED = auto()  # by the schedule
    NOARCHIVE = auto()
    OLD = auto()


class Reason(NamedTuple):
    code: Code
    text: str
