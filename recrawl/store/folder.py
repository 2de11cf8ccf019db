"""A data folder, open for writing by one process."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from recrawl.errors import StoreError
from recrawl.store import history, marks, outbox, patrol, reader, rebuild, seals, sharing
from recrawl.store.layout import Layout
from recrawl.store.locks import history_turn, sole_writer
from recrawl.store.mending import mend
from recrawl.store.state import State, open_state

_WAIT_FOR_TURN_S = 5


class Mended(StoreError):
    """Damage to the working state cut the work short. It is mended, so the work can be redone."""


class Folder:
    """An open data folder: its working state, and the means to move the outbox to the history."""

    def __init__(self, layout: Layout, state: State, notes: list[str]) -> None:
        self.layout = layout
        self.state = state
        self.notes = notes  # what opening it had to mend, for the user

    @property
    def waiting(self) -> int:
        """Rows in the outbox."""
        return outbox.size(self.state.database)

    def flush(self, patience_s: float = 0.0) -> bool:
        """Move the outbox into the history. False if another program holds that all the while."""
        try:
            if self.waiting or marks.waiting(self.layout):
                self._flush(patience_s)
        except history.Held:
            return False
        return True

    def _flush(self, patience_s: float) -> None:
        database = self.state.database
        outbox.check(database)
        markings = marks.waiting(self.layout)
        with (
            history_turn(self.layout, _WAIT_FOR_TURN_S),
            history.writing(self.layout.history, database, patience_s=patience_s) as connection,
        ):
            last_seq = history.last_seq(connection)
            if not outbox.belongs(database, history.folder_id(connection), last_seq):
                raise StoreError(f"{self.layout.history} was replaced during the run: run again")
            for chunk in outbox.chunks(database, last_seq):
                history.append(connection, chunk)
            marks.insert(connection, "log", markings)
            last_seq = history.last_seq(connection)
        # Only now: a kill before this line makes the next flush skip these rows, not lose them.
        outbox.discard(database, last_seq)
        marks.discard(markings)


@contextmanager
def open_folder(data: Path, *, briefly: bool = False) -> Iterator[Folder]:
    """Lock the folder, and create, migrate or rebuild whatever it needs."""
    layout = Layout(data)
    try:
        if data.exists() and not data.is_dir():
            raise StoreError(f"{data} is a file; the data folder must be a folder")
        data.mkdir(parents=True, exist_ok=True)
        with sole_writer(layout, briefly=briefly):
            notes = _prepare(layout) + _patrol(layout)
            try:
                with closing(open_state(layout.state)) as database:
                    yield Folder(layout, State(database), notes)
                    database.executescript("PRAGMA incremental_vacuum")
            except sqlite3.DatabaseError as error:
                if part := seals.damage_in(error):
                    raise Mended(mend(layout, part)) from None
                raise
    except (sqlite3.OperationalError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise StoreError(
            f"cannot write to {data}: {cause}. Check its permissions and free space; what was "
            "committed before is safe."
        ) from error


def _patrol(layout: Layout) -> list[str]:
    """Check a slice of the working state, and mend it if need be. Returns notes."""
    try:
        with closing(open_state(layout.state)) as database:
            patrol.check_next_slice(State(database))
    except sqlite3.DatabaseError as error:
        if part := seals.damage_in(error):
            return [mend(layout, part)]
        raise
    return []


def _prepare(layout: Layout) -> list[str]:
    """Create or migrate the history, and see that the working state matches it. Returns notes."""
    if is_new := not layout.history.exists():
        if layout.state.exists():
            raise StoreError(
                f"{layout.history} is missing, but {layout.state.name} is there: put the history "
                f"back, or delete {layout.state.name} to start afresh"
            )
        history.create(layout.history)
    try:
        with ExitStack() as stack, ExitStack() as pin:
            stack.enter_context(history_turn(layout, _WAIT_FOR_TURN_S))
            state = reader.pin_state(layout, pin)
            connection = stack.enter_context(history.writing(layout.history, state))
            pin.close()
            return _match_state(layout, connection, is_new)
    except history.Held:
        if layout.state.exists():
            return []  # the first flush that gets through checks that the two belong together
        with sharing.attached(layout) as connection:
            return _match_state(layout, connection, is_new)


def _match_state(layout: Layout, connection: history.Connection, is_new: bool) -> list[str]:
    """Rebuild the working state unless it carries on from this history. Returns notes."""
    last_seq = history.last_seq(connection)
    if not layout.state.exists():
        rebuild.rebuild(connection, layout, lost=not is_new)
        return ["rebuilt the working state from the history"] if last_seq else []
    try:
        with closing(open_state(layout.state)) as database:
            if outbox.belongs(database, history.folder_id(connection), last_seq):
                return []
    except sqlite3.DatabaseError as error:
        if seals.damage_in(error):
            return []  # the patrol meets it too, and mends it
        raise
    rebuild.draft(connection, layout, lost=True)
    aside = rebuild.replace_state(layout, keep_old=True)
    return [
        f"{layout.state.name} did not match the history, and was rebuilt; the old one is {aside}"
    ]
