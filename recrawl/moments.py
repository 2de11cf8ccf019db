"""Points in time: as people type them, and on the user's clock."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo

from recrawl.durations import parse_duration
from recrawl.errors import UsageError

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_CLOCK_WORDS = {"noon": "12:00", "midnight": "0:00"}
_DAY_AND_CLOCK = re.compile(r"([a-z]+)?\s*(?:at\s+)?(?:(\d\d?):(\d\d)(?::(\d\d))?)?")


@dataclass(frozen=True, slots=True)
class Span:
    """It happened after `not_before`, and no later than `detected_at`."""

    not_before: datetime
    detected_at: datetime
    changed_at: datetime | None = None  # the very time, where the server tells it truly


def local(at: float, zone: tzinfo | None) -> datetime:
    return datetime.fromtimestamp(round(at), UTC).astimezone(zone)


def parse_moment(text: str, now: float, zone: tzinfo | None = None) -> float:
    """Epoch seconds of `2026-03-01 12:00`, `yesterday noon`, `monday`, `09:30` or `6h ago`.

    A time without an offset is in `zone`, or else the machine's. A day alone means its start.
    """
    spelt = " ".join(text.lower().split())
    for word, clock in _CLOCK_WORDS.items():
        spelt = spelt.replace(word, clock)
    try:
        moment = _on_a_recent_day(spelt, now, zone) or datetime.fromisoformat(spelt.upper())
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()
    except (ValueError, OverflowError):
        pass
    try:
        return now if spelt == "now" else max(0, now - parse_duration(spelt.removesuffix(" ago")))
    except UsageError:
        raise UsageError(
            f'"{text}" is not a time: write it like "2026-03-01 12:00", "yesterday 18:00" or '
            '"6h ago"'
        ) from None


def _on_a_recent_day(spelt: str, now: float, zone: tzinfo | None) -> datetime | None:
    match = _DAY_AND_CLOCK.fullmatch(spelt) if spelt else None
    if not match:
        return None
    today, day = datetime.fromtimestamp(now, UTC).astimezone(zone).date(), match[1] or "today"
    back = {"today": 0, "yesterday": 1}
    for number, name in enumerate(_WEEKDAYS):
        back[name] = back[name[:3]] = (today.weekday() - number) % 7
    if day not in back:
        return None
    hour, minute, second = (int(part or 0) for part in match.groups()[1:])
    return datetime.combine(today - timedelta(back[day]), time(hour, minute, second))
