"""When something happened, in words that suit how long ago that was."""

from datetime import datetime

from recrawl.moments import Span


def moment_text(moment: datetime, now: datetime) -> str:
    """`Mon 18:00` while a weekday can mean only one day, then with the date, then the year."""
    if 0 <= (now.date() - moment.date()).days < 6:
        return f"{moment:%a %H:%M}"
    return dated_text(moment, now)


def dated_text(moment: datetime, now: datetime) -> str:
    year = "" if moment.year == now.year else f" {moment.year}"
    return f"{moment:%a} {moment.day} {moment:%b}{year} {moment:%H:%M}"


def span_text(span: Span, now: datetime) -> str:
    start, end = span.not_before, span.detected_at
    if span.changed_at or f"{start:%F %R%z}" == f"{end:%F %R%z}":
        return moment_text(span.changed_at or end, now)
    if start.date() != end.date():
        return f"{moment_text(start, now)} to {moment_text(end, now)}"
    if start.utcoffset() != end.utcoffset():  # the clocks changed in between
        return f"{moment_text(start, now)} {start:%Z} to {end:%H:%M %Z}"
    return f"{moment_text(start, now)} to {end:%H:%M}"
