"""Telling an old copy, served by a cache that has not caught up, from a page that was reverted."""

from recrawl.detect import flapping
from recrawl.durations import DAY_S
from recrawl.model.document import Document
from recrawl.model.page import Latest
from recrawl.model.work import Response, http_date

# A restored backup has old dates too. So an old copy that keeps coming is the page after all.
_MOST_IN_A_ROW = 3
_LONGEST_S = DAY_S


def is_old_copy(
    latest: Latest, current: Document | None, new: Document, response: Response
) -> bool:
    """Whether a text that the page had before is back, with signs of being older than `current`."""
    if new.text_hash == latest.text_hash or not flapping.has_shown(latest.trail, new.text_hash):
        return False
    unconfirmed_s = response.at - (latest.confirmed_at or response.at)
    if latest.old_copies >= (1 if unconfirmed_s > _LONGEST_S else _MOST_IN_A_ROW):
        return False
    last_modified = http_date(latest.validators.last_modified if latest.validators else None)
    dates = (
        (new.modified_at, current.modified_at if current else None),
        (response.date("last-modified"), last_modified),
    )
    # The page's own date is heard first: many servers give the time of the request for the other.
    for theirs, ours in dates:
        if theirs and ours and theirs != ours:
            return theirs < ours
    age = response.header("age") or ""
    return age.isdecimal() and response.at - float(age) < (latest.changed_at or 0.0)
