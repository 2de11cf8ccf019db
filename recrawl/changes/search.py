"""Searching the headline and text of every version."""

import json
import sqlite3
from collections.abc import Container, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from recrawl.changes.index import consult, text_of
from recrawl.changes.rows import Keyed, moment
from recrawl.changes.snippets import Match, snippet_of
from recrawl.changes.terms import Phrase, match_expression, parse_query, spaced
from recrawl.errors import UsageError
from recrawl.model.document import Kind
from recrawl.store import lookup, reader

DEFAULT_LIMIT = 50
_LISTS = (Kind.LISTING, Kind.FEED)  # they repeat the stories' headlines, so they come after them

_FILTERED = """
SELECT o.page_id, iif(:removed, v.previous, v.seq), v.kind FROM json_each(:seqs)
CROSS JOIN versions AS v ON v.seq = value CROSS JOIN owners AS o USING (logged_id)
WHERE {filters}
"""
_ROWS = "SELECT json_group_array(rowid) FROM words WHERE words MATCH ?"
_HEIRS = "SELECT json_group_array(seq) FROM json_each(?) CROSS JOIN heirs ON key_seq = value"
_IN_TIME = "v.seen_at >= :since AND v.seen_at < :until"
_IN_SITES = """AND +v.logged_id IN (
    SELECT logged.logged_id FROM owners AS owner JOIN owners AS logged USING (page_id)
    WHERE owner.logged_id = owner.page_id AND owner.site IN (SELECT value FROM json_each(:sites))
)"""
_PAGE = """
SELECT seq, number + shift, seen_at, kind FROM owners JOIN versions USING (logged_id)
WHERE page_id = ? ORDER BY 2, 1
"""


@dataclass(frozen=True, slots=True)
class Hit(Keyed):
    """A page, with its latest version that matches."""

    page_id: int
    url: str
    site: str
    kind: str
    version: int
    latest_version: int
    first_seen_at: datetime
    replaced_at: datetime | None  # when the next version was first seen
    title: str
    snippet: str
    matches: tuple[Match, ...]  # where they are in the snippet


@dataclass(frozen=True, slots=True)
class Filters:
    sites: tuple[str, ...] = ()
    # When the version was first seen or, with `removed`, the one that took the words out.
    since: float | None = None
    until: float | None = None
    removed: bool = False  # the next version does not match
    added: bool = False  # the version before does not match
    pages: Container[int] | None = None  # by id


def search(data: Path, query: str, filters: Filters, limit: int, offset: int = 0) -> list[Hit]:
    """One hit a page, newest first, and listings and feeds after all other pages."""
    phrases = parse_query(query)
    if filters.removed and filters.added:
        raise UsageError("ask for the words that were taken out or for those added, not both")
    for name, number, least in (("limit", limit, 1), ("offset", offset, 0)):
        if not isinstance(number, int) or number < least:
            raise UsageError(f"the {name} must be a whole number, {least} or more, not {number!r}")

    def question(index: sqlite3.Connection) -> tuple[list[Hit], list[str]]:
        found, pages = _matches(index, phrases, filters), filters.pages
        best = _best((x for x in found if pages is None or x[0] in pages), offset + limit)
        has_site = "SELECT 1 FROM owners WHERE site = ?"
        unknown = [name for name in filters.sites if not index.execute(has_site, [name]).fetchone()]
        return [_hit(index, *each, phrases) for each in best[offset:]], unknown

    hits, unknown_sites = consult(data, question)
    if unknown_sites:
        with reader.reading(data) as connection:
            lookup.check_sites(connection, unknown_sites)
    return hits


