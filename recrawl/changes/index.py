"""Keeping the search index, search.sqlite, level with the history. Each search does it first.

The index only ever grows. If a version that it holds has left the history, it is made anew.
"""

import sqlite3
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

import xxhash

from recrawl.changes.terms import indexed_form, spaced
from recrawl.errors import StoreError
from recrawl.model.work import Packed
from recrawl.steps import counting, step
from recrawl.store import history, packing, reader, tail
from recrawl.store.history import Row
from recrawl.store.layout import Layout, script
from recrawl.store.locks import index_lock
from recrawl.store.queries import indexing
from recrawl.store.state import State

T = TypeVar("T")

_WORDING = 1  # raise it with any change to `fold` or `indexed_form`
_TEXTS_A_COMMIT = 2000
_NO_WRITING = ("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_PERM")
_FAULTS = (sqlite3.DatabaseError, UnicodeDecodeError)

_LATEST_KEY = """
SELECT coalesce(key_seq, seq) FROM versions JOIN texts USING (seq)
WHERE logged_id = ? ORDER BY seq DESC LIMIT 1
"""
_CHAIN = """
UPDATE versions SET previous = chained.previous FROM (
    SELECT seq, lag(seq) OVER (PARTITION BY page_id ORDER BY number + shift, seq) AS previous
    FROM owners JOIN versions USING (logged_id)
    WHERE page_id IN (SELECT value FROM json_each(?))
) AS chained
WHERE versions.seq = chained.seq AND versions.previous IS NOT chained.previous
"""


class _Level(NamedTuple):
    """The row of the table `progress`."""

    edition: str
    folder_id: str
    through: int
    stamp: str


class _Outdated(sqlite3.DatabaseError):
    """The index cannot be brought level by adding to it."""


def consult(data: Path, question: Callable[[sqlite3.Connection], T]) -> T:
    """Bring the index level and ask it a question. Any thread or process may, at any time."""
    layout = reader.existing(data)
    with suppress(*_FAULTS), index_lock(layout, shared=True), _open(layout, "ro") as index:
        if _is_level(index, data):
            return question(index)

    def answer(index: sqlite3.Connection) -> T:
        with step("Indexing"):
            _catch_up(index, data)
        return question(index)

    with suppress(OSError), index_lock(layout) as is_ours:
        for _ in ("as it is", "anew") if is_ours else ():
            try:
                with _open(layout, "rwc") as index:
                    return answer(index)
            except _FAULTS as error:
                if getattr(error, "sqlite_errorname", "").startswith(_NO_WRITING):
                    break
                layout.remove_search_index()
    return _in_scratch_index(layout, answer)


def text_of(index: sqlite3.Connection, seq: int) -> str:
    """A version's headline, a newline and its text."""
    with _checking_texts():
        return packing.unpack(*_packed(index, seq)).decode()


def _packed(index: sqlite3.Connection, seq: int) -> tuple[Packed, Packed | None]:
    """A stored text, and its key if it is a delta."""
    query = """SELECT t.hash, k.hash, t.data, k.data
        FROM texts AS t LEFT JOIN texts AS k ON k.seq = t.key_seq WHERE t.seq = ?"""
    text_hash, key_hash, data, key = index.execute(query, (seq,)).fetchone()
    return Packed(text_hash, key_hash, data), Packed(key_hash, None, key) if key_hash else None


@contextmanager
def _checking_texts() -> Iterator[None]:
    """A text that is missing or damaged has the index made anew."""
    try:
        yield
    except (StoreError, TypeError, MemoryError):
        raise _Outdated from None


def _in_scratch_index(layout: Layout, answer: Callable[[sqlite3.Connection], T]) -> T:
    """For a folder that cannot be written: a temporary index, begun from the folder's if it can."""
    with suppress(*_FAULTS), closing(sqlite3.connect("")) as scratch:
        with index_lock(layout, shared=True), _open(layout, "ro") as stored:
            stored.backup(scratch)
        return answer(scratch)
    try:
        with closing(sqlite3.connect("")) as scratch:
            return answer(scratch)
    except sqlite3.DatabaseError as error:
        raise StoreError(
            f"cannot write a search index, in {layout.root} or in the temporary folder ({error}): "
            "make room in either"
        ) from None


def _open(layout: Layout, mode: str) -> closing[sqlite3.Connection]:
    address = f"{layout.search_index.absolute().as_uri()}?mode={mode}"
    return closing(sqlite3.connect(address, uri=True))


def _edition() -> str:
    schema = xxhash.xxh32_hexdigest(script("search").encode())
    return f"{schema} {_WORDING} {unicodedata.unidata_version}"


def _level_of(index: sqlite3.Connection) -> _Level:
    row = index.execute("SELECT * FROM progress").fetchone()
    if row is None or row[0] != _edition():
        raise _Outdated
    return _Level(*row)


def _is_level(index: sqlite3.Connection, data: Path) -> bool:
    level = _level_of(index)
    with tail.pinned(data) as end:
        is_behind = end.stamp != level.stamp or end.last_seq > level.through
    return not is_behind and not index.execute("SELECT 1 FROM unworded LIMIT 1").fetchone()


