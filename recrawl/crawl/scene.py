"""The parts that one run is made of, put together once."""

import math
from dataclasses import dataclass

from recrawl.config.settings import Schedule
from recrawl.crawl.frontier.frontier import Frontier
from recrawl.crawl.frontier.hosts import Hosts
from recrawl.crawl.notices import Notices
from recrawl.crawl.plan.budget import Ledger
from recrawl.crawl.plan.planner import Planner
from recrawl.crawl.sites import Sites
from recrawl.crawl.tally import Tally
from recrawl.errors import UsageError
from recrawl.store.state import State
from recrawl.workers.executor import Clock

DEFAULT_SNAPSHOT_SIZE = 1000


@dataclass(frozen=True, slots=True)
class Mode:
    """Which pages a run visits: those that are due, all, or those of a snapshot."""

    visit_all: bool = False
    snapshot: str | None = None  # its label
    size: int | None = None

    def __post_init__(self) -> None:
        if self.size is not None and self.snapshot is None:
            raise UsageError("--size is for a snapshot: add --snapshot LABEL, or use --limit")
        if self.snapshot is not None and (self.visit_all or not self.snapshot.strip()):
            raise UsageError("--snapshot takes a label, and cannot be combined with --all")

    @property
    def name(self) -> str:
        return "snapshot" if self.snapshot else "all" if self.visit_all else "due"

    @property
    def forced(self) -> bool:
        """Whether due times, the budget and our own back-off are set aside."""
        return self.name != "due"

    @property
    def max_pages(self) -> float:
        return (self.size or DEFAULT_SNAPSHOT_SIZE) if self.snapshot else math.inf


@dataclass(frozen=True, slots=True)
class Scene:
    schedule: Schedule
    clock: Clock
    run_id: int
    started_at: float
    gap_s: float  # expected time to the next run
    mode: Mode
    state: State
    sites: Sites
    hosts: Hosts
    ledger: Ledger
    planner: Planner
    frontier: Frontier
    notices: Notices
    tally: Tally
