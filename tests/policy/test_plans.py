from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.model.document import Kind
from recrawl.model.revisit import Plan
from recrawl.policy.catalogue import NAMES
from recrawl.policy.scheduler import Scheduler
from tests.policy.pages import DAY, HOUR, START, copies, forecast, page, seen, wake, watched

BUSY = watched(page(1), "xxxxxx", every=HOUR)
SLOW = watched(page(2), "x....x....")
STILL = watched(page(3), "." * 20, every=30 * DAY)


def planned(pages, after, scheduler=None, **terms):
    return (scheduler or Scheduler()).plan(pages, wake(pages, after, **terms))


@pytest.mark.parametrize("policy", NAMES)
def test_a_run_straight_after_another_fetches_nothing(policy):
    assert planned([BUSY, SLOW, STILL], 60, Scheduler(policy), every=DAY) == Plan((), short=False)


def test_a_large_budget_leaves_alone_what_has_almost_surely_not_changed():
    assert planned([STILL, SLOW, BUSY], DAY, credit=10**6, budget=10**6) == Plan((1, 2), False)


def test_a_short_budget_goes_to_the_most_valuable_and_says_so():
    assert planned([STILL, SLOW, BUSY], DAY, credit=1, budget=3) == Plan((1,), short=True)


def test_weight_decides_between_like_pages():
    pages = [SLOW, replace(SLOW, page_id=9, weight=3.0)]
    assert planned(pages, DAY, credit=1).page_ids == (9,)


def test_the_freshness_objective_passes_over_a_page_that_is_never_fresh():
    pages = [BUSY, SLOW]
    assert planned(pages, 2 * DAY, Scheduler(objective="freshness"), credit=1).page_ids == (2,)


def test_a_page_due_just_after_a_daily_run_does_not_wait_a_day():
    daily = replace(STILL, max_interval_s=DAY)
    assert planned([daily], DAY - 300, every=DAY).page_ids == (3,)
    assert planned([daily], DAY - 300, every=60).page_ids == ()


def test_the_maximum_interval_is_kept_against_busier_pages():
    pages = [*copies(BUSY, range(10, 30)), replace(STILL, max_interval_s=2 * DAY)]
    assert planned(pages, 2 * DAY, credit=2, budget=48).page_ids[0] == 3


def test_the_maximum_interval_yields_to_the_budget_but_seeds_come_first():
    crowd = copies(replace(STILL, max_interval_s=DAY), range(10, 510))
    seed = replace(STILL, seed=True, max_interval_s=DAY)
    pages, scheduler = [*crowd, BUSY, seed], Scheduler()
    plan = planned(pages, 2 * DAY, scheduler, credit=2, budget=20)
    assert plan == Plan((3, 1), short=True, overdue=500)


def test_a_feed_is_polled_before_its_entries_scroll_off():
    feed = replace(STILL, kind=Kind.FEED, scroll_s=4 * HOUR)
    assert forecast(feed).next_visit_at <= START + 2 * HOUR
    assert planned([*copies(BUSY, range(10, 20)), feed], 2 * HOUR, credit=1).page_ids == (3,)


def test_the_next_visit_is_when_the_priority_reaches_the_price_that_the_budget_set():
    pages, scheduler = copies(SLOW, range(50)), Scheduler()
    unhurried = forecast(SLOW, scheduler).next_visit_at
    planned(pages, 3 * DAY, scheduler, credit=10, budget=10, every=DAY)
    due_at = forecast(SLOW, scheduler).next_visit_at
    then = scheduler.explain(SLOW, due_at, "pool")
    assert due_at > unhurried + 2 * DAY
    assert then.priority == pytest.approx(then.price, 0.02)
    assert scheduler.forecast([SLOW], START, ["another pool"])[0].next_visit_at == unhurried


def test_changes_among_siblings_bring_a_page_forward():
    ours, theirs = (replace(STILL, url=f"https://example.com/{name}/x") for name in "bc")
    witnesses = [seen(p, START + 5 * DAY, True) for p in copies(theirs, range(10, 16))]
    pages = [*copies(ours, [1]), *copies(theirs, [2]), *witnesses]
    assert planned(pages, 5 * DAY + 60).page_ids[0] == 2


def test_no_pages_and_pages_never_fetched():
    scheduler = Scheduler()
    scheduler.refit([], START)
    assert planned([], 0, scheduler) == Plan((), short=False)
    assert scheduler.forecast([], START, []) == []
    assert scheduler.freshness([page()], START) == {}
    assert forecast(page(), scheduler).next_visit_at == START


@given(
    st.sampled_from(NAMES),
    st.floats(0, 100 * DAY),
    st.floats(0, 8),
    st.sampled_from([0.5, 5, 10**6]),
    st.sampled_from([0, 60, DAY, 7 * DAY]),
    st.permutations(range(6)),
)
def test_a_plan_keeps_the_credit_and_the_minimum_interval(
    policy, after, credit, budget, every, order
):
    patient = [replace(p, page_id=p.page_id + 3, min_interval_s=DAY) for p in (BUSY, SLOW, STILL)]
    pages, terms = (
        [BUSY, SLOW, STILL, *patient],
        {"credit": credit, "budget": budget, "every": every},
    )
    plan = planned(pages, after, Scheduler(policy), **terms)
    assert len(set(plan.page_ids)) == len(plan.page_ids) <= credit + 1e-6
    assert all(
        after + 1e-6 >= p.min_interval_s - min(p.min_interval_s, every) / 10
        for p in pages
        if p.page_id in plan.page_ids
    )
    assert planned([pages[n] for n in order], after, Scheduler(policy), **terms) == plan
