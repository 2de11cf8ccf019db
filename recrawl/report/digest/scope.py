"""The part of the history that one digest covers, as SQL that its queries share."""

import math
from dataclasses import dataclass, field

from recrawl.report.digest.marks import Mark
from recrawl.store.history import Connection, scalar
from recrawl.store.lookup import check_sites

_HELPERS = """
CREATE OR REPLACE TEMP MACRO wanted(site) AS
    len(getvariable('sites')) = 0 OR list_contains(getvariable('sites'), site);
CREATE OR REPLACE TEMP MACRO covered(seq, moment) AS
    seq > getvariable('seq') AND moment >= getvariable('since') AND moment < getvariable('until');
CREATE OR REPLACE TEMP TABLE subjects AS
    SELECT o.logged_id, o.page_id, o.url, o.site, p.kind, p.status, p.seed, p.backlog
    FROM log.owners AS o JOIN log.current_pages AS p USING (page_id) WHERE wanted(o.site);
"""
_TABLES = ("changes", "versions", "visits", "notices", "runs")


@dataclass(frozen=True, slots=True)
class Scope:
    after: Mark = field(default_factory=Mark)
    since: float | None = None
    until: float | None = None
    sites: tuple[str, ...] = ()  # all of them, if empty


def install(connection: Connection, scope: Scope) -> None:
    """Define `wanted(site)`, `covered(seq, moment)` and the table `subjects` on this connection."""
    check_sites(connection, scope.sites)
    for name, kind, value in (
        ("seq", "BIGINT", scope.after.seq),
        ("since", "DOUBLE", -math.inf if scope.since is None else scope.since),
        ("until", "DOUBLE", math.inf if scope.until is None else scope.until),
        ("sites", "VARCHAR[]", list(scope.sites)),
    ):
        connection.execute(f'SET VARIABLE "{name}" = ?::{kind}', [value])
    connection.execute(_HELPERS)


def last_seq(connection: Connection) -> int:
    """Rows are committed in order, so whatever comes later has a higher one."""
    highest = ", ".join(f"(SELECT max(seq) FROM log.{table})" for table in _TABLES)
    return int(scalar(connection, f"SELECT greatest(0, {highest})"))
