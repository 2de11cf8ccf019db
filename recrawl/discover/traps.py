"""Addresses that a site can generate without end, told from the address alone."""

import re
from collections import Counter
from datetime import UTC, datetime
from functools import lru_cache

from recrawl.durations import DAY_S
from recrawl.parse.dates import date_in_url
from recrawl.urls import MAX_URL_LENGTH, path_of

_MAX_SEGMENTS = 20
_MAX_PARAMETERS = 15
_MAX_SAME_PARAMETER = 5
_CALENDAR_MONTHS = 12  # either side of today
_CALENDAR_DAYS = 45  # for the day view of a calendar, whose month view lists the same events

_CALENDAR = re.compile(r"[ck]alend|(?<![a-z])i?cal(?![a-z])")
_EVENTS = re.compile(
    r"(?<![a-z])(?:events?|eventos|eventi|evenements|agenda|termine|veranstaltungen|whats-on"
    r"|schedule|diary|bookings?|availability)(?![a-z])"
)
# A view of a calendar ends in its date. An event has a name or a number after it.
_DATE_AT_END = re.compile(
    r"(?:(?<=/)|(?<=dar[-_]))(?P<year>[12]\d{3})(?:[-/_.](?P<month>\d\d?)(?:[-/_.](?P<day>\d\d?))?)?"
    r"(?:/(?:day|week|month|list))?/?(?:\.[a-z]+)?$"
)
_DATE_AS_VALUE = re.compile(
    r"(?P<year>[12]\d{3})(?:-|/|%2f)?(?P<month>0[1-9]|1[0-2]|[1-9]\b)"
    r"(?:(?:-|/|%2f)?(?P<day>\d\d?))?"
)
_DATE_PARAMETER = re.compile(r"date|datum|fecha|day|week|month|start|from|^(?:ym|m|d|cal)$")
_YEAR_PARAMETER = re.compile(r"(?:^|[^a-z])(?:year|yr|yyyy|y|jahr|annee|ano)(?:$|[^a-z])")
_MONTH_PARAMETER = re.compile(r"(?:^|[^a-z])(?:month|mo|mm|m|monat|mois|mes)(?:$|[^a-z])")
_ESCAPED_OVER_AND_OVER = re.compile(r"%(?:25){3}|(?:amp(?:;|%3b)){3}")


def trap_in(url: str, *, now: float) -> str | None:
    """Why this normalised address looks like part of a trap, or None if it does not."""
    return _trap_in(url, int(now // DAY_S))


@lru_cache(maxsize=4096)  # a site's menus are on every one of its pages
def _trap_in(url: str, day: int) -> str | None:
    if len(url) > MAX_URL_LENGTH:
        return "over-long address"
    path, _, query = path_of(url).lower().partition("?")
    segments = [segment for segment in path.split("/") if segment]
    pairs = [pair.partition("=")[::2] for pair in query.split("&") if pair]
    if _repeats(segments) or "/" * 5 in path:
        return "repeating path segments"
    if len(segments) > _MAX_SEGMENTS:
        return "over-deep path"
    if _piles_up(pairs):
        return "piled-up query parameters"
    if _ESCAPED_OVER_AND_OVER.search(path + query) or query.count("?") >= 3:
        return "address nested in itself"
    if _is_far_in_calendar(url, path, pairs, day * DAY_S):
        return "endless calendar"
    return None


def _repeats(segments: list[str]) -> bool:
    """Whether a path repeats its segments, as relative links that resolve under their page do."""
    words = [segment for segment in segments if not segment.isdigit()]
    numbers = [segment for segment in segments if segment.isdigit()]  # /2012/12/12/12 is ordinary
    crowded = any(_surplus(words[start : start + 4]) >= 2 for start in range(len(words) - 2))
    return crowded or _surplus(words) >= 3 or _surplus(numbers) >= 4


def _surplus(segments: list[str]) -> int:
    return len(segments) - len(set(segments))


def _piles_up(pairs: list[tuple[str, str]]) -> bool:
    if len(pairs) < 3:
        return False
    names = Counter(name for name, _ in pairs)
    # A list, such as tag[]=a&tag[]=b, repeats its name on purpose.
    piled = any(
        count > (_MAX_SAME_PARAMETER if name.endswith(("]", "%5d")) else 3)
        for name, count in names.items()
    )
    return piled or len(pairs) > _MAX_PARAMETERS or max(Counter(pairs).values()) >= 3


def _is_far_in_calendar(url: str, path: str, pairs: list[tuple[str, str]], now: float) -> bool:
    shown = _date_shown(path, pairs)
    if shown is None:
        return False
    year, month, day = shown
    today = datetime.fromtimestamp(now, UTC)
    months_ahead = 12 * (year - today.year) + (month or today.month) - today.month
    # A headline may mention a calendar or events, so only short names count.
    parts = [*path.split("/"), *(f"{name} {value}" for name, value in pairs)]
    names = " ".join(part for part in parts if len(re.findall(r"-[a-z]", part)) < 2)
    if day and _CALENDAR.search(names):
        return abs(30.4 * months_ahead + day - today.day) > _CALENDAR_DAYS
    if _CALENDAR.search(names) or _EVENTS.search(names):
        return abs(months_ahead) > _CALENDAR_MONTHS
    # The past may be an archive, but nobody has one of the future.
    return months_ahead > _CALENDAR_MONTHS and date_in_url(url) is not None


def _date_shown(path: str, pairs: list[tuple[str, str]]) -> tuple[int, int, int] | None:
    """The year, month and day that an address selects; 0 for those it leaves open."""
    year = month = 0
    for name, value in pairs:
        if _DATE_PARAMETER.search(name) and (date := _DATE_AS_VALUE.fullmatch(value)):
            return _numbers(date)
        if _YEAR_PARAMETER.search(name) and re.fullmatch(r"\d{4}", value):
            year = int(value)
        elif _MONTH_PARAMETER.search(name) and re.fullmatch(r"\d\d?", value):
            month = int(value)
    if year:
        return year, month, 0
    date = _DATE_AT_END.search(path)
    if date is None:
        return None
    # A year alone may be an id, as in /events/1987, unless it follows the word calendar.
    name_before = path[: date.start()].rstrip("/").rpartition("/")[2]
    return _numbers(date) if date["month"] or _CALENDAR.search(name_before) else None


def _numbers(date: re.Match[str]) -> tuple[int, int, int]:
    return int(date["year"]), int(date["month"] or 0), int(date["day"] or 0)
