import io
import json

import numpy as np
import pytest

from recrawl.errors import UsageError
from recrawl.policy.catalogue import NAMES
from recrawl.policy.scheduler import Scheduler
from tests.policy.pages import DAY, HOUR, START, copies, forecast, page, wake, watched


class Hourly:
    def priority(self, pages, now):
        return pages.waited_s(now) / HOUR


class Scalar:
    def priority(self, pages, now):
        return 1.0


class Broken:
    def priority(self, pages, now):
        return pages.colour


class Undecided:
    def priority(self, pages, now):
        return np.full(len(pages), np.nan)


def wait_s(policy, looks, every=DAY):
    scheduler = Scheduler(policy)
    tracked = watched(page(max_interval_s=999 * DAY), looks, every, scheduler=scheduler)
    return forecast(tracked, scheduler).next_visit_at - START


@pytest.mark.parametrize(
    ("policy", "looks", "every", "expected"),
    [
        ("nutch", "", DAY, 30 * DAY),
        ("nutch", "xx", DAY, 30 * 0.8 * 0.8 * DAY),
        ("nutch", "x.", 10 * DAY, (30 * 0.8 * 1.4 - 0.3 * 10) * DAY),
        ("nutch", ".", 100 * DAY, 70 * DAY),
        ("stormcrawler", "", DAY, DAY),
        ("stormcrawler", "x", DAY, 12.5 * HOUR),
        ("stormcrawler", "..", DAY, 2.25 * DAY),
        ("stormcrawler", "." * 20, DAY, 14 * DAY),
        ("newsdiffs", "x.", HOUR, 900),
        ("newsdiffs", "x.", 5 * HOUR, HOUR),
        ("newsdiffs", "x..", DAY, 3 * HOUR),
        ("newsdiffs", ".", 8 * DAY, 3 * DAY),
        ("newsdiffs", ".", 31 * DAY, 30 * DAY),
        ("uniform", "x.", DAY, 900),
        ("cho", "....", DAY, 999 * DAY),
        (f"{__name__}:Hourly", "x.", DAY, HOUR),
    ],
)
def test_each_rule_gives_its_own_interval(policy, looks, every, expected):
    assert wait_s(policy, looks, every) == pytest.approx(expected, 0.01)


@pytest.mark.parametrize(
    ("policy", "objective", "message"),
    [
        ("nutsh", "delay", 'Did you mean "nutch".*bayes, uniform'),
        ("true-rates", "delay", "is not a policy"),
        ("bayes", "fresh", 'Did you mean "freshness"'),
        ("no_such_module:Policy", "delay", "or name a file"),
        ("json:Nothing", "delay", "has no attribute 'Nothing'"),
        ("json:JSONDecoder", "delay", "needs a method priority"),
    ],
)
def test_a_bad_name_says_what_to_do(policy, objective, message):
    with pytest.raises(UsageError, match=message):
        Scheduler(policy, objective)


@pytest.mark.parametrize(
    ("name", "message"),
    [("Scalar", "one number for each page"), ("Broken", "Broken.*colour"), ("Undecided", "NaN")],
)
def test_a_faulty_policy_is_named(name, message):
    with pytest.raises(UsageError, match=message):
        wait_s(f"{__name__}:{name}", "x")


@pytest.fixture(scope="module")
def taught():
    pages, scheduler = copies(watched(page(), "x.x."), range(20)), Scheduler()
    scheduler.refit(pages, START)
    scheduler.plan(pages, wake(pages, DAY, credit=2, budget=2, every=DAY))
    return scheduler, pages[0]


def test_what_was_learned_survives_saving(taught):
    scheduler, tracked = taught
    again = Scheduler(saved=scheduler.save())
    assert again.explain(tracked, START, "pool") == scheduler.explain(tracked, START, "pool")
    assert not again.refit_is_due(START + HOUR)


@pytest.mark.parametrize("policy", NAMES[1:])
def test_another_policy_keeps_the_priors_but_not_the_price(taught, policy):
    scheduler, tracked = taught
    before = scheduler.explain(tracked, START, "pool")
    after = Scheduler(policy, saved=scheduler.save()).explain(tracked, START, "pool")
    assert before.price > after.price == 1
    assert (after.prior, after.forecast.rate_per_day) == (
        before.prior,
        before.forecast.rate_per_day,
    )


def test_the_first_stored_form_keeps_its_price_and_is_learned_again_at_once(taught):
    market = {"opened_at": START, "at": START, "price": 40.0, "usual_price": 30.0}
    market |= {"vital_stretch": 1.0, "stretch": 1.0, "freshness_weight": 0.0}
    header = {"format": 2, "policy": "bayes delay", "markets": {"pool": market}}
    file, tables = io.BytesIO(), dict.fromkeys(("priors", "sizes", "habits", "trust"), np.zeros(1))
    np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **tables)
    upgraded, (scheduler, tracked) = Scheduler(saved=file.getvalue()), taught
    upgraded.refit(copies(tracked, range(20)), START)
    found = upgraded.explain(tracked, START, "pool")
    assert (found.price, found.prior) == (40, scheduler.explain(tracked, START, "pool").prior)


def test_unusable_bytes_mean_a_fresh_start(taught):
    scheduler, tracked = taught
    saved = scheduler.save()
    for damaged in (b"", b"junk", saved[:-30], saved[:900] + b"?" * 9 + saved[909:]):
        assert forecast(tracked, Scheduler(saved=damaged)) == forecast(tracked)
    assert forecast(page(memory=b"\xffjunk")) == forecast(page())
