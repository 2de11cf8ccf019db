"""The work that goes on beside a web server: its schedule's runs, single visits, and chores."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from recrawl.config.settings import Schedule
from recrawl.crawler import visit_page
from recrawl.daemon.apart import process_for, run_in
from recrawl.daemon.daemon import Daemon, Listeners
from recrawl.errors import RecrawlError, UsageError
from recrawl.store.locks import Busy

_POLL_S = 0.5
_BUSY_RETRY_S = 2.0
_MAX_WAITING_VISITS = 20


class Attended(Protocol):
    """What is served."""

    file: Path | None
    given_data: Path | None

    @property
    def schedule(self) -> Schedule | None: ...

    @property
    def is_crawling(self) -> bool: ...

    def do_chores(self, is_last_time: bool) -> None: ...


class Attendant:
    """Does each kind of work on a thread of its own, and lets no failure end the server."""

    def __init__(self, room: Attended, listeners: Listeners, *, crawls: bool) -> None:
        self.crawls = crawls
        self.problem: str | None = None  # why the schedule is not being run
        self.waiting: list[int] = []  # the pages to visit, the one under way first
        self.visit_problems: dict[int, str] = {}  # by page
        self._room = room
        self._listeners = listeners
        self._daemon: Daemon | None = None
        self._stop = threading.Event()
        self._last_complaint = ""

    @contextmanager
    def at_work(self) -> Iterator[None]:
        duties = [self._visit_pages, self._do_chores, *[self._run_schedule] * self.crawls]
        threads = [threading.Thread(target=duty, name=duty.__name__) for duty in duties]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._stop.set()
            for thread in threads:
                thread.join()
            with self._complaining():
                self._room.do_chores(is_last_time=True)

    def run_soon(self) -> bool:
        """Run the schedule now, as after a site is added. False if that is left to cron."""
        if self._daemon:
            self._daemon.run_soon()
        return self.crawls

    def visit_soon(self, page_id: int) -> None:
        if len(self.waiting) >= _MAX_WAITING_VISITS:
            raise UsageError(f"{_MAX_WAITING_VISITS} pages are waiting for a visit already")
        if page_id not in self.waiting:
            self.visit_problems.pop(page_id, None)
            self.waiting.append(page_id)

    def _run_schedule(self) -> None:
        """Start the daemon as soon as the file holds a schedule that it can run."""
        tried = None
        while not self._daemon and not self._stop.is_set():
            if (schedule := self._room.schedule) is tried:
                self._stop.wait(_POLL_S)
                continue
            assert self._room.file
            tried = schedule
            try:
                self._daemon = Daemon([self._room.file], self._listeners, self._room.given_data)
            except RecrawlError as error:
                self.problem = str(error)
                self._listeners.on_message(f"{error}\nnothing is crawled until then")
        if self._daemon:
            self.problem = None
            self._daemon.serve(self._stop)

    def _visit_pages(self) -> None:
        while not self._stop.wait(0 if self.waiting else _POLL_S / 5):
            if not self.waiting:
                continue
            page_id = self.waiting[0]
            try:
                with process_for("visit") as child:
                    report = run_in(child, self._stop, visit_page, self._room.schedule, page_id)
                if not report.requests:
                    raise RecrawlError(next(iter(report.messages), "it may not be fetched now"))
            except Busy:
                while not self._stop.wait(_BUSY_RETRY_S) and self._room.is_crawling:
                    pass
                continue
            except Exception as error:
                self.visit_problems[page_id] = str(error)
            self.waiting.pop(0)

    def _do_chores(self) -> None:
        while not self._stop.is_set():
            with self._complaining():
                self._room.do_chores(is_last_time=False)
            self._stop.wait(_POLL_S)

    @contextmanager
    def _complaining(self) -> Iterator[None]:
        """Tell of a failure once, however often it repeats."""
        try:
            yield
        except Exception as error:
            if str(error) != self._last_complaint:
                self._last_complaint = str(error)
                with suppress(OSError):
                    self._listeners.on_message(str(error) or repr(error))
