"""A trace played to the crawler's own `Scheduler`, which is saved and loaded between runs."""

from dataclasses import dataclass, replace

import numpy as np

from recrawl.model.revisit import Observation, Wake
from recrawl.policy.scheduler import Scheduler
from recrawl.sim.course import course_of
from recrawl.sim.replay import tracked_pages


@dataclass
class Run:
    now: float
    scheduler: Scheduler
    pages: list  # those that are live, after the run
    visited: list
    last_at: np.ndarray


def runs(trace, setup):
    course, pages = course_of(trace, setup.wake_s), tracked_pages(trace, setup)
    changes = np.split(
        course.changes.at, np.searchsorted(course.changes.pages, range(1, len(pages)))
    )
    scheduler, credit, last_at = Scheduler(setup.policy), 0.0, course.first_at.copy()

    def look(number, at, changed):
        (memory,) = scheduler.observe([pages[number]], [Observation(at, changed)])
        pages[number], last_at[number] = replace(pages[number], memory=memory), at

    for number, at in enumerate(course.first_at):
        look(number, at, None)
    for now in course.wakes.tolist():
        scheduler = Scheduler(setup.policy, saved=scheduler.save())
        scheduler.refit(pages, now)
        budget = setup.budget_per_day
        credit = min(credit + budget * setup.wake_s / 86400, budget)
        live = np.flatnonzero((course.first_at < now) & (now < course.end_at))
        wake = Wake(now, setup.wake_s, "pool", budget, credit, len(live))
        chosen = scheduler.plan([pages[n] for n in live], wake).page_ids
        for n in chosen:
            look(n, now, bool(((changes[n] > last_at[n]) & (changes[n] <= now)).any()))
        credit -= len(chosen)
        yield Run(now, scheduler, [pages[n] for n in live], [pages[n].url for n in chosen], last_at)
