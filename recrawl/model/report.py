"""What one run did."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

Progress = Callable[[int, int], None]  # told the visits made so far, and the pages that wait


@dataclass(frozen=True, slots=True)
class RunReport:
    run_id: int
    data: Path
    seconds: float
    requests: int
    bytes: int
    outcomes: dict[str, int]  # visits by outcome
    events: dict[str, int]  # changes by kind
    pending: int  # pages found, and yet to be fetched
    next_visit_at: datetime | None  # the earliest of any page
    budget_short: bool
    stopped_by: str | None  # limit, time_limit or signal
    failure: str | None  # every host that was tried was unusable, or the policy failed
    messages: tuple[str, ...]  # for the user: unusable hosts, notices
    advice: tuple[str, ...] = ()  # for each short budget: its delay, and what would halve it
    paused: tuple[str, ...] = ()  # the sites that were left alone

    @property
    def visits(self) -> int:
        return sum(self.outcomes.values())
