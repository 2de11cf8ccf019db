"""Executors take batches from the coordinator, have them visited, and give back futures.

One executor serves any number of passes. Its clock runs at real speed within a pass and may jump
between passes, so each batch takes a reading along, and nothing is kept that a jump would spoil.
"""

import time
from concurrent.futures import Future
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, fields
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self

from recrawl.extras import require
from recrawl.fetch.fetcher import Clock as Clock
from recrawl.model.work import Batch, BatchReport
from recrawl.workers.process import ChildProcess

if TYPE_CHECKING:
    from recrawl.config.settings import RunOptions, Schedule
    from recrawl.workers.local import LocalExecutor

_DIED = "the fetching process died ({}); what was committed is safe, and the rest stays due"


class Executor(Protocol):
    def warm_up(self, pages: int) -> None:
        """About this many pages are sure to come: get ready while the coordinator plans."""

    def submit(self, batch: Batch) -> Future[BatchReport]: ...

    def interrupt(self) -> None:
        """Have every batch under way report soon, with what it has. Later ones are unaffected."""


@dataclass(frozen=True, slots=True)
class Capacity:
    """The few settings of a schedule that go to another process once, not with each task."""

    max_hosts: int
    workers: int | None
    extraction_timeout_s: float
    bandwidth: int | None
    ca_file: Path | None
    browser: Path | None
    browsers: int
    browser_memory: int

    @classmethod
    def of(cls, options: "RunOptions") -> Self:
        return cls(*(getattr(options, each.name) for each in fields(cls)))


def executor_for(schedule: "Schedule", clock: Clock) -> AbstractContextManager[Executor]:
    """The schedule's cluster if it names one, and otherwise a fetching process."""
    if schedule.cluster is None:
        return closing(ProcessExecutor(Capacity.of(schedule), clock))
    require("distributed", "dask", "a cluster")
    from recrawl.workers.cluster import DaskExecutor

    return closing(DaskExecutor(schedule, clock))


class ProcessExecutor:
    """Visits in a child process, so that fetching has a core and no commit delays a request.

    The child starts when it is first needed, so a run with nothing due does not pay for it.
    """

    def __init__(self, capacity: Capacity, clock: Clock) -> None:
        self._child = ChildProcess("fetching", partial(_local_executor, capacity), _DIED)
        self._clock = clock

    def warm_up(self, pages: int) -> None:
        self._child.call(methodcaller("warm_up", pages))

    def submit(self, batch: Batch) -> Future[BatchReport]:
        # The monotonic clock is the same in every process of a machine.
        return self._child.call(_submit, batch, self._clock() - time.monotonic())

    def interrupt(self) -> None:
        if self._child.process:
            self._child.call(methodcaller("interrupt"))

    def close(self) -> None:
        self._child.close()


def _local_executor(capacity: Capacity) -> "LocalExecutor":
    from recrawl.workers.local import LocalExecutor  # here, so that the coordinator loads no HTTP

    return LocalExecutor(capacity)


def _submit(executor: "LocalExecutor", batch: Batch, offset_s: float) -> Future[BatchReport]:
    return executor.submit(batch, lambda: time.monotonic() + offset_s)
