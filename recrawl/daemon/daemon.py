"""Running schedules until told to stop.

APScheduler only rings each schedule's bell. The schedule's own thread answers it, so runs of one
schedule never overlap, none waits for another's, and bells rung during a run make one more run.
"""

import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from apscheduler.schedulers.background import BackgroundScheduler

from recrawl.config.load import load_schedule
from recrawl.config.settings import Schedule
from recrawl.crawl import preflight
from recrawl.crawl.run import crawl
from recrawl.daemon.triggers import Cron, Wakes, wakes_of
from recrawl.errors import RecrawlError, UsageError
from recrawl.model.report import RunReport
from recrawl.store.reader import query
from recrawl.workers.apart import call_apart

AfterRun = Callable[[Schedule], list[str]]

POLL_S = 1.0


class _Watch:
    """One schedule file, and the last valid schedule that it held."""

    def __init__(self, path: Path, data: Path | None) -> None:
        self.path = path
        self.bell = threading.Event()
        self._data = data
        self._tried = self._seen = self._content()
        self.woke_at = _now()
        self.schedule, self.wakes = self.read()

    def read(self) -> tuple[Schedule, Wakes]:
        schedule = load_schedule(self.path, data=self._data)
        preflight.check(schedule)
        return schedule, wakes_of(schedule, self.woke_at)

    def has_changed(self) -> bool:
        """True once for each change, when it has lasted two looks: half a file may be valid."""
        before, self._seen = self._seen, self._content()
        if self._seen != before or self._seen == self._tried:
            return False
        self._tried = self._seen
        return True

    def _content(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except OSError:
            return None


class Daemon:
    """`on_report` gets each finished run and `on_message` all else that the user should hear.

    `after_run` is called after every run, failed ones too, and returns more messages. It is called
    in the run's own process, so it must be a module's function.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        *,
        on_report: Callable[[RunReport], None],
        on_message: Callable[[str], None],
        after_run: AfterRun,
        data: Path | None = None,
    ) -> None:
        self._on_report = on_report
        self._on_message = on_message
        self._after_run = after_run
        self._scheduler = BackgroundScheduler(timezone=UTC)
        self._watches: list[_Watch] = []
        for path in paths:
            watch = _Watch(path, data)
            self._check_folder(watch, watch.schedule)
            self._watches.append(watch)

    def serve(self, stop: threading.Event) -> None:
        """Returns once `stop` is set and the runs under way have committed what they have."""
        threads = [threading.Thread(target=self._answer, args=(w, stop)) for w in self._watches]
        self._scheduler.start()
        try:
            for watch, thread in zip(self._watches, threads, strict=True):
                self._plan(watch)
                if self._is_owed_a_run(watch):
                    watch.bell.set()
                thread.start()
            self._keep_watch(stop)
        finally:
            stop.set()
            self._scheduler.shutdown()
            for watch in self._watches:
                watch.bell.set()
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join()

    def _keep_watch(self, stop: threading.Event) -> None:
        looked_at = _now()
        while not stop.wait(POLL_S):
            before, looked_at = looked_at, _now()
            for watch in self._watches:
                if watch.has_changed():
                    self._reload(watch)
                if before - looked_at > watch.wakes.correction:
                    self._plan(watch)
            # APScheduler waits on a clock that stands still while the machine sleeps.
            self._scheduler.wakeup()

    def _plan(self, watch: _Watch) -> None:
        job = self._scheduler.add_job(
            watch.bell.set,
            watch.wakes,
            id=str(watch.path),
            replace_existing=True,
            misfire_grace_time=None,
        )
        at = job.next_run_time.astimezone()
        self._tell(f"{watch.path}: wakes {watch.wakes}, next at {at:%Y-%m-%d %H:%M:%S %Z}")

    def _reload(self, watch: _Watch) -> None:
        try:
            schedule, wakes = watch.read()
            self._check_folder(watch, schedule)
        except Exception as error:
            self._tell(f"{_cause(error)}\n{watch.path}: keeping the schedule as it was")
            return
        watch.schedule, watch.wakes = schedule, wakes
        self._tell(f"{watch.path}: reloaded")
        self._plan(watch)

    def _check_folder(self, watch: _Watch, schedule: Schedule) -> None:
        """Two schedules in one folder would each exclude the other's pages."""
        for other in self._watches:
            if other is not watch and other.schedule.data.resolve() == schedule.data.resolve():
                raise UsageError(
                    f"{other.path} and {watch.path} both use the data folder {schedule.data}: "
                    "give each its own, or put their sites in one schedule"
                )

    def _is_owed_a_run(self, watch: _Watch) -> bool:
        """An interval starts with a run. Cron makes up a wake missed while the daemon was down."""
        if not isinstance(watch.wakes, Cron):
            return True
        latest = (
            "SELECT max(started_at) FROM log.runs "
            "WHERE finished_at IS NOT NULL AND stopped_by IS DISTINCT FROM 'signal'"
        )
        try:
            ((started_at,),) = query(watch.schedule.data, latest).rows
        except RecrawlError:
            return False  # a new folder; or a broken one, which the next run will report
        return watch.wakes.after(datetime.fromtimestamp(started_at or 0, UTC)) <= _now()

    def _answer(self, watch: _Watch, stop: threading.Event) -> None:
        while not stop.is_set() and watch.bell.wait():
            watch.bell.clear()
            if not stop.is_set():
                self._run(watch, stop)

    def _run(self, watch: _Watch, stop: threading.Event) -> None:
        schedule, wakes, now = watch.schedule, watch.wakes, _now()
        watch.woke_at = now
        if isinstance(wakes, Cron):
            gap_s = (wakes.after(now) - now).total_seconds()
            schedule = schedule.model_copy(update={"every_s": gap_s})
        try:
            report, messages = call_apart(partial(_work, schedule, self._after_run), stop)
        except Exception as error:
            report, messages = None, [f"{watch.path}: the run failed: {_cause(error)}"]
        if report:
            with suppress(OSError):
                self._on_report(report)
        for message in messages:
            self._tell(message)

    def _tell(self, message: str) -> None:
        with suppress(OSError):  # a full or closed log is no reason to stop crawling
            self._on_message(message)


def _work(
    schedule: Schedule, after_run: AfterRun, stop: threading.Event
) -> tuple[RunReport | None, list[str]]:
    report, messages = None, []
    try:
        report = crawl(schedule, stop=stop)
    except Exception as error:
        messages.append(f"{schedule.source}: the run failed: {_cause(error)}")
    try:
        messages += [] if stop.is_set() else after_run(schedule)
    except Exception as error:
        messages.append(f"{schedule.source}: after the run: {_cause(error)}")
    return report, messages


def _now() -> datetime:
    return datetime.now(UTC)


def _cause(error: Exception) -> str:
    if isinstance(error, RecrawlError):
        return str(error)
    return "".join(traceback.format_exception(error)).rstrip()
