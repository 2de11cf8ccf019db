"""Running schedules until told to stop.

Each schedule is one APScheduler job with a thread to itself, so its runs never overlap and none
waits for another's. Each run has a process of its own.
"""

import logging
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from apscheduler.schedulers.background import BackgroundScheduler

from recrawl.config.load import load_schedule
from recrawl.config.settings import Schedule
from recrawl.crawl import preflight
from recrawl.crawler import Crawler
from recrawl.daemon.apart import process_for, run_in
from recrawl.daemon.timetable import Cron, Timetable, timetable_of
from recrawl.errors import RecrawlError, UsageError
from recrawl.model.report import RunReport
from recrawl.report.delivery import after_run
from recrawl.store.queries.health import last_whole_run_at
from recrawl.store.reader import reading

POLL_S = 1.0
_POLLS_TO_LOAD = 3


class Listeners(NamedTuple):
    """Who is told of each finished run, and of all else. A daemon makes one call at a time."""

    on_report: Callable[[RunReport], None]
    on_message: Callable[[str], None]


class _ScheduledFile:
    """One schedule file, and the last valid schedule that it held."""

    def __init__(self, path: Path, data: Path | None) -> None:
        self.path = path
        self._data = data
        self._tried = self._seen = self._content()
        self.woke_at = _now()
        self.schedule, self.timetable = self.read()
        self.due_at = self.timetable.after(self.woke_at)  # the first wake that has had no run

    def read(self) -> tuple[Schedule, Timetable]:
        schedule = load_schedule(self.path, data=self._data)
        preflight.check(schedule)
        return schedule, timetable_of(schedule, self.woke_at)

    def has_changed(self) -> bool:
        """Whether there is a new text that has lasted two polls: half a file may be valid."""
        before, self._seen = self._seen, self._content()
        if self._seen != before or self._seen == self._tried:
            return False
        self._tried = self._seen
        return True

    def _content(self) -> bytes | None:
        with suppress(OSError):
            return self.path.read_bytes()
        return None


class Daemon:
    """Runs some schedule files, each when it is due, and follows edits to them."""

    def __init__(
        self, paths: Sequence[Path], listeners: Listeners, data: Path | None = None
    ) -> None:
        self._listeners = listeners
        self._telling = threading.Lock()
        self._wanted_in_polls = 0
        self._scheduler = BackgroundScheduler(
            timezone=UTC,
            executors={"default": {"type": "threadpool", "max_workers": len(paths)}},
            job_defaults={"max_instances": 1, "coalesce": True, "misfire_grace_time": None},
        )
        # It would warn of each wake that comes during a run, and `serve` offers those again.
        logging.getLogger("apscheduler.scheduler").setLevel(logging.ERROR)
        self._files: list[_ScheduledFile] = []
        for path in paths:
            file = _ScheduledFile(path, data)
            self._check_folder(file, file.schedule)
            self._files.append(file)

    def serve(self, stop: threading.Event) -> None:
        """Make runs until `stop` is set and those under way have committed what they have."""
        self._stop, looked_at = stop, _now()
        self._scheduler.start()
        try:
            for file in self._files:
                self._plan(file, at_once=self._is_owed_a_run(file))
            while not stop.wait(POLL_S):
                before, looked_at = looked_at, _now()
                if polls := self._wanted_in_polls:
                    self._wanted_in_polls -= 1
                for file in self._files:
                    if file.has_changed():
                        self._reload(file)
                    if polls == 1:
                        file.due_at = looked_at
                    if before - looked_at > file.timetable.max_step_back:
                        self._plan(file)
                    # APScheduler drops a wake during a run, and its wait stands still in a sleep.
                    if file.due_at <= looked_at:
                        self._scheduler.modify_job(str(file.path), next_run_time=looked_at)
        finally:
            stop.set()
            self._scheduler.shutdown()

    def run_soon(self) -> None:
        """Make a run of each schedule within moments, once an edit just made has been loaded."""
        self._wanted_in_polls = _POLLS_TO_LOAD

    def _plan(self, file: _ScheduledFile, at_once: bool = False) -> None:
        at = file.timetable.after(now := _now()).astimezone()
        file.due_at = now if at_once or file.due_at <= now else at
        self._scheduler.add_job(
            self._run,
            file.timetable,
            args=(file,),
            id=str(file.path),
            replace_existing=True,
            next_run_time=file.due_at,
        )
        self._tell(f"{file.path}: wakes {file.timetable}, next at {at:%Y-%m-%d %H:%M:%S %Z}")

    def _reload(self, file: _ScheduledFile) -> None:
        try:
            schedule, timetable = file.read()
            self._check_folder(file, schedule)
        except Exception as error:
            self._tell(f"{_cause(error)}\n{file.path}: keeping the schedule as it was")
            return
        file.schedule, file.timetable = schedule, timetable
        self._tell(f"{file.path}: reloaded")
        self._plan(file)

    def _check_folder(self, file: _ScheduledFile, schedule: Schedule) -> None:
        """Refuse two schedules in one folder, since each would exclude the other's pages."""
        for other in self._files:
            if other is not file and other.schedule.data.resolve() == schedule.data.resolve():
                raise UsageError(
                    f"{other.path} and {file.path} both use the data folder {schedule.data}: "
                    "give each its own, or put their sites in one schedule"
                )

    def _is_owed_a_run(self, file: _ScheduledFile) -> bool:
        """Whether to start with a run: always under `every`, and under cron for a missed wake."""
        if not isinstance(file.timetable, Cron):
            return True
        try:
            with reading(file.schedule.data) as connection:
                started_at = last_whole_run_at(connection)
        except RecrawlError:
            return False  # a new folder; or a broken one, which the next run will report
        return file.timetable.after(datetime.fromtimestamp(started_at, UTC)) <= _now()

    def _run(self, file: _ScheduledFile) -> None:
        """The job: one run for all the wakes that have come since the last one began."""
        schedule, timetable, now = file.schedule, file.timetable, _now()
        if self._stop.is_set() or now < file.due_at:
            return
        file.woke_at, file.due_at = now, timetable.after(now)
        if isinstance(timetable, Cron):
            gap_s = (file.due_at - now).total_seconds()
            schedule = schedule.model_copy(update={"every_s": gap_s})
        with process_for("run") as child:
            try:
                report = run_in(child, self._stop, _crawl, schedule)
                with self._telling, suppress(OSError):
                    self._listeners.on_report(report)
            except Exception as error:
                self._tell(f"{file.path}: the run failed: {_cause(error)}")
            try:
                if not self._stop.is_set():
                    for message in child.call(_deliver, schedule).result():
                        self._tell(message)
            except Exception as error:
                self._tell(f"{file.path}: after the run: {_cause(error)}")

    def _tell(self, message: str) -> None:
        with self._telling, suppress(OSError):  # a full or closed log is no reason to stop crawling
            self._listeners.on_message(message)


def _crawl(stop: threading.Event, schedule: Schedule) -> RunReport:
    with Crawler(schedule.model_copy(update={"deliveries": ()})) as crawler:
        return crawler.run(stop=stop)


def _deliver(_stop: threading.Event, schedule: Schedule) -> list[str]:
    """Deliver the digest. This is apart from the run, so that it follows a failed one too."""
    return after_run(schedule)


def _now() -> datetime:
    return datetime.now(UTC)


def _cause(error: Exception) -> str:
    if isinstance(error, RecrawlError):
        return str(error)
    return "".join(traceback.format_exception(error)).rstrip()
