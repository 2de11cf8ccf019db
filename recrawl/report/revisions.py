"""The events of the history, each with the texts on either side of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from recrawl.config.watch import PROBE
from recrawl.diff import marking
from recrawl.diff.marking import Excerpt, Piece
from recrawl.diff.passages import Passage, changed_passages
from recrawl.extraction.reading import UNORDERED
from recrawl.model.document import Kind
from recrawl.model.records import Event
from recrawl.parse.words import tokens
from recrawl.report.spans import Span, local
from recrawl.store.history import Connection

# A removal is confirmed hours after the page first went missing, and happened before that.
_REVISIONS = """
WITH events AS MATERIALIZED (
    SELECT c.* EXCLUDE (page_id, version), o.page_id, o.url, o.site, c.page_id AS logged_id,
        c.version + o.version_shift AS version
    FROM log.changes AS c JOIN log.owners AS o ON o.logged_id = c.page_id
    WHERE {condition}
), numbered AS MATERIALIZED (
    SELECT o.page_id, v.version + o.version_shift AS version, max(v.seq) AS seq
    FROM log.versions AS v JOIN log.owners AS o ON o.logged_id = v.page_id
    WHERE o.page_id IN (SELECT page_id FROM events)
    GROUP BY ALL
), copies AS MATERIALIZED (
    SELECT n.page_id, n.version, {{
        'kind': v.kind, 'title': v.title, 'text': v.text, 'body_hash': v.body_hash,
        'content_type': v.content_type
    }} AS copy
    FROM log.versions AS v JOIN numbered AS n USING (seq)
    SEMI JOIN events AS e ON e.page_id = n.page_id AND e.version - n.version IN (0, 1)
), missed AS (
    SELECT e.seq, min(v.visited_at) AS missed_at
    FROM events AS e JOIN log.visits AS v ON v.page_id = e.logged_id
    WHERE e.kind = 'removed' AND v.outcome = 'missing' AND v.visited_at > e.not_before
    GROUP BY e.seq
), field_changes AS (
    SELECT page_id, version, list([name, before, value] ORDER BY name) AS fields FROM (
        SELECT *, lag(value) OVER (PARTITION BY page_id, name ORDER BY first_seen_at) AS before
        FROM fields WHERE page_id IN (SELECT page_id FROM events)
    ) JOIN events USING (page_id, version)
    WHERE before <> value AND first_seen_at = to_timestamp(detected_at) AND edit IS NOT NULL
    GROUP BY ALL
)
SELECT e.seq, e.page_id, e.url, e.site, e.kind, e.version, e.detail, e.title, e.edit,
    old.copy, new.copy, f.fields, e.not_before, least(missed_at, e.detected_at), e.changed_at
FROM events AS e
LEFT JOIN copies AS new ON new.page_id = e.page_id AND new.version = e.version
LEFT JOIN copies AS old ON old.page_id = e.page_id AND old.version = e.version - 1
LEFT JOIN field_changes AS f ON f.page_id = e.page_id AND f.version = e.version
LEFT JOIN missed USING (seq)
ORDER BY e.seq
"""


@dataclass(frozen=True, slots=True)
class Copy:
    """A stored version."""

    kind: str
    title: str
    text: str
    body_hash: str | None = None
    content_type: str = ""


@dataclass(frozen=True, slots=True)
class Revision:
    seq: int
    page_id: int
    url: str
    site: str
    kind: Event
    span: Span
    version: int  # current once it had happened
    detail: str | None
    old: Copy | None  # only an edit or a listing's change has one
    new: Copy
    fields: tuple[tuple[str, str, str], ...] = ()  # name, old value, new value
    changed_text: str = ""  # the words that the crawler counted as changed
    words_changed: int = 0
    number_changed: bool = False
    notice_added: bool = False

    def headline(self) -> Excerpt:
        """Empty unless the headline was rewritten."""
        if self.old is None or tokens(self.old.title) == tokens(self.new.title):
            return ()
        return marking.marked(Passage(self.old.title, self.new.title))

    def passages(self) -> list[Passage]:
        """Without a clock or a teaser that moved along with the real change."""
        if self.old is None:
            return []
        found = changed_passages(
            self.old.text, self.new.text, ordered=self.new.kind not in UNORDERED
        )
        if len(found) == 1 and not (self.fields or self.headline()):
            return found
        reported = set(tokens(self.changed_text))
        return [passage for passage in found if _is_among(passage, reported)]


def field_excerpts(fields: Iterable[tuple[str, str, str]]) -> tuple[Excerpt, ...]:
    return tuple(
        (Piece("same", f"{name}: "), *marking.marked(Passage(*map(_one_line, values))))
        for name, *values in fields
        if not name.startswith(PROBE)
    )


def revisions(
    connection: Connection, zone: tzinfo | None, condition: str, *parameters: object
) -> Iterator[Revision]:
    """In the order of their commits. `condition` is our own SQL, over `c` and its owner `o`.

    The rows are streamed, so the connection serves nothing else until they end.
    """
    result = connection.execute(_REVISIONS.format(condition=condition), parameters)
    while rows := result.fetchmany(200):
        yield from (_revision(row, zone) for row in rows)


def _revision(row: tuple[Any, ...], zone: tzinfo | None) -> Revision:
    seq, page_id, url, site, kind, version, detail, title, edit, old, new, fields, *times = row
    start, end, exact = (at and local(at, zone) for at in times)
    place = (seq, page_id, url, site, Event(kind), Span(start, end, exact), version, detail)
    if kind not in (Event.EDIT, Event.LISTING) or not edit:
        return Revision(*place, None, Copy(**new) if new else Copy(Kind.ARTICLE, title or "", ""))
    if old and new:
        before, after = Copy(**old), Copy(**new)
    else:  # pruned, which leaves the words that differed
        before = Copy(Kind.ARTICLE, edit["old_title"], edit["removed_text"])
        after = Copy(Kind.ARTICLE, edit["new_title"], edit["added_text"])
    return Revision(
        *place,
        old=before,
        new=after,
        fields=tuple(map(tuple, fields or ())),
        changed_text=f"{edit['removed_text']} {edit['added_text']}",
        words_changed=edit["words_changed"],
        number_changed=edit["number_changed"],
        notice_added=edit["notice_added"],
    )


def _is_among(passage: Passage, reported: set[str]) -> bool:
    old, new = (set(tokens(text)) for text in passage)
    changed = old ^ new
    return 2 * len(changed & reported) >= len(changed)


def _one_line(text: str) -> str:
    return " · ".join(text.splitlines())
