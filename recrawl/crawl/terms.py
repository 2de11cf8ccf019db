"""What is fixed for the whole of one run."""

import math
from dataclasses import dataclass

from recrawl.config.settings import Schedule
from recrawl.errors import UsageError

DEFAULT_SNAPSHOT_SIZE = 1000


@dataclass(frozen=True, slots=True)
class Mode:
    """Which pages a run visits: those that are due, all, those of a snapshot, or just one."""

    visit_all: bool = False
    snapshot: str | None = None  # its label
    size: int | None = None
    is_guest: bool = False  # see crawl/guest.py
    page_id: int | None = None

    def __post_init__(self) -> None:
        if self.size is not None and self.snapshot is None:
            raise UsageError("--size is for a snapshot: add --snapshot LABEL, or use --limit")
        if self.snapshot is not None and (self.visit_all or not self.snapshot.strip()):
            raise UsageError("--snapshot takes a label, and cannot be combined with --all")

    @property
    def name(self) -> str:
        if self.page_id:
            return "page"
        return "snapshot" if self.snapshot else "all" if self.visit_all else "due"

    @property
    def forced(self) -> bool:
        """Whether due times, the budget and our own back-off are set aside."""
        return self.name != "due"

    @property
    def max_pages(self) -> float:
        return (self.size or DEFAULT_SNAPSHOT_SIZE) if self.snapshot else math.inf


@dataclass(frozen=True, slots=True)
class RunTerms:
    schedule: Schedule
    mode: Mode
    run_id: int
    started_at: float
    gap_s: float  # expected time to the next run
    follows_a_kill: bool = False  # the run before it never finished
    clock_jumped: bool = False  # back since the last run, or perhaps ahead again after that
