"""The queries of the inbox. Call `choose` first: the next three see only what it chose."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from recrawl.store.history import Connection, Row, scalar
from recrawl.store.reader import table_of

_IN = "IN (SELECT unnest(from_json({}, '[\"BIGINT\"]')))"

# A listing's change is routine unless the listing is a seed, and led to no new page that time.
_CHOSEN = f"""
CREATE OR REPLACE TEMP TABLE chosen AS
WITH facts AS MATERIALIZED (
    SELECT page_id, min(first_seen_at) AS found_at, bool_or(seed) AS seed,
        bool_and(backlog) AS backlog, bool_or(kind = 'sitemap') AS sitemap,
        bool_or(kind IN ('listing', 'feed')) AS source
    FROM log.pages GROUP BY page_id
), happened AS (
    SELECT seq, kind, page_id, detected_at, significance, tags,
        kind = 'edit' AND edit.headline_changed AS headline,
        kind = 'listing' AND (NOT seed OR detected_at IN (SELECT found_at FROM facts)) AS routine
    FROM log.changes JOIN facts USING (page_id) WHERE sitemap IS NOT TRUE
    UNION ALL
    SELECT seq, 'new', page_id, first_seen_at, 0, [], false, true
    FROM log.versions JOIN facts USING (page_id)
    WHERE version = 1 AND NOT backlog AND sitemap IS NOT TRUE AND (seed OR source IS NOT TRUE)
)
SELECT e.seq, e.kind, e.headline, e.tags, o.page_id, o.site,
    coalesce(e.significance, 0) AS significance,
    len($sites) = 0 OR list_contains($sites, o.site) AS by_site,
    list_contains($kinds, e.kind) OR (e.headline AND list_contains($kinds, 'headline'))
        OR (len($kinds) = 0 AND ($every_kind OR NOT e.routine)) AS by_kind,
    len($tags) = 0 OR list_has_any(e.tags, $tags) AS by_tag,
    $hits IS NULL OR e.seq {_IN.format("$hits")} AS by_rule,
    CASE $show WHEN 'unread' THEN m.read IS NOT TRUE WHEN 'starred' THEN m.starred IS TRUE
        WHEN 'noted' THEN coalesce(m.note, '') <> '' ELSE true END AS by_mark
FROM happened AS e
JOIN log.owners AS o ON o.logged_id = e.page_id
LEFT JOIN log.current_marks AS m USING (seq)
WHERE e.detected_at >= $since AND e.detected_at < $until AND e.seq > $after AND e.seq <= $through
    AND (NOT o.page_id {_IN.format("$muted")} OR $show IN ('starred', 'noted'))
"""
_PASSING = "FROM chosen WHERE by_site AND by_kind AND by_tag AND by_rule AND by_mark"
# Each choice is counted under all the filters but its own.
_COUNTS = f"""
SELECT 'total', '', count(*) {_PASSING}
UNION ALL SELECT 'site', site, count(*) {_PASSING.replace("by_site", "true")} GROUP BY site
UNION ALL SELECT 'kind', kind, count(*) {_PASSING.replace("by_kind", "true")} GROUP BY kind
UNION ALL SELECT 'kind', 'headline', count(*) {_PASSING.replace("by_kind", "headline")}
UNION ALL SELECT 'tag', tag, count(*)
    FROM (SELECT unnest(tags) AS tag {_PASSING.replace("by_tag", "true")}) GROUP BY tag
UNION ALL SELECT 'rule', name, count(*)
    FROM (SELECT r.name, unnest(r.seqs) AS seq FROM unnest(from_json($rules, $shape)) AS t(r))
    SEMI JOIN (FROM chosen WHERE by_site AND (by_kind OR $every_kind) AND by_tag AND by_mark)
    USING (seq)
    GROUP BY name
ORDER BY 3 DESC, 2
"""
_CARDS = """
WITH happened AS (
    SELECT seq, kind, page_id, version, coalesce(edit.new_title, title) AS title, not_before,
        detected_at, changed_at, significance, tags, detail, details, edit.notice_added AS notice,
        list_filter(places, lambda p: p.part IN ('headline', 'body')) AS places,
        if(kind = 'listing', left(edit.added_text, $chars), NULL) AS added,
        if(kind = 'listing', left(edit.removed_text, $chars), NULL) AS removed
    FROM log.changes WHERE {condition}
    UNION ALL BY NAME
    SELECT seq, 'new' AS kind, page_id, version, title, first_seen_at AS not_before,
        first_seen_at AS detected_at, description AS detail
    FROM log.versions WHERE version = 1 AND {condition}
)
SELECT e.* REPLACE (
        o.page_id AS page_id, e.version + o.version_shift AS version, e.places[:$places] AS places
    ), o.url, o.site, len(e.places) AS place_count, m.read, m.starred, m.note
