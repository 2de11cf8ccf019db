"""Give the changes of format 1 their significance, tags and places, a bounded batch at a time."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from recrawl.diff.edits import GAP, describe_passages
from recrawl.diff.passages import changed_passages, reported_passages
from recrawl.diff.significance import reverts
from recrawl.diff.significance.events import weighed
from recrawl.extraction.reading import UNORDERED
from recrawl.model.document import HTML_KINDS, Document, Edit, Kind
from recrawl.model.records import Change, Event
from recrawl.steps import counting, step
from recrawl.store import codec

_BATCH_WORDS = 500_000  # of the versions that are in memory at once
_LEAST_WORDS = 250  # that a change counts for, so that a batch has a bounded number of them

# In the order of each page's life, so that a revert finds what came before it.
_PLAN = """
CREATE TEMP TABLE unweighed AS
WITH numbered AS (
    SELECT page_id, version, max(seq) AS seq, max(words) AS words
    FROM log.owned_versions GROUP BY ALL
)
SELECT c.seq, o.page_id, old.seq AS old_seq, new.seq AS new_seq,
    sum(greatest({least}, old.words + new.words)) OVER (ORDER BY o.page_id, c.seq)
        // {batch} AS batch
FROM log.changes AS c
LEFT JOIN log.owners AS o ON o.logged_id = c.page_id
LEFT JOIN numbered AS new ON new.page_id = o.page_id AND new.version = c.version + o.version_shift
LEFT JOIN numbered AS old ON old.page_id = o.page_id AND old.version = new.version - 1
WHERE c.significance IS NULL;
CREATE TEMP TABLE weights AS SELECT seq, significance, tags, places FROM log.changes LIMIT 0;
"""
_CHANGES = """
SELECT seq, u.page_id, old_seq, new_seq, c.kind, c.edit
FROM unweighed AS u JOIN log.changes AS c USING (seq) WHERE batch = ? ORDER BY u.page_id, seq
"""
_VERSIONS = """
SELECT seq, kind, title, text, text_hash, language FROM log.versions
WHERE seq IN (SELECT unnest([old_seq, new_seq]) FROM unweighed WHERE batch = ?)
"""
_KEEP = """
INSERT INTO weights SELECT r.seq, r.significance, r.tags, r.places FROM (
    SELECT unnest(from_json(?, '[{"seq": "BIGINT", "significance": "DOUBLE", "tags": "VARCHAR[]",
        "places": [{"part": "VARCHAR", "removed": "VARCHAR", "added": "VARCHAR",
        "sentence": "VARCHAR", "start": "INTEGER"}]}]')) AS r
)
"""
_FINISH = """
UPDATE log.changes AS c SET significance = w.significance, tags = w.tags, places = w.places
FROM weights AS w WHERE w.seq = c.seq;
DROP TABLE weights;
DROP TABLE unweighed;
"""


def weigh_old_changes(connection: Connection) -> None:
    """Fill in the changes that have no significance. No row is added, so nothing is told again."""
    connection.execute(_PLAN.format(least=_LEAST_WORDS, batch=_BATCH_WORDS))
    page: tuple[int | None, tuple[str, ...]] = (None, ())  # and what its edits have displaced
    batches = connection.execute("SELECT DISTINCT batch FROM unweighed ORDER BY 1").fetchall()
    with step("Batches of changes weighed") as tell:
        for (batch,) in counting(batches, tell, len(batches)):
            rows = []
            for seq, page_id, kind, stored, old, new in _changes(connection, batch):
                edit = stored and _described(stored, old, new)
                if edit and old and new and kind == Event.EDIT:
                    displaced = page[1] if page[0] == page_id else ()
                    edit = reverts.with_revert(edit, new.text_hash, displaced)
                    page = page_id, reverts.displaced_after(edit, old.text_hash, displaced)
                change = weighed(Change(page_id, 0, Event(kind), 0, 0, 0, None, edit))
                names = ("significance", "tags", "places")
                rows.append({"seq": seq} | {name: getattr(change, name) for name in names})
            connection.execute(_KEEP, [codec.encode(rows)])
    connection.execute(_FINISH)


def _changes(connection: Connection, batch: int) -> Iterator[tuple[Any, ...]]:
    versions = {
        seq: Document(Kind(kind), title, text, text_hash, 0, 0, "", language=language)
        for seq, kind, title, text, text_hash, language in connection.execute(
            _VERSIONS, [batch]
        ).fetchall()
    }
    for seq, page_id, old, new, kind, edit in connection.execute(_CHANGES, [batch]).fetchall():
        yield seq, page_id, kind, edit, versions.get(old), versions.get(new)


def _described(stored: dict[str, Any], old: Document | None, new: Document | None) -> Edit:
    """The edit as it is described today: from its two versions or, once pruned, from its words."""
    removed, added = stored["removed_text"], stored["added_text"]
    titles = stored["old_title"], stored["new_title"]
    texts: list[tuple[str, str]] = []
    if old and new:
        found = changed_passages(old.text, new.text, ordered=new.kind not in UNORDERED)
        texts += reported_passages(found, f"{removed} {added}", is_html=new.kind in HTML_KINDS)
    after = replace(new or Document(Kind.ARTICLE, "", "", "", 0, 0, ""), title=titles[1])
    before = replace(after, title=titles[0])
    edit = describe_passages(before, after, texts)
    if texts:
        return edit
    # The versions are gone, or what changed was a field: the stored words are all there is.
    went, came = (list(filter(None, text.split(GAP))) for text in (removed, added))
    for words, of_headline in ((went, edit.removed_text), (came, edit.added_text)):
        del words[: len(of_headline.split(GAP)) * bool(of_headline)]
    pairs = (
        zip(went, came, strict=True)
        if len(went) == len(came)
        else [(GAP.join(went), GAP.join(came))]
    )
    return describe_passages(before, after, pairs)
