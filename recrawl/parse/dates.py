"""Dates in feeds, sitemaps, pages and addresses. A doubtful date is no date."""

import re
import unicodedata
from calendar import monthrange
from datetime import UTC, datetime
from functools import lru_cache

from recrawl.durations import DAY_S, HOUR_S, MINUTE_S
from recrawl.urls import path_of

# Earlier and later dates are placeholders (1970, 0001, 9999) or mistakes.
_YEARS = range(1990, 2100)
_LONGEST_DATE = 100

# Without accents. Any start of a name will do, from three letters, if it fits only one month.
_MONTH_NAMES = """
    january janvier januar janner enero gennaio janeiro januari gener ianuarie stycznia styczen
      ledna ocak tammikuuta января январь січня ιανουαριου,
    february fevrier februar febrero febbraio fevereiro februari febrer februarie lutego luty
      unora subat helmikuuta февраля февраль лютого φεβρουαριου,
    march mars marz maerz mrz marzo marco maart mrt marts maret martie marca marzec marcius
      brezna mart maaliskuuta марта березня μαρτιου,
    april avril abril aprile aprilie aprilis kwietnia kwiecien dubna nisan huhtikuuta апреля
      апрель квітня απριλιου,
    may mai mayo maggio maio mei maj maig maja majus kvetna mayıs toukokuuta мая май травня μαιου,
    june juin juni junio giugno junho juny iunie junius czerwca czerwiec cervna haziran kesakuuta
      июня июнь червня ιουνιου,
    july juillet juli julio luglio julho juliol iulie julius lipca lipiec cervence temmuz
      heinakuuta июля июль липня ιουλιου,
    august aout agosto augustus augusti agustus augusztus sierpnia sierpien srpna agustos
      elokuuta августа серпня αυγουστου,
    september septembre septiembre setiembre settembre setembro setembre septembrie szeptember
      wrzesnia wrzesien zari eylul syyskuuta сентября сентябрь вересня σεπτεμβριου,
    october octobre oktober octubre ottobre outubro octombrie pazdziernika rijna ekim lokakuuta
      октября октябрь жовтня οκτωβριου,
    november novembre noviembre novembro noiembrie listopada listopadu kasım marraskuuta ноября
      ноябрь листопада νοεμβριου,
    december decembre dezember diciembre dicembre dezembro desember desembre decembrie grudnia
      grudzien prosince aralık joulukuuta декабря декабрь грудня δεκεμβριου
"""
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
_TIME = re.compile(
    r"""t?(?<!\d)(?P<hour>\d\d?)(?:[:h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?
                               |(?=\s*[ap]\.?m\b))
        \s*(?:(?P<half>[ap])\.?m\b\.?)?
        \s*(?:z\b|gmt|utc?\b)?
        \s*(?:(?P<sign>[+-])(?P<east>\d\d?):?(?P<east_minutes>\d\d|(?<=:)\d)?\b)?""",
    re.VERBOSE,
)
_OFFSET_AFTER_DAY = re.compile(r"(?<=^\d{4}-\d\d-\d\d)(?:[+-]\d\d:?\d\d|z)$")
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
    if len(text) > _LONGEST_DATE:
        return None
    try:
        if _ISO.fullmatch(text):
            moment = datetime.fromisoformat(text)
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
            return seconds if moment.year in _YEARS else None
    except ValueError:
        pass
    if re.fullmatch(r"1[0-9]{9}(?:[0-9]{3})?", text):  # Unix time, in seconds or milliseconds
        return float(text[:10])
    return _parse_written(_OFFSET_AFTER_DAY.sub("", _fold(text)))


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
        start = _midnight(year, month, int(parts.get("day") or monthrange(year, month)[1]))
        return None if start is None else start + DAY_S - 1
    return None


def _parse_written(text: str) -> float | None:
    time = _TIME.search(text)
    rest = f"{text[: time.start()]} {text[time.end() :]}" if time else text
    words = re.findall(r"[^\W\d_]+", rest)
    numbers = re.findall(r"\d+", rest)
    # A weekday can look like a month (`mar` is Tuesday in Spanish), but it comes first.
    months = [_MONTHS[word] for word in words if word in _MONTHS]
    if len(numbers) == 2 and months:
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        readings = [(year, months[-1], day)]
    elif len(numbers) == 3:
        a, b, c = numbers
        readings = [(a, int(b), c), (c, int(b), a)]
        if not _DOTTED.search(rest):  # nobody who writes dots puts the month first
            readings.append((c, int(a), b))
    else:
        return None
    days = {_midnight(_full_year(y), m, int(d)) for y, m, d in readings if len(d) <= 2}
    valid = [day for day in days if day is not None]
    if len(valid) != 1:
        return None
    since_midnight_s = _seconds_into_day(time, words) if time else 0.0
    return None if since_midnight_s is None else valid[0] + since_midnight_s


def _seconds_into_day(time: re.Match[str], words: list[str]) -> float | None:
    hour, minute, second = (int(time[part] or 0) for part in ("hour", "minute", "second"))
    if hour > 24 or minute > 59 or second > 60 or int(time["east"] or 0) > 14:
        return None
    if time["half"] and hour <= 12:
        hour = hour % 12 + (12 if time["half"] == "p" else 0)
    if time["sign"]:
        east_h = int(time["east"]) + int(time["east_minutes"] or 0) / 60
        east_h *= -1 if time["sign"] == "-" else 1
    else:
        east_h = next((_ZONES[word] for word in words if word in _ZONES), 0)
    return (hour - east_h) * HOUR_S + minute * MINUTE_S + second


def _full_year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) != 2 else year + (1900 if year >= 70 else 2000)


def _midnight(year: int, month: int, day: int) -> float | None:
    if year in _YEARS and 1 <= month <= 12 and 1 <= day <= monthrange(year, month)[1]:
        return datetime(year, month, day, tzinfo=UTC).timestamp()
    return None


def _fold(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.lower().replace("\u2212", "-"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _month_table() -> dict[str, int]:
    fits: dict[str, set[int]] = {}
    for month, names in enumerate(_fold(_MONTH_NAMES).split(","), start=1):
        for name in names.split():
            for length in range(3, len(name) + 1):
                fits.setdefault(name[:length], set()).add(month)
    table = {start: months.pop() for start, months in fits.items() if len(months) == 1}
    return table | {"mar": 3}  # which also starts the Finnish for November


_MONTHS = _month_table()
# In an address, only English names: the starts of the others are too often ordinary words.
_URL_MONTHS = {
    name: month
    for month, names in enumerate(_MONTH_NAMES.split(","), start=1)
    for name in (names.split()[0], names.split()[0][:3])
}