def _matches(
    index: sqlite3.Connection, phrases: tuple[Phrase, ...], filters: Filters
) -> Iterator[tuple[int, int, str]]:
    """The page, seq and kind of each version that matches, newest first, as they are asked for."""
    have = _matching(index, phrases)
    is_turn = filters.removed or filters.added
    values = {
        "seqs": str(sorted(_turns(index, have, filters.added) if is_turn else have, reverse=True)),
        "removed": filters.removed,
        "sites": json.dumps(filters.sites),
        "since": float("-inf") if filters.since is None else filters.since,
        "until": float("inf") if filters.until is None else filters.until,
    }
    conditions = f"{_IN_TIME} {_IN_SITES if filters.sites else ''}"
    return index.execute(_FILTERED.format(filters=conditions), values)


def _matching(index: sqlite3.Connection, phrases: tuple[Phrase, ...]) -> set[int]:
    """The versions that have all the phrases."""

    # As whole arrays and sets, which is several times as fast as a join for a common word.
    def array(query: str, parameter: str) -> str:
        return str(index.execute(query, (parameter,)).fetchone()[0])

    def rows(expression: str) -> set[int]:
        return set(json.loads(array(_ROWS, expression)))

    having, doubtful = [], []
    for phrase in phrases:
        words = match_expression((phrase,))
        sure = set(json.loads(own := array(_ROWS, f"own : {words}")))
        # These have lost a line with the phrase. If another line has it, `own` has its whole words.
        losers = may_have = rows(f"lost : {words}") - sure
        if losers and (whole := phrase.words[: len(phrase.words) - phrase.is_open]):
            each = match_expression(tuple(Phrase((word,)) for word in whole))
            may_have = losers & rows(f"lost : {words} AND own : ({each})")
        having.append(sure.union(json.loads(array(_HEIRS, own))) - (losers - may_have))
        doubtful += [(seq, phrase) for seq in may_have]
    found = set.intersection(*having)
    return found - {at for at, phrase in doubtful if at in found and not _has(index, at, phrase)}


def _has(index: sqlite3.Connection, seq: int, phrase: Phrase) -> bool:
    return any(phrase.starts_in(spaced(line).split()) for line in text_of(index, seq).split("\n"))


def _turns(index: sqlite3.Connection, have: set[int], come: bool) -> Iterator[int]:
    """The versions in which the words have come, or else gone. `have` are those with the words."""
    pairs = "SELECT json_group_array(previous), json_group_array(seq) FROM versions WHERE previous"
    before, after = map(json.loads, index.execute(pairs).fetchone())
    with_words, without = (after, before) if come else (before, after)
    steps = zip(after, with_words, without, strict=True)
    return (seq for seq, a, b in steps if a in have and b not in have)


def _best(matches: Iterator[tuple[int, int, str]], count: int) -> list[tuple[int, int]]:
    """The first `count` pages in the order of the hits, each with its first match."""
    stories: dict[int, int] = {}
    lists: dict[int, int] = {}
    for page_id, seq, kind in matches:
        if page_id not in stories and page_id not in lists:
            (lists if kind in _LISTS else stories)[page_id] = seq
            if len(stories) == count:
                break
    return [*stories.items(), *lists.items()][:count]


def _hit(index: sqlite3.Connection, page_id: int, seq: int, phrases: tuple[Phrase, ...]) -> Hit:
    owner = "SELECT url, site FROM owners WHERE page_id = ? ORDER BY logged_id <> page_id"
    url, site = index.execute(owner, (page_id,)).fetchone()
    versions = index.execute(_PAGE, (page_id,)).fetchall()
    place = next(at for at, version in enumerate(versions) if version[0] == seq)
    (_, number, seen_at, kind), *later = versions[place:]
    title, _, text = text_of(index, seq).partition("\n")
    snippet = snippet_of(title, text, phrases)
    return Hit(
        page_id=page_id,
        url=url,
        site=site,
        kind=kind,
        version=number,
        latest_version=versions[-1][1],
        first_seen_at=moment(seen_at),
        replaced_at=moment(later[0][2]) if later else None,
        title=title,
        snippet=snippet.text,
        matches=snippet.matches,
    )
