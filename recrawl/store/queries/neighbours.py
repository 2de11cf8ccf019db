"""A change and the latest others of its site or page, with the texts on either side of each.

DuckDB unpacks texts some two thousand at a time. So what a text costs to read depends on whether
another from the same stretch of the table is read too.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from recrawl.store.history import Connection
from recrawl.store.reader import table_of

Fields = dict[str, Any]

_QUICK_STRETCHES = 10

_ALIKE = """
WITH owners AS MATERIALIZED (FROM log.owners), own AS MATERIALIZED (
    FROM owners WHERE {column} = (
        SELECT {column} FROM owners
        WHERE logged_id = (SELECT page_id FROM log.changes WHERE seq = $1)
    )
), chosen AS MATERIALIZED (
    SELECT c.seq, o.page_id, o.url, o.site, c.kind, c.detected_at,
        c.version + o.version_shift AS version
    FROM log.changes AS c JOIN own AS o ON o.logged_id = c.page_id
    WHERE c.kind IN ('edit', 'details', 'listing') ORDER BY c.seq = $1 DESC, c.seq DESC LIMIT $2
), numbered AS MATERIALIZED (
    SELECT o.page_id, v.version + o.version_shift AS version,
        arg_max({{'seq': v.seq, 'stretch': v.stretch}}, v.seq) AS copy
    FROM (
        SELECT seq, page_id, version, row_number() OVER () // 2048 AS stretch FROM log.versions
    ) AS v
    JOIN (FROM own WHERE page_id IN (SELECT page_id FROM chosen)) AS o ON o.logged_id = v.page_id
    GROUP BY ALL
)
SELECT c.* EXCLUDE (version), a.copy AS "old", b.copy AS "new" FROM chosen AS c
LEFT JOIN numbered AS a ON a.page_id = c.page_id AND a.version = c.version - 1
LEFT JOIN numbered AS b ON b.page_id = c.page_id AND b.version = c.version
ORDER BY c.seq = $1 DESC, c.seq DESC
"""


def alike(connection: Connection, seq: int, page_only: bool, limit: int) -> list[Fields]:
    """The change of words or details `seq`, if it is one, and then the others, latest first."""
    query = _ALIKE.format(column="page_id" if page_only else "site")
    changes = table_of(connection, query, seq, limit).dicts()
    return changes if changes and changes[0]["seq"] == seq else []


def within_reach(changes: list[Fields]) -> list[Fields]:
    """As many of the first of these as have texts that can be read quickly."""
    stretches = set[int]()
    for count, change in enumerate(changes):
        stretches.update(copy["stretch"] for copy in _copies(change))
        if len(stretches) > _QUICK_STRETCHES:
            return changes[:count]
    return changes


def with_texts(connection: Connection, changes: list[Fields]) -> list[Fields]:
    """Each with its `title` and `places`, and with texts in place of `old` and `new`.

    A text begins with its headline, and is None if that version is no longer stored.
    """
    by_stretch, texts = defaultdict[int, list[int]](list), dict[int, str]()
    for copy in (copy for change in changes for copy in _copies(change)):
        by_stretch[copy["stretch"]].append(copy["seq"])
    for seqs in by_stretch.values():
        texts |= _by_seq(connection, "concat_ws(chr(10), title, text)", "versions", seqs)
    shown = "{'title': coalesce(edit.new_title, title, ''), 'places': places}"
    numbers = [change["seq"] for change in changes]  # the first may be far older than the rest
    more = _by_seq(connection, shown, "changes", numbers[:1])
    more |= _by_seq(connection, shown, "changes", numbers[1:])
    return [
        {name: value for name, value in change.items() if name not in ("old", "new")}
        | {f"{side}_text": change[side] and texts[change[side]["seq"]] for side in ("old", "new")}
        | more[change["seq"]]
        for change in changes
    ]


def _copies(change: Fields) -> list[dict[str, int]]:
    return [copy for copy in (change["old"], change["new"]) if copy]


def _by_seq(connection: Connection, value: str, table: str, seqs: Sequence[int]) -> dict[int, Any]:
    """Only with BETWEEN does DuckDB leave the rest of the table packed."""
    if not seqs:
        return {}
    wanted = f"seq BETWEEN {min(seqs)} AND {max(seqs)} AND seq IN ({', '.join(map(str, seqs))})"
    return dict(table_of(connection, f"SELECT seq, {value} FROM log.{table} WHERE {wanted}").rows)
