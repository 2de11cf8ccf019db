from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.durations import format_duration, parse_duration
from recrawl.errors import UsageError
from recrawl.moments import parse_moment

PARIS = ZoneInfo("Europe/Paris")
NOW = datetime(2026, 3, 30, 8, 15, tzinfo=PARIS).timestamp()  # the Monday after a clock change


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        *[("90m", 5400), ("6h", 21600), ("1 day", 86400), (" 1.5 Hours ", 5400), ("0", 0)],
        *[("1h30m", 5400), ("1 hour and 30 minutes", 5400), ("daily", 86400), ("week", 604800)],
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "h", "5", "-1h", "1,5h", "1h 30", "1:30", "3 fortnights"])
def test_what_is_no_duration_is_refused(text):
    with pytest.raises(UsageError):
        parse_duration(text)


@given(st.floats(1, 1e9))
def test_a_formatted_duration_reads_back_nearly_the_same(seconds):
    assert parse_duration(format_duration(seconds)) == pytest.approx(seconds, rel=0.051)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("2026-03-01 12:00", "2026-03-01T12:00+01:00"),
        ("2026-03-01t12:00z", "2026-03-01T12:00+00:00"),
        ("2026-03-01", "2026-03-01T00:00+01:00"),
        ("Yesterday at noon", "2026-03-29T12:00+02:00"),
        ("sat 9:30", "2026-03-28T09:30+01:00"),
        ("7:00", "2026-03-30T07:00+02:00"),
        ("6h ago", "2026-03-30T02:15+02:00"),
        ("2 days", "2026-03-28T07:15+01:00"),
        ("now", "2026-03-30T08:15+02:00"),
    ],
)
def test_moments(text, meant):
    assert parse_moment(text, NOW, PARIS) == datetime.fromisoformat(meant).timestamp()


@pytest.mark.parametrize("text", ["", "01/02/2026", "25:00", "someday", "2026-13-01"])
def test_an_ambiguous_or_impossible_moment_is_refused(text):
    with pytest.raises(UsageError, match="is not a time"):
        parse_moment(text, NOW, PARIS)


def test_a_time_too_long_ago_is_the_beginning():
    assert parse_moment("9999y", 1e9) == 0
