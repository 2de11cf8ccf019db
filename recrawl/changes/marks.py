"""Marking events as read or starred, writing notes on them, and undoing any of that."""

from collections.abc import Collection
from pathlib import Path

from recrawl.errors import UsageError
from recrawl.store import marks, reader
from recrawl.store.layout import Layout
from recrawl.store.queries import inbox as queries

MAX_NOTE_CHARS = 4000


def mark(
    data: Path,
    seqs: Collection[int],
    *,
    read: bool | None = None,
    starred: bool | None = None,
    note: str | None = None,
) -> int:
    """Set what is not None on these events. Returns the number by which `undo` knows the act."""
    if read is None and starred is None and note is None:
        raise UsageError("say what to set: read, starred or note")
    if not seqs:
        raise UsageError("no change was chosen: tick at least one")
    if note is not None:
        note = "\n".join(note.strip().splitlines())
        if len(note) > MAX_NOTE_CHARS:
            raise UsageError(f"a note may have {MAX_NOTE_CHARS:,} characters, not {len(note):,}")
    with reader.reading(data) as connection:
        if unknown := set(seqs) - queries.known_events(connection, seqs):
            raise UsageError(f"no event has the seq {min(unknown)}; it may have been pruned")
    marking = marks.Marking(tuple(sorted(set(seqs))), read, starred, note)
    marks.add(Layout(data), marking)
    return marking.marking


def undo(data: Path, marking: int) -> None:
    """Make it as if that act had never been. Later ones stay."""
    with reader.reading(data) as connection:
        if not queries.has_marking(connection, marking):
            raise UsageError(f"there is no marking {marking} to undo")
    marks.add(Layout(data), marks.Marking(undoes=marking))
