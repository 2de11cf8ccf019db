"""The beginning and the end of a run: what is due, and what is left on record."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise

from recrawl._version import __version__
from recrawl.config.patterns import overrun_message
from recrawl.config.settings import Schedule
from recrawl.crawl.frontier.dispatch import Dispatcher
from recrawl.crawl.plan import relearn, timeline
from recrawl.crawl.plan.budget import Ledger
from recrawl.crawl.plan.measures import advice_texts
from recrawl.crawl.plan.planner import Planner
from recrawl.crawl.plan.ranking import rank_by_graph
from recrawl.crawl.reconcile import reconcile
from recrawl.crawl.sites import Sites
from recrawl.crawl.tally import Tally
from recrawl.crawl.terms import Mode, RunTerms
from recrawl.errors import UsageError
from recrawl.model.page import Page, Status
from recrawl.model.records import Notice, Outcome, Run, SiteMeasure
from recrawl.model.report import RunReport
from recrawl.store import queues
from recrawl.store.lookup import remember_schedule
from recrawl.store.queries.health import WARNINGS
from recrawl.store.state import State

_STARTS_KEPT = 8


@dataclass(frozen=True, slots=True)
class _Runs:
    """What is stored of the runs so far."""

    last_id: int = 0
    latest_at: float = 0.0
    starts: tuple[float, ...] = ()  # of the latest ordinary runs
    unfinished: bool = False
    step_back_s: float = 0.0  # of the clock, the last time that it went back


def begin(state: State, schedule: Schedule, mode: Mode, now: float) -> RunTerms:
    """Put a new run on record."""
    if (label := mode.snapshot) is not None:
        if state.recall(bool, "snapshot", label):
            raise UsageError(f'there is a snapshot called "{label}" already: choose another label')
        state.remember("snapshot", label, True, log=True)
    before = state.recall(_Runs, "runs") or _Runs()
    since_s = now - before.latest_at
    went_back = since_s < -timeline.SLACK_S
    jumped = went_back or timeline.is_return(since_s, before.step_back_s)
    starts = () if jumped else before.starts
    starts = starts if mode.forced or mode.is_guest else (*starts, now)[-_STARTS_KEPT:]
    step_back_s = -since_s if went_back else 0.0 if jumped else before.step_back_s
    state.remember("runs", "", _Runs(before.last_id + 1, now, starts, True, step_back_s), log=True)
    if not mode.is_guest:
        remember_schedule(state, schedule)
    gaps = [max(0.0, later - earlier) for earlier, later in pairwise(starts)]
    gap_s = schedule.every_s or (statistics.median_low(gaps) if gaps else 0.0)
    terms = RunTerms(schedule, mode, before.last_id + 1, now, gap_s, before.unfinished, jumped)
    state.log(_run(terms))
    return terms


def catch_up(state: State, terms: RunTerms, sites: Sites, planner: Planner) -> list[Page]:
    """Bring pages and estimates up to date. Returns the sources that must be read again."""
    schedule, now = terms.schedule, terms.started_at
    to_reread = reconcile(sites, state, now, is_guest=terms.mode.is_guest)
    if not terms.mode.is_guest:
        relearn.after_rebuild(state, terms, sites, planner)
        rank_by_graph(state, schedule.data, sites)
        planner.refit(now)
        relearn.after_new_timing(state, schedule, planner, now)
    return to_reread


def mend_times(state: State, terms: RunTerms, sites: Sites, planner: Planner) -> list[Notice]:
    """After a jump of the clock, undo what was done under the wrong time, and say so."""
    if not terms.clock_jumped or not (
        runs := relearn.after_a_clock_jump(state, terms, sites, planner)
    ):
        return []
    message = (
        f"the clock has jumped: by the time it shows now, it was wrong during {runs:,} of the "
        "earlier runs. Their pages are visited again, and their rows keep the wrong times"
    )
    return [Notice(next(iter(sites)), terms.started_at, "clock", message)]


def due_pages(
    state: State, terms: RunTerms, sites: Sites, planner: Planner, ledger: Ledger
) -> Iterator[Page]:
    """The known pages that this run sets out to visit."""
    if terms.mode.page_id:
        asked = state.original(state.page(terms.mode.page_id))
        return iter([asked] if asked.site in sites and not asked.condition.resume_as else [])
    if terms.mode.snapshot:
        seeds = (seed for site in terms.schedule.sites for seed in site.seeds)
        return (state.original(page) for seed in seeds if (page := state.page_at(seed)))
    if terms.mode.forced:
        return (page for page in state.all_pages() if page.site in sites and _is_visitable(page))
    return iter(planner.plan(sites, ledger, terms.started_at, terms.gap_s))


def finish(
    state: State,
    terms: RunTerms,
    measured: list[SiteMeasure],
    tally: Tally,
    dispatcher: Dispatcher,
    now: float,
) -> RunReport:
    """Put the end of the run on record."""
    failure = "every host that was tried was unusable" if tally.failed else tally.policy_fault
    run = replace(_run(terms), finished_at=now, requests=dispatcher.requests)
    state.log(*(() if terms.mode.is_guest else measured))  # `status` lists the sites measured last
    state.log(replace(run, stopped_by=dispatcher.stopped_by, failure=failure))
    runs = state.recall(_Runs, "runs") or _Runs()
    state.remember("runs", "", replace(runs, unfinished=False), log=True)
    warnings = tuple(map(overrun_message, sorted(tally.slow_patterns)))
    if warnings != (state.recall(tuple[str, ...], WARNINGS) or ()):
        state.remember(WARNINGS, "", warnings, log=True)
    paused = tuple(measure.site for measure in measured if measure.paused)
    measured = [measure for measure in measured if not measure.paused]
    due = queues.earliest_visit(state, (measure.site for measure in measured), but=paused)
    return RunReport(
        run_id=terms.run_id,
        data=terms.schedule.data,
        seconds=now - terms.started_at,
        requests=dispatcher.requests,
        bytes=tally.bytes,
        outcomes={outcome.value: tally.outcomes[outcome] for outcome in Outcome},
        events={str(kind): count for kind, count in tally.events.items()},
        pending=sum(measure.pending for measure in measured),
        next_visit_at=datetime.fromtimestamp(due, UTC) if due else None,
        budget_short=any(measure.short for measure in measured),
        advice=tuple(advice_texts(measured)),
        paused=paused,
        stopped_by=dispatcher.stopped_by,
        failure=failure,
        messages=(*tally.problems.values(), *tally.notices, *warnings),
    )


def _is_visitable(page: Page) -> bool:
    if page.status in (Status.PENDING, Status.ALIAS):
        return False
    if page.status is Status.EXCLUDED:
        return page.condition.next_visit_at is not None  # by robots.txt, which may have changed
    return bool(page.version) or not page.provenance.guessed


def _run(terms: RunTerms) -> Run:
    source = terms.schedule.source
    return Run(
        run_id=terms.run_id,
        started_at=terms.started_at,
        mode=terms.mode.name,
        schedule=str(source.absolute()) if source else None,
        expected_gap_s=terms.gap_s,
        software=__version__,
    )
