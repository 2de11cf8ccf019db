"""A user's SQL writes nothing and changes nothing for other readers, whatever the statement."""

import re

import duckdb
import pytest

import recrawl
from recrawl.errors import UsageError
from recrawl.store.reader import reading
from tests.support.command import recrawl as command
from tests.support.templates import empty_folder

LOG = "enable_logging(storage = 'file', storage_path = 'out')"
SETTINGS = "SELECT name, value FROM duckdb_settings()"
WRITING = [
    "COPY (SELECT 1) TO 'out'",
    "EXPLAIN ANALYZE COPY (SELECT 1) TO 'data/state.sqlite'",
    "/* a */ explain -- b\n (analyze, format json) copy pages to 'out'",
    "EXPLAIN\u00a0ANALYZE\u00a0COPY\u00a0pages TO 'out'",
    "EXPLAIN ANALYZE CREATE TABLE memory.t AS SELECT 1",
    "EXPLAIN ANALYZE SET threads = 7",
    "EXPLAIN ANALYZE COPY (PIVOT 'mine.csv' ON a) TO 'out'",
    "COPY (PIVOT 'mine.csv' ON a) TO 'out'",
    "/* /* */ select */ COPY (PIVOT 'mine.csv' ON a) TO 'out'",
    "CREATE TABLE memory.t AS PIVOT 'mine.csv' ON a",
    "/* /* */ select */ CREATE TABLE memory.t AS PIVOT 'mine.csv' ON a",
    "/* /* */ explain select 1 -- */ COPY (SELECT 1) TO 'out'",
    "/* /* */ explain select 1 -- */ EXPLAIN ANALYZE COPY (SELECT 1) TO 'out'",
    "PIVOT 'mine.csv' ON a; SET threads = 7",
    "PIVOT (FROM enable_logging()) ON a",
    "WITH x AS (COPY pages TO 'out') FROM x",
    "WITH x AS (COPY (SELECT 'copy') TO 'out') PIVOT 'mine.csv' ON a",
    "WITH x AS (DELETE FROM log.visits RETURNING *) FROM x",
    f"CALL {LOG}",
    f"FROM {LOG}",
    "FROM system.main.\"Enable_Logging\" /* /* */ */ (storage = 'file', storage_path = 'out')",
    "CALL enable_profiling(save_location = 'out.json', format = 'json'); SELECT 1",
    "CALL force_checkpoint()",
    "SELECT write_log('x')",
    f"FROM query($${'FROM ' + LOG}$$)",
    "FROM query('FROM enable_' || 'logging()')",
    "FROM query /* /* */ */ ('FROM enable_logging()')",
    "FROM query('FROM query(''FROM enable_logging()'')')",
    "FROM json_execute_serialized_sql(json_serialize_sql('FROM enable_logging()'))",
    "PRAGMA json_execute_serialized_sql(json_serialize_sql('FROM enable_logging()'))",
    "PRAGMA profiling_output = 'out.json'",
    "PRAGMA disable_optimizer",
    "PRAGMA import_database('.')",
    "PRAGMA copy_database('history', 'memory')",
    "SET log_query_path = 'out'",
    "ATTACH 'out'",
    "DETACH history",
    "USE memory",
    "EXPORT DATABASE 'out'",
    "INSTALL 'mine.csv'",
    "CREATE PERSISTENT SECRET (TYPE http)",
    "PREPARE p AS COPY pages TO 'out'; EXECUTE p",
    "SELECT 1; COPY pages TO 'out'; SELECT 2",
]
READING = [
    "FROM 'mine.csv'",
    "FROM read_text('mine.csv')",
    "PIVOT 'mine.csv' ON a USING sum(b)",
    "WITH t AS (FROM 'mine.csv') PIVOT t ON a USING sum(b) ORDER BY ALL",
    "/* /* a */ b */ SELECT 1",
    "PIVOT 'mine.csv' ON a;\n",
    "UNPIVOT 'mine.csv' ON b",
    "DESCRIBE pages",
    "SUMMARIZE 'mine.csv'",
    "SHOW TABLES",
    "EXPLAIN FROM pages",
    "EXPLAIN (SELECT 1)",
    "EXPLAIN ANALYZE PIVOT 'mine.csv' ON a",
    "EXPLAIN (ANALYZE, FORMAT json) FROM pages",
    "PRAGMA table_info('pages')",
    "PRAGMA disable_progress_bar; PRAGMA database_size",
    "CALL pragma_version()",
    "SELECT 1; -- copy\n SELECT 2;",
    "SELECT count(copy), 1 AS update, 2 AS query -- of checkpoint()\n FROM (SELECT 1 AS copy)",
    "SELECT 'COPY x TO y; a checkpoint (north), query(1)' AS \"copy that\", current_query()",
    "FROM query('SELECT ' || upper('1'))",
    "FROM query_table('mine.csv')",
    "FROM json_execute_serialized_sql(json_serialize_sql('SELECT 1'))",
]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    empty_folder(tmp_path / "data")
    (tmp_path / "mine.csv").write_text("a,b\nx,1\ny,2\n")
    (tmp_path / "schema.sql").write_text("CREATE TABLE memory.t (a INT);")  # an export to import
    (tmp_path / "load.sql").touch()
    return tmp_path


def files(folder):
    return {f: f.read_bytes() for f in folder.rglob("*") if f.is_file() and f.suffix != ".lock"}


def test_no_statement_writes_a_file_or_reaches_another_reader(here):
    before = files(here)
    with reading("data") as other:
        settings = other.execute(SETTINGS).fetchall()
        for sql in WRITING:
            # The second is how DuckDB 1 itself refuses a statement inside a WITH.
            with pytest.raises(UsageError, match=r"is refused|A CTE needs a SELECT"):
                print(sql, recrawl.query("data", sql))
        assert other.execute(SETTINGS).fetchall() == settings
    assert files(here) == before


def test_whatever_only_reads_is_answered(here):
    with reading("data") as other:
        settings = other.execute(SETTINGS).fetchall()
        for sql in READING:
            assert recrawl.query("data", sql).rows, sql
        assert other.execute(SETTINGS).fetchall() == settings


def test_sql_in_a_parameter_is_checked_too(here):
    assert recrawl.query("data", "FROM query(?)", ["SELECT 7"]).rows == [(7,)]
    for ask in (recrawl.query, recrawl.dataframe):
        with pytest.raises(UsageError, match="enable_logging"):
            ask("data", "FROM query(?)", [f"FROM {LOG}"])


def test_the_command_refuses_with_exit_2(here):
    done = command("sql", "--data", "data", "EXPLAIN ANALYZE COPY (SELECT 1) TO 'out'")
    assert (done.returncode, (here / "out").exists()) == (2, False)


def test_every_table_function_of_duckdb_is_known_to_read_or_is_refused(here):
    reads = (
        r"(duckdb|pragma|parquet|read|test)_\w+|generate_series|glob|icu_calendar_names|json_each"
        r"|json_tree|pg_timezone_names|query_table|range|repeat(_row)?|sniff_csv|summary|unnest"
        r"|which_secret"
    )
    listing = "SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_type = 'table'"
    with duckdb.connect() as connection:
        names = [name for (name,) in connection.execute(listing).fetchall()]
    for name in (name for name in names if not re.fullmatch(reads, name)):
        with pytest.raises(UsageError, match="is refused"):
            recrawl.query("data", f"FROM {name}('FROM enable_logging()')")
