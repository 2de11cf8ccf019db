"""The public views and their comments, read from sql/views.sql."""

import re
from dataclasses import dataclass
from functools import cache

import duckdb
import xxhash

from recrawl.store.layout import script

# Columns that mean the same wherever views.sql does not say otherwise.
_COMMON = {
    "page_id": "Stable identity of the page; it survives moves.",
    "url": "The page's current address.",
    "site": "The site's name in the schedule.",
    "run_id": "The run; see runs.",
}
_VIEW = re.compile(r"^CREATE OR REPLACE VIEW (\w+) AS  -- (.+)\n((?:.+\n)+)", re.MULTILINE)
_MACRO = re.compile(
    r"^CREATE OR REPLACE MACRO (\w+\(.*\)) AS TABLE  -- (.+)\n((?:.+\n)+)", re.MULTILINE
)
_COLUMN = re.compile(r"(\w+),?(?:  -- (.+))?$")


@dataclass(frozen=True, slots=True)
class View:
    name: str
    comment: str
    columns: tuple[tuple[str, str], ...]  # (name, comment)


@cache
def public_views() -> tuple[View, ...]:
    return _described(_VIEW)


def public_macros() -> tuple[View, ...]:
    """The table macros. Each is named with its parameters."""
    return _described(_MACRO)


def _described(definition: re.Pattern[str]) -> tuple[View, ...]:
    views = []
    for name, comment, body in definition.findall(script("views")):
        selected = body.partition("\nFROM ")[0].splitlines()
        found = (_COLUMN.search(line) for line in selected)
        columns = tuple(
            (column[1], column[2] or _COMMON[column[1]])
            for column in found
            if column and (column[2] or column[1] in _COMMON)
        )
        views.append(View(name, comment, columns))
    return tuple(views)


def digest() -> str:
    """A hash of views.sql, which tells whether a history has our views."""
    return xxhash.xxh3_64_hexdigest(script("views").encode())


def install(connection: duckdb.DuckDBPyConnection) -> None:
    """Create the views in the current database, over its schema `log`."""
    statements = [script("views")]
    for view in public_views():
        statements.append(f"COMMENT ON VIEW {view.name} IS {literal(view.comment)};")
        statements += [
            f'COMMENT ON COLUMN {view.name}."{column}" IS {literal(comment)};'
            for column, comment in view.columns
        ]
    for macro in public_macros():
        name = macro.name.partition("(")[0]
        statements.append(f"COMMENT ON MACRO TABLE {name} IS {literal(macro.comment)};")
    connection.execute("\n".join(statements))


def literal(text: object) -> str:
    """Quote a string for a statement that takes no parameters. Never use it on fetched text."""
    return "'" + str(text).replace("'", "''") + "'"
