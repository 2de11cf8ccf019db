import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.crawl.plan.budget import Account
from tests.support.pages import front, story

HOUR, DAY = 3600.0, 86400.0


def empty(per_day=240):
    return Account(per_day, 0.0, 0.0)


def test_credit_is_earned_with_time_and_at_most_a_day_is_saved():
    assert empty().earn(240, HOUR, 0, HOUR).credit == 10
    assert empty().earn(240, 9 * DAY, 0, HOUR).credit == 240


def test_a_clock_set_back_earns_nothing():
    assert empty().earn(240, -DAY, 0, HOUR).credit == 0


def test_a_changed_budget_is_felt_at_once():
    assert empty().earn(300, 0, 0, HOUR).credit == 60
    assert Account(240, 240, 0).earn(10, 0, 0, HOUR).credit == 10


def test_revisits_may_have_all_that_discovery_has_no_use_for():
    assert empty(12).earn(12, DAY, 0, DAY).revisit_credit == 12


def test_a_backlog_and_revisits_each_keep_half():
    account = empty().earn(240, HOUR, 10**6, HOUR)
    assert account.revisit_credit == account.discovery_credit(0, HOUR) == 5


@given(st.lists(st.tuples(st.floats(0, 2 * DAY), st.integers(0, 500), st.booleans()), max_size=30))
def test_greedy_spending_never_exceeds_what_was_earned(steps):
    account, now, spent = Account(100, 100, 0.0), 0.0, 0
    for gap_s, backlog, revisit in steps:
        now += gap_s
        account = account.earn(100, now, backlog, gap_s)
        revisits = int(account.revisit_credit) * revisit
        account = account.spend(revisits, first=False)
        firsts = min(int(account.discovery_credit(0, gap_s)), backlog)
        account = account.spend(firsts, first=True)
        spent += revisits + firsts
        assert min(revisits, firsts) >= 0
        assert spent <= 100 + 100 * now / DAY + 1e-6


@pytest.mark.slow
def test_a_crawl_carries_its_budget_from_run_to_run(crawler, site):
    paths = [f"/news/{n}" for n in range(40)]
    site.routes.update({"/": front(paths), **{path: story(path) for path in paths}})
    totals = []
    for after in (0, "1m", "12h", "9d"):
        report = crawler.run(after=after, budget=10, sitemaps=False)
        totals.append(crawler.count("visits"))
    assert totals[:2] == [10, 10]
    assert 10 < totals[2] <= 15
    assert totals[3] == totals[2] + 10
    assert report.budget_short
