"""What an export may hold: the chosen sites, less the content that pages asked to keep back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from recrawl.store.history import Connection, Row, scalar, stream
from recrawl.store.lookup import check_sites
from recrawl.store.views import public_views

_CHOSEN = """
CREATE TEMP TABLE chosen AS
SELECT DISTINCT site FROM log.owners WHERE len($1::VARCHAR[]) = 0 OR list_contains($1, site)
"""
_HOSTS = "SELECT split_part(url, '/', 3) FROM log.owners WHERE site IN (FROM chosen)"
# A paywalled version repeats the text of the last whole one, and so inherits what that one asked.
_WITHHELD = """
CREATE TEMP TABLE withheld AS
SELECT page_id, version, true AS is_stored FROM (
    SELECT o.page_id, o.site, v.version + o.version_shift AS version,
        v.noindex OR v.noarchive AS asked,
        last_value(CASE WHEN NOT v.paywalled THEN asked END IGNORE NULLS) OVER (
            PARTITION BY o.page_id ORDER BY v.version + o.version_shift
        ) AS text_asked
    FROM log.versions AS v JOIN log.owners AS o ON o.logged_id = v.page_id
)
WHERE (asked OR text_asked) AND site IN (FROM chosen) AND NOT ?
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
    "pages": (("title",), "(page_id, versions) IN (SELECT (page_id, version) FROM withheld)"),
    "versions": (("title", "text", "author"), _VERSION),
    "changes": (
        ("old_title", "new_title", "removed_text", "added_text"),
        f"{_VERSION} OR (words_changed IS NOT NULL AND {_BEFORE})",
    ),
    "fields": (("value",), _VERSION),
    "links": (("anchor",), _PAGE),
    "hubs": (("title",), _PAGE),
}


@dataclass(frozen=True, slots=True)
class Selection:
    """What one export may hold. Its connection has the tables `chosen` and `withheld`."""

    connection: Connection
    is_partial: bool

    def query(self, view: str) -> str:
        """SQL for the view as it may leave."""
        blanked, kept = "", ""
        if view in CONTENT:
            columns, condition = CONTENT[view]
            cases = (
                f"CASE WHEN {condition} THEN NULL ELSE {name} END AS {name}" for name in columns
            )
            blanked = f"REPLACE ({', '.join(cases)})"
        if self.is_partial and "site" in dict(_COLUMNS[view]):
            kept = "WHERE site IN (FROM chosen)"
        elif self.is_partial and view == "hosts":
            kept = f"WHERE host IN ({_HOSTS})"
        return f'SELECT * {blanked} FROM "{view}" {kept}'

    def rows(self, sql: str) -> Iterator[Row]:
        return stream(self.connection, sql)

    def withheld(self) -> tuple[int, int]:
        """How many versions, and of how many pages."""
        return (
            scalar(self.connection, "SELECT count(*) FROM withheld WHERE is_stored"),
            scalar(self.connection, "SELECT count(DISTINCT page_id) FROM withheld"),
        )


_COLUMNS = {view.name: view.columns for view in public_views()}


def select(connection: Connection, sites: Sequence[str], include_noarchive: bool) -> Selection:
    check_sites(connection, sites)
    connection.execute(_CHOSEN, [list(sites)])
    connection.execute(_WITHHELD, [include_noarchive])
    connection.execute(_PRUNED)
    return Selection(connection, bool(sites))
