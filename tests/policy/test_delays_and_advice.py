"""What the scheduler says of the delay that a budget gives, against what can be worked out."""

from dataclasses import replace

import pytest

from recrawl.model.revisit import Advice, Observation, Wake
from recrawl.policy.scheduler import Scheduler
from tests.policy.pages import DAY, HOUR, START, copies, page, watched

STEADY = watched(page(), "x....x....")


def median_h(tracked, count=20, changed_at=None, scheduler=None, at=START + DAY):
    """Once visits have found a change in each of so many such pages."""
    scheduler, looks = scheduler or Scheduler(), [Observation(at, True, changed_at=changed_at)]
    scheduler.check(copies(tracked, range(count)), looks * count, ["pool"] * count)
    return (found_s := scheduler.median_delay_s("pool")) and found_s / HOUR


def advice(tracked, budget, every=HOUR, count=100):
    pages, scheduler = copies(tracked, range(count)), Scheduler()
    scheduler.refit(pages, START)
    wake = Wake(START, every, "pool", budget, 0, count)
    return scheduler.survey(pages).advice({tracked.site: count}, wake, None)


def test_a_change_is_taken_to_lie_midway_unless_its_time_is_known_or_the_story_is_young():
    assert median_h(STEADY) == pytest.approx(12, 0.05)
    assert median_h(STEADY, changed_at=START + 22 * HOUR) == pytest.approx(2, 0.25)
    assert median_h(watched(page(born_at=START))) > 16


def test_a_few_changes_or_those_of_signposts_give_no_median():
    assert median_h(STEADY, count=3) is None
    assert median_h(replace(STEADY, signpost=True)) is None


def test_the_record_of_delays_is_saved_and_follows_the_latest_days():
    before = median_h(STEADY, 100, scheduler=(scheduler := Scheduler()))
    scheduler = Scheduler(saved=scheduler.save())
    assert scheduler.median_delay_s("pool") == pytest.approx(before * HOUR)
    later = watched(page(), "x...", every=HOUR, end=START + 20 * DAY)
    assert median_h(later, 40, scheduler=scheduler, at=START + 20 * DAY + HOUR) < 1


def test_like_pages_wait_half_a_round_and_twice_the_budget_halves_that():
    assert advice(STEADY, 25) == Advice(
        pytest.approx(2 * DAY, 0.05), pytest.approx(50, 0.05), urgent=True
    )
    assert not advice(STEADY, 200).urgent


def test_where_every_run_visits_every_page_only_more_runs_help():
    found = advice(STEADY, 1000, every=DAY)
    assert (found.median_delay_s, found.urgent) == (pytest.approx(DAY / 2, 0.05), False)
    assert found.text(1000).endswith("12 h; running every 8 h would halve that")


def test_no_budget_is_advised_for_pages_that_are_not_worth_more_visits():
    found = advice(watched(page(), "x" + "." * 40, every=100 * DAY), 1000, count=3)
    assert (found.halving_budget, found.urgent) == (None, False)


def test_there_is_no_advice_before_a_day_has_passed_and_a_change_been_found():
    assert advice(watched(page(), "...."), 25) is None
    assert advice(watched(page(), "x.x.", every=HOUR), 25) is None


def test_freshness_is_of_the_pages_that_signposts_lead_to_if_there_are_any():
    front = replace(watched(page(9, signpost=True), "x" * 9, every=HOUR), page_id=9)

    def fresh(*pages):
        return Scheduler().freshness(pages, START + DAY)["example.com"].expected_freshness

    assert fresh(front) < 0.1 < fresh(STEADY) == pytest.approx(fresh(STEADY, front))


def test_stories_first_seen_under_a_clock_that_was_ahead_give_no_advice():
    ahead = watched(page(), "x.", end=START + 365 * DAY)
    pages = [*copies(replace(STEADY, signpost=True), [0]), *copies(ahead, [1])]
    wake = Wake(START, HOUR, "pool", 1000, 0, 2)
    assert Scheduler().survey(pages).advice({ahead.site: 2}, wake, None) is None
