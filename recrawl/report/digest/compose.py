"""The digest of a data folder, and its way to a file."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from recrawl.config.settings import Schedule
from recrawl.errors import RecrawlError
from recrawl.report.digest import marks
from recrawl.report.digest.formats import render
from recrawl.report.digest.gather import gather
from recrawl.report.digest.model import Digest
from recrawl.report.digest.scope import Scope
from recrawl.report.settings import last_schedule
from recrawl.store.reader import reading


def digest_of(
    data: Path, scope: Scope, schedule: Schedule | None, now: float, *, unread: bool = False
) -> Digest:
    """With `unread`, it begins where the last digest that was delivered or read ended."""
    with reading(data) as connection:
        if unread:
            scope = replace(scope, after=marks.read_mark(connection))
        return gather(connection, data, scope, schedule, now)


def write_page(data: Path, file: Path, since: float | None, now: float) -> str:
    """Write the HTML digest of the time from `since` to `file`, and return it as text."""
    digest = digest_of(data, Scope(since=since), last_schedule(data), now)
    write_whole(file, render(digest, "html"))
    return render(digest, "text")


def write_whole(file: Path, text: str) -> None:
    """A feed reader or a browser that opens the file meanwhile sees the old one or the new."""
    target = file.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        if file.exists() and not file.is_file():  # such as a pipe, which must not be replaced
            file.write_text(text, encoding="utf-8")
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(text, encoding="utf-8")
        draft.replace(target)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise RecrawlError(f"cannot write {file}: {error.strerror}") from None
