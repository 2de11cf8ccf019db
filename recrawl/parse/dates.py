"""Read the dates in feeds, sitemaps, pages and addresses. A doubtful date is no date.

dateutil reads what the standard library cannot, with month names from dateparser. dateparser's own
parser takes 10 to 25 ms a date, which is over ten minutes for a full sitemap.
"""

import re
import unicodedata
from calendar import monthrange
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import cache, lru_cache
from typing import cast

from dateutil import parser as dateutil

from recrawl.durations import DAY_S, HOUR_S
from recrawl.urls import path_of

# Earlier and later dates are placeholders (1970, 0001, 9999) or mistakes.
_YEARS = range(1990, 2100)
_LONGEST_DATE = 100
_LANGUAGES = "en ca cs da de el es fi fr hu id it nb nl pl pt ro ru sv tr uk"
_MONTHS = "january february march april may june july august september october november december"
# In an address, only English names count: the others are too often ordinary words.
_URL_MONTHS = {
    spelling: month
    for month, name in enumerate(_MONTHS.split(), 1)
    for spelling in (name, name[:3])
}
# Hours east of Greenwich. Names with several meanings (IST, AST) are read as UTC, unless RFC 822
# gives them one (CST).
_ZONES = {
    "hst": -10, "akst": -9, "akdt": -8, "pst": -8, "pdt": -7, "mst": -7, "mdt": -6, "cst": -6,
    "cdt": -5, "est": -5, "edt": -4, "brt": -3, "bst": 1, "west": 1, "cet": 1, "mez": 1, "wat": 1,
    "cest": 2, "mesz": 2, "eet": 2, "sast": 2, "eest": 3, "msk": 3, "eat": 3, "pkt": 5, "wib": 7,
    "hkt": 8, "sgt": 8, "awst": 8, "jst": 9, "kst": 9, "acst": 9.5, "aest": 10, "acdt": 10.5,
    "aedt": 11, "nzst": 12, "nzdt": 13,
}  # fmt: skip

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d\S*)?|\d{8}(?:T\d{4}\S*)?")
_RFC_822 = re.compile(r"[A-Z][a-z]{2}, \d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d (?:GMT|[+-]\d{4})")
_UNIX_TIME = re.compile(r"1[0-9]{9}(?:[0-9]{3})?")  # in seconds or milliseconds
_CLOCK = re.compile(r"(?<![\d:+-])([01]?\d|2[0-4]):([0-5]\d)(?::([0-6]\d)(?:[.,]\d+)?)?(?![\d:])")
_HALF_DAY = re.compile(r"\s*[ap]\.?m\b", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{3,}")
# What dateutil would misread.
_MISLEADING = re.compile(
    r"""(?<=^\d{4}-\d\d-\d\d)(?:[+-]\d\d:?\d\d|Z)$  # the offset of a bare day, as a time
      | (?:GMT|UTC)\s?(?=[+-])  # GMT+1, as an hour west
      | \sA(?=\s) | \(.*\)  # the `a` of `a las 14:30`, as a.m.; a zone's long name""",
    re.VERBOSE,
)
_DAY_FIRST = {"dayfirst": True}
_STAND_INS = (datetime(2000, 1, 1), datetime(2004, 3, 20))  # noqa: DTZ001
_SIGNS = str.maketrans("\u2212年月日년월일", "-// // ")
_YEAR_FIRST = re.compile(r"\D*\d{4}")
_DOTTED = re.compile(r"\d\d?\.\s*\d\d?\.\s*\d{4}")

_YEAR = r"(?P<year>199\d|20\d\d)"
_MONTH = r"(?P<month>0[1-9]|1[0-2])"
_LOOSE_MONTH = r"(?P<month>0?[1-9]|1[0-2]|[a-z]{3,10})"
_DAY = r"(?P<day>[0-3]\d)"
_IN_SITEMAP_NAME = r"(?:sitemap|/maps?/)[^?]*?(?<![0-9])"
# From the most exact. Runs of digits and lone years count only where no id would stand.
_ADDRESS_FORMS = [
    re.compile(form)
    for form in (
        rf"/{_YEAR}/{_LOOSE_MONTH}/(?P<day>[0-3]?\d)(?:/|\.[a-z]+|$|\?)",
        rf"(?<![0-9a-z]){_YEAR}(?P<mark>[-_.]){_MONTH}(?P=mark){_DAY}(?![0-9])",
        rf"/{_YEAR}[-_]?{_MONTH}/{_DAY}/",
        rf"/{_YEAR}/{_MONTH}[-_]?{_DAY}/",
        rf"[?&](?:year|yyyy|y)={_YEAR}&(?:month|mm|m)={_LOOSE_MONTH}\b"
        r"(?:&(?:day|dd|d)=(?P<day>\d\d?)\b)?",
        rf"[?&](?:month|mm)={_LOOSE_MONTH}&(?:year|yyyy)={_YEAR}\b",
        rf"[?&](?:date|day|month)={_YEAR}-?{_MONTH}{_DAY}?(?:&|$)",
        rf"{_IN_SITEMAP_NAME}{_YEAR}{_MONTH}{_DAY}(?![0-9])",
        # In sitemap-2026-3.xml, the 3 may be March or the third part of the year.
        rf"{_IN_SITEMAP_NAME}{_YEAR}[-_/]?(?P<month>0[1-9]|1[0-2]|[a-z]{{3,9}})(?![0-9a-z])",
        rf"/{_YEAR}/{_MONTH}\.xml",
        rf"/{_YEAR}/{_LOOSE_MONTH}(?:/|$|\?)",
        rf"/{_YEAR}-{_MONTH}(?:/|$|\?|\.xml)",
        rf"{_IN_SITEMAP_NAME}{_YEAR}(?:[-_]\d\d?)?(?:\.xml|\.txt|/)",
        rf"(?:^|/(?:archives?|blog|year))/{_YEAR}/(?![^/]*-\d+$)",
    )
]
_NESTED_ADDRESS = re.compile(r"(?<=[?&])[^&=?]*=(?:https?(?::|%3a)|/|%2f)[^&]*")  # ?next=/2019/…
_ANY_YEAR = re.compile(_YEAR)


@lru_cache(maxsize=1024)
def parse_date(text: str) -> float | None:
    """Seconds since the epoch. A date with no zone is UTC; one with no time is its midnight."""
    text = text.strip()
    if not text or len(text) > _LONGEST_DATE:
        return None
    if _UNIX_TIME.fullmatch(text):
        return float(text[:10])
    try:
        moment = _parse_standard(text) or _parse_other(text)
        if moment is None or moment.year not in _YEARS:
            return None
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, ArithmeticError):
        return None