def _catch_up(index: sqlite3.Connection, data: Path) -> None:
    """Copy the new texts, and only then read their words, so that the history is held briefly."""
    if not index.execute("SELECT 1 FROM sqlite_schema").fetchone():
        index.executescript(f"BEGIN; {script('search')}")
        index.execute("INSERT INTO progress VALUES (?, '', 0, '')", (_edition(),))
    level = _level_of(index)
    with tail.pinned(data) as end:
        is_near = end.stamp == level.stamp and end.holds_all_after(level.through)
        if is_near and end.state:
            _copy_from_outbox(index, end.state, level.through)
    if not is_near:
        level = _copy_from_history(index, data, level)
    index.execute(
        "UPDATE progress SET folder_id = ?, through = ?, stamp = ?",
        (level.folder_id, max(level.through, end.last_seq), end.stamp),
    )
    index.commit()
    _read_words(index)


def _copy_from_outbox(index: sqlite3.Connection, state: State, after: int) -> None:
    columns, touched = ("page_id", "version", "first_seen_at", "kind", "title", "text"), set()
    for seq, table, row in tail.rows_after(state, after, "versions", "identities"):
        if table == "versions" and row["kind"] not in indexing.UNSEARCHED:
            _add_versions(index, [(seq, *map(row.get, columns))])
        if index.execute("SELECT 1 FROM versions WHERE logged_id = ?", [row["page_id"]]).fetchone():
            touched.add(row["page_id"])
    _set_owners(index, ((page_id, *tail.owner_of(state, page_id)) for page_id in touched))


def _copy_from_history(index: sqlite3.Connection, data: Path, level: _Level) -> _Level:
    sums = f"count(*), coalesce(sum(seq % {indexing.TALLY_MODULUS}), 0)"
    ours = index.execute(f"SELECT {sums} FROM versions").fetchone()
    with reader.reading(data, frugal=not level.through) as connection:
        folder_id = history.folder_id(connection)
        is_same_folder = level.folder_id in ("", folder_id)
        if not is_same_folder or ours != indexing.tally(connection, level.through):
            raise _Outdated
        through = max(level.through, indexing.last_seq(connection))
        with step("Texts copied") as tell:
            total = indexing.tally(connection, through)[0] - ours[0]
            versions = indexing.versions_after(connection, level.through)
            _add_versions(index, counting(versions, tell, total))
        _set_owners(index, indexing.owners_after(connection, level.through))
    return level._replace(folder_id=folder_id, through=through)


def _add_versions(index: sqlite3.Connection, rows: Iterable[Row]) -> None:
    for seq, logged_id, *facts, title, text in rows:
        (key_seq,) = index.execute(_LATEST_KEY, (logged_id,)).fetchone() or (None,)
        whole = f"{' '.join(title.split())}\n{text}".encode()
        with _checking_texts():
            packed = packing.pack(whole, _packed(index, key_seq)[0] if key_seq else None)
        stored = key_seq if packed.base_hash else None, packed.body_hash, packed.data
        index.execute("INSERT INTO versions VALUES (?, ?, ?, ?, ?, NULL)", (seq, logged_id, *facts))
        index.execute("INSERT INTO texts VALUES (?, ?, ?, ?)", (seq, *stored))
        index.execute("INSERT INTO unworded VALUES (?)", (seq,))


def _set_owners(index: sqlite3.Connection, rows: Iterable[Row]) -> None:
    """Note whose the versions are, and put those of each of these pages in their order."""
    owners = list(rows)
    index.executemany("REPLACE INTO owners VALUES (?, ?, ?, ?, ?)", owners)
    index.execute(_CHAIN, (str(sorted({owner[1] for owner in owners})),))


def _read_words(index: sqlite3.Connection) -> None:
    waiting = [seq for (seq,) in index.execute("SELECT seq FROM unworded ORDER BY seq")]
    with step("Texts read") as tell:
        for done, seq in enumerate(counting(waiting, tell, len(waiting)), 1):
            row = seq, *_wording(index, seq)
            index.execute("INSERT INTO words (rowid, own, lost) VALUES (?, ?, ?)", row)
            if done % _TEXTS_A_COMMIT == 0 or done == len(waiting):
                index.execute("DELETE FROM unworded WHERE seq <= ?", (seq,))
                index.commit()


def _wording(index: sqlite3.Connection, seq: int) -> tuple[str, str]:
    """A version's columns of `words`. It is entered as an heir if that takes less room."""
    text = text_of(index, seq)
    (key_seq,) = index.execute("SELECT key_seq FROM texts WHERE seq = ?", (seq,)).fetchone()
    if key_seq:
        ours, keys = (set(each.split("\n")) for each in (text, text_of(index, key_seq)))
        own, lost = "\n".join(ours - keys), "\n".join(keys - ours)
        if len(own) + len(lost) < len(text):
            index.execute("INSERT INTO heirs VALUES (?, ?)", (key_seq, seq))
            # With these as lines of its own, a search for a common word need not read the text.
            kept = (_words_of(lost) - _words_of(own)) & _words_of(text)
            return indexed_form("\n".join((own, *kept))), indexed_form(lost)
    return indexed_form(text), ""


def _words_of(text: str) -> set[str]:
    return set(spaced(text).split())
