"""What an export may hold: the chosen sites and pages, less what pages asked to keep back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from recrawl.errors import UsageError
from recrawl.store.history import Connection, Row, scalar, stream
from recrawl.store.lookup import check_sites
from recrawl.store.views import public_views

_CHOSEN = """
CREATE TEMP TABLE chosen AS
SELECT DISTINCT page_id, site FROM log.owners
WHERE (len($1::VARCHAR[]) = 0 OR list_contains($1, site))
    AND (len($2::BIGINT[]) = 0 OR page_id IN (SELECT unnest($2)))
"""
_HOSTS = (
    "SELECT split_part(url, '/', 3) FROM log.owners WHERE page_id IN (SELECT page_id FROM chosen)"
)
# A paywalled version repeats the text of the last whole one, and so inherits what that one asked.
_WITHHELD = """
CREATE TEMP TABLE withheld AS
SELECT page_id, version, true AS is_stored FROM (
    SELECT o.page_id, v.version + o.version_shift AS version,
        v.noindex OR v.noarchive AS asked,
        last_value(CASE WHEN NOT v.paywalled THEN asked END IGNORE NULLS) OVER (
            PARTITION BY o.page_id ORDER BY v.version + o.version_shift
        ) AS text_asked
    FROM log.versions AS v JOIN log.owners AS o ON o.logged_id = v.page_id
    WHERE o.page_id IN (SELECT page_id FROM chosen)
)
WHERE (asked OR text_asked) AND NOT ?
"""
# What a pruned version asked is no longer known: it is taken to be what its page asks.
_PRUNED = """
INSERT INTO withheld
SELECT page_id, unnest(range(1, max(version))), false FROM withheld GROUP BY page_id
EXCEPT SELECT page_id, version, false FROM versions
"""
_VERSION = "(page_id, version) IN (SELECT (page_id, version) FROM withheld)"
_BEFORE = "(page_id, version - 1) IN (SELECT (page_id, version) FROM withheld)"
_PAGE = "page_id IN (SELECT page_id FROM withheld)"
# By view: the columns that hold a page's words, and the rows in which they are blanked.
CONTENT = {
    "pages": (
        ("title", "section"),
        "(page_id, versions) IN (SELECT (page_id, version) FROM withheld)",
    ),
    "versions": (("title", "text", "author", "description", "section", "picture"), _VERSION),
    "changes": (
        ("old_title", "new_title", "removed_text", "added_text", "details"),
        f"{_VERSION} OR ((words_changed IS NOT NULL OR kind = 'details') AND {_BEFORE})",
    ),
    "edits": (("removed", "added", "sentence"), f"part <> 'robots' AND ({_VERSION} OR {_BEFORE})"),
    "fields": (("value",), _VERSION),
    "links": (("anchor",), _PAGE),
    "placements": (("headline",), _PAGE),
    "hubs": (("title",), _PAGE),
}

_MAX_SEQ = 2**63 - 1
_NEW_VERSIONS = "SELECT (page_id, version) FROM log.owned_versions WHERE seq > {0}"
_NEW_ROWS = (
    "SELECT (o.page_id, to_timestamp(r.{time})) FROM log.{table} AS r "
    "JOIN log.owners AS o ON o.logged_id = r.page_id WHERE r.seq > {{0}}"
)
# By view, if it has no `seq` of its own: the rows that have come or changed since the one in {0}.
_SINCE = {
    "versions": f"(page_id, version) IN ({_NEW_VERSIONS})",
    "visits": f"(page_id, visited_at) IN ({_NEW_ROWS.format(table='visits', time='visited_at')})",
    "fields": f"(page_id, first_seen_at) IN ({_NEW_ROWS.format(table='fields', time='seen_at')})",
    "pages": "page_id IN (SELECT page_id FROM log.pages WHERE seq > {0})",
}


@dataclass(frozen=True, slots=True)
class Selection:
    """What one export may hold. Its connection has the tables `chosen` and `withheld`."""

    connection: Connection
    is_partial: bool
    is_by_page: bool = False
    after: int | None = None  # only what has come since this `seq`

    def query(self, view: str) -> str:
        """SQL for the view as it may leave."""
        blanked = ""
        if view in CONTENT:
            columns, condition = CONTENT[view]
            cases = (
                f"CASE WHEN {condition} THEN NULL ELSE {name} END AS {name}" for name in columns
            )
            blanked = f"REPLACE ({', '.join(cases)})"
        conditions = filter(None, (self._is_chosen(view), self.is_new(view)))
        return f'SELECT * {blanked} FROM "{view}" WHERE {" AND ".join(conditions)}'

    def is_new(self, view: str) -> str:
        """SQL for whether a row of the view is past the cursor."""
        return "true" if self.after is None else _SINCE.get(view, "seq > {0}").format(self.after)

    def rows(self, sql: str) -> Iterator[Row]:
        return stream(self.connection, sql)

    def withheld(self) -> tuple[int, int]:
        """How many versions, and of how many pages."""
        counts = "count(*) FILTER (is_stored), count(DISTINCT page_id)"
        (found,) = self.rows(f"SELECT {counts} FROM withheld WHERE {self.is_new('versions')}")
        return found[0], found[1]

    def last_seq(self) -> int:
        """The cursor for the next export: nothing that this one could hold has a higher `seq`."""
        tables = ("versions", "changes", "visits", "fields", "pages")
        highest = ", ".join(f"(SELECT max(seq) FROM log.{table})" for table in tables)
        return int(scalar(self.connection, f"SELECT greatest({self.after or 0}, {highest})"))

    def _is_chosen(self, view: str) -> str:
        if self.is_by_page:
            return "page_id IN (SELECT page_id FROM chosen)"
        if self.is_partial and "site" in _COLUMNS[view]:
            return "site IN (SELECT site FROM chosen)"
        return f"host IN ({_HOSTS})" if self.is_partial and view == "hosts" else ""


_COLUMNS = {view.name: dict(view.columns) for view in public_views()}


def views_for(*, by_page: bool, by_cursor: bool) -> list[str]:
    """The views that can be narrowed in these ways."""
    return [
        view
        for view, columns in _COLUMNS.items()
        if "page_id" in columns or not by_page
        if "seq" in columns or view in _SINCE or not by_cursor
    ]


def check_cursor(after: object) -> None:
    if isinstance(after, bool) or not isinstance(after, int) or not 0 <= after <= _MAX_SEQ:
        raise UsageError(f"{after!r} is not a cursor: give the seq of an event, or 0 for all")


def select(
    connection: Connection,
    sites: Sequence[str],
    include_noarchive: bool,
    page_ids: Sequence[int] = (),
    after: int | None = None,
) -> Selection:
    check_sites(connection, sites)
    connection.execute(_CHOSEN, [list(sites), list(page_ids)])
    connection.execute(_WITHHELD, [include_noarchive])
    connection.execute(_PRUNED)
    return Selection(connection, bool(sites), bool(page_ids), after)
