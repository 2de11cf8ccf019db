"""The queries of a digest. Call `cover` first: the others see only the part that it chose."""

import json
import math
from collections.abc import Collection, Sequence

from recrawl.store.history import Connection, Row, scalar
from recrawl.store.queries import revisions, tickers
from recrawl.store.reader import table_of

_HELPERS = """
CREATE OR REPLACE TEMP MACRO wanted(site) AS
    len(getvariable('sites')) = 0 OR list_contains(getvariable('sites'), site);
CREATE OR REPLACE TEMP MACRO covered(seq, moment) AS
    seq > getvariable('seq') AND moment >= getvariable('since') AND moment < getvariable('until');
CREATE OR REPLACE TEMP TABLE subjects AS
    SELECT o.logged_id, o.page_id, o.url, o.site, p.kind, p.status, p.seed, p.backlog,
        o.page_id IN (SELECT unnest(from_json(getvariable('muted'), '["BIGINT"]'))) AS muted
    FROM log.owners AS o JOIN log.current_pages AS p USING (page_id) WHERE wanted(o.site);
"""
_TABLES = ("changes", "versions", "visits", "notices", "runs")

_LISTINGS = "SELECT seq FROM log.changes WHERE kind = 'listing' AND covered(seq, detected_at)"
_FIRST_VERSIONS = f"""
log.versions AS v JOIN subjects AS s ON s.page_id = v.page_id AND s.logged_id = v.page_id
WHERE {revisions.IS_FIRST_VERSION}
"""
_NEW = f"""
SELECT v.seq, s.page_id, s.url, s.site, v.first_seen_at,
    v.kind, v.title, left(v.text, ?), v.body_hash, v.content_type
FROM {_FIRST_VERSIONS} AND covered(v.seq, v.first_seen_at) AND NOT s.backlog ORDER BY v.seq
"""
_BACKLOG = f"""
SELECT s.site, count(*) FROM {_FIRST_VERSIONS} AND covered(v.seq, v.first_seen_at) AND s.backlog
    AND NOT s.muted
GROUP BY ALL ORDER BY ALL
"""
_NOTICES = """
SELECT site, kind, arg_max(message, seq), count(*) FROM log.notices
WHERE covered(seq, noticed_at) AND wanted(site)
    AND kind <> 'doubt'  -- told with the health, for as long as it lasts
GROUP BY site, kind ORDER BY site, kind
"""
_UNSEEN = """
SELECT site, count(*), mode(reason) FROM log.current_pages
WHERE status IN ('blocked', 'failing') AND NOT guessed AND merged_into IS NULL AND wanted(site)
    AND (version > 0 OR seed OR reason_code IS DISTINCT FROM 'gone')  -- no dead links
    AND last_visit_at IS NOT NULL AND covered(seq, last_visit_at)
GROUP BY site ORDER BY site
"""
_VISITS = """
log.visits AS v JOIN subjects AS s ON s.logged_id = v.page_id WHERE covered(v.seq, v.visited_at)
"""
_SUPPRESSED = f"""
SELECT v.reason, count(*) AS n FROM {_VISITS} AND v.suppressed GROUP BY ALL ORDER BY n DESC, 1
"""
_TOTALS = f"""
FROM (
    SELECT count(*), coalesce(sum(requests), 0) FROM log.runs
    WHERE finished_at IS NOT NULL AND covered(seq, finished_at)
), (SELECT count(*), coalesce(sum(v.bytes), 0) FROM {_VISITS}), (
    SELECT count(*) FROM log.changes AS c JOIN subjects AS s ON s.logged_id = c.page_id
    WHERE c.kind = 'listing' AND covered(c.seq, c.detected_at)
)
"""
_COUNTS = f"""
WITH edges AS (SELECT unnest($1::DOUBLE[]) AS edge), events AS (
    SELECT c.detected_at AS moment, NULL::DOUBLE AS fresh, NULL::INTEGER AS pages, CASE
        WHEN c.kind = 'removed' THEN 'removed' WHEN c.edit.headline_changed THEN 'headline'
        ELSE 'edit' END AS kind
    FROM log.changes AS c JOIN subjects AS s ON s.logged_id = c.page_id
    WHERE c.kind IN ('edit', 'removed') AND NOT s.muted
    UNION ALL SELECT v.first_seen_at, NULL, NULL, 'new' FROM {_FIRST_VERSIONS}
        AND NOT s.backlog AND NOT s.muted
    UNION ALL SELECT measured_at, expected_freshness, pages, 'measure' FROM log.measures
    WHERE wanted(site) AND expected_freshness IS NOT NULL
)
SELECT edge, count(*) FILTER (kind = 'new'), count(*) FILTER (kind = 'edit'),
    count(*) FILTER (kind = 'headline'), count(*) FILTER (kind = 'removed'),
    sum(fresh * pages) / nullif(sum(pages), 0)
FROM events ASOF JOIN edges ON moment >= edge WHERE moment < getvariable('until') GROUP BY edge
"""


