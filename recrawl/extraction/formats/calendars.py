"""Read an iCalendar file with icalendar, as one line for each event."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from typing import Any

from recrawl.extraction.formats.content import Content, row
from recrawl.model.document import Kind
from recrawl.parse.words import tidy

_ITEMS = ("VEVENT", "VTODO", "VJOURNAL", "VFREEBUSY")
# These come first on a line, under these names. Any other property follows under its own.
_LABELS = {
    "DTSTART": "starts",
    "DTEND": "ends",
    "DUE": "due",
    "RRULE": "repeats",
    "RDATE": "also on",
    "EXDATE": "except on",
    "RECURRENCE-ID": "instead of",
    "LOCATION": "at",
}
# What the exporting program says of its own work, which may differ at each request.
_BOOKKEEPING = ("DTSTAMP", "CREATED", "LAST-MODIFIED", "SEQUENCE", "UID", "X-")


def read_calendar(text: str) -> Content | None:
    """The events in order of their titles and then their times. None if it cannot be parsed."""
    from icalendar import Calendar  # slow to import

    if "END:VCALENDAR" not in text.upper():
        return Content(Kind.CALENDAR, note="the calendar is cut short", is_broken=True)
    try:
        # As bytes, because icalendar would try a string as a path.
        calendars = Calendar.from_ical(text.strip().encode(errors="replace"), multiple=True)
        items = [item for each in calendars for item in each.walk() if item.name in _ITEMS]
        lines = sorted(row(_values(item)) for item in items)
        title = tidy(str(calendars[0].get("X-WR-CALNAME") or calendars[0].get("NAME", "")))
    except Exception:  # on a malformed file it raises nearly any kind
        return None
    return Content(Kind.CALENDAR, tuple(filter(None, lines)) or ("No events",), title)


def _values(item: Any) -> Iterator[str]:
    yield str(item.get("SUMMARY", ""))
    others = (name for name in item if name not in (*_LABELS, "SUMMARY"))
    for name in (*_LABELS, *sorted(others)):
        if name in item and not name.startswith(_BOOKKEEPING):
            values = item[name] if isinstance(item[name], list) else [item[name]]
            if shown := ", ".join(sorted(map(_shown, values))):
                yield f"{_LABELS.get(name, name.lower())}: {shown}"


def _shown(value: Any) -> str:
    """A property's value as a person would write it."""
    if isinstance(value, str):
        return str(value)
    moment = getattr(value, "dt", None)
    if moment is None and hasattr(value, "dts"):
        return ", ".join(sorted(map(_shown, value.dts)))
    if isinstance(moment, datetime):
        zone = value.params.get("TZID") or ("UTC" if moment.tzname() == str(UTC) else "")
        precision = "seconds" if moment.second else "minutes"
        return f"{moment.replace(tzinfo=None).isoformat(' ', precision)} {zone}".strip()
    if isinstance(moment, date | timedelta):
        return str(moment)
    written = value.to_ical()
    return written.decode(errors="replace") if isinstance(written, bytes) else str(written)
