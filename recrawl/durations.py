"""Durations as people write and read them."""

import re

from recrawl.errors import UsageError

MINUTE_S = 60.0
HOUR_S = 3600.0
DAY_S = 86400.0

_UNITS = {
    spelling: seconds
    for spellings, seconds in (
        ("ms millisecond milliseconds", 0.001),
        ("s sec secs second seconds", 1.0),
        ("m min mins minute minutes", MINUTE_S),
        ("h hr hrs hour hours", HOUR_S),
        ("d day days", DAY_S),
        ("w wk wks week weeks", 7 * DAY_S),
        ("mo month months", 30 * DAY_S),
        ("y yr yrs year years", 365 * DAY_S),
    )
    for spelling in spellings.split()
}
_WORDS = {"hourly": "1h", "daily": "1d", "weekly": "1w", "monthly": "1mo"}
_PART = r"(\d+(?:\.\d+)?|\.\d+)\s*([a-z]+)"
_WHOLE = re.compile(rf"{_PART}(?:(?:,?\s+and\s+|,\s+|\s*){_PART})*")


def parse_duration(text: str) -> float:
    """Seconds in `90m`, `6h`, `1 day`, `1h 30m` or `daily`."""
    spelt = text.strip().lower()
    spelt = _WORDS.get(spelt, f"1 {spelt}" if spelt in _UNITS and len(spelt) > 2 else spelt)
    if spelt == "0":
        return 0.0
    if re.fullmatch(r"\d+(\.\d+)?", spelt):
        raise UsageError(f'{spelt} has no unit: write "{spelt}m", "{spelt}h" or "{spelt}d"')
    parts = re.findall(_PART, spelt)
    if not _WHOLE.fullmatch(spelt) or any(unit not in _UNITS for _, unit in parts):
        raise UsageError(f'"{text}" is not a duration: write it like "90m", "6h" or "1 day"')
    return sum(float(amount) * _UNITS[unit] for amount, unit in parts)


def parse_age(text: str) -> float:
    """For a setting that is usually long: there, many people mean six months by `6m`."""
    if re.search(r"\d\s*m(?![a-z])", text, re.IGNORECASE):
        raise UsageError(f"{text} could be minutes or months: write min or mo")
    return parse_duration(text)


def format_duration(seconds: float) -> str:
    """A rounded duration in its most readable unit: `45 s`, `90 min`, `6.5 h`, `12 days`."""
    for unit, size, below in (("s", 1.0, 100), ("min", MINUTE_S, 100), ("h", HOUR_S, 48)):
        if abs(seconds) / size < below:
            return f"{_rounded(seconds / size)} {unit}"
    return f"{_rounded(seconds / DAY_S)} days"


def _rounded(amount: float) -> str:
    return f"{amount:.0f}" if abs(amount) >= 10 else f"{amount:.1f}".removesuffix(".0")
