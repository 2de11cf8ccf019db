"""Refusing a user's SQL if it would write a file, or change the engine that all readers share.

The history is attached read-only, but DuckDB has no such mode for other files, and a statement's
type does not say what is nested in it. To learn whether a word is code, and not part of a string or
a comment, it is altered, and DuckDB's own parser is asked whether the statement still parses.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

import duckdb

from recrawl.errors import UsageError
from recrawl.store.history import Connection, scalar

_FLAGS = re.IGNORECASE | re.ASCII | re.DOTALL
# Spaces of any script, and comments. One that holds another is no gap: its end would be mistaken.
_GAP = r"(?:[^!-~]|--[^\n\r]*|/\*(?:(?!/\*).)*?\*/)*+"
_FIRST_WORD = re.compile(rf"{_GAP}(\w+|\()", _FLAGS)
_EXPLAIN = re.compile(
    rf"{_GAP}explain{_GAP}(?:analy[sz]e\b{_GAP})?(?:\({_GAP}(?:analy[sz]e|format)\b[^()]*\))?",
    _FLAGS,
)
_PRAGMA = re.compile(rf'{_GAP}pragma{_GAP}"?(\w+)', _FLAGS)
_PARAMETER = re.compile(r"\s*\(\s*(?:\?\d*|\$\w+)\s*\)")

# Any statement that holds a PIVOT has the type MULTI, so its first word has to tell.
_QUERY_WORDS = {
    *("select", "from", "with", "values", "table", "(", "describe", "desc", "show", "summarize"),
    *("pivot", "pivot_wider", "unpivot", "pivot_longer", "call"),
}
_READING_PRAGMAS = re.compile(
    r"show\w*|\w+_info|database_(?:list|size)|collations|functions|platform|user_agent|version"
    r"|extension_versions|(?:en|dis)able_(?:profil(?:e|ing)|(?:print_)?progress_bar)",
    _FLAGS,
)
# These can begin a statement inside a WITH. They are also good names for columns.
_WRITING_VERB = re.compile(r"\b(?:copy|insert|update|delete|merge|truncate)\b", _FLAGS)
_CALLED = r'"?(?=[^!-~]*+(?:\(|--|/\*))'
_ACTING_FUNCTION = re.compile(
    r"\b((?:enable|disable|truncate)_\w+|(?:force_)?checkpoint|write_log|nextval|setval"
    r"|[a-z]+_external_resource(?:_type)?|\w+_grammar_extension"
    r"|(?:\w+_)?arrow_scan\w*|pandas_scan|python_map_function|seq_scan"  # these take raw pointers
    # Those of extensions, which DuckDB loads by itself if they are installed.
    rf"|\w+_(?:attach|execute|query)|dbgen|dsdgen|start_ui\w*|ducklake_\w+){_CALLED}",
    _FLAGS,
)
_RUNS_ITS_ARGUMENT = re.compile(rf"\b(query|json_execute_serialized_sql){_CALLED}", _FLAGS)


def check(connection: Connection, sql: str, parameters: Iterable[object] = ()) -> None:
    """Raise UsageError unless every statement in `sql` only reads."""
    statements = _statements(connection, sql)
    if not statements:
        raise UsageError("the query is empty")
    values = list(parameters.values() if isinstance(parameters, Mapping) else parameters)
    for text, kind in statements:
        first = found[1].lower() if (found := _FIRST_WORD.match(text)) else ""
        if explain := _EXPLAIN.match(text):  # which, with ANALYZE, runs the statement
            check(connection, text[explain.end() :], values)
        elif kind in ("SELECT", "CALL") or (kind == "MULTI" and first in _QUERY_WORDS):
            _check_parts(connection, text, values)
        elif kind == "PRAGMA" and (pragma := _PRAGMA.match(text)):
            if not _READING_PRAGMAS.fullmatch(pragma[1]):
                raise _refusal(f"PRAGMA {pragma[1]}")
            _check_parts(connection, text, values)
        else:
            raise _refusal(first.upper() if kind == "MULTI" else kind)


def _statements(connection: Connection, sql: str) -> list[tuple[str, str]]:
    """The text and the type of each statement.

    DuckDB 1 makes several of a query with a PIVOT, and keeps the text of none. What can stand in
    brackets is one all the same.
    """
    found = connection.extract_statements(sql)
    query = sql[explain.end() :] if (explain := _EXPLAIN.match(sql)) else sql
    if len(found) > 1 and _parses(connection, f"FROM ({query.rstrip().rstrip(';')}\n)"):
        return [(sql, "MULTI")]
    return [(each.query, each.type.name) for each in found]


def _check_parts(connection: Connection, text: str, values: list[object]) -> None:
    """Check the statements and the calls that are nested in a query."""

    def breaks(word: re.Match[str], added: str) -> bool:
        return not _parses(connection, text[: word.end()] + added + text[word.end() :])

    for verb in _WRITING_VERB.finditer(text):
        if breaks(verb, "_"):  # a name would still be a name
            raise _refusal(verb[0].upper())
    for call in _ACTING_FUNCTION.finditer(text):
        if call[1].lower() != "current_query" and breaks(call, "]"):
            raise _refusal(f"{call[1]}()")
    for call in _RUNS_ITS_ARGUMENT.finditer(text):
        for inner in _queries_given(connection, call, values) if breaks(call, "]") else ():
            check(connection, inner)


def _queries_given(connection: Connection, call: re.Match[str], values: list[object]) -> list[str]:
    """The SQL that a call of `query` would run."""
    rest = call.string[call.end() :]
    candidates = (rest[: bracket.end()] for bracket in re.finditer(r"\)", rest))
    argument = next((each for each in candidates if _parses(connection, f"CALL f{each}")), None)
    if argument is None:
        return []  # it is a name, and a comment follows
    is_plain = call[1].lower() == "query"
    if is_plain and _PARAMETER.fullmatch(argument):
        return [each for each in values if isinstance(each, str) and _parses(connection, each)]
    with suppress(duckdb.Error):
        question = f"SELECT {'' if is_plain else 'json_deserialize_sql'}{argument}"
        check(connection, question)
        return [str(scalar(connection, question))]
    raise _refusal(f"{call[1]}() of anything but a constant text")


def _parses(connection: Connection, sql: str) -> bool:
    with suppress(duckdb.Error):
        return bool(connection.extract_statements(sql))
    return False


def _refusal(what: str) -> UsageError:
    return UsageError(f"the history is read-only, and a query writes nothing: {what} is refused")
