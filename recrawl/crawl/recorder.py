"""Recording batch reports: for each result, decide on its effects and then apply them."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from recrawl.crawl.apply import Applier
from recrawl.crawl.record import discovery, identity, route
from recrawl.crawl.record.asides import pull
from recrawl.crawl.record.known import Decider, Known, P
from recrawl.model.page import Page
from recrawl.model.work import Batch, BatchReport, Task, TaskResult


@dataclass(frozen=True)
class Recorder:
    """Call its methods within a transaction."""

    known: Known
    applier: Applier

    def record(self, turns: Sequence[tuple[Batch, BatchReport]], now: float) -> None:
        """Record these reports, and the results whose hold has ended."""
        for batch, report in turns:
            self._take(route.route_report, batch, report, now)
            for place, answer in report.answers.items():
                result = TaskResult(batch.tasks[place], *answer)
                if result.analysis:
                    self.applier.tally.slow_patterns.update(result.analysis.slow_patterns)
                self._settle(result, may_hold=True)
        self._release(now)

    def skip_copies(self, copies: Iterable[tuple[Page, str]]) -> None:
        """Record pending pages that need no fetch to be known for copies of these addresses."""
        for page, original_url in copies:
            self._take(identity.skip_copy, page, original_url)

    def wind_up(self, stranded: Iterable[tuple[Task, str]], now: float) -> bool:
        """With nothing left to fetch, record all that waits. True if that may lead to more."""
        for task, cause in stranded:
            self._take(route.route_stranded, task, cause)
        return self._release(now, everything=True)

    def reschedule(self, now: float) -> None:
        """Give a next visit to the pages that there is news of. Call it before each commit."""
        for page in self.applier.planner.reschedule(now, self.known.terms.gap_s):
            self._take(pull, page, now)

    def _release(self, now: float, *, everything: bool = False) -> bool:
        """Record the held results that are due. False if there was none."""
        released = False
        while results := self.applier.holding.release(everything=everything):
            released = True
            for result in results:
                self._settle(result, may_hold=False)
        self._take(discovery.credit, self.applier.holding.take_backlinks())
        if self.applier.planner.has_hints:  # they may make pages due now; looks can wait
            self.reschedule(now)
        return released

    def _settle(self, result: TaskResult, *, may_hold: bool) -> None:
        """Record one result. A bug that one odd page brings out costs only that page."""
        try:
            self._take(route.route, result, may_hold)
        except sqlite3.Error:
            raise
        except Exception as error:
            self._take(route.route_fault, result, error)

    def _take(self, step: Decider[P], *arguments: P.args, **named: P.kwargs) -> None:
        self.applier.apply(self.known.decide(step, *arguments, **named))
