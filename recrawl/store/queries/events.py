"""The events past a cursor, and the texts that go with them."""

from collections.abc import Sequence

from recrawl.store.history import Connection, Row, scalar

_EVENTS = """
SELECT seq, kind, page_id, url, site, version, epoch(detected_at) FROM events WHERE seq > $after
"""
# What else outdates a copy of a page: a version that no event announces, and the page turning out
# to be another address of some other page, in which case the row has the id that it loses.
_QUIET = """
SELECT v.seq, 'version', o.page_id, o.url, o.site, v.version + o.version_shift, v.first_seen_at
FROM log.versions AS v JOIN log.owners AS o ON o.logged_id = v.page_id
ANTI JOIN log.changes AS c
    ON (c.page_id, c.version, c.detected_at) = (v.page_id, v.version, v.first_seen_at)
WHERE v.seq > $after AND v.version > 1
UNION ALL
SELECT p.seq, 'merged', p.page_id, p.url, p.site, p.version, p.last_visit_at
FROM log.pages AS p
WHERE p.seq > $after AND p.status = 'alias' AND p.version > 0
"""
_LATEST = """
SELECT page_id, arg_max(version, seq) FROM log.pages WHERE page_id IN (SELECT unnest(?::BIGINT[]))
GROUP BY page_id HAVING arg_max(status <> 'alias' AND removed_at IS NULL, seq)
"""
_NUMBERED = """
SELECT coalesce(list(seq), []) FROM log.owned_versions
SEMI JOIN (SELECT unnest(?::BIGINT[]) AS page_id, unnest(?::INTEGER[]) AS version)
USING (page_id, version)
"""
_TEXTS = """
SELECT page_id, version, (page_id, version) IN (SELECT (page_id, version) FROM withheld),
    title, text, if(paywalled, NULL, body_hash), content_type
FROM log.owned_versions WHERE seq IN (SELECT unnest(?::BIGINT[]))
"""


def after(connection: Connection, seq: int, limit: int | None, *, quiet: bool) -> list[Row]:
    """In order: seq, kind, page_id, url, site, version, and detected_at in seconds."""
    rows = f"{_EVENTS} UNION ALL {_QUIET}" if quiet else _EVENTS
    query = f"FROM ({rows}) ORDER BY seq LIMIT $limit"
    return connection.execute(query, {"after": seq, "limit": limit}).fetchall()


def standing_versions(connection: Connection, page_ids: Sequence[int]) -> dict[int, int]:
    """The latest version of each of these pages, unless it is removed or has become an alias."""
    return dict(connection.execute(_LATEST, [list(page_ids)]).fetchall())


def texts(connection: Connection, versions: Sequence[tuple[int, int]]) -> list[Row]:
    """For each page and version that is still stored, once `selection.select` has been called.

    A row is: page_id, version, whether it is withheld, title, text, the hash of a stored body that
    shows this text, and its content type.
    """
    pages, numbers = [page for page, _ in versions], [number for _, number in versions]
    return connection.execute(_TEXTS, [scalar(connection, _NUMBERED, pages, numbers)]).fetchall()
