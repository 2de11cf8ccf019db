from dataclasses import replace

import numpy as np
import pytest

from recrawl.errors import UsageError
from recrawl.sim import Setup, Trace, least_budget, read_trace, simulate, world
from recrawl.sim.trace import Moments, TraceRow, What

HOUR, DAY = 3600.0, 86400.0


def delay(trace, setup, **changes):
    return simulate(trace, replace(setup, **changes)).score.mean_delay_hours


def test_a_small_trace_scores_as_worked_out_by_hand():
    hours = {
        "a": [(What.BORN, 0), (What.CHANGE, 0.5), (What.CHANGE, 0.75), (What.CHANGE, 4.5)],
        "b": [(What.BORN, 0.5), (What.CHANGE, 0.75), (What.CHANGE, 3.25), (What.GONE, 3.5)],
        "c": [(What.BORN, 6.5)],
    }
    events = [TraceRow(url, what, at * HOUR) for url in hours for what, at in hours[url]]
    result = simulate(Trace.from_events(events), Setup(24, policy="uniform"))
    assert [(url, at / HOUR) for url, at in result.visits] == list(
        zip("aabaa", range(1, 6), strict=True)
    )
    score = result.score
    assert (score.changes, score.revisits, score.first_fetches) == (4, 5, 2)
    assert score.mean_delay_hours == (0.5 + 0.25 + 0.5 + 0.25) / 4
    assert score.freshness == pytest.approx(1 - (0.5 + 0.5 + 0.25) / 8.5)
    assert score.mean_age_hours == pytest.approx((0.5**2 + 0.5**2 + 0.25**2) / 2 / 8.5)
    assert (score.versions_captured, result.caught_within(HOUR / 4)) == (0.5, 0.25)


@pytest.mark.parametrize("hints", ["none", "lying"])
def test_no_more_is_spent_than_has_been_earned(hints):
    trace = world("bursty", pages=60, days=6, rate_per_day=0.5)
    times = np.array([at for _, at in simulate(trace, Setup(50, 2 * HOUR, hints=hints)).visits])
    assert len(times) > 250
    assert all(times % (2 * HOUR) == 0)
    assert all(np.arange(1, len(times) + 1) <= 50 * (times - trace.appears_at[0]) / DAY + 1e-6)


def test_visits_are_repeatable_and_do_not_depend_on_the_future():
    trace, setup = world("bursty", pages=60, days=40, seed=3), Setup(12, DAY)
    middle = trace.end - 20 * DAY
    kept = trace.changes.at <= middle
    cut = replace(trace, changes=Moments(trace.changes.pages[kept], trace.changes.at[kept]))
    visits, others = simulate(trace, setup).visits, simulate(cut, setup).visits
    assert visits == simulate(world("bursty", pages=60, days=40, seed=3), setup).visits != others
    assert [v for v in visits if v[1] <= middle] == [v for v in others if v[1] <= middle]


@pytest.mark.slow
def test_on_a_poisson_site_the_default_comes_near_the_true_rates():
    trace, setup = world("poisson", pages=200, days=120), Setup(30, DAY)
    bayes, uniform, oracle = (
        delay(trace, setup, policy=p) for p in ("bayes", "uniform", "true-rates")
    )
    assert oracle < bayes < min(1.2 * oracle, 0.9 * uniform)


@pytest.mark.slow
def test_on_a_news_site_the_default_follows_young_articles():
    trace, setup = world("ageing", pages=150, days=6, rate_per_day=0.1), Setup(100)
    assert delay(trace, setup) < 0.5 * delay(trace, setup, policy="uniform")


@pytest.mark.slow
def test_each_objective_wins_on_its_own_measure():
    trace = world("poisson", pages=100, days=60, rate_per_day=0.3)
    for_delay, for_freshness, for_age = (
        simulate(trace, Setup(25, DAY, objective=name)).score
        for name in ("delay", "freshness", "age")
    )
    assert for_delay.mean_delay_hours < min(
        for_age.mean_delay_hours, for_freshness.mean_delay_hours
    )
    assert for_freshness.freshness > max(for_delay.freshness, for_age.freshness)
    assert for_age.mean_age_hours < min(for_delay.mean_age_hours, for_freshness.mean_age_hours)


def test_last_modified_pays_when_pages_change_faster_than_the_crawler_wakes():
    trace, setup = world("poisson", pages=100, days=40, rate_per_day=3), Setup(30, DAY)
    assert delay(trace, setup, last_modified=True) < 0.9 * delay(trace, setup)


def test_a_budget_far_too_large_is_not_spent_on_a_still_site():
    trace = world("poisson", pages=100, days=60, rate_per_day=0.0002)
    assert simulate(trace, Setup(1000, DAY)).score.revisits < 100 * 60 / 4


@pytest.mark.slow
def test_honest_hints_save_fetches_and_dishonest_ones_cost_little():
    trace, setup = world("poisson", pages=400, days=120, rate_per_day=0.005), Setup(80, DAY)
    uniform = simulate(trace, replace(setup, policy="uniform")).score
    honest = simulate(trace, replace(setup, hints="honest", budget_per_day=20)).score
    assert honest.revisits <= uniform.revisits / 4
    assert honest.mean_delay_hours <= uniform.mean_delay_hours
    without = delay(trace, setup)
    assert delay(trace, setup, hints="noisy") < without
    assert delay(trace, setup, hints="lying") <= 1.1 * without
    assert delay(trace, setup, hints="frozen") <= 1.1 * without


def test_a_policy_of_your_own_sees_each_page_and_what_is_believed_of_it():
    class OneSection:
        def priority(self, pages, now):
            believed = pages.rate_per_day(now) * pages.waited_s(now) / DAY
            assert (pages.change_chance(now) > 0).all() and believed.shape == (len(pages),)
            return 100 * pages.expected_changes(now) * ["/b/" in url for url in pages.url]

    result = simulate(world("poisson", pages=16, days=10), Setup(5, DAY, OneSection()))
    assert {url.split("/")[3] for url, _ in result.visits} == {"b"}
    assert result.row()["policy"] == "OneSection"


@pytest.mark.slow
def test_the_least_budget_is_enough_and_much_less_is_not():
    trace, setup = world("poisson", pages=40, days=20), Setup(1000, 6 * HOUR, policy="uniform")
    found = least_budget(trace, setup, 0.9, DAY)
    fewer = replace(setup, budget_per_day=0.8 * found.setup.budget_per_day)
    assert found.caught_within(DAY) >= 0.9 > simulate(trace, fewer).caught_within(DAY)
    assert least_budget(trace, setup, 0.9, HOUR).caught_within(HOUR) < 0.5


def test_a_trace_shorter_than_one_wake_is_refused():
    with pytest.raises(UsageError, match="from one wake to the next"):
        simulate(world("poisson", days=0.5), Setup(10, DAY))


@pytest.mark.slow
def test_a_real_mix_of_feeds_articles_and_documents(shared_data):
    trace, setup = read_trace(shared_data / "traces" / "mixed.csv.gz"), Setup(200, DAY)
    ours, uniform = (simulate(trace, replace(setup, policy=p)).score for p in ("bayes", "uniform"))
    assert ours.mean_delay_hours <= 0.21 * uniform.mean_delay_hours
    assert 1 - ours.freshness <= 1.15 * (1 - uniform.freshness)
