"""state.sqlite: pages, what their next comparison needs, and the outbox of the history.

Whatever is written inside one `transaction` reaches the working state and the outbox together.
"""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Container, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from recrawl.model.page import Page
from recrawl.model.records import Record
from recrawl.model.work import Packed, Stored
from recrawl.store import codec, migrations, outbox, rows, seals
from recrawl.store.rows import SEARCHED, address_key, searched_values
from recrawl.store.seals import ADDRESSES, BODIES, MEMOS, PAGES, READINGS, Damaged

T = TypeVar("T")

_MAX_ALIAS_CHAIN = 20
_MAX_HELD = 4000  # pages or rows in memory, however large the transaction
_MAX_KEPT = 25_000  # decoded pages: those that a run plans with, and those that it finds
_IDENTITY = ("page_id", "url", "site", "merged_into", "version_shift")
_identity_of = attrgetter(*_IDENTITY[:3], *(f"condition.{name}" for name in _IDENTITY[3:]))


def open_state(path: Path) -> sqlite3.Connection:
    """Open the file for writing, creating or migrating it as needed."""
    database = seals.connect(path)
    try:
        formats = migrations.state_formats(database, path)
        # NORMAL survives any kill. A power cut may cost the last commits, but never part of one.
        database.executescript(
            "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;"
            "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -65536;"
            "PRAGMA wal_autocheckpoint = 8192;"
        )
        migrations.migrate_state(database, formats)
    except BaseException:
        database.close()
        raise
    return database


@dataclass(slots=True)
class _Unwritten:
    """Writes held back until the commit, so that a page put several times is written once."""

    pages: dict[int, Page] = field(default_factory=dict)
    logged: dict[int, Page] = field(default_factory=dict)  # the history gets each one's last form
    rows: list[tuple[str, str]] = field(default_factory=list)  # for the outbox

    def copy(self) -> "_Unwritten":
        return _Unwritten(self.pages.copy(), self.logged.copy(), self.rows.copy())


class PageLookup(ABC):
    """Finding pages by id or by address."""

    @abstractmethod
    def page(self, page_id: int) -> Page: ...

    @abstractmethod
    def page_id_at(self, url: str) -> int | None: ...

    def page_at(self, url: str) -> Page | None:
        """The page that has, or once had, this address. It may be an alias."""
        page_id = self.page_id_at(url)
        return self.page(page_id) if page_id else None

    def original(self, page: Page) -> Page:
        """The page that `page` is an alias of, or else itself."""
        for _ in range(_MAX_ALIAS_CHAIN):
            if page.condition.alias_of is None:
                break
            page = self.page(page.condition.alias_of)
        return page


