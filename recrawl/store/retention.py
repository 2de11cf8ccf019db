"""Which rows of the history a prune keeps, as one query for each table that loses any."""

from dataclasses import dataclass

from recrawl.store.dropping import Dropped
from recrawl.store.history import Connection, log_tables, scalar, stream

_DOOMED_PAGES = """
CREATE TEMP TABLE doomed_pages AS
SELECT logged_id AS page_id FROM log.owners WHERE site IN (FROM doomed_sites)
"""
# A change with a star or a note stays, and so do the versions on either side of it.
_TREASURED = "SELECT seq FROM log.current_marks WHERE starred OR note <> ''"
# A version ages from the moment that a later one replaced it, so what a page said at any time
# within the retention stays known. A paywalled version is only a headline and replaces nothing:
# the full one before it is what the next fetch is compared with.
_KEPT_VERSIONS = f"""
CREATE TEMP TABLE kept_versions AS
WITH dated AS (
    SELECT v.seq, v.body_hash, v.served_hash, o.page_id, v.version + o.version_shift AS number,
        min(v.first_seen_at) FILTER (NOT v.paywalled) OVER (
            PARTITION BY o.page_id ORDER BY v.version + o.version_shift
            ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING
        ) AS replaced_at
    FROM log.versions AS v JOIN log.owners AS o ON o.logged_id = v.page_id
    WHERE v.page_id NOT IN (FROM doomed_pages)
), pinned AS (
    SELECT *, replaced_at IS NULL OR (page_id, number) IN (
        SELECT (page_id, version) FROM snapshots
        UNION SELECT (page_id, version - unnest([0, 1])) FROM events WHERE seq IN ({_TREASURED})
    ) AS stays FROM dated
)
SELECT seq, page_id, number, if(stays OR replaced_at >= $bodies, body_hash, NULL) AS body_hash,
    if(stays OR replaced_at >= $bodies, served_hash, NULL) AS served_hash
FROM pinned WHERE stays OR replaced_at >= $versions
"""
_KEPT_BODIES = """
CREATE TEMP TABLE kept_bodies AS
WITH wanted AS (
    SELECT seq, base_hash FROM log.bodies
    WHERE body_hash IN (SELECT unnest([body_hash, served_hash]) FROM kept_versions)
)
SELECT seq FROM wanted
UNION SELECT seq FROM log.bodies
WHERE base_hash IS NULL AND body_hash IN (SELECT base_hash FROM wanted)
"""
# The last visit that showed a version is where its last_seen_at comes from.
_LAST_SIGHTS = """
SELECT arg_max(v.seq, v.visited_at)
FROM log.visits AS v JOIN log.owners AS o ON o.logged_id = v.page_id
JOIN kept_versions AS k ON k.page_id = o.page_id AND k.number = v.version + o.version_shift
GROUP BY k.seq
"""


@dataclass(frozen=True, slots=True)
class Retention:
    """How long things are kept, in seconds; None is for ever. `sites` are deleted whole."""

    visits_s: float | None = None
    bodies_s: float | None = None
    versions_s: float | None = None
    sites: tuple[str, ...] = ()


def kept_rows(
    connection: Connection, retention: Retention, dropped: Dropped, now: float
) -> dict[str, str]:
    """A query for the rows kept, by table of `log`. They work only on this connection."""

    def cutoff(age_s: float | None) -> float:
        return float("-inf") if age_s is None else now - age_s

    sites = list(retention.sites)
    connection.execute("CREATE TEMP TABLE doomed_sites AS SELECT unnest(?::VARCHAR[])", [sites])
    connection.execute(_DOOMED_PAGES)
    cutoffs = {"bodies": cutoff(retention.bodies_s), "versions": cutoff(retention.versions_s)}
    connection.execute(_KEPT_VERSIONS, cutoffs)
    connection.execute(_KEPT_BODIES)

    kept = _KeptRows()
    kept.where("bodies", "seq IN (FROM kept_bodies)")
    kept.where("versions", "seq IN (SELECT seq FROM kept_versions)")
    with_body = "seq IN (SELECT seq FROM kept_versions WHERE body_hash IS NOT NULL)"
    kept.replace("versions", f"if({with_body}, body_hash, NULL) AS body_hash")
    if retention.versions_s is not None:
        _drop_old_changes(kept, cutoffs["versions"])
    if retention.visits_s is not None:
        # `status` needs the last finished run, however long ago that was.
        last_run = "SELECT max(started_at) FROM log.runs WHERE finished_at IS NOT NULL"
        _drop_old_visits(kept, min(cutoff(retention.visits_s), scalar(connection, last_run) or now))
    if retention.sites:
        _drop_sites(connection, kept, dropped)
    return kept.queries()


