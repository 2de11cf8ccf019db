from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.parse.dates import date_in_url, parse_date
from recrawl.urls import normalise


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-25T14:30:00Z",
        " 2026-03-25T15:30+01:00\n",
        "2026-03-25t14:30:00.000z",
        "2026-03-25 09:30:00 -0500",
        "2026-03-25 14:30:00 UTC",
        "2026-03-25T14:30:00+00:0",
        "20260325T143000Z",
        "Wed, 25 Mar 2026 14:30:00 GMT",
        "Wed, 25 Mar 26 10:30 EDT",
        "Wed Mar 25 14:30:00 +0000 2026",
        "Wed Mar 25 2026 20:00:00 GMT+0530 (India Standard Time)",
        "March 25th, 2026 at 2:30 p.m.",
        "mar., 25 mars 2026 15h30 CET",
        "Mi, 25. März 2026 15:30:00 +0100",
        "25 de marzo de 2026, 14:30",
        "25 de marzo de 2026 a las 14:30",
        "Wed, 25 Mar 2026 15:30:00 GMT+1",
        "25 Μαρτίου 2026 16:30 EET",
        "25 марта 2026 17:30 MSK",
        "2026年3月25日 23:30 JST",
        "2026/3/25 14:30",
        "25/03/2026 14:30",
        "03/25/2026 2:30 PM",
        "03/25/26 14:30",
        "1774449000",
        "1774449000000",
    ],
)
def test_spellings_of_one_moment(written):
    assert parse_date(written) == utc("2026-03-25T14:30")


@pytest.mark.parametrize(
    ("written", "day"),
    [
        ("2026-03-04", "2026-03-04"),
        ("2026-03-04+01:00", "2026-03-04"),
        ("04.03.2026", "2026-03-04"),
        ("04/04/2026", "2026-04-04"),
        ("mar, 4 ago 2026", "2026-08-04"),
    ],
)
def test_a_day_is_its_midnight(written, day):
    assert parse_date(written) == utc(day)


@pytest.mark.parametrize(
    "written",
    [
        *("03/04/2026", "25/03/26", "4 jui 2026", "2026-03", "2026", "25 March"),
        *("1970-01-01T00:00:00Z", "0001-01-01", "0000-00-00 00:00:00", "9999-12-31", "2026-02-30"),
        *("2026-03-25T25:61:00Z", "yesterday", "March 2026 14:30", "Wed Mar 2026", "", "0"),
    ],
)
def test_ambiguous_and_implausible_dates_are_dropped(written):
    assert parse_date(written) is None


@given(st.integers(10**9, 4 * 10**9), st.integers(-48, 56))
def test_standard_forms_round_trip(seconds, quarter_hours):
    moment = datetime.fromtimestamp(seconds, timezone(timedelta(minutes=15 * quarter_hours)))
    assert parse_date(moment.isoformat()) == parse_date(format_datetime(moment)) == seconds


@given(st.integers(10**9, 4 * 10**9), st.sampled_from(["%I:%M:%S %p", "%H:%M:%S", "%X.5 +00:00"]))
def test_written_forms_round_trip(seconds, clock):
    assert parse_date(f"{datetime.fromtimestamp(seconds, UTC):%B %d, %Y {clock}}") == seconds


@given(st.text("0123456789-/.:+ TZmarp²٣", max_size=30) | st.text())
def test_any_text_gives_a_plausible_date_or_none(text):
    for found in (parse_date(text), date_in_url(normalise(f"https://example.com/{text}"))):
        assert found is None or utc("1989-12-30") < found < utc("2100-01-03")


@pytest.mark.parametrize(
    ("path", "last_day"),
    [
        ("/2026/02/05/ferry", "2026-02-05"),
        ("/world/2026/feb/05/ferry", "2026-02-05"),
        ("/world/ferry-deal-2026-02-05/", "2026-02-05"),
        ("/2026/0205/ferry", "2026-02-05"),
        ("/sitemap.xml?yyyy=2026&mm=02&dd=05", "2026-02-05"),
        ("/sitemaps/news-20260205.xml.gz", "2026-02-05"),
        ("/2026/02/5-things", "2026-02-28"),
        ("/sitemap-2026-02.xml", "2026-02-28"),
        ("/sitemap-202602.xml", "2026-02-28"),
        ("/sitemap-2026-february.xml", "2026-02-28"),
        ("/sitemap-2026-3.xml", "2026-12-31"),
        ("/sitemap-2019.xml", "2019-12-31"),
        ("/blog/2019/ferry", "2019-12-31"),
    ],
)
def test_an_address_gives_the_end_of_its_period(path, last_day):
    assert date_in_url(f"https://example.com{path}") == utc(f"{last_day}T23:59:59")


@pytest.mark.parametrize(
    "path",
    [
        *("/news/world-20120304", "/questions/20120304/ferry", "/issues/2019/", "/?p=2019"),
        *("/best-of-2019", "/league/2011-12/", "/2026/02/30/x", "/sitemap-120190.xml"),
        *("/login?next=/2019/02/05/", "/cve-2021-1234"),
    ],
)
def test_ids_are_not_dates(path):
    assert date_in_url(f"https://example.com{path}") is None
