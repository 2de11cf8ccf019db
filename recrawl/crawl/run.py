"""One run: plan, then fetch, decide and commit until nothing is left to do."""

import threading
import time
from itertools import chain

from recrawl.config.patterns import noting_overruns, overruns
from recrawl.config.settings import Schedule
from recrawl.crawl import lifecycle
from recrawl.crawl.apply import Applier
from recrawl.crawl.clock import RunClock
from recrawl.crawl.frontier.dispatch import Dispatcher
from recrawl.crawl.frontier.frontier import Frontier
from recrawl.crawl.frontier.hosts import Hosts
from recrawl.crawl.holding import Holding
from recrawl.crawl.plan.budget import Ledger
from recrawl.crawl.plan.communities import regroup
from recrawl.crawl.plan.measures import measures
from recrawl.crawl.plan.planner import Planner
from recrawl.crawl.record.known import Known
from recrawl.crawl.recorder import Recorder
from recrawl.crawl.sites import activate
from recrawl.crawl.tally import Tally
from recrawl.crawl.terms import Mode
from recrawl.model.records import Outcome
from recrawl.model.report import Progress, RunReport
from recrawl.store.folder import Folder
from recrawl.workers.executor import Executor

_FLUSH_EVERY_S = 30.0
_FLUSH_EVERY_CHARS = 14 * 2**20  # so that a flush is over before the workers run out of pages


def crawl(
    folder: Folder,
    schedule: Schedule,
    mode: Mode,
    clock: RunClock,
    executor: Executor,
    stop: threading.Event,
    progress: Progress | None = None,
) -> RunReport:
    """Make one run. Its last rows are left in the outbox, for the caller to flush."""
    with noting_overruns(), folder.state.keeping_pages():
        return _crawl(folder, schedule, mode, clock, executor, stop, progress)


def _crawl(
    folder: Folder,
    schedule: Schedule,
    mode: Mode,
    clock: RunClock,
    executor: Executor,
    stop: threading.Event,
    progress: Progress | None,
) -> RunReport:
    state, tally, holding = folder.state, Tally(overruns()), Holding(clock)
    with state.transaction():
        terms = lifecycle.begin(state, schedule, mode, clock.start_run())
        sites, hosts = activate(schedule, state, terms.started_at), Hosts(state, terms)
        planner = Planner(state, schedule)
        notices = lifecycle.mend_times(state, terms, sites, planner)
        to_reread = lifecycle.catch_up(state, terms, sites, planner)
        ledger = Ledger(state, terms)
        frontier = Frontier(state, terms, sites, hosts, ledger)
        frontier.fill(chain(to_reread, lifecycle.due_pages(state, terms, sites, planner, ledger)))
        applier = Applier(state, sites, hosts, planner, frontier, holding, tally)
        applier.apply(notices)
    recorder = Recorder(Known(terms, state, sites, hosts, holding), applier)
    dispatcher = Dispatcher(terms, frontier, hosts, executor, clock, stop)

    flush_at, flush_after = _next_flush(folder)
    more = True
    while more:
        with state.transaction():
            for turns in dispatcher.collect_for_a_commit():
                recorder.record(turns, clock())
                applier.apply(dispatcher.dispatch(tally.pages_seen))
                recorder.skip_copies(frontier.take_copies())
            more = (
                dispatcher.busy
                or recorder.wind_up(frontier.take_stranded(), clock())
                or (not dispatcher.is_spent and frontier.share_again())
            )
            recorder.reschedule(clock())
            hosts.save()
            frontier.renders.save()
            ledger.save()
        if progress:
            progress(tally.outcomes.total(), dispatcher.waiting)
        if time.monotonic() > flush_at or state.posted > flush_after:
            folder.flush()
            flush_at, flush_after = _next_flush(folder)

    with state.transaction():
        frontier.close()
        applier.apply(frontier.unmade_audits())
        hosts.save(final=True)
        frontier.renders.save(final=True)
        ledger.save(final=True)
        if tally.outcomes[Outcome.NEW] and not (mode.is_guest or stop.is_set()):
            regroup(state, schedule.data, sites, clock())
        measured = list(measures(state, terms, planner, ledger, clock()))
        planner.save()
        tally.policy_fault = planner.scheduler.fault
        return lifecycle.finish(state, terms, measured, tally, dispatcher, clock())


def _next_flush(folder: Folder) -> tuple[float, int]:
    """The time, and the count of `State.posted`, at the first of which to flush again."""
    return time.monotonic() + _FLUSH_EVERY_S, folder.state.posted + _FLUSH_EVERY_CHARS
