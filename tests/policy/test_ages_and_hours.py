"""Young and old stories, the hour of the week, and kinds of page that are yet to be tried."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.model.document import Kind
from recrawl.policy import ageing, bursts, rhythm
from recrawl.policy.bayes import Bayes
from recrawl.policy.engine import Engine
from recrawl.policy.facts import evidence_of
from recrawl.policy.scheduler import Scheduler
from tests.policy.pages import DAY, HOUR, START, copies, forecast, page, seen, wake, watched

MIDNIGHT = START // DAY * DAY


@given(st.integers(0, 2**32), st.sampled_from([np.nan, START]))
def test_a_clock_never_runs_backwards_under_any_rhythm_that_can_be_learned(seed, born_at):
    random, one = np.random.default_rng(seed), np.zeros(1, np.intp)
    slopes, curvatures = random.normal(0, 500, (2, 1, rhythm.WAVES))
    learned = rhythm.improved(np.zeros_like(slopes), one, one, slopes, np.abs(curvatures))
    clock = ageing.AgeClock(np.array([born_at]), ageing.USUAL[None], learned)
    assert (np.diff(clock.read(START + np.arange(0, 8 * DAY, 1700)[None])) > 0).all()


@pytest.mark.parametrize("born_at", [None, MIDNIGHT - 9 * DAY])
def test_pages_that_change_by_day_are_taken_to_rest_at_night(born_at):
    working = watched(page(born_at=born_at), "..x......x.." * 3, every=4 * HOUR, end=MIDNIGHT)
    scheduler = Scheduler()
    scheduler.refit(copies(working, range(40)), MIDNIGHT)

    def chance(hour):
        looked = seen(working, MIDNIGHT + hour * HOUR, None)
        return scheduler.explain(looked, MIDNIGHT + (hour + 3) * HOUR, "").change_chance

    assert chance(10.5) > 2 * chance(3)


def test_early_edits_are_no_burst_among_the_stories_once_they_are_old():
    old = watched(page(born_at=START - 90 * DAY), "..")
    grown = watched(page(born_at=START + DAY), "xxx", every=HOUR, end=START + DAY + 3 * HOUR)
    pages = Engine(Bayes()).assess(evidence_of([old, *copies(grown, range(1, 30))]))
    assert bursts.surge(pages, START + 12 * DAY, DAY)[0] == pytest.approx(1)


@pytest.mark.parametrize(("is_set", "is_kept"), [(True, True), (False, False)])
def test_only_the_default_maximum_interval_gives_way_for_a_large_archive(is_set, is_kept):
    now, scheduler = START + 31 * DAY, Scheduler()
    old = page(born_at=START - 400 * DAY, max_interval_is_set=is_set, weight=0.01)
    young = watched(page(path="new", born_at=now - 4 * HOUR), "xx", every=HOUR, end=now - 2 * HOUR)
    pages = [
        *copies(watched(old, "." * 9, every=30 * DAY), range(300)),
        *copies(young, range(300, 310)),
    ]
    for after in (29 * DAY, 31 * DAY):
        plan = scheduler.plan(pages, wake(pages, after, credit=4, budget=50))
    assert (min(plan.page_ids) < 300, plan.overdue > 0) == (is_kept, is_kept)


def test_a_kind_that_was_never_revisited_may_be_like_the_others():
    feeds = copies(watched(page(kind=Kind.FEED), "xxxx", every=HOUR), range(20))
    scheduler, untried = Scheduler(), watched(page(99, site="other.example"))
    scheduler.refit(feeds, START)
    assert (
        forecast(untried, scheduler).rate_per_day > forecast(feeds[0], scheduler).rate_per_day / 10
    )

    scheduler, quiet = Scheduler(), watched(untried, "...", end=START + 3 * DAY)
    scheduler.refit([*feeds, *copies(quiet, range(100, 130))], START)
    assert forecast(untried, scheduler).rate_per_day < 1


def test_pages_that_have_changed_at_every_visit_take_turns():
    sooner = watched(page(1), "xx", end=START - HOUR)
    longer_known = replace(watched(page(2), "x" * 12, every=HOUR), site="other.example")
    pages = [replace(sooner, kind=Kind.FEED), longer_known]
    assert Scheduler().plan(pages, wake(pages, 9 * DAY, credit=1)).page_ids == (1,)
