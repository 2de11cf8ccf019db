"""Analysing the bodies that light tasks brought back unread, without asking their host again.

A task that expects a 304 travels without what is stored of its page. If it gets a new body after
all, that comes back, and goes out once more with what it must be compared with. Nothing of the
batch is recorded until then, so a kill leaves all its pages due.
"""

from collections.abc import Callable
from dataclasses import dataclass

from recrawl.model.values import replace
from recrawl.model.work import Batch, BatchReport, Response, Task


@dataclass(frozen=True)
class Sequel:
    """A batch whose report waits for the analysis of its unread bodies."""

    batch: Batch  # their tasks are no longer light
    report: BatchReport
    unread: dict[int, tuple[Response, bytes]]  # by place in the batch

    def to_analyse(self, deadline: float) -> Batch:
        """A batch that makes no request."""
        tasks = (replace(self.batch.tasks[at], fetched=each) for at, each in self.unread.items())
        return replace(self.batch, tasks=tuple(tasks), max_requests=0, deadline=deadline)

    def whole_report(self, analysed: BatchReport) -> BatchReport:
        """A body whose analysis was lost, with its worker say, counts as not fetched."""
        places = list(self.unread)
        answers = {at: each for at, each in self.report.answers.items() if at not in self.unread}
        answers |= {places[at]: each for at, each in analysed.answers.items()}
        return replace(self.report, answers=dict(sorted(answers.items())))


def sequel_of(batch: Batch, report: BatchReport, load: Callable[[Task], Task]) -> Sequel | None:
    """None if the report is whole. `load` gives a light task what is stored of its page."""
    unread = {
        at: (response, analysis.unread)
        for at, (response, analysis) in report.answers.items()
        if analysis and analysis.unread
    }
    if not unread:
        return None
    tasks = (load(task) if at in unread else task for at, task in enumerate(batch.tasks))
    return Sequel(replace(batch, tasks=tuple(tasks)), report, unread)
