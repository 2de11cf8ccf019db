"""Setting types that accept what people write: `90m`, `10 MB`, one string or a list."""

import re
from typing import Annotated
from unicodedata import normalize

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from recrawl.durations import parse_age, parse_duration
from recrawl.errors import UsageError
from recrawl.model.document import DetailName

_BYTES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}
# The validation context of settings that recrawl saved itself, whose durations are in seconds.
SAVED = {"saved": True}

_ENDLESS = ("all", "never", "forever", "unlimited")


def _duration(value: object, info: ValidationInfo) -> float:
    if info.context == SAVED and isinstance(value, float):
        return value
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise UsageError('expected a duration in quotes, like "90m", "6h" or "1 day"')
    return parse_duration(str(value))


def _horizon(value: object, info: ValidationInfo) -> float:
    if not isinstance(value, str):
        return _duration(value, info)
    return float("inf") if value.strip().lower() in _ENDLESS else parse_age(value)


def _seconds(value: object, info: ValidationInfo) -> float:
    """A duration for which a bare number means seconds, as it does in the flag."""
    if isinstance(value, str):
        try:
            return float(value)
        except ValueError:
            if re.fullmatch(r"[\d, ]*|\D*", value):
                raise UsageError(f'"{value}" is not a number of seconds, like 2 or 0.5') from None
            return _duration(value, info)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value)
    return _duration(value, info)


def _size(value: object, info: ValidationInfo) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([kmg]i?)?b?(?:/s)?", str(value).strip().lower())
    if not match:
        raise UsageError(f'"{value}" is not a size: write it like "500 kB" or "10 MB"')
    if re.search(r"[KkMG]b/s", str(value)):
        raise UsageError(f'"{value}" could be bits or bytes: give bytes, like "2 MB"')
    if info.context != SAVED and match[0] == match[1] and float(match[1]) < _BYTES["k"]:
        raise UsageError(f'{value} has no unit: write "{value} kB" or "{value} MB"')
    return round(float(match[1]) * _BYTES[match[2] or ""])


def _strings(value: object) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise UsageError('expected text in quotes, or a list like ["one", "two"]')
    return tuple(items)


def _composed(values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(normalize("NFC", value).replace("\xa0", " ") for value in values)


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _detail_names(value: object) -> tuple[str, ...]:
    """The sorts of detail that are named. `true` or "all" is every sort, and `false` none."""
    given = ["all"] * value if isinstance(value, bool) else value
    names = [name.strip().lower() for name in _strings(given)]
    for name in (name for name in names if name not in ("all", *DetailName)):
        raise UsageError(f'"{name}" is no sort of detail: use "all", or {", ".join(DetailName)}')
    return tuple(sort.value for sort in DetailName if sort in names or "all" in names)


Duration = Annotated[float, BeforeValidator(_duration)]
Horizon = Annotated[float, BeforeValidator(_horizon)]
Seconds = Annotated[float, BeforeValidator(_seconds), Field(allow_inf_nan=False)]
Size = Annotated[int, BeforeValidator(_size), Field(gt=0)]
WholeNumber = Annotated[int, Field(strict=True, ge=0)]
Positive = Annotated[int, Field(strict=True, ge=1)]
Strings = Annotated[tuple[str, ...], BeforeValidator(_strings)]
# For what is looked for in a page's text, which has composed accents and ordinary spaces.
Phrases = Annotated[Strings, AfterValidator(_composed)]
DetailNames = Annotated[tuple[str, ...], BeforeValidator(_detail_names)]
AnyCase = BeforeValidator(_lower)
