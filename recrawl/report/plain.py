"""Fetched text made harmless for a terminal or a spreadsheet, and numbers made readable."""

import re
from datetime import datetime, tzinfo

# C0 and C1 controls but for tab and newline, and the marks that reorder the text around them.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[\d.,]+%?")


def for_terminal(text: str) -> str:
    """The text with its control codes spelt out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def for_spreadsheet(text: str) -> str:
    """The text, after an apostrophe if a spreadsheet would run it as a formula."""
    risky = _FORMULA.match(text) and not _NUMBER.fullmatch(text)
    return for_terminal(f"'{text}" if risky else text)


def format_size(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 1000:
            return f"{size:.1f} {unit}" if size < 10 and unit != "B" else f"{size:.0f} {unit}"
        size /= 1000
    return f"{size:.1f} TB"


def format_time(moment: datetime, zone: tzinfo | None = None) -> str:
    """A time to the minute, by default in the process's time zone."""
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
