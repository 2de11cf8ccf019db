"""The queries of docs/sql.md on ten million visits.

The history is the demo's fortnight, repeated on 200 sites at once and for as many fortnights as it
takes, each time with new pages. Raw bodies, which no query reads, are not copied.
"""

import re
import statistics
import sys
import time
from pathlib import Path
from string import Template

from benchmarks.speed.races import Bench, Figures
from recrawl import urls
from recrawl.demo.fortnight import DAYS, run_demo
from recrawl.durations import DAY_S
from recrawl.store import history
from recrawl.store.history import Connection, scalar
from recrawl.store.layout import Layout
from recrawl.store.reader import query
from recrawl.store.views import literal

_PAGE = Path(__file__).resolve().parents[2] / "docs" / "sql.md"
_SITES = 200
_OF_SITES = (
    *("identities", "pages", "visits", "versions", "changes"),
    *("aliases", "links", "lineups", "duplicates", "measures"),
)
# By a column's name, what it holds in the copy for site number `n` and fortnight number `f`.
_ADDRESS = "replace({0}, $demo, 'site' || n || '.example/' || $f)"
_COPIES = {
    "seq": f"($f * 100000 + seq) * {_SITES} + n",
    "run_id": "$f * 1000 + run_id",
    "page_id|other_id|alias_of|merged_into": f"($f * 100 + {{0}}) * {_SITES} + n",
    r"\w+_at|not_before|missing_since": "{0} - $ago_s",
    "site": "'site' || n || '.example'",
    "urls?|found_on|listed_in|canonical_url|redirected_to": _ADDRESS,
}


def cookbook(bench: Bench) -> Figures:
    run_demo(bench.folder / "demo", None)
    visits = enlarge(bench.folder / "demo", data := bench.folder / "data", 10_000_000 * bench.scale)
    medians_s = []
    for title, sql in re.findall(r"### (.+)\n\n```sql\n((?s:.+?))```", _PAGE.read_text("utf-8")):
        medians_s.append(statistics.median(_wall_s(data, sql) for _ in range(bench.repeats)))
        print(f"{medians_s[-1]:6.2f} s  {title}", file=sys.stderr)
    return {
        "cookbook_median_s": statistics.median(medians_s),
        "cookbook_slowest_s": max(medians_s),
        "cookbook_visits": visits,
    }


def enlarge(demo: Path, data: Path, visits: float) -> int:
    """Write a history of about that many visits to `data`, and return how many it has."""
    data.mkdir()
    history.create(Layout(data).history)
    with history.writing(Layout(data).history) as connection:
        connection.execute(f"RESET threads; ATTACH {literal(Layout(demo).history)} AS demo")
        each = scalar(connection, "SELECT count(*) FROM demo.log.visits") * _SITES
        fortnights = max(1, round(visits / each))
        for table in (*_OF_SITES, "runs"):
            _repeat(connection, table, fortnights)
        for table in ("bodies", "memos"):
            connection.execute(f"INSERT INTO log.{table} FROM demo.log.{table}")
    return int(each * fortnights)


def _repeat(connection: Connection, table: str, fortnights: int) -> None:
    columns = ", ".join(
        next((copy for names, copy in _COPIES.items() if re.fullmatch(names, name)), "{0}").format(
            f't."{name}"'
        )
        for name in connection.table(f"log.{table}").columns
    )
    host = urls.host_of(scalar(connection, "SELECT any_value(url) FROM demo.log.identities"))
    for number in range(fortnights):
        ago_s = (fortnights - 1 - number) * DAYS * DAY_S
        sql = Template(columns).substitute(demo=literal(host), f=number, ago_s=ago_s)
        connection.execute(
            f"INSERT INTO log.{table} SELECT {sql} FROM demo.log.{table} AS t, "
            f"range({_SITES if table in _OF_SITES else 1}) AS sites(n) ORDER BY 1"
        )


def _wall_s(data: Path, sql: str) -> float:
    began = time.perf_counter()
    query(data, sql)
    return time.perf_counter() - began
