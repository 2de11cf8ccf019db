"""One site at a time: its news by date, and what it cannot see or skips."""

from recrawl.store.history import Connection, Row
from recrawl.store.queries.neighbours import Fields
from recrawl.store.reader import table_of

_BY_AGE = """
SELECT o.site, floor(greatest($1 - c.detected_at, 0) / 86400)::INTEGER AS age, count(*)
FROM log.changes AS c JOIN log.owners AS o ON o.logged_id = c.page_id
WHERE c.detected_at > $1 - 86400 * $2 AND c.kind <> 'listing' GROUP BY ALL
"""
# Every time zone's day begins on a quarter of an hour.
_QUARTER_HOURS = """
WITH own AS MATERIALIZED (SELECT logged_id AS page_id FROM log.owners WHERE site = $1)
SELECT floor("at" / 900) * 900, count(*) FILTER (what = 'new'), count(*) FILTER (what = 'change'),
    avg(freshness)
FROM (
    SELECT 'change' AS what, detected_at AS "at", NULL::DOUBLE AS freshness
    FROM log.changes SEMI JOIN own USING (page_id) WHERE detected_at > $2 AND kind <> 'listing'
    UNION ALL
    SELECT 'new', first_seen_at, NULL FROM log.pages
    WHERE seq IN (SELECT max(seq) FROM log.pages SEMI JOIN own USING (page_id) GROUP BY page_id)
        AND first_seen_at > $2 AND NOT backlog AND status <> 'alias' AND merged_into IS NULL
    UNION ALL
    SELECT 'run', measured_at, expected_freshness FROM log.measures
    WHERE site = $1 AND measured_at > $2
) GROUP BY ALL
"""
_UNSEEN = """
SELECT if(status = 'live', doubt, NULL), if(status = 'live', NULL, reason), count(*) AS pages,
    min_by((page_id, url), (NOT seed, page_id), 3)
FROM log.current_pages
WHERE site = ? AND merged_into IS NULL AND NOT guessed
    AND (status IN ('blocked', 'failing') OR (status = 'live' AND doubt IS NOT NULL))
GROUP BY 1, 2 ORDER BY pages DESC, 1, 2 LIMIT 12
"""
_SKIPPED = """
SELECT reason, sum(links)::BIGINT AS links, arg_max(examples, seq)[:3] FROM log.skipped
WHERE site = ? AND skipped_at > ? GROUP BY reason ORDER BY links DESC, reason LIMIT 12
"""
_NOTICES = """
SELECT max(noticed_at) AS latest, message FROM log.notices WHERE site = ? AND noticed_at > ?
GROUP BY message ORDER BY latest DESC LIMIT 10
"""
_SAMPLES = """
SELECT p.url, p.seed, p.kind, p.version, p.doubt, v.text,
    coalesce(nullif(v.title, ''), l.anchor) AS title,
    if(p.status = 'pending' AND p.failures = 0, NULL, p.reason) AS trouble
FROM log.current_pages AS p
LEFT JOIN log.versions AS v USING (page_id, version)
LEFT JOIN (SELECT to_url, max(anchor) AS anchor FROM links GROUP BY ALL) AS l ON l.to_url = p.url
WHERE p.merged_into IS NULL AND (
    p.seed OR p.status = 'live' OR (p.status = 'pending' AND p.failures = 0 AND NOT p.guessed)
)
ORDER BY p.version = 0, p.page_id
"""


def changes_by_age(connection: Connection, now: float, days: int) -> list[Row]:
    """Rows of a site, an age in whole days, and its changes of that age, listings apart."""
    return table_of(connection, _BY_AGE, now, days).rows


def quarter_hours(connection: Connection, site: str, since: float) -> list[Row]:
    """For each that had any: its start, new pages, changes, and the freshness after its runs."""
    return table_of(connection, _QUARTER_HOURS, site, since).rows


def unseen(connection: Connection, site: str) -> list[Row]:
    """The commonest doubts and troubles: one of the two, how many pages, and a few of them."""
    return table_of(connection, _UNSEEN, site).rows


def skipped(connection: Connection, site: str, since: float) -> list[Row]:
    """The commonest reasons for not following a link: each with how often, and a few links."""
    return table_of(connection, _SKIPPED, site, since).rows


def notices(connection: Connection, site: str, since: float) -> list[Row]:
    """The latest distinct notices: when, and what."""
    return table_of(connection, _NOTICES, site, since).rows


def samples(connection: Connection) -> list[Fields]:
    """Every page of a small folder that is or will be watched, the stored ones first."""
    return table_of(connection, _SAMPLES).dicts()
