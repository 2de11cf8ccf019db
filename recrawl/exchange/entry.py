"""One address to watch, as another program's file described it."""

import re
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Entry:
    """An address and the settings that came with it."""

    place: str  # for messages: where in the file it is
    address: str  # as written; it may be no address at all, or hold a secret
    name: str = ""  # of its site
    title: str = ""  # of the page alone
    tags: tuple[str, ...] = ()
    is_feed: bool = False
    scope: str = "list"
    paused: bool = False
    select: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    appears: tuple[str, ...] = ()  # regular expressions whose coming is worth an alert
    disappears: tuple[str, ...] = ()
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    has_login: bool = False
    timeout_s: float | None = None
    interval_s: float | None = None
    losses: tuple[str, ...] = ()  # what could not be carried over; never a value from the file
    refusal: str | None = None  # why none of it can be


@dataclass(frozen=True, slots=True)
class Contents:
    """All that one imported file holds."""

    kind: str  # what the file turned out to be
    entries: tuple[Entry, ...]
    losses: tuple[str, ...] = ()  # of the file as a whole


def lines_with(expression: str, negated: bool = False) -> str:
    """An `ignore` pattern for each whole line in which `expression` is found, or is not."""
    # Python takes flags only at the very start, so they stay there.
    bare = re.sub(r"^(?:\(\?[aimsx]+\))+", "", expression)
    flags, body = expression.removesuffix(bare), f"(?:{bare})" if "|" in bare else bare
    return f"{flags}^(?!.*{body}).*" if negated else f"{flags}^.*{body}.*"


def plainly(text: str) -> str:
    """`text` as a regular expression, without a backslash before every space."""
    return re.escape(text).replace("\\ ", " ")


def texts(value: object) -> tuple[str, ...]:
    """The strings in a setting that may be absent, one value or a list of them."""
    values = value if isinstance(value, list | tuple) else [value]
    return tuple(text for each in values if each is not None and (text := str(each).strip()))


def mapping(value: object) -> dict[str, object]:
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else {}
