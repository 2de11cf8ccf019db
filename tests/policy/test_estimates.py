import math
from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.model.document import Kind
from recrawl.model.revisit import Hint
from recrawl.policy.scheduler import Scheduler
from tests.policy.pages import DAY, HOUR, START, copies, forecast, page, seen, watched


def fitted(pages):
    scheduler = Scheduler()
    scheduler.refit(pages, START)
    return scheduler


def test_more_changes_mean_a_higher_rate_and_an_earlier_visit():
    found = [forecast(watched(page(), looks * 3)) for looks in ("....", "x...", "x.x.", "xxxx")]
    assert [f.rate_per_day for f in found] == sorted(f.rate_per_day for f in found)
    assert found[0].rate_per_day > 0
    assert found[0].next_visit_at > found[2].next_visit_at > START


def test_a_long_history_gives_a_narrow_interval_round_the_plain_estimate():
    found = forecast(watched(page(), "x..." * 40))
    assert 0.15 < found.rate_low < -math.log(0.75) < found.rate_high < 0.5


def test_an_error_leaves_no_trace():
    tracked = watched(page(), "x..x")
    assert seen(tracked, START + DAY, None, seen=False) == tracked


def test_a_look_that_cannot_judge_keeps_the_evidence_and_adds_none():
    tracked = watched(page(), "x..x.x..")
    audited = seen(tracked, START + 100 * DAY, None)
    assert forecast(audited).rate_per_day == pytest.approx(forecast(tracked).rate_per_day, 1e-3)
    assert forecast(audited).next_visit_at > START + 100 * DAY
    assert forecast(seen(audited, START + 101 * DAY, True)).rate_per_day == pytest.approx(
        forecast(seen(tracked, START + DAY, True)).rate_per_day, 1e-3
    )


def test_exact_times_tell_apart_pages_that_always_have_changed():
    def rate(since_change_s):
        tracked = watched(page())
        for at in START + DAY * np.arange(1, 31):
            tracked = seen(tracked, at, True, changed_at=at - since_change_s)
        return forecast(tracked).rate_per_day

    assert rate(HOUR) == pytest.approx(24, 0.25)
    assert rate(8 * HOUR) == pytest.approx(3, 0.25)


def test_a_page_that_wakes_after_a_quiet_year_is_sped_up_and_slows_down_again():
    tracked = watched(page(), "." * 26, every=14 * DAY)
    asleep = forecast(tracked).rate_per_day
    for days in (14, 18, 20, 21):
        tracked = seen(tracked, START + days * DAY, True)
    awake = forecast(tracked).rate_per_day
    assert awake > max(0.5, 100 * asleep)
    assert forecast(seen(tracked, START + 90 * DAY, False)).rate_per_day < awake / 20


def test_a_new_page_starts_from_its_section_then_its_site_then_its_kind():
    busy = copies(watched(page(path="live"), "x.xx.xx."), range(20))
    quiet = copies(watched(page(path="legal"), "." * 8), range(20, 40))
    feeds = [watched(page(50 + n, site=f"{n}.org", kind=Kind.FEED), "x" * 8) for n in range(9)]
    scheduler = fitted([*busy, *quiet, *feeds])

    def prior(**fields):
        return scheduler.explain(watched(page(99, **fields)), START, "pool").prior

    assert prior(path="live").rate_per_day > 5 * prior(path="legal").rate_per_day
    assert (prior(path="live").group[2], prior(path="live").pages) == ("live", 20)
    assert prior(path="other").group == ("article", "example.com")
    new_feed = prior(site="new.org", kind=Kind.FEED)
    assert new_feed.group == ("feed",)
    assert new_feed.rate_low > 10 * prior(site="new.org").rate_low


def test_changefreq_matters_only_once_it_has_proved_to():
    def rates(scheduler):
        pages = (watched(page(99, changefreq=word)) for word in ("hourly", "yearly"))
        return [forecast(tracked, scheduler).rate_per_day for tracked in pages]

    hourly = copies(watched(page(changefreq="hourly"), "xx.xx.xx"), range(20))
    yearly = copies(watched(page(changefreq="yearly"), "." * 8), range(20, 40))
    assert len(set(rates(Scheduler()))) == 1
    high, low = rates(fitted(hourly + yearly))
    assert high > 3 * low


def test_the_fall_of_the_rate_with_age_is_learned():
    def fall(*histories):
        pages = [watched(page(born_at=START - 48 * HOUR), looks, HOUR) for looks in histories]
        scheduler = fitted([copy for tracked in pages for copy in copies(tracked, range(30))])
        young, old = (watched(page(born_at=START - age)) for age in (HOUR, DAY))
        return forecast(young, scheduler).rate_per_day / forecast(old, scheduler).rate_per_day

    assert fall("x.x" + "." * 45) > 20
    assert fall(*(("." * n + "x").ljust(8, ".") * 6 for n in range(8))) < 2


def test_the_shape_gives_the_chance_of_no_change():
    tracked = watched(page(), "..x......x..")
    found = forecast(tracked)
    days = (found.next_visit_at - START) / DAY
    by_shape = 1 - (1 + found.rate_per_day * days / found.rate_shape) ** -found.rate_shape
    assert Scheduler().explain(tracked, START + days * DAY, "").change_chance == pytest.approx(
        by_shape, 0.1
    )


STEPS = st.lists(
    st.tuples(
        st.sampled_from([-60, 0, 0.001, 1, HOUR, DAY, 900 * DAY]),
        st.sampled_from([True, True, False, None, "sitemap", "teaser"]),
        st.sampled_from([None, -5, 0, 30, 9 * DAY]),
    ),
    max_size=30,
)


@pytest.mark.slow
@given(STEPS, st.sampled_from([None, START - DAY, START + DAY]))
def test_any_history_gives_a_small_memory_and_a_sound_forecast(steps, born_at):
    scheduler, at = Scheduler(), START
    tracked = watched(page(born_at=born_at, listed_in="sitemap"))
    for step_s, what, ago_s in steps:
        at += step_s
        when = None if ago_s is None else at - ago_s
        if isinstance(what, str):
            tracked = replace(tracked, memory=scheduler.hint(tracked, Hint(at, what, when)))
        else:
            tracked = seen(tracked, at, what, scheduler, changed_at=when)
    scheduler.refit([tracked], at)
    explanation = scheduler.explain(tracked, at, "pool")
    found = explanation.forecast
    assert len(tracked.memory) < 320
    assert all(math.isfinite(number) for number in astuple(found)[:5])
    assert 0 < found.rate_low <= found.rate_per_day <= found.rate_high
    assert 900 <= round(found.next_visit_at - explanation.last_visit_at) <= 30 * DAY
    assert 0 <= scheduler.freshness([tracked], at)[tracked.site].expected_freshness <= 1
