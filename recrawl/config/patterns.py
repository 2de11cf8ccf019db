"""URL patterns of a schedule.

`*` stands for any run of characters and a final `$` for the end, as in robots.txt. A pattern that
starts with `/` is matched from the start of the path; one that starts with a scheme, from the
start of the address; any other, anywhere in it. After `re:` comes a regular expression.
"""

import re
from collections.abc import Iterable
from functools import cache
from urllib.parse import unquote

from recrawl.errors import UsageError


def compile_regex(expression: str) -> re.Pattern[str]:
    try:
        return re.compile(expression)
    except re.error as error:
        raise UsageError(f'"{expression}" is not a regular expression: {error}') from None


@cache
def compile_pattern(pattern: str) -> re.Pattern[str]:
    if pattern.startswith("re:"):
        return compile_regex(pattern[3:])
    if not pattern.strip():
        raise UsageError('an empty pattern matches everything: write one like "/news/"')
    body = ".*".join(map(re.escape, pattern.removesuffix("$").strip("*").split("*")))
    if pattern.startswith("/"):
        body = f"^https?://[^/]+{body}"
    elif pattern.startswith(("http://", "https://")):
        body = f"^{body}"
    return re.compile(body + ("$" if pattern.endswith("$") and pattern[-2:] != "*$" else ""))


def first_match(patterns: Iterable[str], url: str) -> str | None:
    """The first pattern that matches `url`, percent-encoded or not."""
    spellings = (url, unquote(url)) if "%" in url else (url,)
    for pattern in patterns:
        if any(compile_pattern(pattern).search(spelling) for spelling in spellings):
            return pattern
    return None
