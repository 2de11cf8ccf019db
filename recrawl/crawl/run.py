"""One pass: take what is due, fetch, analyse, decide, commit."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

from recrawl.config.settings import Schedule
from recrawl.crawl import lifecycle, preflight
from recrawl.crawl.frontier.dispatch import Dispatcher
from recrawl.crawl.record.recorder import Recorder
from recrawl.crawl.scene import Mode, Scene
from recrawl.model.report import RunReport
from recrawl.store.folder import Folder, open_folder
from recrawl.workers.executor import Clock, Executor, executor_for

Progress = Callable[[int, int], None]

_FLUSH_EVERY_S = 30.0
_FLUSH_PATIENCE_S = 1.0  # a query may be just finishing


def crawl(
    schedule: Schedule,
    *,
    visit_all: bool = False,
    snapshot: str | None = None,
    size: int | None = None,
    clock: Clock = time.time,
    executor: Executor | None = None,
    stop: threading.Event | None = None,
    progress: Progress | None = None,
) -> RunReport:
    """Make one pass over the schedule's sites.

    `snapshot` labels a crawl made afresh from the seeds, of at most `size` pages. Setting `stop`
    ends the pass early and cleanly. `progress` is called with the visits made and those waiting.
    """
    mode = Mode(visit_all, snapshot, size)
    preflight.check(schedule)
    with ExitStack() as stack:
        executor = executor or stack.enter_context(executor_for(schedule, clock))
        folder = stack.enter_context(open_folder(schedule.data))
        report = make_pass(folder, schedule, mode, clock, executor, stop, progress)
        notes = list(folder.notes)
        if not folder.flush(_FLUSH_PATIENCE_S):
            notes.append(
                f"{folder.layout.history} is open in another program: {folder.waiting:,} rows "
                "wait for the next run, and recrawl's own commands show them meanwhile"
            )
    return replace(report, messages=(*notes, *report.messages))


def make_pass(
    folder: Folder,
    schedule: Schedule,
    mode: Mode,
    clock: Clock,
    executor: Executor,
    stop: threading.Event | None = None,
    progress: Progress | None = None,
) -> RunReport:
    """The pass itself. Its last rows are left in the outbox, for the caller to flush."""
    with folder.state.transaction():
        scene = lifecycle.begin(folder.state, schedule, mode, clock)
    dispatcher, recorder = Dispatcher(scene, executor, stop or threading.Event()), Recorder(scene)
    flushed_at, more = time.monotonic(), True
    while more:
        turns = dispatcher.collect()
        with folder.state.transaction():
            recorder.record(turns)
            dispatcher.dispatch()
            more = dispatcher.busy or recorder.release() or _share_again(scene, dispatcher)
            lifecycle.save(scene)
        if progress:
            progress(scene.tally.outcomes.total(), dispatcher.waiting)
        if time.monotonic() - flushed_at > _FLUSH_EVERY_S:
            folder.flush()
            flushed_at = time.monotonic()
    with folder.state.transaction():
        return lifecycle.finish(scene, dispatcher.stopped_by)


def _share_again(scene: Scene, dispatcher: Dispatcher) -> bool:
    """Offer what is left of the budget to the sites that used up their share of it."""
    scene.ledger.release_plans()
    sites = set() if dispatcher.is_spent else scene.ledger.share_out()
    for site in sites:
        scene.frontier.reopen(site)
    return bool(sites)
