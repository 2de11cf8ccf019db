"""The seam between the coordinator and wherever batches are visited. It sees only futures."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self

from recrawl.model.work import Batch, BatchReport

if TYPE_CHECKING:
    from recrawl.config.settings import RunOptions

Clock = Callable[[], float]


class Executor(Protocol):
    def submit(self, batch: Batch) -> Future[BatchReport]: ...

    def interrupt(self) -> None:
        """Have every batch under way report soon, with what it has."""


@dataclass(frozen=True, slots=True)
class Capacity:
    """The few settings of a schedule that go to another process once, not with each task."""

    max_hosts: int
    workers: int | None
    extraction_timeout_s: float
    bandwidth: int | None
    ca_file: Path | None

    @classmethod
    def of(cls, options: "RunOptions") -> Self:
        return cls(*(getattr(options, each.name) for each in fields(cls)))
