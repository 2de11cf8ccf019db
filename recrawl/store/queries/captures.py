"""Every visit that showed a stored version, with its raw body: what a web archive holds."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from recrawl.errors import StoreError
from recrawl.model.work import Packed
from recrawl.store import packing
from recrawl.store.history import Connection, scalar
from recrawl.store.queries.selection import Selection
from recrawl.store.views import literal

# Each version, then the visits that confirmed it, under the address that the page had at the time.
_CAPTURES = """
WITH sights AS (
    SELECT seq, page_id, version, first_seen_at AS seen_at, headers,
        if(body_hash IS NULL, NULL, coalesce(served_hash, body_hash)) AS body_hash,
        if(served_hash IS NULL, NULL, body_hash) AS rendered_hash
    FROM log.versions
    UNION ALL BY NAME
    SELECT seq, page_id, version, visited_at AS seen_at FROM log.visits AS v
    ANTI JOIN log.versions AS s ON s.page_id = v.page_id AND s.first_seen_at = v.visited_at
    WHERE version IS NOT NULL
), copies AS (
    SELECT body_hash, seq, base_hash
    FROM log.bodies
    QUALIFY row_number() OVER (PARTITION BY body_hash ORDER BY base_hash NULLS FIRST) = 1
)
SELECT o.page_id, s.version + o.version_shift, coalesce(v.redirected_to, i.url, o.url), s.seen_at,
    coalesce(v.http_status, 200), v.reason, v.reason_code, v.etag, v.last_modified,
    b.seq, k.seq, s.headers, r.seq, rk.seq
FROM sights AS s
JOIN log.owners AS o ON o.logged_id = s.page_id
ASOF LEFT JOIN log.identities AS i ON i.page_id = s.page_id AND i.seq <= s.seq
LEFT JOIN log.visits AS v ON v.page_id = s.page_id AND v.visited_at = s.seen_at
LEFT JOIN copies AS b ON b.body_hash = s.body_hash
LEFT JOIN copies AS k ON k.body_hash = b.base_hash
LEFT JOIN copies AS r ON r.body_hash = s.rendered_hash
LEFT JOIN copies AS rk ON rk.body_hash = r.base_hash
WHERE o.page_id IN (SELECT page_id FROM chosen)
    AND (o.page_id, s.version + o.version_shift) IN (
        SELECT (page_id, version) FROM log.owned_versions WHERE {is_new}
    )
    AND (o.page_id, s.version + o.version_shift) NOT IN (SELECT (page_id, version) FROM withheld)
ORDER BY 1, 2, s.headers IS NULL, s.seen_at
"""


@dataclass(frozen=True, slots=True)
class Capture:
    """One visit that showed a stored version."""

    page_id: int
    version: int
    url: str
    at: float
    status: int
    reason: str | None
    reason_code: str | None
    etag: str | None
    last_modified: str | None
    body_seq: int | None
    base_seq: int | None  # of the body against which that one is compressed
    headers: list[list[str]] | None  # only where the version was first seen
    rendered_seq: int | None  # these two likewise, for what a browser made of the body
    rendered_base_seq: int | None

    @property
    def date(self) -> str:
        return f"{datetime.fromtimestamp(self.at, UTC):%Y-%m-%dT%H:%M:%S.%fZ}"


def selected(selection: Selection) -> Iterator[Capture]:
    query = _CAPTURES.format(is_new=selection.is_new("versions"))
    return (Capture(*row) for row in selection.rows(query))


def beside(connection: Connection) -> Connection:
    """A second connection to the same views, since the first is busy streaming."""
    database = scalar(connection, "SELECT current_database()")
    return connection.cursor().execute(f"SET search_path = {literal(f'{database}.main')}")


def body(connection: Connection, capture: Capture) -> bytes:
    """The body of a capture, as the server sent it."""
    return _unpacked(connection, capture.body_seq, capture.base_seq)


def rendered_body(connection: Connection, capture: Capture) -> bytes | None:
    if capture.rendered_seq is None:
        return None
    return _unpacked(connection, capture.rendered_seq, capture.rendered_base_seq)


def _unpacked(connection: Connection, *seqs: int | None) -> bytes:
    """A body is found by `seq`, as a search by hash would scan them all."""
    stored = "SELECT body_hash, base_hash, data FROM log.bodies WHERE seq = ?"
    found = [
        Packed(*connection.execute(stored, [seq]).fetchall()[0]) for seq in seqs if seq is not None
    ]
    if not found:
        raise StoreError("the body has been pruned")
    return packing.unpack(*found)
