"""Runs the SQL of docs/sql.md. As a script, it rewrites that page's reference from views.sql."""

import re
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import duckdb
import pytest

from recrawl.store.reader import query
from recrawl.store.views import public_macros, public_views
from tests.support import pages
from tests.support.web import Reply

PAGE = Path(__file__).parents[1] / "docs" / "sql.md"
PROSE, MARK, REFERENCE = re.split(r"(<!-- From here on.*\n)", PAGE.read_text(encoding="utf-8"))
RECIPES = dict(re.findall(r"### (.+)\n\n```sql\n((?s:.+?))```", PROSE))


def reference():
    lines = []
    for view in (*public_views(), *public_macros()):
        lines += ["", f"### `{view.name}`", "", view.comment]
        if view.columns:
            lines += ["", "| Column | Meaning |", "|---|---|"]
            lines += [f"| `{column}` | {comment} |" for column, comment in view.columns]
    return "\n".join(lines) + "\n"


def recipe(words):
    (sql,) = (sql for title, sql in RECIPES.items() if words in title)
    return sql


@pytest.fixture
def ask(demo_data):
    return lambda words: query(demo_data, recipe(words)).dicts()


def test_the_reference_is_current():
    assert reference() == REFERENCE, "run `python -m tests.test_cookbook`"


def test_every_view_column_and_macro_has_its_comment_in_the_database(demo_data):
    def found(function, names):
        mine = "database_name = 'history' AND schema_name = 'main' AND NOT internal"
        return set(query(demo_data, f"SELECT {names}, comment FROM {function}() WHERE {mine}").rows)

    views = public_views()
    assert found("duckdb_views", "view_name") == {(view.name, view.comment) for view in views}
    assert found("duckdb_columns", "table_name, column_name") == {
        (view.name, *column) for view in views for column in view.columns
    }
    assert found("duckdb_functions", "function_name") == {
        (macro.name.partition("(")[0], macro.comment) for macro in public_macros()
    }
    assert query(demo_data, "FROM pages_at(now())").columns == tuple(
        dict(public_macros()[0].columns)
    )


def test_plain_duckdb_runs_every_recipe(demo_data):
    script = (
        "import duckdb, sys; history = duckdb.connect(sys.argv[1], read_only=True)\n"
        "for sql in sys.argv[2:]: print(len(history.execute(sql).fetchall()))"
    )
    command = [sys.executable, "-c", script, demo_data / "history.duckdb", *RECIPES.values()]
    counts = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert len(counts) == PROSE.count("```sql") == len(RECIPES)


def test_which_edits_matter_most(ask):
    places = ask("matter most")
    assert ("forty", "fourteen") in [(place["removed"], place["added"]) for place in places]
    assert all(place["added"] in place["sentence"] for place in places if len(place["added"]) < 80)
    assert not any("cosmetic" in place["tags"] for place in places)


def test_what_changed_yesterday(demo_data):
    # Which of the demo's events fell on yesterday depends on the hour, so try each of its days.
    ((today,),) = duckdb.sql("SELECT current_date").fetchall()
    events = query(demo_data, "SELECT detected_at FROM changes WHERE kind <> 'listing'").rows
    for day in {at.date() for (at,) in events} & {today - timedelta(n) for n in (1, 2, 9, 10, 13)}:
        sql = recipe("yesterday").replace("current_date", f"DATE '{day + timedelta(1)}'")
        found = [row[0] for row in query(demo_data, sql).rows]
        assert found == sorted(at for (at,) in events if at.date() == day)


def test_rewritten_headlines(ask):
    assert [
        (row["old_title"].split()[:4], row["new_title"].split()[:4]) for row in ask("headl")
    ] == [
        (["Council", "denies", "plan", "to"], ["Council", "admits", "plan", "to"]),
        (["Bus", "company", "to", "cut"], ["Bus", "company", "to", "review"]),
        (["Water", "main", "bursts", "outside"], ["Water", "main", "burst", "shuts"]),
    ]


