"""A column of times. Whether 03/04 is March or April is settled by the whole column, or refused."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, timedelta

from recrawl.errors import UsageError
from recrawl.parse.dates import parse_date

ORDERS = ("dmy", "mdy", "ymd")
_NUMERIC = re.compile(r"(\d\d?)([/.-])\s?(\d\d?)\2\s?(\d{4}|\d\d)(?![\d:])[\sT,]*(.*)")
_UNIX = re.compile(r"\d{9,10}(?:[.,]\d+)?")


def read_times(lines: Mapping[str, int], order: str | None = None) -> dict[str, float]:
    """Seconds since the epoch for each text, given the line it is on. No zone means UTC."""
    if order is not None and order not in ORDERS:
        raise UsageError(f'"{order}" is not an order of dates: use dmy, mdy or ymd')
    numeric = {text: found for text in lines if (found := _NUMERIC.fullmatch(text))}
    spelt = dict.fromkeys(lines, "") | _in_iso(numeric, lines, order)
    times = {}
    for text in sorted(lines, key=lines.__getitem__):
        if (seconds := _seconds(spelt[text] or text)) is None:
            raise UsageError(
                f'line {lines[text]}: "{text}" is not a time; write it like 2025-03-31T14:05:00Z'
            )
        times[text] = seconds
    return times


def _seconds(text: str) -> float | None:
    if _UNIX.fullmatch(text):
        return float(text.replace(",", "."))
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return parse_date(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment.year >= 1970 else None


def _in_iso(
    numeric: Mapping[str, re.Match[str]], lines: Mapping[str, int], order: str | None
) -> dict[str, str]:
    if not numeric:
        return {}
    # Dotted dates put the day first wherever they are used.
    dotted = all(found[2] == "." for found in numeric.values())
    orders = [order] if order else ["dmy"] if dotted else ["dmy", "mdy"]
    readings = {o: {text: _date(found, o) for text, found in numeric.items()} for o in orders}
    valid = [reading for reading in readings.values() if all(reading.values())]
    if not valid:
        misfits = [[t for t, day in reading.items() if not day] for reading in readings.values()]
        fewest = min(misfits, key=len)
        text = min(fewest, key=lines.__getitem__)
        raise UsageError(f'line {lines[text]}: "{text}" is not a date in the order of the others')
    if not order and _years_may_come_first(numeric, valid):
        text = min(numeric, key=lines.__getitem__)
        raise UsageError(
            f'line {lines[text]}: "{text}" may have the year first; say which comes first with '
            "--dates ymd, --dates dmy or --dates mdy"
        )
    if doubtful := [text for text in numeric if valid[0][text] != valid[-1][text]]:
        text = min(doubtful, key=lines.__getitem__)
        raise UsageError(
            f'line {lines[text]}: "{text}" may have the day or the month first; '
            "say which with --dates dmy or --dates mdy"
        )
    return {text: f"{day} {numeric[text][5]}".strip() for text, day in valid[0].items()}


def _years_may_come_first(
    numeric: Mapping[str, re.Match[str]], others: list[dict[str, date | None]]
) -> bool:
    """Whether the dates lie closest together with the year first, which is then the likeliest."""

    def span(days: Iterable[date | None]) -> timedelta:
        known = [day for day in days if day]
        return max(known) - min(known) if len(known) == len(numeric) else timedelta.max

    year_first = span(_date(found, "ymd") for found in numeric.values())
    return all(year_first < span(reading.values()) for reading in others)


def _date(found: re.Match[str], order: str) -> date | None:
    parts = dict(zip(order, map(int, found.group(1, 3, 4)), strict=True))
    year = parts["y"] if parts["y"] > 99 else parts["y"] + (1900 if parts["y"] >= 70 else 2000)
    try:
        return date(year, parts["m"], parts["d"])
    except ValueError:
        return None
