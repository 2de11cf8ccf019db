"""What the search index takes from the history."""

from collections.abc import Iterator

from recrawl.model.document import Kind
from recrawl.store.history import Connection, Row, scalar, stream

UNSEARCHED = (Kind.SITEMAP, Kind.BINARY)  # their texts are addresses and hashes
_SEARCHED = f"kind NOT IN {tuple(map(str, UNSEARCHED))}"
_VERSIONS = f"""
SELECT seq, page_id, version, first_seen_at, kind, title, text FROM log.versions
WHERE seq > ? AND {_SEARCHED}
"""
_OWNERS = """
SELECT logged_id, page_id, url, site, version_shift FROM log.owners
WHERE logged_id IN (SELECT page_id FROM log.versions) AND logged_id IN (
    SELECT page_id FROM log.identities WHERE seq > $1
    UNION SELECT page_id FROM log.versions WHERE seq > $1
)
"""
TALLY_MODULUS = 1_000_003  # keeps a sum of `seq` within SQLite's integers


def versions_after(connection: Connection, seq: int) -> Iterator[Row]:
    """As logged: seq, page_id, version, first_seen_at, kind, title, text."""
    return stream(connection, _VERSIONS, seq)


def owners_after(connection: Connection, seq: int) -> Iterator[Row]:
    """The rows of `log.owners` for the pages that have gained a version or an identity since."""
    return stream(connection, _OWNERS, seq)


def last_seq(connection: Connection) -> int:
    """The highest `seq` among the rows that the index takes."""
    both = "SELECT seq FROM log.versions UNION ALL SELECT seq FROM log.identities"
    return int(scalar(connection, f"SELECT coalesce(max(seq), 0) FROM ({both})"))


def tally(connection: Connection, through: int) -> Row:
    """A count and a sum, which differ once any searched version up to `through` has gone."""
    sums = f"count(*), coalesce(sum(seq % {TALLY_MODULUS}), 0)"
    query = f"SELECT {sums} FROM log.versions WHERE seq <= ? AND {_SEARCHED}"
    return connection.execute(query, [through]).fetchall()[0]


def headlines(connection: Connection) -> Iterator[Row]:
    """Each headline that a page has had: page_id, the headline, and the page's address."""
    query = """
    SELECT page_id, v.title, v.url FROM versions AS v JOIN pages AS p USING (page_id)
    WHERE p.status <> 'alias' AND v.title <> '' GROUP BY ALL ORDER BY max(v.first_seen_at) DESC
    """
    return stream(connection, query)