def test_figures_changed_with_no_notice(ask):
    found = {row["removed_text"]: row["added_text"] for row in ask("figures")}
    in_digits = {old: new for old, new in found.items() if not old.isalpha()}
    assert in_digits == {"612": "621", "£2,150": "£2,510", "200": "900"}


def test_a_name_taken_out(ask):
    assert [(row["title"], row["version"]) for row in ask("a name")] == [
        ("Bin collections move to every third week", 2)
    ]


def test_what_was_unpublished(ask):
    (row,) = ask("unpublished")
    assert row["title"] == "Police name firm in fly-tipping inquiry"
    assert "skip hire firm" in row["text"]


def test_what_a_page_said_at_noon(ask):
    (row,) = ask("noon")
    assert row["version"] == 3
    assert "a fifth of them" in row["text"]


def test_page_at_knows_old_addresses_and_what_it_cannot_know(demo_data):
    def at(url, moment):
        sql = "SELECT version, confirmed, removed FROM page_at(?, ?)"
        return query(demo_data, sql, [url, moment]).rows

    def event(condition):
        sql = f"SELECT coalesce(a.url, c.url), not_before, detected_at FROM changes c {condition}"
        return query(demo_data, sql).rows[0]

    joined, instant = "LEFT JOIN aliases a USING (page_id) WHERE", timedelta(seconds=1)
    former, before, after = event(f"{joined} removed_text = 'denies' AND kind = 'edit'")
    assert at(former, datetime.fromisoformat("2001-01-01T00:00Z")) == []
    assert at(former, before - instant) == [(1, True, False)]
    assert at(former, after - instant) == [(1, False, False)]
    assert at(former, (after + instant).isoformat()) == [(2, True, False)]
    gone, _, after = event(f"{joined} kind = 'removed'")
    assert at(gone, after + instant) == [(1, False, True)]


def test_where_a_phrase_appeared_first(ask):
    (row,) = ask("phrase")
    assert row["url"].endswith("cattle-market-marks-its-last-sale")
    assert row["published_at"] < row["first_seen_at"]


def test_how_long_after_publication(ask):
    (row,) = ask("How long after")
    # In the demo's script, the median edit comes after 9 hours.
    assert 3 < row["median_hours_at_least"] <= 9 <= row["median_hours_at_most"] < 24
    assert row["edits"] >= 17


def test_the_demos_one_outlet(ask):
    (outlet,), (health,) = ask("outlets"), ask("blocked")
    assert outlet["articles"] >= 15
    assert 0.2 < outlet["edits_a_day"] < 0.8  # 19 edits in some 40 article-days
    assert (health["blocked"], health["failing"]) == (0, 0)
    assert health["quiet_hours"] <= 12


def test_outlets_are_ranked_by_rate_and_a_blocked_one_stands_out(crawler, new_site, clock):
    busy, calm = new_site(), new_site()
    dated = f"<meta property='article:published_time' content='{pages.iso(clock())}'>"
    for n, word in enumerate(("one", "two", "three", "four")):
        busy.routes["/a"] = pages.story("a", word, head=dated)
        calm.routes["/b"] = pages.story("b", "five" if n < 3 else "six", head=dated)
        crawler.again(f"{busy.url}/a", f"{calm.url}/b", after="6h", depth=0)
    calm.routes["/b"] = Reply("Just a moment", 403, {"cf-mitigated": "challenge"})
    crawler.again(f"{calm.url}/b", depth=0)
    ranked = query(crawler.data, recipe("outlets")).dicts()
    assert [(row["looks"], row["edits"], row["edits_a_day"]) for row in ranked] == [
        (3, 3, pytest.approx(7.78, abs=0.03)),  # ln(3.5 / 0.5), four times a day
        (3, 1, pytest.approx(1.35, abs=0.03)),
    ]
    worst = query(crawler.data, recipe("blocked")).dicts()[0]
    assert (worst["site"], worst["blocked"]) == (calm.url.partition("//")[2], 1)


if __name__ == "__main__":
    PAGE.write_text(PROSE + MARK + reference(), encoding="utf-8")
