"""Rows that are committed, and not yet known to be in the history."""

import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from recrawl.store.seals import MEMOS, OUTBOX, Damaged, sealed

OutboxRow = tuple[int, str, str]  # seq, table, the row as JSON

_CHUNK_CHARS = 16 * 2**20
_MAX_LOST_ROWS = 10**9  # more than any outbox holds
_MAX_CLOCK_US = 2**52  # so that no clock takes `seq` past 2^53, where JSON's readers round
NO_TABLE = ""  # of a row that only stands for a `seq` that the history will never have
OWNER = "folder"  # the topic of the memo that holds the id of the history

_PAGE_ID = re.compile(r'\{"page_id": ?(\d+)')
# No other row depends on a row of these tables.
_INDEPENDENT = ("visits", "links", "lineups", "skipped", "notices", "measures", "runs", "memos")


@dataclass(frozen=True, slots=True)
class Loss:
    """What damage to the outbox costs."""

    rows: frozenset[int] = frozenset()  # by `seq`
    pages: frozenset[int] = frozenset()  # that go back to an earlier commit


_NO_LOSS = Loss()


def post(database: sqlite3.Connection, rows: Iterable[tuple[str, str]]) -> None:
    """Add rows, each given as its table and its JSON."""
    first = span(database)[1] + 1
    _insert(database, ((seq, *row) for seq, row in enumerate(rows, first)))


def chunks(
    database: sqlite3.Connection, after: int, loss: Loss = _NO_LOSS
) -> Iterator[list[OutboxRow]]:
    """The rows past `after`, in order, in pieces of bounded size. Lost rows come as blanks."""
    chunk: list[OutboxRow] = []
    size = 0
    query = "SELECT seq, name, row FROM outbox WHERE seq > ? ORDER BY seq"
    for row in database.execute(query, (after,)):
        chunk.append(_blank(row[0]) if row[0] in loss.rows else row)
        size += len(chunk[-1][2])
        if size >= _CHUNK_CHARS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def check(database: sqlite3.Connection) -> None:
    """Raise Damaged unless every row is sound."""
    for row, is_sound in OUTBOX.scan(database):
        if not is_sound:
            raise Damaged(OUTBOX.place_of(row))


def loss_of(database: sqlite3.Connection) -> Loss:
    """The damaged rows, and those that make no sense without them.

    A version without its change would be a missed edit. So a page that loses such a row loses all
    since its last commit before that, and its next visit finds the same again.
    """
    damaged = [row for row, is_sound in OUTBOX.scan(database) if not is_sound]
    lost = {seq for seq, _, _ in damaged}
    if not (vital := [row for row in damaged if row[1] not in _INDEPENDENT]):
        return Loss(frozenset(lost))
    rows_of: dict[int, list[tuple[int, str]]] = defaultdict(list)  # by page: seq and table
    page_of: dict[int, int] = {}  # by seq
    for seq, table, start in database.execute("SELECT seq, name, substr(row, 1, 40) FROM outbox"):
        if named := _PAGE_ID.match(str(start)):
            page_of[seq] = int(named[1])
            rows_of[page_of[seq]].append((seq, table))
    pages = set()
    for seq, _, _ in vital:
        # A body names no page, nor may a damaged row. The rows of one visit stand together.
        for near in [seq] if seq in page_of else (seq - 1, seq + 1):
            if page_id := page_of.get(near):
                rows = rows_of[page_id]
                # In each commit, a page's last row is the page itself.
                commits = (at for at, table in rows if table == "pages" and at < seq)
                kept_through = max(commits, default=0)
                lost.update(at for at, _ in rows if at > kept_through)
                pages.add(page_id)
    return Loss(frozenset(lost), frozenset(pages))


def span(database: sqlite3.Connection) -> tuple[int, int]:
    """The last `seq` that has left the outbox, and the last that has entered it."""
    first, last, entered = database.execute(
        "SELECT (SELECT min(seq) FROM outbox), (SELECT max(seq) FROM outbox), "
        "(SELECT CAST(coalesce(max(seq), 0) AS INTEGER) FROM sqlite_sequence WHERE name = 'outbox')"
    ).fetchone()
    return (entered, entered) if first is None else (first - 1, last)


def owner(database: sqlite3.Connection) -> str | None:
    """The id of the history that this outbox leads to; None if that is damaged."""
    memos = MEMOS.scan(database, "topic = ?", OWNER)
    return next((memo[-1].decode(errors="replace") for memo, is_sound in memos if is_sound), None)


def belongs(database: sqlite3.Connection, folder_id: str, last_seq: int) -> bool:
    """Whether this outbox carries on from that history, with no gap and no other's rows."""
    left, entered = span(database)
    return owner(database) in (folder_id, None) and left <= last_seq <= entered


def is_empty(database: sqlite3.Connection) -> bool:
    left, entered = span(database)
    return left == entered


def size(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT count(*) FROM outbox").fetchone()[0])


def start(database: sqlite3.Connection, folder_id: str, last_seq: int, skip_to: int = 0) -> None:
    """Make a new outbox carry on from a history, leaving out the numbers up to `skip_to`."""
    MEMOS.put(database, OWNER, "", folder_id.encode())
    database.execute("INSERT INTO sqlite_sequence VALUES ('outbox', ?)", (last_seq,))
    # A row at each end of the gap shows `belongs` that nothing is missing from it.
    _insert(database, map(_blank, (last_seq + 1, skip_to) if skip_to else ()))


def carry_over(
    old: sqlite3.Connection, new: sqlite3.Connection, folder_id: str, loss: Loss
) -> None:
    """Make a new outbox hold the rows of an old one, under the same numbers."""
    start(new, folder_id, left := span(old)[0])
    for chunk in chunks(old, left, loss):
        _insert(new, chunk)


def seq_above_lost(floor: Path, last_seq: int) -> int:
    """A `seq` above any that readers may have seen in an outbox that has been lost.

    The history may not have heard of an earlier loss: the file `floor` remembers that. If the
    history alone was restored from a backup, only the clock is sure to have moved on.
    """
    with suppress(OSError, ValueError):
        last_seq = max(last_seq, int(floor.read_text()))
    seq = max(last_seq + _MAX_LOST_ROWS, min(int(time.time() * 1e6), _MAX_CLOCK_US))
    draft = floor.with_suffix(".draft")
    draft.write_text(str(seq))
    draft.replace(floor)
    return seq


def discard(database: sqlite3.Connection, through: int) -> None:
    database.execute("DELETE FROM outbox WHERE seq <= ?", (through,))


def _insert(database: sqlite3.Connection, rows: Iterable[OutboxRow]) -> None:
    database.executemany(f"INSERT {OUTBOX.into}", (sealed(*row) for row in rows))


def _blank(seq: int) -> OutboxRow:
    return seq, NO_TABLE, "{}"
