"""Which rows of the history a retention keeps, as one query for each table that loses any."""

from dataclasses import dataclass

from recrawl.store.history import Connection, scalar
from recrawl.store.lookup import check_sites

_OF_SITES = ("skipped", "notices", "measures")
_OF_PAGES = ("identities", "pages", "visits", "versions", "changes", "links", "fields", "snapshots")

_DOOMED_PAGES = """
CREATE TEMP TABLE doomed_pages AS
SELECT logged_id AS page_id FROM log.owners WHERE site IN (FROM doomed_sites)
"""
# A version ages from the moment that a later one replaced it, so what a page said at any time
# within the retention stays known. A paywalled version is only a headline and replaces nothing:
# the full one before it is what the next fetch is compared with.
_KEPT_VERSIONS = """
CREATE TEMP TABLE kept_versions AS
WITH dated AS (
    SELECT v.seq, v.body_hash, o.page_id, v.version + o.version_shift AS number,
        min(v.first_seen_at) FILTER (NOT v.paywalled) OVER (
            PARTITION BY o.page_id ORDER BY v.version + o.version_shift
            ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING
        ) AS replaced_at
    FROM log.versions AS v JOIN log.owners AS o ON o.logged_id = v.page_id
    WHERE v.page_id NOT IN (FROM doomed_pages)
), pinned AS (
    SELECT *, replaced_at IS NULL OR (page_id, number) IN (
        SELECT (page_id, version) FROM snapshots
    ) AS stays FROM dated
)
SELECT seq, page_id, number, if(stays OR replaced_at >= $bodies, body_hash, NULL) AS body_hash
FROM pinned WHERE stays OR replaced_at >= $versions
"""
_KEPT_BODIES = """
CREATE TEMP TABLE kept_bodies AS
WITH wanted AS (
    SELECT seq, base_hash FROM log.bodies WHERE body_hash IN (SELECT body_hash FROM kept_versions)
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


def kept_rows(connection: Connection, retention: Retention, now: float) -> dict[str, str]:
    """By table of the schema `log`. The queries rely on temporary tables of this connection."""

    def cutoff(age_s: float | None) -> float:
        return float("-inf") if age_s is None else now - age_s

    check_sites(connection, retention.sites)
    sites = list(retention.sites)
    connection.execute("CREATE TEMP TABLE doomed_sites AS SELECT unnest(?::VARCHAR[])", [sites])
    connection.execute(_DOOMED_PAGES)
    cutoffs = {"bodies": cutoff(retention.bodies_s), "versions": cutoff(retention.versions_s)}
    connection.execute(_KEPT_VERSIONS, cutoffs)
    connection.execute(_KEPT_BODIES)

    kept = _Selection()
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
        _drop_sites(kept)
    return kept.queries()


class _Selection:
    def __init__(self) -> None:
        self._conditions: dict[str, list[str]] = {}
        self._replacements: dict[str, str] = {}

    def where(self, table: str, condition: str) -> None:
        self._conditions.setdefault(table, []).append(f"({condition})")

    def replace(self, table: str, columns: str) -> None:
        self._replacements[table] = f"REPLACE ({columns})"

    def queries(self) -> dict[str, str]:
        return {
            table: f"SELECT * {self._replacements.get(table, '')} FROM log.{table} "
            f"WHERE {' AND '.join(conditions)}"
            for table, conditions in self._conditions.items()
        }


def _latest(table: str, key: str, condition: str = "true") -> str:
    return f"seq IN (SELECT max(seq) FROM log.{table} WHERE {condition} GROUP BY {key})"


def _drop_old_changes(kept: _Selection, cutoff: float) -> None:
    kept.where("changes", f"detected_at >= {cutoff}")
    standing = _latest("fields", "page_id, name", f"seen_at < {cutoff}")
    kept.where("fields", f"seen_at >= {cutoff} OR {standing}")


def _drop_old_visits(kept: _Selection, cutoff: float) -> None:
    kept.where("visits", f"visited_at >= {cutoff} OR seq IN ({_LAST_SIGHTS})")
    # Without the visit before it, a visit is no evidence of the rate.
    kept.replace("visits", f"if(visited_at >= {cutoff}, changed, NULL) AS changed")
    kept.where("runs", f"started_at >= {cutoff}")
    kept.where("measures", f"measured_at >= {cutoff}")
    kept.where("skipped", f"skipped_at >= {cutoff}")
    kept.where("notices", f"noticed_at >= {cutoff}")
    kept.where("pages", _latest("pages", "page_id"))
    kept.where("memos", _latest("memos", "topic, name"))
    kept.where("batches", "last_seq = (SELECT max(last_seq) FROM log.batches)")


def _drop_sites(kept: _Selection) -> None:
    doomed = "(FROM doomed_pages)"
    for table in _OF_PAGES:
        kept.where(table, f"page_id NOT IN {doomed}")
    for table in _OF_SITES:
        kept.where(table, "site NOT IN (FROM doomed_sites)")
    kept.where("duplicates", f"page_id NOT IN {doomed} AND other_id NOT IN {doomed}")
    kept.where(
        "aliases",
        f"(page_id IS NULL OR page_id NOT IN {doomed}) "
        f"AND url NOT IN (SELECT url FROM log.current_aliases WHERE page_id IN {doomed})",
    )
    # Without the memo of the schedule, the next run adds the seeds of a site that is still in it.
    kept.where(
        "memos",
        "topic <> 'schedule' AND NOT (topic IN ('site', 'budget') AND name IN (FROM doomed_sites))",
    )
    # Another site's address that led to a deleted page is a page of its own again.
    kept.replace(
        "pages",
        f"if(alias_of IN {doomed}, NULL, alias_of) AS alias_of, "
        f"if(alias_of IN {doomed} AND version > 0, last_visit_at, next_visit_at) AS next_visit_at, "
        f"if(alias_of IN {doomed}, if(version > 0, 'live', 'pending'), status) AS status",
    )
