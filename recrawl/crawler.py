"""The crawler as programs use it: runs and deliveries, on workers that are kept between them."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Generic, Self, TypeVar

from recrawl.changes.events import OnEvents, heralding
from recrawl.config.load import schedule_from
from recrawl.config.settings import Schedule
from recrawl.crawl import preflight
from recrawl.crawl.clock import RunClock
from recrawl.crawl.guest import as_guest
from recrawl.crawl.terms import Mode
from recrawl.errors import UsageError
from recrawl.model.report import Progress, RunReport
from recrawl.store import failure
from recrawl.store.folder import Folder, Mended, open_folder
from recrawl.store.locks import Busy
from recrawl.workers.executor import Capacity, Clock, Executor, executor_for

T = TypeVar("T")

_FLUSH_PATIENCE_S = 1.0  # a query may be just finishing


class Crawler:
    """Makes many runs over a schedule or some addresses. Use it in a `with` statement.

    `targets` and `settings` are those of `recrawl.run`. `clock` gives the time in seconds since
    the epoch: it may jump between runs, and may stand still during one. Assign another loaded
    schedule to `schedule` to change the later runs.
    """

    schedule: Schedule

    def __init__(
        self, *targets: str | Path | Schedule, clock: Clock = time.time, **settings: object
    ) -> None:
        self.schedule = schedule_from(targets, settings)
        self._clock = RunClock(clock)
        self._workers = _Kept[Executor]()
        self._folder = _Kept[Folder]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(
        self,
        visit_all: bool = False,
        *,
        snapshot: str | None = None,
        size: int | None = None,
        flush: bool = True,
        stop: threading.Event | None = None,
        progress: Progress | None = None,
        on_events: OnEvents | None = None,
    ) -> RunReport:
        """Make one run and its deliveries, as `recrawl.run` does.

        Without `flush`, the data folder stays locked and history.duckdb is written only now and
        then, which makes many short runs faster; recrawl's own queries still see every row.
        Setting `stop` ends the run early and cleanly. `progress` is called after each commit with
        the visits made and those waiting, and `on_events` with the events, if it had any.
        """
        mode, stop = Mode(visit_all, snapshot, size), stop or threading.Event()
        run_once = partial(self._run_once, mode, flush, stop, progress, on_events)
        with _failure_on_record(self.schedule):
            preflight.check(self.schedule)
        with _failure_on_record(self.schedule, but=UsageError):  # a slip in one command
            try:
                schedule, report = run_once()
            except Mended as mended:
                if snapshot:  # its label is taken
                    raise
                schedule, report = run_once()
                report = replace(report, messages=(str(mended), *report.messages))
            failure.record(schedule.data, "")
            if schedule.deliveries and report.stopped_by != "signal":
                from recrawl.report.delivery import after_run

                messages = (*report.messages, *after_run(schedule, self._clock()))
                report = replace(report, messages=messages)
        return report

    def _run_once(
        self,
        mode: Mode,
        flush: bool,
        stop: threading.Event,
        progress: Progress | None,
        on_events: OnEvents | None,
    ) -> tuple[Schedule, RunReport]:
        """The schedule that was run, and its report."""
        schedule = self.schedule
        try:
            # Work is then certain. And a cluster that is out of reach must leave no folder.
            if mode.visit_all or not schedule.data.exists():
                self._workers_for(schedule).warm_up(sum(len(s.seeds) for s in schedule.sites))
            from recrawl.crawl.run import crawl  # slow to import: the workers start meanwhile

            opening = partial(open_folder, schedule.data, briefly=bool(mode.page_id))
            folder = self._folder.get(schedule.data, opening)
            if not mode.is_guest and (guest := as_guest(schedule, folder.state)):
                preflight.check(guest)
                schedule, mode = guest, replace(mode, is_guest=True)
            executor = self._workers_for(schedule)
            progress = heralding(folder.state, on_events, progress) if on_events else progress
            report = crawl(folder, schedule, mode, self._clock, executor, stop, progress)
            notes, folder.notes = folder.notes, []
            notes += self._let_go() if flush else []
        except BaseException as error:
            try:
                self._folder.drop(error)
            finally:
                self._workers.drop(error)  # batches may still be out
            raise
        return schedule, replace(report, messages=(*notes, *report.messages))

    def close(self) -> None:
        """Write what is left to the history, and end the workers."""
        try:
            with _failure_on_record(self.schedule):
                self._let_go()
        finally:
            self._workers.drop()

    def _workers_for(self, schedule: Schedule) -> Executor:
        needs = schedule.cluster, Capacity.of(schedule)
        return self._workers.get(needs, lambda: self._executor(schedule, self._clock))

    def _executor(self, schedule: Schedule, clock: Clock) -> AbstractContextManager[Executor]:
        return executor_for(schedule, clock)

    def _let_go(self) -> list[str]:
        """Flush and unlock the data folder. Returns what the user should hear."""
        with self._folder.stack:
            folder, self._folder.value = self._folder.value, None
            if folder is None or folder.flush(_FLUSH_PATIENCE_S):
                return []
            return [
                f"{folder.layout.history} is open in another program: {folder.waiting:,} rows "
                "wait for the next run, and recrawl's own commands show them meanwhile"
            ]


def visit_page(stop: threading.Event, schedule: Schedule, page_id: int) -> RunReport:
    """Visit one known page now, outside the budget. The next run delivers what it finds."""
    preflight.check(schedule)
    with Crawler(schedule) as crawler:
        return crawler._run_once(Mode(is_guest=True, page_id=page_id), True, stop, None, None)[1]


@contextmanager
def _failure_on_record(schedule: Schedule, but: type[Exception] = Busy) -> Iterator[None]:
    """Leave word for `recrawl status` if the block fails. A folder in use is no failure."""
    try:
        yield
    except (Busy, but):
        raise
    except Exception as error:
        failure.record(schedule.data, failure.cause_of(error))
        raise


class _Kept(Generic[T]):
    """A context that stays entered for as long as it is asked for under the same key."""

    def __init__(self) -> None:
        self.stack = ExitStack()
        self.value: T | None = None
        self._key: object = None

    def get(self, key: object, make: Callable[[], AbstractContextManager[T]]) -> T:
        if self.value is None or key != self._key:
            self.drop()
            self.value, self._key = self.stack.enter_context(make()), key
        return self.value

    def drop(self, error: BaseException | None = None) -> None:
        """Leave the context, as `error` would have."""
        self.value = None
        self.stack.__exit__(
            type(error) if error else None, error, error.__traceback__ if error else None
        )