class State(PageLookup):
    """Reads and writes the working state. Writes must be inside `transaction`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database  # ask about pages through `select`, which sees the latest
        self._unwritten = _Unwritten()
        self._written: dict[int, Page] = {}  # as the table has them; kept within a transaction
        self._addresses: dict[str, int] = {}  # likewise
        self._keeps_pages = False
        self.posted = 0  # characters put in the outbox so far

    @contextmanager
    def keeping_pages(self) -> Iterator[None]:
        """Decode a page once in this block, not in each transaction. Only `put` may change one."""
        self._drop_caches()
        self._keeps_pages = True
        try:
            yield
        finally:
            self._keeps_pages = False
            self._drop_caches()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.database.execute("BEGIN IMMEDIATE")
        if not self._keeps_pages:
            self._drop_caches()
        try:
            yield
            self._write_all()
            self.database.execute("COMMIT")
        except BaseException:
            self._drop_caches()
            self.database.rollback()
            raise
        finally:
            self._unwritten = _Unwritten()
            if not self._keeps_pages:
                self._drop_caches()

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Within a transaction, a part that is undone if it fails."""
        unwritten = self._unwritten.copy()
        self.database.execute("SAVEPOINT part")
        try:
            yield
        except Exception:
            if self.database.in_transaction:  # a full disk has undone the whole of it already
                self.database.execute("ROLLBACK TO part")
                self.database.execute("RELEASE part")
            self._unwritten = unwritten
            self._drop_caches()
            raise
        self.database.execute("RELEASE part")

    def log(self, *records: Record) -> None:
        """Put rows in the outbox, on their way to the history."""
        for record in records:
            self._post(record.table, record)

    # Pages

    def select(self, query: str, *parameters: object) -> sqlite3.Cursor:
        self._write_pages()
        return self.database.execute(query, parameters)

    def page(self, page_id: int) -> Page:
        page = self._unwritten.pages.get(page_id) or self._as_written(page_id)
        if page is None:
            raise KeyError(page_id)
        return page

    def pages(self, condition: str = "true", *parameters: object) -> list[Page]:
        return list(self.stream_pages(condition, *parameters))

    def stream_pages(
        self, condition: str, *parameters: object, skip: Container[int] = ()
    ) -> Generator[Page, None, None]:
        """The pages whose ids are not in `skip`. None may be written while this is being read."""
        query = f"SELECT {PAGES.columns}, seal FROM pages WHERE {condition}"
        with closing(self.select(query, *parameters)) as found:
            for row in (row for row in found if row[0] not in skip):
                page = self._written.get(row[0]) or rows.page_from(PAGES.checked(row)[-1])
                yield self._keep(page) if self._keeps_pages else page

    def all_pages(self) -> Iterator[Page]:
        """Every page, a few at a time. Pages may be written meanwhile."""
        last_id = 0
        while chunk := self.pages("page_id > ? ORDER BY page_id LIMIT 2000", last_id):
            last_id = chunk[-1].page_id
            yield from chunk

    def page_id_at(self, url: str) -> int | None:
        if url not in self._addresses and (row := ADDRESSES.get(self.database, address_key(url))):
            self._addresses[url] = row[0]
        return self._addresses.get(url)

    def next_page_id(self) -> int:
        (last_id,) = self.database.execute("SELECT max(page_id) FROM pages").fetchone()
        return int(last_id or 0) + 1

    def put(self, page: Page, *, log: bool = True) -> None:
        """Add or replace a page. With `log`, the history gets a row for it too."""
        assert self.database.in_transaction, "nothing else would write it"
        unwritten, page_id = self._unwritten, page.page_id
        before = unwritten.pages.get(page_id) or self._as_written(page_id)
        if before is None:
            self._insert(page)
        else:
            unwritten.pages[page_id] = page
        if before is None or _identity_of(before) != _identity_of(page):
            if page.condition.merged_into is None:
                self.point(page.url, page_id)
            if log:
                self.log_identity(page)
        if log or page_id in unwritten.logged:
            unwritten.logged[page_id] = page
        if max(len(unwritten.pages), len(unwritten.logged)) > _MAX_HELD:
            self._write_all()

    def log_identity(self, page: Page) -> None:
        """Tell the history a page's address and site, without which no view shows its rows."""
        self._post("identities", dict(zip(_IDENTITY, _identity_of(page), strict=True)))

    def point(self, url: str, page_id: int) -> None:
        """Make an address lead to a page."""
        ADDRESSES.put(self.database, address_key(url), page_id)
        self._addresses.pop(url, None)

    # What the next comparison needs

    def stored(self, page_id: int) -> Stored | None:
        body = BODIES.get(self.database, page_id)
        return seals.stored_from(body, self._reading(page_id)) if body else None

    def put_body(self, page_id: int, packed: Packed, content_type: str) -> None:
        """Store the body that the next fetch is compared with. A delta must be of its key."""
        body = packed.body_hash, packed.data
        if packed.base_hash is None:
            BODIES.put(self.database, page_id, content_type, *body, None, None)
        elif row := BODIES.get(self.database, page_id):
            BODIES.put(self.database, page_id, content_type, *row[1:3], *body)

    def put_reading(self, page_id: int, memory: bytes | None, links: bytes | None) -> None:
        """Store what was learned from reading a page. A part given as None stays as it is."""
        before = self._reading(page_id) if memory is None or links is None else (None, None)
        parts = zip(before, (memory, links), strict=True)
        READINGS.put(self.database, page_id, *(old if new is None else new for old, new in parts))

    def memory_of(self, page_id: int) -> bytes | None:
        return self._reading(page_id)[0]

    def hand_over(self, from_id: int, to_id: int) -> None:
        """Give one page's stored copy to another, in place of its own."""
        for table in (BODIES, READINGS):
            if row := table.get(self.database, from_id):
                self.database.execute(f"DELETE FROM {table.name} WHERE page_id = ?", (from_id,))
                table.put(self.database, to_id, *row)

    def _reading(self, page_id: int) -> tuple[bytes | None, ...]:
        return READINGS.get(self.database, page_id) or (None, None)

    # Memos: small values by topic and name

    def recall(self, kind: type[T], topic: str, name: str = "") -> T | None:
        value = self.blob(topic, name)
        try:
            return None if value is None else codec.decode(kind, value)
        except codec.FAULTS:
            # Under a sound seal it is as it was written, with a NaN say: no rebuild would mend it.
            query = "SELECT seal NOT NULL FROM memos WHERE topic = ? AND name = ?"
            if self.database.execute(query, (topic, name)).fetchone()[0]:
                return None
            raise Damaged(MEMOS.place_of((topic, name))) from None

    def remember(self, topic: str, name: str, value: object, *, log: bool = False) -> None:
        """Store a memo. With `log` it goes to the history too, and so survives a rebuild."""
        text = codec.encode(value)
        self.put_blob(topic, name, text.encode())
        if log:
            self._post("memos", {"topic": topic, "name": name, "value": text})

    def blob(self, topic: str, name: str = "") -> bytes | None:
        row = MEMOS.get(self.database, topic, name)
        return row[0] if row else None

    def put_blob(self, topic: str, name: str, value: bytes) -> None:
        MEMOS.put(self.database, topic, name, value)

    def forget(self, topic: str, name: str = "") -> None:
        self.database.execute("DELETE FROM memos WHERE topic = ? AND name = ?", (topic, name))

    # Writing

    def _post(self, table: str, row: object) -> None:
        assert self.database.in_transaction, "nothing else would write it"
        self._unwritten.rows.append((table, codec.encode(row)))

    def _as_written(self, page_id: int) -> Page | None:
        if page_id not in self._written and (row := PAGES.get(self.database, page_id)):
            return self._keep(rows.page_from(row[-1]))
        return self._written.get(page_id)

    def _keep(self, page: Page) -> Page:
        if len(self._written) >= (_MAX_KEPT if self._keeps_pages else _MAX_HELD):
            self._drop_caches()
        self._written[page.page_id] = page
        return page

    def _drop_caches(self) -> None:
        self._written.clear()
        self._addresses.clear()

    def _insert(self, page: Page) -> None:
        self.database.execute(f"INSERT {PAGES.into}", seals.page_row(page))
        self._keep(page)

    def _write_pages(self) -> None:
        for page_id, page in self._unwritten.pages.items():
            before = self._as_written(page_id)
            assert before
            # SQLite rewrites the index entries of every column that is set, changed or not.
            _, *searched, packed, seal = seals.page_row(page)
            columns = zip(SEARCHED, searched_values(before), searched, strict=True)
            changed = {name: new for name, old, new in columns if new != old}
            self.database.execute(
                f"UPDATE pages SET {''.join(f'{name} = ?, ' for name in changed)}page = ?, "
                "seal = ? WHERE page_id = ?",
                (*changed.values(), packed, seal, page_id),
            )
            self._written[page_id] = page
        self._unwritten.pages.clear()

    def _write_all(self) -> None:
        self._write_pages()
        for page in self._unwritten.logged.values():
            self._post("pages", rows.history_row(page))
        posted, self._unwritten = self._unwritten.rows, _Unwritten()
        outbox.post(self.database, posted)
        self.posted += sum(len(row) for _, row in posted)
