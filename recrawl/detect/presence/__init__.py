"""Recognise a 200 that is not the page: a wall, an error, or a page without its content.

With an earlier version to go by, the main sign is the same in every language: its text is gone,
and little has taken its place. Phrases then only name the cause.
"""

from recrawl.detect.presence.signals import Signals
from recrawl.detect.presence.table import PRESENCE, Absence
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.reading import Reading


def find_absence(page: HtmlPage, new: Reading, old: Reading | None) -> Absence | None:
    """The verdict and its reason; None if this is the page."""
    return PRESENCE.decide(Signals(page, new, old)).result
