"""Changes, each with the stored versions on either side of it, in the order of `seq`.

A row is: seq, page_id, url, site, kind, version, detail, title, edit, details, the old and the new
version, the fields that changed, significance, tags, and the times not before, not after, and
exactly at which it happened.
"""

import json
from collections.abc import Collection, Iterator

from recrawl.store.history import Connection, Row, stream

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
        'content_type': v.content_type, 'language': v.language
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
SELECT e.seq, e.page_id, e.url, e.site, e.kind, e.version, e.detail, e.title, e.edit, e.details,
    old.copy, new.copy, f.fields, e.significance, e.tags,
    e.not_before, least(missed_at, e.detected_at), e.changed_at
FROM events AS e
LEFT JOIN copies AS new ON new.page_id = e.page_id AND new.version = e.version
LEFT JOIN copies AS old ON old.page_id = e.page_id AND old.version = e.version - 1
LEFT JOIN field_changes AS f ON f.page_id = e.page_id AND f.version = e.version
LEFT JOIN missed USING (seq)
ORDER BY e.seq
"""

_COVERED = """covered(c.seq, c.detected_at) AND o.page_id IN (
    SELECT page_id FROM subjects
    WHERE c.kind <> 'listing' OR kind = 'feed' OR (kind <> 'sitemap' AND (seed OR ?))
)"""
_AMONG = "seq IN (SELECT unnest(from_json($1, '[\"BIGINT\"]')))"  # far quicker to bind than a list
_WITH_SEQS = f"""c.{_AMONG} AND (c.kind <> 'listing' OR o.page_id NOT IN (
    SELECT page_id FROM log.owned_versions WHERE kind = 'sitemap'
))"""
_ECHOES = f"""
WITH listings AS MATERIALIZED (SELECT seq, page_id, detected_at FROM log.changes WHERE {_AMONG})
SELECT c.seq FROM listings AS c SEMI JOIN (
    SELECT page_id, first_seen_at FROM (
        SELECT page_id, first_seen_at, unnest(string_split(urls, chr(10))) AS url FROM log.links
        WHERE first_seen_at >= (SELECT min(detected_at) FROM listings)
    ) SEMI JOIN log.identities USING (url)
) AS l ON l.page_id = c.page_id AND l.first_seen_at = c.detected_at
"""
# Of a version `v` and its page `s`. It is news unless the page is backlog.
IS_FIRST_VERSION = """v.version = 1 AND s.status <> 'alias'
    AND (v.kind NOT IN ('listing', 'feed', 'sitemap') OR (s.seed AND NOT s.backlog))"""
_NEW_PAGES = f"""
SELECT v.seq, s.url, s.site, v.kind, v.title, v.text, v.body_hash, v.content_type
FROM log.versions AS v JOIN log.current_pages AS s USING (page_id)
WHERE v.{_AMONG} AND {IS_FIRST_VERSION} AND NOT s.backlog AND s.merged_into IS NULL
"""


def of_page(connection: Connection, page_id: int) -> Iterator[Row]:
    return stream(connection, _REVISIONS.format(condition="o.page_id = ?"), page_id)


def covered(connection: Connection, all_listings: bool) -> Iterator[Row]:
    """Those that `coverage.cover` has chosen. Of listings, seeds and feeds or else all."""
    return stream(connection, _REVISIONS.format(condition=_COVERED), all_listings)


def with_seqs(connection: Connection, seqs: Collection[int]) -> Iterator[Row]:
    """Those with these `seq`s, but for the changes of sitemaps."""
    return stream(connection, _REVISIONS.format(condition=_WITH_SEQS), json.dumps([*seqs]))


def echoes(connection: Connection, seqs: Collection[int]) -> set[int]:
    """Those of these changes of listings that brought a link which was followed."""
    return {seq for (seq,) in stream(connection, _ECHOES, json.dumps([*seqs]))} if seqs else set()


def new_pages(connection: Connection, seqs: Collection[int]) -> Iterator[Row]:
    """Those that are first versions and news: seq, url, site, and the values of the version."""
    return stream(connection, _NEW_PAGES, json.dumps([*seqs]))
