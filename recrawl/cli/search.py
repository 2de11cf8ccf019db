"""`recrawl search`."""

import time
from dataclasses import asdict
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

from recrawl.cli.common import AS_JSON, DATA, SITES, argument, flag, option, print_json

if TYPE_CHECKING:
    from recrawl.changes.search import Hit


def search(
    query: list[str] = argument(
        "QUERY", 'Words that must all be there; "a phrase" in quotation marks; a stem with *.'
    ),
    data: Path = DATA,
    sites: list[str] | None = SITES,
    since: str | None = option("TIME", 'Only versions first seen since then, like "monday".'),
    until: str | None = option("TIME", "Only versions first seen before then."),
    removed: bool = flag("--removed", "Only where an edit took the words out of a page."),
    added: bool = flag("--added", "Only where an edit added the words to a page."),
    limit: int = option("N", "The most pages to list.", default=50, min=1),
    offset: int = option("N", "Leave out the first N pages.", default=0, min=0),
    as_json: bool = AS_JSON,
) -> None:
    """Find words in any version of any page. Case and accents do not count."""
    from recrawl.changes import search as searching
    from recrawl.cli.source import source_of
    from recrawl.moments import parse_moment

    source, now = source_of(data), time.time()
    start, end = (parse_moment(when, now, source.zone) if when else None for when in (since, until))
    filters = searching.Filters(tuple(sites or ()), start, end, removed, added)
    found = searching.search(source.folder, " ".join(query), filters, limit + 1, offset)
    hits, next_offset = found[:limit], offset + limit if len(found) > limit else None
    if as_json:
        print_json({"hits": list(map(asdict, hits)), "next_offset": next_offset})
    else:
        print_hits(hits, next_offset, now, source.zone)


def print_hits(hits: "list[Hit]", next_offset: int | None, now: float, zone: tzinfo | None) -> None:
    from recrawl.moments import local
    from recrawl.report.hits import hit_lines
    from recrawl.report.terminal import print_lines

    print_lines(lambda colour: hit_lines(hits, next_offset, local(now, zone), colour))
