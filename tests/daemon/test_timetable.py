from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.config.cron import check_cron
from recrawl.daemon.timetable import Cron, Every
from recrawl.errors import UsageError

PARIS = ZoneInfo("Europe/Paris")


def wakes(expression, start, count):
    trigger, moment = Cron(expression, PARIS), datetime.fromisoformat(start)
    found = [moment := trigger.get_next_fire_time(moment, moment) for _ in range(count)]
    return [f"{each.astimezone(PARIS):%a %d %H:%M%z}"[:-2] for each in found]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("0 6 * * 0", ["Sun 07 06:00+02", "Sun 14 06:00+02"]),
        ("0 6 * * 7", ["Sun 07 06:00+02", "Sun 14 06:00+02"]),
        ("0 6 * * mon-tue", ["Tue 02 06:00+02", "Mon 08 06:00+02"]),
        ("0 6 3 * 5", ["Wed 03 06:00+02", "Fri 05 06:00+02"]),
        ("@daily", ["Tue 02 00:00+02", "Wed 03 00:00+02"]),
        (" @Weekly", ["Sun 07 00:00+02", "Sun 14 00:00+02"]),
    ],
)
def test_expressions_mean_what_they_mean_to_cron(expression, expected):
    assert wakes(expression, "2026-06-01T12:00+02:00", 2) == expected


def test_a_time_that_the_clocks_skip_runs_once_after_the_gap():
    assert wakes("30 2 * * *", "2026-03-28T12:00Z", 2) == ["Sun 29 03:00+02", "Mon 30 02:30+02"]


def test_a_time_that_the_clocks_repeat_runs_once():
    assert wakes("30 2 * * *", "2026-10-24T12:00Z", 2) == ["Sun 25 02:30+02", "Mon 26 02:30+01"]
    assert wakes("30 2 * * *", "2026-10-25T02:10+01:00", 1) == ["Mon 26 02:30+01"]


def test_an_hourly_wake_keeps_to_elapsed_time():
    expected = ["Sun 25 02:00+02", "Sun 25 02:00+01", "Sun 25 03:00+01"]
    assert wakes("@hourly", "2026-10-25T01:30+02:00", 3) == expected


@given(
    st.sampled_from(["*/20 * * * *", "30 2 * * *", "0 0 * * *", "15,45 0-3 * * *", "0 */2 * * *"]),
    st.sampled_from(["Europe/Paris", "America/Santiago", "Australia/Lord_Howe", "America/Havana"]),
    st.sampled_from(["2026-03-08", "2026-03-29", "2026-04-05", "2026-10-25", "2026-11-01"]),
    st.floats(-12, 12),
)
def test_the_next_wake_is_always_ahead_and_near(expression, zone, day, hours):
    now = datetime.fromisoformat(f"{day}T00:00Z") + timedelta(hours=hours)
    assert timedelta() < Cron(expression, ZoneInfo(zone)).after(now) - now <= timedelta(hours=25)


def test_an_interval_neither_drifts_nor_piles_up():
    start, hour = datetime(2026, 1, 1, tzinfo=UTC), timedelta(hours=1)
    assert Every(hour, start).get_next_fire_time(start + hour, start + 50.5 * hour) == (
        start + 51 * hour
    )


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("61 * * * *", "bad minute"),
        ("0 0 * * 8", "bad day-of-week"),
        ("0 0 30 2 *", "bad day-of-month"),
        ("0 0 */31 2 MON#5", "never comes"),
        ("0 6 * * * recrawl run", "five fields"),
        ("", "five fields"),
        ("@reboot", "none of @hourly"),
    ],
)
def test_a_bad_expression_is_refused_with_its_cause(expression, cause):
    with pytest.raises(UsageError, match=cause):
        check_cron(expression)
