"""One pass: take what is due, fetch, analyse, decide, commit."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack

from recrawl.config.settings import Schedule
from recrawl.crawl import lifecycle, preflight
from recrawl.crawl.dispatch import Dispatcher
from recrawl.crawl.executor import Clock, Executor, LocalExecutor
from recrawl.crawl.recorder import Recorder
from recrawl.crawl.scene import Scene
from recrawl.errors import UsageError
from recrawl.model.records import Outcome
from recrawl.model.report import RunReport
from recrawl.store.folder import Folder, open_folder

DEFAULT_SNAPSHOT_SIZE = 1000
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
    progress: Callable[[int, int], None] | None = None,
) -> RunReport:
    """Make one pass over the schedule's sites.

    `snapshot` labels a crawl made afresh from the seeds, of at most `size` pages. Setting `stop`
    ends the pass early and cleanly. `progress` is called with the visits made and those waiting.
    """
    if size is not None and snapshot is None:
        raise UsageError("--size is the size of a snapshot: add --snapshot LABEL, or use --limit")
    if snapshot is not None and (visit_all or not snapshot.strip()):
        raise UsageError("--snapshot takes a label, and cannot be combined with --all")
    preflight.check(schedule)
    with ExitStack() as stack:
        executor = executor or stack.enter_context(LocalExecutor(schedule, clock))
        folder = stack.enter_context(open_folder(schedule.data))
        with folder.state.transaction():
            scene = lifecycle.begin(
                folder.state, schedule, clock, visit_all=visit_all, snapshot=snapshot
            )
        max_pages = None if snapshot is None else size or DEFAULT_SNAPSHOT_SIZE
        dispatcher = Dispatcher(scene, executor, stop or threading.Event(), max_pages)
        _work(folder, scene, dispatcher, progress)
        return _conclude(folder, scene, dispatcher.stopped_by)


def _work(
    folder: Folder,
    scene: Scene,
    dispatcher: Dispatcher,
    progress: Callable[[int, int], None] | None,
) -> None:
    recorder, flushed_at, more = Recorder(scene), time.monotonic(), True
    while more:
        reports = dispatcher.collect()
        with folder.state.transaction():
            for report in reports:
                recorder.record(report)
            dispatcher.dispatch()
            more = dispatcher.busy or recorder.release() or _share_again(scene, dispatcher)
            lifecycle.save(scene)
        if progress:
            progress(scene.tally.outcomes.total(), dispatcher.waiting)
        if time.monotonic() - flushed_at > _FLUSH_EVERY_S:
            folder.flush()
            flushed_at = time.monotonic()


def _share_again(scene: Scene, dispatcher: Dispatcher) -> bool:
    """Offer what is left of the budget to the sites that used up their share of it."""
    scene.ledger.release_plans()
    sites = set() if dispatcher.stopped_by else scene.ledger.share_out()
    for site in sites:
        scene.frontier.reopen(site)
    return bool(sites)


def _conclude(folder: Folder, scene: Scene, stopped_by: str | None) -> RunReport:
    tally = scene.tally
    failure = "every host that was tried was unusable" if tally.failed else None
    with folder.state.transaction():
        measures = lifecycle.finish(scene, stopped_by, failure)
    messages = [*folder.notes, *tally.problems.values()]
    messages += [notice.message for notice in scene.notices.raised]
    if not folder.flush(_FLUSH_PATIENCE_S):
        messages.append(
            f"{folder.layout.history} is open in another program: {folder.waiting:,} rows wait "
            "for the next run, and recrawl's own commands show them meanwhile"
        )
    return RunReport(
        run_id=scene.run_id,
        data=scene.schedule.data,
        seconds=scene.clock() - scene.started_at,
        requests=tally.requests,
        bytes=tally.bytes,
        outcomes={outcome.value: tally.outcomes[outcome] for outcome in Outcome},
        events={str(kind): count for kind, count in tally.events.items()},
        pending=sum(measure.pending for measure in measures),
        budget_short=any(measure.short for measure in measures),
        stopped_by=stopped_by,
        failure=failure,
        messages=tuple(messages),
    )
