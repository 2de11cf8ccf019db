"""The newest rows of a folder, read from the outbox alone, for readers that are nearly up to date.

Opening the history costs a hundred times as much, and keeps a run's rows out of it meanwhile.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from recrawl.store import migrations, outbox, reader
from recrawl.store.history import Row
from recrawl.store.layout import Layout
from recrawl.store.state import State


@dataclass(frozen=True, slots=True)
class Tail:
    """A folder at one instant."""

    state: State | None  # None if there is no working state in our format
    first_seq: int  # the rows above this one are all in the outbox
    last_seq: int  # of the latest row that is committed; 0 if that is not known
    stamp: str  # differs once the history has been written or replaced, or an outbox lost

    def holds_all_after(self, seq: int) -> bool:
        return self.state is not None and self.first_seq <= seq <= self.last_seq


@contextmanager
def pinned(data: Path) -> Iterator[Tail]:
    """The folder's tail as it is now. A later reading of the history shows at least as much."""
    layout = reader.existing(data)
    with ExitStack() as stack:
        database = reader.pin_state(layout, stack)
        is_ours = database is not None and not migrations.state_formats(database, layout.state)
        state = State(database) if database and is_ours else None
        first_seq, last_seq = outbox.span(database) if database else (0, 0)
        yield Tail(state, first_seq, last_seq, _stamp(layout))


def rows_after(state: State, seq: int, *tables: str) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """The outbox's rows for these tables, in order: `seq`, table and columns."""
    names = ", ".join("?" * len(tables))
    query = f"SELECT seq, name, row FROM outbox WHERE seq > ? AND name IN ({names}) ORDER BY seq"
    for number, table, row in state.database.execute(query, (seq, *tables)):
        yield number, table, msgspec.json.decode(row)


def events_after(state: State, seq: int) -> Iterator[Row]:
    """The rows of the view `events` that are in the outbox, with their times in seconds."""
    for number, table, row in rows_after(state, seq, "changes", "versions"):
        if table == "versions" and row["version"] != 1:
            continue
        is_change = table == "changes"
        kind, at = (row["kind"], row["detected_at"]) if is_change else ("new", row["first_seen_at"])
        page_id, url, site, shift = owner_of(state, row["page_id"])
        yield number, kind, page_id, url, site, row["version"] + shift, at


def owner_of(state: State, logged_id: int) -> tuple[int, str, str, int]:
    """As in `log.owners`: the id, address and site that a page has now, and its version shift."""
    logged = state.page(logged_id)
    merged_into = logged.condition.merged_into
    owner = state.page(merged_into) if merged_into else logged
    return owner.page_id, owner.url, owner.site, logged.condition.version_shift


def _stamp(layout: Layout) -> str:
    files = (file.stat() for file in (layout.history, layout.seq_floor) if file.exists())
    marks = [(stat.st_ino, stat.st_size, stat.st_mtime_ns) for stat in files]
    return f"{marks} {layout.state.exists()}"