class _KeptRows:
    """Collects, by table, the conditions that a kept row meets and the columns changed in it."""

    def __init__(self) -> None:
        self._conditions: dict[str, list[str]] = {}
        self._replacements: dict[str, list[str]] = {}

    def where(self, table: str, condition: str) -> None:
        self._conditions.setdefault(table, []).append(f"({condition})")

    def replace(self, table: str, columns: str) -> None:
        self._replacements.setdefault(table, []).append(columns)

    def queries(self) -> dict[str, str]:
        replacing = {
            name: f"REPLACE ({', '.join(new)})" for name, new in self._replacements.items()
        }
        return {
            table: f"SELECT * {replacing.get(table, '')} FROM log.{table} "
            f"WHERE {' AND '.join(conditions)}"
            for table, conditions in self._conditions.items()
        }


def _latest(table: str, key: str, condition: str = "true") -> str:
    return f"seq IN (SELECT max(seq) FROM log.{table} WHERE {condition} GROUP BY {key})"


def _drop_old_changes(kept: _KeptRows, cutoff: float) -> None:
    kept.where("changes", f"detected_at >= {cutoff} OR seq IN ({_TREASURED})")
    standing = _latest("fields", "page_id, name", f"seen_at < {cutoff}")
    kept.where("fields", f"seen_at >= {cutoff} OR {standing}")


def _drop_old_visits(kept: _KeptRows, cutoff: float) -> None:
    kept.where("visits", f"visited_at >= {cutoff} OR seq IN ({_LAST_SIGHTS})")
    # Without the visit before it, a visit is no evidence of the rate.
    kept.replace("visits", f"if(visited_at >= {cutoff}, changed, NULL) AS changed")
    standing = _latest("lineups", "page_id", f"seen_at < {cutoff}")
    kept.where("lineups", f"seen_at >= {cutoff} OR {standing}")
    kept.where("runs", f"started_at >= {cutoff}")
    kept.where("measures", f"measured_at >= {cutoff}")
    kept.where("skipped", f"skipped_at >= {cutoff}")
    kept.where("notices", f"noticed_at >= {cutoff}")
    kept.where("pages", _latest("pages", "page_id"))
    kept.where("memos", _latest("memos", "topic, name"))
    kept.where("batches", "last_seq = (SELECT max(last_seq) FROM log.batches)")


def _drop_sites(connection: Connection, kept: _KeptRows, dropped: Dropped) -> None:
    doomed = "(FROM doomed_pages)"
    for table, columns in log_tables(connection).items():
        if "page_id" in columns:
            kept.where(table, f"page_id IS NULL OR page_id NOT IN {doomed}")
        elif "site" in columns:
            kept.where(table, "site IS NULL OR site NOT IN (FROM doomed_sites)")
    events = "SELECT seq FROM events WHERE site IN (FROM doomed_sites)"
    kept.where("marks", f"event_seq IS NULL OR event_seq NOT IN ({events})")
    kept.where("duplicates", f"other_id NOT IN {doomed}")
    # An alias goes with the last page that it led to.
    last_led = "SELECT url FROM log.aliases GROUP BY url HAVING arg_max(page_id, seq)"
    kept.where("aliases", f"url NOT IN ({last_led} IN {doomed})")

    rows = stream(connection, "SELECT topic, name, encode(value) FROM log.current_memos")
    memos = [[topic, name, value.decode()] for topic, name, value in dropped.remaining(rows)]
    connection.execute("CREATE TEMP TABLE kept_memos AS SELECT unnest(?::TEXT[][]) AS m", [memos])
    own = "FROM kept_memos WHERE m[1] = topic AND m[2] = name"
    kept.where("memos", f"{_latest('memos', 'topic, name')} AND EXISTS ({own})")
    kept.replace("memos", f"(SELECT m[3] {own}) AS value")

    # A page that has passed to another site has the dropped one's name in its older rows.
    for table in ("identities", "pages"):
        owner = f"SELECT o.site FROM log.owners AS o WHERE o.logged_id = {table}.page_id"
        kept.replace(table, f"if(site IN (FROM doomed_sites), ({owner}), site) AS site")
    # Another site's address that led to a deleted page is a page of its own again.
    kept.replace(
        "pages",
        f"if(alias_of IN {doomed}, NULL, alias_of) AS alias_of, "
        f"if(alias_of IN {doomed} AND version > 0, last_visit_at, next_visit_at) AS next_visit_at, "
        f"if(alias_of IN {doomed}, if(version > 0, 'live', 'pending'), status) AS status",
    )
