"""The digest of a data folder, and its way to a file."""

from dataclasses import replace
from pathlib import Path

from recrawl.config.settings import Schedule
from recrawl.report.digest import marks
from recrawl.report.digest.formats import render
from recrawl.report.digest.gather import gather
from recrawl.report.digest.marks import Coverage
from recrawl.report.digest.model import Digest
from recrawl.report.files import write_whole
from recrawl.report.settings import last_schedule
from recrawl.store.lookup import check_sites
from recrawl.store.reader import reading


def digest_of(
    data: Path, scope: Coverage, schedule: Schedule | None, now: float, *, unread: bool = False
) -> Digest:
    """A folder's digest. With `unread`, it begins where the last one delivered or read ended."""
    with reading(data) as connection:
        check_sites(connection, scope.sites)
        if unread:
            scope = replace(scope, after=marks.read_mark(connection))
        return gather(connection, data, scope, schedule, now)


def write_page(data: Path, file: Path, now: float) -> str:
    """Write the HTML digest of the whole history to `file`, and return it as text."""
    digest = digest_of(data, Coverage(), last_schedule(data), now)
    write_whole(file, render(digest, "html"))
    return render(digest, "text")