def date_in_url(url: str) -> float | None:
    """The end, in UTC, of the day, month or year that a normalised address clearly names."""
    path = _NESTED_ADDRESS.sub("", path_of(url).lower())
    if not _ANY_YEAR.search(path):
        return None
    for form in _ADDRESS_FORMS:
        found = form.search(path)
        if found is None:
            continue
        parts = found.groupdict()
        year, name = int(parts["year"]), parts.get("month") or "12"
        month = int(name) if name.isdigit() else _URL_MONTHS.get(name)
        if month is None:
            continue
        if found[0].startswith(f"/{year}-{(year + 1) % 100:02}") and not parts.get("day"):
            return None  # /2011-12/ may be a season
        try:
            day = int(parts.get("day") or monthrange(year, month)[1])
            return datetime(year, month, day, tzinfo=UTC).timestamp() + DAY_S - 1
        except ValueError:
            return None
    return None


def _parse_standard(text: str) -> datetime | None:
    """Read ISO 8601 or RFC 822, which nearly all dates are in."""
    try:
        if _ISO.fullmatch(text):
            return datetime.fromisoformat(text)
        return parsedate_to_datetime(text) if _RFC_822.fullmatch(text) else None
    except ValueError:
        return None


def _parse_other(text: str) -> datetime | None:
    """Read the day and the time of day apart, so that a long sitemap costs one parse a day."""
    clock = _CLOCK.search(text)
    if clock is None:
        return _parse_written(text)
    hours, minutes, seconds = (int(part or 0) for part in clock.groups())
    if _HALF_DAY.match(text, clock.end()):  # then the start of the day is midnight or noon
        hours %= 12
    start = _parse_written(f"{text[: clock.start()]}00:00:00{text[clock.end() :]}")
    return start and start + timedelta(hours=hours, minutes=minutes, seconds=seconds)


@lru_cache(maxsize=16384)
def _parse_written(text: str) -> datetime | None:
    """Read a spelling twice, under opposite assumptions, and believe it if they agree.

    The two differ in the order of day, month and year, and in what stands in for a missing part.
    """
    text = _MISLEADING.sub("", text.upper().translate(_SIGNS))
    # A weekday can look like a month (`mar` is Tuesday in Spanish), but it comes first.
    names = [word for word in _WORD.findall(text) if _fold(word) in _month_names()]
    for name in names[:-1]:
        text = text.replace(name, "", 1)
    if names:
        text = text.replace(names[-1], _month_names()[_fold(names[-1])])
    orders: tuple[dict[str, bool], ...]
    if names or _YEAR_FIRST.match(text):
        orders = ({}, {})
    elif _DOTTED.search(text):  # nobody who writes dots puts the month first
        orders = (_DAY_FIRST, _DAY_FIRST)
    else:
        orders = (_DAY_FIRST, {"yearfirst": True})
    first, second = (
        dateutil.parse(text, default=default, fuzzy=True, tzinfos=_offset_s, **order)
        for default, order in zip(_STAND_INS, orders, strict=True)
    )
    return cast(datetime, first) if first == second else None


def _offset_s(zone: str | None, written_s: int | None) -> int:
    """Seconds east of Greenwich: the offset that is written, or else that of the named zone."""
    return written_s or int(_ZONES.get((zone or "").lower(), 0) * HOUR_S)


@cache
def _month_names() -> dict[str, str]:
    """The English for each name of a month, unless two languages give it different meanings."""
    from dateparser.languages.loader import default_loader  # slow to import

    meanings: dict[str, set[str]] = {}
    for language in _LANGUAGES.split():
        spellings = default_loader.get_locale(language).info
        for month in _MONTHS.split():
            for name in spellings[month]:
                meanings.setdefault(_fold(name), set()).add(month)
    return {name: months.pop() for name, months in meanings.items() if len(months) == 1}


def _fold(word: str) -> str:
    """A word without case or accents."""
    letters = unicodedata.normalize("NFKD", word.upper())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
