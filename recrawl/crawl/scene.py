"""The parts that one run is made of, put together once."""

from dataclasses import dataclass

from recrawl.config.settings import Schedule
from recrawl.crawl.budget import Ledger
from recrawl.crawl.executor import Clock
from recrawl.crawl.frontier import Frontier
from recrawl.crawl.hosts import Hosts
from recrawl.crawl.notices import Notices
from recrawl.crawl.planning import Planner
from recrawl.crawl.sites import Sites
from recrawl.crawl.tally import Tally
from recrawl.store.state import State


@dataclass(frozen=True, slots=True)
class Scene:
    schedule: Schedule
    clock: Clock
    run_id: int
    started_at: float
    gap_s: float  # expected time to the next run
    forced: bool  # due times, the budget and our own back-off do not hold
    snapshot: str | None  # the label, in snapshot mode
    state: State
    sites: Sites
    hosts: Hosts
    ledger: Ledger
    planner: Planner
    frontier: Frontier
    notices: Notices
    tally: Tally
