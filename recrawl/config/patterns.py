"""The patterns that users type, each bounded in time: regular expressions and URL patterns.

In a URL pattern, `*` stands for any run of characters and a final `$` for the end, as in
robots.txt. One that starts with `/` is matched from the start of the path; one that starts with a
scheme, from the start of the address; any other, anywhere in it. After `re:` comes a regular
expression.
"""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import unquote

from recrawl.config.dialect import for_regex
from recrawl.errors import UsageError

if TYPE_CHECKING:
    from regex import Match

T = TypeVar("T")

_LIMIT_S = 0.5  # of CPU, for one text
_LIMIT_PER_CHARACTER_S = 2e-6
# A pattern that has run out of time this often is tried only once in each rest.
_MAX_OVERRUNS = 3
_REST_S = 1800.0

_overrun: ContextVar[set[str]] = ContextVar("overrun")


class TooSlow(Exception):
    """A pattern ran out of time. Whoever catches this goes the way that watches more."""


class Pattern:
    """A regular expression in the syntax of `re`. Its methods raise TooSlow."""

    def __init__(self, expression: str, typed: str) -> None:
        import regex  # slow to import, and most schedules have no pattern

        self.typed = typed  # as the user knows it
        self._overruns = 0
        self._rests_until = 0.0
        try:
            self._compiled = regex.compile(for_regex(expression))
        except (re.error, regex.error, OverflowError, RecursionError) as error:
            raise UsageError(f'"{typed}" is not a regular expression: {error}') from None

    def search(self, text: str) -> "Match[str] | None":
        return self._timed(text, lambda limit_s: self._compiled.search(text, timeout=limit_s))

    def matches(self, text: str) -> "list[Match[str]]":
        return self._timed(text, lambda limit_s: [*self._compiled.finditer(text, timeout=limit_s)])

    def sub(self, replacement: str, text: str, count: int = 0) -> str:
        substitute = self._compiled.sub
        return self._timed(
            text, lambda limit_s: substitute(replacement, text, count, timeout=limit_s)
        )

    def _timed(self, text: str, work: Callable[[float], T]) -> T:
        if self._overruns < _MAX_OVERRUNS or time.monotonic() > self._rests_until:
            try:
                return work(_LIMIT_S + _LIMIT_PER_CHARACTER_S * len(text))
            except (TimeoutError, MemoryError):
                self._overruns += 1
                self._rests_until = time.monotonic() + _REST_S
        overruns().add(self.typed)
        raise TooSlow(self.typed)


@contextmanager
def noting_overruns() -> Iterator[set[str]]:
    """A set that gains each pattern, as typed, that runs out of time in this block and thread."""
    token = _overrun.set(patterns := set[str]())
    try:
        yield patterns
    finally:
        _overrun.reset(token)


def overruns() -> set[str]:
    """The set of the nearest `noting_overruns`."""
    return _overrun.get(set())


def overrun_message(typed: str) -> str:
    return (
        f"the pattern '{typed}' ran out of time, so more is watched than it asks for: "
        "simplify it, above all where a repeat stands inside another, as in (a+)+"
    )


@cache
def compile_regex(expression: str, typed: str | None = None) -> Pattern:
    return Pattern(expression, typed or expression)


def check_narrow(expression: str, prefix: str = "") -> None:
    """Refuse what is no regular expression, or one that matches where there is no text."""
    with suppress(TooSlow):
        if compile_regex(expression).search(""):
            raise UsageError(f'{prefix}"{expression}" matches an empty text, and so everything')


@cache
def compile_pattern(pattern: str) -> Pattern:
    if pattern.startswith("re:"):
        return compile_regex(pattern[3:], pattern)
    if not pattern.strip():
        raise UsageError('an empty pattern matches everything: write one like "/news/"')
    pieces = list(map(re.escape, pattern.removesuffix("$").strip("*").split("*")))
    if pattern.endswith("$") and not pattern.endswith("*$"):
        pieces[-1] += "$"
    if pattern.startswith("/"):
        start = f"https?://[^/]+{pieces.pop(0)}"
    else:
        start = pieces.pop(0) if pattern.startswith(("http://", "https://")) else ""
    # The first place where a piece fits is always the best, so none is ever tried again.
    return compile_regex(f"^{start}" + "".join(f"(?>.*?{piece})" for piece in pieces), pattern)


def first_match(patterns: Iterable[str], url: str, *, if_slow: bool = False) -> str | None:
    """The first pattern that matches `url`, percent-encoded or not.

    One that runs out of time counts as a match only with `if_slow`.
    """
    spellings = (url, unquote(url)) if "%" in url else (url,)
    for pattern in patterns:
        try:
            if any(compile_pattern(pattern).search(spelling) for spelling in spellings):
                return pattern
        except TooSlow:
            if if_slow:
                return pattern
    return None


def exactly(url: str) -> str:
    """The pattern that matches this address and no other."""
    return f"re:^{re.escape(url)}$" if re.search(r"\*|\$\{", url) else f"{url}$"
