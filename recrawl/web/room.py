"""What a server shows: a data folder and, usually, the schedule file that fills it."""

import threading
import time
from contextlib import suppress
from datetime import datetime, tzinfo
from pathlib import Path

from recrawl.changes.inbox import Inbox
from recrawl.config.load import load_schedule
from recrawl.config.settings import Schedule
from recrawl.errors import RecrawlError, UsageError
from recrawl.moments import local
from recrawl.report.health import Health, assess
from recrawl.report.settings import last_schedule, zone_of
from recrawl.store import marks, tail
from recrawl.store.layout import Layout
from recrawl.store.locks import is_held
from recrawl.store.queries.health import last_schedule_file
from recrawl.store.reader import reading

_HEALTH_LASTS_S = 60.0
_MARKS_WAIT_S = 3.0
_CHORE_S = 0.5


class Room:
    """The schedule as its file has it now, and the health of its crawl. Threads share it.

    `file` need not exist yet. `data` is a folder other than the schedule's own, or the only thing
    given. In a shared room, visitors are not the machine's owner.
    """

    def __init__(
        self, file: Path | None, data: Path | None, *, is_shared: bool, is_read_only: bool
    ) -> None:
        self.file = file or (_schedule_file_of(data) if data else None)
        self.given_data = data
        self.is_shared = is_shared
        self.is_read_only = is_read_only
        self.schedule_problem: str | None = None  # why the file does not load just now
        self.inbox = Inbox()
        self._rules_tried: object = None  # the tail and the watch rules, when no work was left
        self._lock = threading.Lock()
        self._source: object = None  # of `_schedule`: the file's bytes, or the folder's tail
        self._schedule: Schedule | None = None
        self._health: tuple[object, float, Health] | None = None
        if self.schedule is None and self.schedule_problem:
            raise UsageError(self.schedule_problem)

    @property
    def schedule(self) -> Schedule | None:
        """The last valid schedule that the file held or, without a file, that of the latest run."""
        with self._lock:
            source = _content(self.file) if self.file else self._tail()
            if source != self._source:
                self._source, self.schedule_problem = source, None
                try:
                    self._schedule = self._load()
                except RecrawlError as error:
                    self.schedule_problem = str(error)
            return self._schedule

    @property
    def data(self) -> Path:
        if self.given_data:
            return self.given_data
        assert self.file
        return each.data if (each := self.schedule) else Path(f"{self.file.with_suffix('')}-data")

    @property
    def has_history(self) -> bool:
        return Layout(self.data).history.is_file()

    @property
    def is_crawling(self) -> bool:
        return is_held(Layout(self.data))

    @property
    def zone(self) -> tzinfo | None:
        return zone_of(self.schedule)

    def now(self) -> datetime:
        return local(time.time(), self.zone)

    def health(self) -> Health | None:
        """The crawl's health as last assessed, so that no page waits. None before any run."""
        if self._health is None:
            self._check_health()
        return self._health and self._health[2]

    def do_chores(self, is_last_time: bool) -> None:
        """Do what no request should wait for: store marks, assess health, try the watch rules."""
        if not self.has_history:
            return
        layout = Layout(self.data)
        marked_at = [each.marked_at for each in marks.waiting(layout).values()]
        # A reader marks one change after another, and one writing of the history serves for all.
        if marked_at and (is_last_time or abs(time.time() - min(marked_at)) > _MARKS_WAIT_S):
            marks.deliver(layout)
        if is_last_time:
            return
        self._check_health()
        watches = schedule.watches if (schedule := self.schedule) else ()
        state, until = (self._tail(), watches), time.monotonic() + _CHORE_S
        while self._rules_tried != state and time.monotonic() < until and not self.is_crawling:
            if not self.inbox.rule_index.advance(self.data, watches):
                self._rules_tried = state

    def _check_health(self) -> None:
        """Assess the crawl again after a run, an edit of the schedule, or some time."""
        if not self.has_history:
            return
        schedule, now = self.schedule, time.monotonic()
        state = (self._tail(), self._source)
        is_recent = self._health and now - self._health[1] < _HEALTH_LASTS_S
        if self._health and is_recent and (self.is_crawling or state == self._health[0]):
            return
        with reading(self.data) as connection:
            health = assess(connection, time.time(), self.zone, self.data, schedule)
        self._health = state, now, health

    def _load(self) -> Schedule | None:
        if self.file:
            return load_schedule(self.file, data=self.given_data)
        return last_schedule(self.data)

    def _tail(self) -> object:
        with tail.pinned(self.data) as end:
            return end.stamp, end.last_seq


def _content(file: Path) -> bytes | None:
    with suppress(OSError):
        return file.read_bytes()
    return None


def _schedule_file_of(data: Path) -> Path | None:
    """The file that the folder's last run named, if it still leads to this folder."""
    with reading(data) as connection:
        name = last_schedule_file(connection)
    with suppress(UsageError):
        if name and load_schedule(name).data.resolve() == data.resolve():
            return Path(name)
    return None
