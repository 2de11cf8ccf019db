"""The beginning and the end of a run: what is due, and what is left on record."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise

from recrawl._version import __version__
from recrawl.config.settings import Schedule
from recrawl.crawl.frontier.frontier import Frontier
from recrawl.crawl.frontier.hosts import Hosts
from recrawl.crawl.notices import Notices
from recrawl.crawl.plan import relearn
from recrawl.crawl.plan.budget import Ledger
from recrawl.crawl.plan.planner import Planner
from recrawl.crawl.plan.ranking import rank_by_graph
from recrawl.crawl.scene import Mode, Scene
from recrawl.crawl.sites import activate, reconcile
from recrawl.crawl.tally import Tally
from recrawl.errors import UsageError
from recrawl.model.page import Page, Status
from recrawl.model.records import Outcome, Run, SiteMeasure
from recrawl.model.report import RunReport
from recrawl.model.revisit import Freshness
from recrawl.store import queues
from recrawl.store.lookup import remember_schedule
from recrawl.store.state import State
from recrawl.workers.executor import Clock

_STARTS_KEPT = 8
_CLOCK_SLACK_S = 3600.0


@dataclass(frozen=True, slots=True)
class _Runs:
    last_id: int = 0
    latest_at: float = 0.0
    starts: tuple[float, ...] = ()  # of the latest ordinary runs
    unfinished: bool = False


def begin(state: State, schedule: Schedule, mode: Mode, clock: Clock) -> Scene:
    """Call within a transaction."""
    now, forced, snapshot = clock(), mode.forced, mode.snapshot
    if snapshot is not None:
        if state.recall(bool, "snapshot", snapshot):
            raise UsageError(
                f'there is a snapshot called "{snapshot}" already: choose another label'
            )
        state.remember("snapshot", snapshot, True, log=True)
    before = state.recall(_Runs, "runs") or _Runs()
    if before.latest_at > now + _CLOCK_SLACK_S:
        relearn.after_the_clock_went_back(state, now)
        before = replace(before, starts=())
    starts = before.starts if forced else (*before.starts, now)[-_STARTS_KEPT:]
    state.remember("runs", "", _Runs(before.last_id + 1, now, starts, unfinished=True), log=True)
    gaps = [max(0.0, later - earlier) for earlier, later in pairwise(starts)]
    gap_s = schedule.every_s or (statistics.median_low(gaps) if gaps else 0.0)

    remember_schedule(state, schedule)
    sites, planner = activate(schedule, state, now), Planner(state, schedule)
    to_reread = reconcile(sites, state, now)
    relearn.after_rebuild(state, schedule.data, sites, planner)
    rank_by_graph(state, schedule.data, sites)
    planner.refit(now)
    relearn.after_new_timing(state, schedule, planner, now)
    backlog = {name: sum(queues.pending_hosts(state, name).values()) for name in sites}
    hosts = Hosts(state, now=now, forced=forced, last_request_at=now if before.unfinished else 0.0)
    ledger = Ledger(state, schedule, backlog, now, gap_s, forced)
    scene = Scene(
        schedule=schedule,
        clock=clock,
        run_id=before.last_id + 1,
        started_at=now,
        gap_s=gap_s,
        mode=mode,
        state=state,
        sites=sites,
        hosts=hosts,
        ledger=ledger,
        planner=planner,
        frontier=Frontier(state, sites, hosts, ledger, draws_pending=snapshot is None),
        notices=Notices(state),
        tally=Tally(),
    )
    state.log(_run(scene))
    _queue_what_is_due(scene, to_reread)
    return scene


def save(scene: Scene, *, final: bool = False) -> None:
    scene.hosts.save(final=final)
    scene.ledger.save(final=final)


def finish(scene: Scene, stopped_by: str | None) -> RunReport:
    """Call within a transaction."""
    state, tally, now = scene.state, scene.tally, scene.clock()
    failure = "every host that was tried was unusable" if tally.failed else None
    scene.frontier.close()
    scene.planner.save()
    save(scene, final=True)
    freshness = scene.planner.freshness(now)
    measures = [_measure(scene, site, freshness.get(site), now) for site in scene.sites]
    run = replace(_run(scene), finished_at=now, requests=tally.requests)
    state.log(*measures, replace(run, stopped_by=stopped_by, failure=failure))
    runs = state.recall(_Runs, "runs") or _Runs()
    state.remember("runs", "", replace(runs, unfinished=False), log=True)
    due = queues.earliest_visit(state, scene.sites)
    return RunReport(
        run_id=scene.run_id,
        data=scene.schedule.data,
        seconds=now - scene.started_at,
        requests=tally.requests,
        bytes=tally.bytes,
        outcomes={outcome.value: tally.outcomes[outcome] for outcome in Outcome},
        events={str(kind): count for kind, count in tally.events.items()},
        pending=sum(measure.pending for measure in measures),
        next_visit_at=datetime.fromtimestamp(due, UTC) if due else None,
        budget_short=any(measure.short for measure in measures),
        stopped_by=stopped_by,
        failure=failure,
        messages=(*tally.problems.values(), *(each.message for each in scene.notices.raised)),
    )


def _queue_what_is_due(scene: Scene, to_reread: list[Page]) -> None:
    state, frontier = scene.state, scene.frontier
    due: Iterable[Page]
    if scene.mode.snapshot is not None:
        seeds = (seed for site in scene.schedule.sites for seed in site.seeds)
        due = [state.original(page) for seed in seeds if (page := state.page_at(seed))]
    elif scene.mode.forced:
        due = (page for page in state.all_pages() if _is_visitable(page, scene))
    else:
        revisits, retries = scene.planner.plan(scene.ledger, scene.started_at, scene.gap_s)
        due = [*to_reread, *revisits, *retries]
    for page in due:
        # Sources first, so that what they find and hint at is in time for this run.
        frontier.want(page, urgent=page.is_source and not page.failures and not scene.mode.snapshot)
    scene.ledger.share_out()
    for site in scene.sites:
        frontier.reopen(site)


def _is_visitable(page: Page, scene: Scene) -> bool:
    if page.site not in scene.sites or page.status in (Status.PENDING, Status.ALIAS):
        return False
    if page.status is Status.EXCLUDED:
        return page.next_visit_at is not None  # by robots.txt, which may have changed
    return bool(page.version) or not page.guessed


def _run(scene: Scene) -> Run:
    source = scene.schedule.source
    return Run(
        run_id=scene.run_id,
        started_at=scene.started_at,
        mode=scene.mode.name,
        schedule=str(source.absolute()) if source else None,
        expected_gap_s=scene.gap_s,
        software=__version__,
    )


def _measure(scene: Scene, site: str, freshness: Freshness | None, now: float) -> SiteMeasure:
    pool = scene.schedule.pool_of(scene.sites[site].settings)
    account, plan = scene.ledger.accounts[pool], scene.planner.plans.get(pool)
    revisits = scene.tally.revisits[site]
    return SiteMeasure(
        site=site,
        run_id=scene.run_id,
        measured_at=now,
        pages=queues.live_count(scene.state, site),
        expected_freshness=freshness.expected_freshness if freshness else None,
        expected_age_hours=freshness.expected_age_hours if freshness else None,
        revisits=len(revisits),
        predicted_change_share=statistics.fmean(p for p, _ in revisits) if revisits else None,
        observed_change_share=statistics.fmean(c for _, c in revisits) if revisits else None,
        pool=pool,
        budget_per_day=account.per_day,
        credit=account.credit,
        short=pool in scene.ledger.ran_out or bool(plan and plan.short),
        overdue=plan.overdue if plan else 0,
        pending=sum(queues.pending_hosts(scene.state, site).values()),
    )
