"""How people name a page and one of its versions, to every command that takes either."""

import re
from collections.abc import Mapping
from datetime import tzinfo

from recrawl.changes.terms import parse_query, spaced
from recrawl.errors import UsageError
from recrawl.moments import parse_moment
from recrawl.store import lookup
from recrawl.store.history import Connection
from recrawl.store.queries import indexing

_MOST_LISTED = 10
_PAGE_ID = re.compile(r"#?(\d{1,18})")
_ADDRESS = re.compile(r"\S+://.*|[^\s/]+[.:][^\s/]+/\S*", re.DOTALL)
_VERSION_NUMBER = re.compile(r"v?(\d{1,7})")


def page_named(connection: Connection, name: str) -> tuple[int, str]:
    """The id and address of a page, named by its id, an address or words of a headline."""
    name = name.strip()
    if (number := _PAGE_ID.fullmatch(name)) and (
        page := lookup.page_by_id(connection, int(number[1]))
    ):
        return page
    try:
        return lookup.find_page(connection, name)
    except UsageError:
        if _ADDRESS.fullmatch(name):
            raise
    found = _by_headline(connection, name)
    if not found:
        raise UsageError(
            f'no known page has "{name}" as its address or id, or in its headline: '
            "`recrawl search` also looks in the texts"
        )
    if len(found) > 1:
        rows = [f"{page_id:>7}  {title}  {url}" for page_id, title, url in found[:_MOST_LISTED]]
        rows += [f"and {rest} more"] if (rest := len(found[_MOST_LISTED:])) else []
        head = f'{len(found)} pages have "{name}" in their headline: give the id of one'
        raise UsageError("\n".join([head, *rows]))
    return found[0][0], found[0][2]


def version_named(
    name: str, seen: Mapping[int, float], now: float, zone: tzinfo | None
) -> int | None:
    """The version that `2`, `v2`, `first`, `last`, `previous` or a time stands for.

    `seen` has the time at which each stored version was first seen. An earlier time gives None.
    """
    spelt, numbers = name.strip().lower(), sorted(seen)
    ends = {"first": 0, "last": -1, "latest": -1, "previous": -min(2, len(numbers))}
    if spelt in ends:
        return numbers[ends[spelt]]
    if number := _VERSION_NUMBER.fullmatch(spelt):
        if int(number[1]) not in seen:
            raise UsageError(
                f"version {number[1]} has been pruned"
                if 0 < int(number[1]) < numbers[-1]
                else f"there is no version {number[1]}: the latest is {numbers[-1]}"
            )
        return int(number[1])
    try:
        moment = parse_moment(name, now, zone)
    except UsageError as error:
        raise UsageError(f"{error}; or name a version, like 2, first, previous or last") from None
    return max((number for number in numbers if seen[number] <= moment), default=None)


def _by_headline(connection: Connection, name: str) -> list[tuple[int, str, str]]:
    """The id, headline and address of each page that fits. A whole headline beats a part of one."""
    try:
        phrases = parse_query(name)
    except UsageError:
        return []
    typed = spaced(name).split()
    whole, partial = dict[int, tuple[int, str, str]](), dict[int, tuple[int, str, str]]()
    for page_id, title, url in indexing.headlines(connection):
        words = spaced(title).split()
        if all(phrase.starts_in(words) for phrase in phrases):
            (whole if words == typed else partial).setdefault(page_id, (page_id, title, url))
    return list((whole or partial).values())