FROM happened AS e
JOIN log.owners AS o ON o.logged_id = e.page_id
LEFT JOIN log.current_marks AS m USING (seq)
"""


def choose(
    connection: Connection, hits: Collection[int] | None, muted: Collection[int], **filters: object
) -> None:
    """Make the table `chosen`: the events of a time, each with the filters that it passes."""
    lists = {"hits": None if hits is None else json.dumps([*hits]), "muted": json.dumps([*muted])}
    connection.execute(_CHOSEN, filters | lists)


def counts(
    connection: Connection, hits: Mapping[str, Collection[int]], is_any_kind: bool
) -> list[Row]:
    """Rows of a filter's name, one of its choices, and how many events that choice would give."""
    rules = json.dumps([{"name": name, "seqs": [*seqs]} for name, seqs in hits.items()])
    shape = '[{"name": "VARCHAR", "seqs": "BIGINT[]"}]'
    values = {"rules": rules, "shape": shape, "every_kind": is_any_kind}
    return connection.execute(_COUNTS, values).fetchall()


def seqs(
    connection: Connection, by_weight: bool, below: tuple[float, int] | None, limit: int
) -> list[tuple[float, int]]:
    """The weight and `seq` of the first events that pass, or of those next below one of them."""
    weight = "significance" if by_weight else "0::DOUBLE"
    query = f"SELECT {weight} AS w, seq {_PASSING} AND (w, seq) < (?::DOUBLE, ?::BIGINT)"
    values = [*(below or (2.0, 0)), limit]
    return connection.execute(f"{query} ORDER BY w DESC, seq DESC LIMIT ?", values).fetchall()


def passing(connection: Connection, column: str) -> list[int]:
    """The `seq` or the `page_id` of every event that passes."""
    query = f"SELECT to_json(coalesce(list(DISTINCT {column}), [])) {_PASSING}"
    return list(json.loads(scalar(connection, query)))


def cards(
    connection: Connection, column: str, values: Collection[int], places: int, chars: int
) -> list[dict[str, Any]]:
    """The events with these values of `seq`, or of the `page_id` that they were logged under."""
    # Written out, since only then does DuckDB leave the other rows' texts unread.
    condition = f"{column} IN ({', '.join(map(str, map(int, values))) or 'NULL'})"
    result = connection.execute(
        _CARDS.format(condition=condition), {"places": places, "chars": chars}
    )
    names = [name for name, *_ in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def last_event(connection: Connection) -> int:
    highest = "(SELECT max(seq) FROM log.changes), (SELECT max(seq) FROM log.versions)"
    return int(scalar(connection, f"SELECT greatest(0, {highest})"))


def events_beside(connection: Connection, seq: int, is_above: bool, limit: int) -> list[int]:
    """The `seq` of the events nearest to one, above or else below it, nearest first."""
    sign, order = (">", "ASC") if is_above else ("<", "DESC")
    query = f"""
    FROM (SELECT seq FROM log.changes UNION ALL SELECT seq FROM log.versions WHERE version = 1)
    WHERE seq {sign} ? ORDER BY seq {order} LIMIT ?
    """
    return [each for (each,) in table_of(connection, query, seq, limit).rows]


def known_events(connection: Connection, wanted: Collection[int]) -> set[int]:
    query = f"SELECT seq FROM events WHERE seq {_IN.format('?')}"
    return {seq for (seq,) in table_of(connection, query, json.dumps([*wanted])).rows}


def marks_after(connection: Connection, seq: int, limit: int) -> list[dict[str, Any]]:
    return table_of(connection, "FROM marks WHERE seq > ? ORDER BY seq LIMIT ?", seq, limit).dicts()


def has_marking(connection: Connection, marking: int) -> bool:
    query = "SELECT count(*) > 0 FROM log.marks WHERE marking = ? AND undoes IS NULL"
    return bool(scalar(connection, query, marking))


def identities_after(connection: Connection, seq: int, sites: list[str]) -> list[Row]:
    """The `seq`, id, site and address of the pages that these sites have had, in order."""
    query = """
    SELECT seq, page_id, site, url FROM log.identities WHERE seq > ? AND page_id IN (
        SELECT page_id FROM log.identities WHERE list_contains(?, site)
    ) ORDER BY seq
    """
    return table_of(connection, query, seq, sites).rows
