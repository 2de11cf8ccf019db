"""Setting every page's timing right again, after one of the rare events that upset it."""

from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from recrawl.config.settings import Schedule
from recrawl.crawl import status
from recrawl.crawl.keys import timing_key
from recrawl.crawl.plan.planner import Planner
from recrawl.crawl.sites import Sites
from recrawl.detect.duplicates import index_keys, is_story
from recrawl.model.page import Estimate, Queue
from recrawl.model.revisit import Observation
from recrawl.store import simhashes
from recrawl.store.queries import learning
from recrawl.store.reader import reading
from recrawl.store.rebuild import REBUILT
from recrawl.store.state import State

_AT_ONCE = 5000


def after_rebuild(state: State, data: Path, sites: Sites, planner: Planner) -> None:
    """Replay the history's visits to the scheduler, and index its versions for duplicates."""
    if not state.recall(bool, REBUILT):
        return
    with reading(data) as connection:
        visits = learning.observations(connection)
        while chunk := list(islice(visits, _AT_ONCE)):
            for page_id, at, changed, changed_at in chunk:
                if state.page(page_id).site in sites:
                    planner.note(page_id, Observation(at, changed, changed_at=changed_at))
            planner.absorb()
        for page_id, kind, words, simhash in learning.latest_simhashes(connection):
            if is_story(kind, words):
                simhashes.index(state, page_id, simhash, index_keys)
    state.forget(REBUILT)


def after_new_timing(state: State, schedule: Schedule, planner: Planner, now: float) -> None:
    """Forecast all of a site's pages again if its timing has changed: a run reads only some."""
    changed = set()
    for site in schedule.sites:
        timing = timing_key(site, schedule)
        if (before := state.recall(str, "timing", site.name)) != timing:
            state.remember("timing", site.name, timing, log=True)
            changed |= {site.name} if before else set()
    if changed:
        pages = (p for p in state.all_pages() if p.site in changed and p.queue is Queue.REVISIT)
        while chunk := list(islice(pages, _AT_ONCE)):
            planner.refresh(chunk, now, slack=0.0)


def after_the_clock_went_back(state: State, now: float) -> None:
    """Make the pages due that were last visited in what is now the future."""
    state.forget("scheduler")
    for page in state.all_pages():
        if (page.condition.last_visit_at or 0.0) > now:
            times = ("confirmed_at", "read_at", "changed_at")
            past: dict[str, Any] = {t: now for t in times if (getattr(page.latest, t) or 0) > now}
            # The scheduler's record of it cannot be trusted either.
            page = replace(page, latest=replace(page.latest, **past), estimate=Estimate())
            state.put(status.rewound(page, now))
