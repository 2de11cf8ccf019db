"""Deriving pages' timing from the history again, after one of the rare events that upset it."""

from bisect import bisect
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from recrawl.config.settings import Schedule
from recrawl.crawl import status
from recrawl.crawl.keys import timing_key
from recrawl.crawl.plan.planner import Planner
from recrawl.crawl.plan.timeline import SLACK_S, RunTimes, wrong_runs
from recrawl.crawl.sites import Sites
from recrawl.crawl.terms import RunTerms
from recrawl.detect.duplicates import index_keys, is_story
from recrawl.model.page import Page, Queue
from recrawl.model.revisit import Observation
from recrawl.model.values import replace
from recrawl.store import simhashes
from recrawl.store.history import Connection
from recrawl.store.queries import learning
from recrawl.store.reader import reading
from recrawl.store.rebuild import REBUILT
from recrawl.store.state import State

_AT_ONCE = 5000
# When pages were first seen, or changed, is corrected only after so few wrong runs. If many seem
# wrong, it is likelier that this run is, and those times must be there when the clock returns.
_BRIEF_RUNS = 24

_Test = Callable[[float | None], bool]


def after_rebuild(state: State, terms: RunTerms, sites: Sites, planner: Planner) -> None:
    """Replay the history's visits to the scheduler, and index its versions for duplicates."""
    if not state.recall(bool, REBUILT):
        return
    with reading(terms.schedule.data) as connection:
        _replay(connection, wrong_runs(_runs(connection, terms)), state, sites, planner)
        for page_id, kind, words, simhash in learning.latest_simhashes(connection):
            if is_story(kind, words):
                simhashes.index(state, page_id, simhash, index_keys)
    state.forget(REBUILT)


def after_a_clock_jump(state: State, terms: RunTerms, sites: Sites, planner: Planner) -> int:
    """Undo what runs under a wrong clock did to the timing. Returns how many were newly found."""
    with reading(terms.schedule.data) as connection:
        runs = _runs(connection, terms)
        wrong = wrong_runs(runs)
        if not (newly := wrong - wrong_runs(runs[:-1])):
            return 0
        is_wrong, now = _is_during(newly, terms.started_at), terms.started_at
        is_brief = len(newly) <= _BRIEF_RUNS
        for name, site in sites.items():
            if is_brief and is_wrong(site.memo.started_at):
                sites[name] = site.remembering(started_at=now)
                state.remember("site", name, sites[name].memo, log=True)
        for before in state.all_pages():
            page = _retimed(before, is_wrong, now, is_brief=is_brief)
            state.put(
                replace(page, estimate=replace(page.estimate, memory=b"")), log=page != before
            )
        planner.start_afresh()
        _replay(connection, wrong, state, sites, planner)
    planner.refit(now)
    _forecast_again(state, sites.keys(), planner, now)
    return len(newly)


def after_new_timing(state: State, schedule: Schedule, planner: Planner, now: float) -> None:
    """Forecast all of a site's pages again if its timing has changed: a run reads only some."""
    changed = set()
    for site in schedule.sites:
        timing = timing_key(site, schedule)
        if (before := state.recall(str, "timing", site.name)) != timing:
            state.remember("timing", site.name, timing, log=True)
            changed |= {site.name} if before else set()
    if changed:
        _forecast_again(state, changed, planner, now)


def _runs(connection: Connection, terms: RunTerms) -> list[RunTimes]:
    """All runs so far, this one last."""
    earlier = (RunTimes(*row) for row in learning.run_times(connection) if row[0] < terms.run_id)
    return [*earlier, RunTimes(terms.run_id, terms.started_at, terms.started_at)]


def _replay(
    connection: Connection, wrong: set[RunTimes], state: State, sites: Sites, planner: Planner
) -> None:
    visits = learning.observations(connection, [run.run_id for run in wrong])
    while chunk := list(islice(visits, _AT_ONCE)):
        for page_id, at, changed, changed_at in chunk:
            if state.page(page_id).site in sites:
                planner.note(page_id, Observation(at, changed, changed_at=changed_at))
        planner.absorb()


def _forecast_again(state: State, sites: Iterable[str], planner: Planner, now: float) -> None:
    names = set(sites)
    pages = (p for p in state.all_pages() if p.site in names and p.queue is Queue.REVISIT)
    while chunk := list(islice(pages, _AT_ONCE)):
        planner.refresh(chunk, now, slack=0.0)


def _is_during(runs: set[RunTimes], now: float) -> _Test:
    """A test for the times that these runs wrote, or that are still to come."""
    starts, ends = zip(*sorted((run.started_at, run.ended_at) for run in runs), strict=True)

    def is_wrong(at: float | None) -> bool:
        if at is None:
            return False
        return at > now or (at >= starts[0] and at <= ends[bisect(starts, at) - 1] + SLACK_S)

    return is_wrong


def _retimed(page: Page, is_wrong: _Test, now: float, *, is_brief: bool) -> Page:
    """The page with its wrong times set to now and, if its last visit had one, due again."""
    names = ("confirmed_at", "read_at", *(("changed_at",) if is_brief else ()))
    times: dict[str, Any] = {name: now for name in names if is_wrong(getattr(page.latest, name))}
    if is_brief and is_wrong(page.provenance.first_seen_at):
        page = replace(page, provenance=replace(page.provenance, first_seen_at=now))
        times["settings_key"] = None  # its links were judged by their dates: read them again
    if is_wrong(page.condition.last_visit_at) or is_wrong(page.condition.removed_at):
        page = status.rewound(page, now)
    return replace(page, latest=replace(page.latest, **times))
