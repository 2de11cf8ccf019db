"""The queries of the inbox, of its cards and of its marks."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from recrawl.diff.significance.signs import NEGATED
from recrawl.diff.significance.weighing import LISTING_MOST
from recrawl.store.history import Connection, Row, scalar
from recrawl.store.queries.tickers import TICKS
from recrawl.store.reader import table_of

EventChoice = dict[str, object]

_IN = "IN (SELECT unnest(from_json({}, '[\"BIGINT\"]')))"

# A listing's change is routine unless it is a seed's, and brought no link that was followed.
_CHOSEN = f"""
WITH seeds AS MATERIALIZED (SELECT DISTINCT page_id FROM log.pages WHERE seed),
echoed AS MATERIALIZED (
    SELECT first_seen_at FROM (
        SELECT first_seen_at, unnest(string_split(urls, chr(10))) AS url FROM log.links
        WHERE page_id IN (FROM seeds)
    ) SEMI JOIN log.identities USING (url)
), happened AS (
    SELECT seq, kind, page_id, detected_at, significance, tags,
        kind = 'edit' AND edit.headline_changed AS headline, false AS routine
    FROM log.changes WHERE kind <> 'listing'
    UNION ALL
    SELECT seq, kind, page_id, detected_at, significance, tags, false,
        page_id NOT IN (FROM seeds) OR detected_at IN (FROM echoed)
    FROM log.changes WHERE kind = 'listing'
        AND page_id NOT IN (SELECT page_id FROM log.versions WHERE kind = 'sitemap')
    UNION ALL
    SELECT seq, 'new', page_id, first_seen_at, 0, NULL, false, true FROM log.versions
    WHERE version = 1 AND page_id IN (SELECT page_id FROM log.pages WHERE NOT backlog)
        AND (kind NOT IN ('listing', 'feed', 'sitemap') OR page_id IN (FROM seeds))
), chosen AS MATERIALIZED (
SELECT e.seq, e.kind, e.headline, e.tags, o.page_id, o.site,
    coalesce(e.significance, 0) AS significance,
    len($sites) = 0 OR list_contains($sites, o.site) AS by_site,
    list_contains($kinds, e.kind) OR (e.headline AND list_contains($kinds, 'headline'))
        OR (len($kinds) = 0 AND ($every_kind OR NOT e.routine)) AS by_kind,
    len($tags) = 0 OR list_has_any(e.tags, $tags) IS TRUE AS by_tag,
    $hits IS NULL OR e.seq {_IN.format("$hits")} AS by_rule,
    CASE $show WHEN 'unread' THEN m.read IS NOT TRUE WHEN 'starred' THEN m.starred IS TRUE
        WHEN 'noted' THEN coalesce(m.note, '') <> '' ELSE true END AS by_mark
FROM happened AS e
JOIN log.owners AS o ON o.logged_id = e.page_id
LEFT JOIN log.current_marks AS m USING (seq)
WHERE e.detected_at >= $since AND e.detected_at < $until AND e.seq > $after AND e.seq <= $through
    AND (NOT o.page_id {_IN.format("$muted")} OR $show IN ('starred', 'noted'))
)
"""
_PASSING = "FROM chosen WHERE by_site AND by_kind AND by_tag AND by_rule AND by_mark"
# A ticker's edit weighs no more than a listing's change, but for a notice, a detail or a "not".
_ROUTINE_TICKS = f"""
SELECT seq FROM log.changes SEMI JOIN ({TICKS}) USING (seq) WHERE (
    edit.notice_added OR len(details) > 0
    OR (tags[1] = '{NEGATED.tag}' AND significance >= {NEGATED.strength})
) IS NOT TRUE
"""
_WEIGHT = f"if(seq IN ({_ROUTINE_TICKS}), least(significance, {LISTING_MOST}), significance)"
# Each choice is counted under all the filters but its own. The first events come with the counts.
_STRETCH = f"""{_CHOSEN}, sorts AS MATERIALIZED (
    SELECT site, kind, headline, tags, by_site, by_kind, by_tag, by_rule, count(*) AS n
    FROM chosen WHERE by_mark GROUP BY ALL
)
SELECT 'total' AS sort, '' AS choice, sum(n)::BIGINT AS number, 0::DOUBLE AS weight
    FROM sorts WHERE by_site AND by_kind AND by_tag AND by_rule
UNION ALL SELECT 'site', site, sum(n), 0 FROM sorts WHERE by_kind AND by_tag AND by_rule GROUP BY 2
UNION ALL SELECT 'kind', kind, sum(n), 0 FROM sorts WHERE by_site AND by_tag AND by_rule GROUP BY 2
UNION ALL SELECT 'kind', 'headline', sum(n), 0
    FROM sorts WHERE by_site AND headline AND by_tag AND by_rule
UNION ALL SELECT 'tag', tag, sum(n), 0
    FROM (SELECT unnest(tags) AS tag, n FROM sorts WHERE by_site AND by_kind AND by_rule) GROUP BY 2
UNION ALL SELECT 'rule', name, count(*), 0 FROM (
        SELECT r.name, unnest(r.seqs) AS seq
        FROM unnest(from_json($rules, '[{{"name": "VARCHAR", "seqs": "BIGINT[]"}}]')) AS rules(r)
    ) JOIN chosen USING (seq)
    WHERE by_site AND (by_kind OR len($kinds) = 0) AND by_tag AND by_mark GROUP BY 2
UNION ALL (
    SELECT 'event', '', seq, if($by_weight, {_WEIGHT}, 0) AS weight {_PASSING}
        AND (weight < $weight OR (weight = $weight AND seq < $seq))
    ORDER BY weight DESC, seq DESC LIMIT $limit
)
ORDER BY weight DESC, number DESC, choice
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


def choice(hits: Collection[int] | None, muted: Collection[int], **filters: object) -> EventChoice:
    """The values of the variables in `_CHOSEN`."""
    lists = {"hits": None if hits is None else json.dumps([*hits]), "muted": json.dumps([*muted])}
    return filters | lists


def stretch(
    connection: Connection,
    chosen: EventChoice,
    hits: Mapping[str, Collection[int]],
    by_weight: bool,
    below: tuple[float, int] | None,
    limit: int,
) -> tuple[list[tuple[float, int]], list[Row]]:
    """The weight and `seq` of the first events that pass, or of those below one; and the counts.

    A count is a sort of filter, one of its choices, and how many events that choice would give.
    """
    rules = json.dumps([{"name": name, "seqs": [*seqs]} for name, seqs in hits.items()])
    weight, seq = below or (2.0, 0)
    values = {"rules": rules, "by_weight": by_weight, "weight": weight, "seq": seq, "limit": limit}
    rows = connection.execute(_STRETCH, chosen | values).fetchall()
    events = [(weight, int(seq)) for sort, _, seq, weight in rows if sort == "event"]
    return events, [row[:3] for row in rows if row[0] != "event" and row[2]]


def passing(connection: Connection, chosen: EventChoice, column: str) -> list[int]:
    """The `seq` or the `page_id` of every event that passes."""
    query = f"{_CHOSEN} SELECT to_json(coalesce(list(DISTINCT {column}), [])) {_PASSING}"
    return list(json.loads(connection.execute(query, chosen).fetchall()[0][0]))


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