def cover(
    connection: Connection,
    after_seq: int,
    since: float | None,
    until: float | None,
    sites: Sequence[str],
    muted: Collection[int],
) -> None:
    """Choose the rows after a `seq`, between two times, and of some sites (all, if none is named).

    It defines `wanted(site)`, `covered(seq, moment)` and the table `subjects` on this connection.
    The pages with the ids in `muted` are left out of the backlog and the counts by period.
    """
    for name, kind, value in (
        ("seq", "BIGINT", after_seq),
        ("since", "DOUBLE", -math.inf if since is None else since),
        ("until", "DOUBLE", math.inf if until is None else until),
        ("sites", "VARCHAR[]", list(sites)),
        ("muted", "VARCHAR", json.dumps([*muted])),
    ):
        connection.execute(f'SET VARIABLE "{name}" = ?::{kind}', [value])
    connection.execute(_HELPERS)


def last_seq(connection: Connection) -> int:
    """The highest `seq` that a digest could tell of. Whatever is committed later is above it."""
    highest = ", ".join(f"(SELECT max(seq) FROM log.{table})" for table in _TABLES)
    return int(scalar(connection, f"SELECT greatest(0, {highest})"))


def echoes(connection: Connection) -> set[int]:
    """The `seq` of each change of a listing that brought a link which was followed."""
    return revisions.echoes(connection, _column(connection, _LISTINGS))


def live_blogs(connection: Connection) -> set[int]:
    return _column(connection, "SELECT page_id FROM pages WHERE is_live_blog AND wanted(site)")


def ticker_edits(connection: Connection) -> set[int]:
    return _column(connection, f"SELECT seq FROM ({tickers.TICKS}) WHERE covered(seq, detected_at)")


def seeds(connection: Connection) -> set[int]:
    return _column(connection, "SELECT page_id FROM subjects WHERE seed")


def removed_pages(connection: Connection) -> set[int]:
    return _column(connection, "SELECT page_id FROM subjects WHERE status = 'removed'")


def new_pages(connection: Connection, text_chars: int) -> list[Row]:
    """The first versions that are news, each with the start of its text."""
    return table_of(connection, _NEW, text_chars).rows


def backlog(connection: Connection) -> dict[str, int]:
    """By site, how many first versions are of pages that were there before it was watched."""
    return dict(table_of(connection, _BACKLOG).rows)


def notices(connection: Connection) -> list[Row]:
    """For each site and kind of notice: those two, the latest message, and how many there were."""
    return table_of(connection, _NOTICES).rows


def unseen(connection: Connection) -> list[Row]:
    """For each site with pages that could not be seen: its name, how many, and the usual reason."""
    return table_of(connection, _UNSEEN).rows


def suppressed(connection: Connection) -> dict[str, int]:
    """By reason, the visits whose visible difference was judged no change; commonest first."""
    return dict(table_of(connection, _SUPPRESSED).rows)


def totals(connection: Connection) -> Row:
    """The numbers of runs, requests, visits, bytes and changes of listings."""
    return connection.execute(_TOTALS).fetchall()[0]


def counts_by_period(connection: Connection, starts: list[float]) -> dict[float, Row]:
    """By the start of a period: its new pages, edits, headlines, removals and mean freshness."""
    return {row[0]: row[1:] for row in table_of(connection, _COUNTS, starts).rows}


def _column(connection: Connection, query: str, *parameters: object) -> set[int]:
    return {value for (value,) in table_of(connection, query, *parameters).rows}
