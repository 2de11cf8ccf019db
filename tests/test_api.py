import asyncio
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import duckdb
import pytest

import recrawl
from tests.support import pages

GUIDE = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")


def is_free(data):
    """Whether another process could write to the history."""
    script = "import duckdb, sys; duckdb.connect(sys.argv[1])"
    command = [sys.executable, "-c", script, data / "history.duckdb"]
    return subprocess.run(command, capture_output=True).returncode == 0


@pytest.fixture
def data(demo_data, tmp_path):
    return shutil.copytree(demo_data, tmp_path / "demo-data")


def test_only_the_public_names_are_offered():
    assert dir(recrawl) == sorted(recrawl.__all__)
    with pytest.raises(AttributeError):
        recrawl.nothing  # noqa: B018


def test_importing_is_light_and_a_query_needs_no_extractor(demo_data):
    script = (
        "import sys, recrawl; assert not {'duckdb', 'numpy', 'pydantic'} & set(sys.modules)\n"
        "recrawl.query(sys.argv[1], 'FROM runs'); assert 'trafilatura' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script, demo_data]).returncode == 0


@pytest.mark.slow
def test_the_guides_examples_run(data, site, monkeypatch):
    site.routes["/"] = pages.story("a")
    monkeypatch.chdir(data.parent)
    Path("news.toml").write_text(f'delay = 0\n[[site]]\nurl = "{site.url}"')
    names = {}
    for example in re.findall(r"```python\n(.+?)```", GUIDE, re.DOTALL):
        exec(example.replace("https://example.com", site.url), names)
    assert names["report"].failure is None
    assert Path("news-data/history.duckdb").exists()


@pytest.mark.slow
def test_a_pass_works_inside_a_running_loop(site, tmp_path):
    site.routes["/"] = pages.story("a")

    async def cell():
        return recrawl.run(site.url, data=tmp_path, delay=0, depth=0)

    assert asyncio.run(cell()).outcomes["new"] == 1
    assert recrawl.raw_body(tmp_path, site.url.removeprefix("http://")) == site.routes["/"].encode()


@pytest.mark.slow
def test_a_pass_makes_the_schedules_deliveries(site, tmp_path):
    site.routes["/"] = pages.story("a")
    file = tmp_path / "s.toml"
    file.write_text(f'delay = 0\n[[site]]\nurl = "{site.url}"\n[[deliver]]\nfile = "digest.md"')
    schedule = recrawl.load_schedule(file)
    recrawl.run(schedule)
    assert (tmp_path / "digest.md").exists()
    for each in (schedule, file, schedule.data):
        assert recrawl.query(each, "SELECT count(*) FROM runs").rows == [(1,)]
    with pytest.raises(recrawl.UsageError, match="load_schedule"):
        recrawl.run(schedule, budget=5)


def test_a_frame_has_its_types_even_without_rows_and_holds_no_lock(data):
    sql = "SELECT first_seen_at, simhash, words FROM versions WHERE title = ?"
    frames = [recrawl.dataframe(data, sql, title) for title in ("About us", ["'; DROP VIEW pages"])]
    assert [len(frame) for frame in frames] == [1, 0]
    assert all([dtype.kind for dtype in frame.dtypes] == ["M", "u", "i"] for frame in frames)
    assert is_free(data)


@pytest.mark.parametrize("ask", [recrawl.query, recrawl.dataframe])
def test_bad_sql_is_a_usage_error(demo_data, ask):
    for sql, cause in (("DELETE FROM log.visits", "read-only"), ("FROM page", "The views are")):
        with pytest.raises(recrawl.UsageError, match=cause):
            ask(demo_data, sql)


@pytest.mark.parametrize("read_only", [True, False])
def test_queries_work_while_this_process_holds_the_file_and_keep_its_lock(data, read_only):
    with duckdb.connect(data / "history.duckdb", read_only=read_only) as held:
        ((count,),) = held.sql("SELECT count(*) FROM visits").fetchall()
        assert len(recrawl.dataframe(data, "FROM visits")) == count
        assert recrawl.export(data, data.parent / "a.warc").lost_bodies == 0
        assert not is_free(data)


def test_a_frame_without_pandas_says_what_to_install(demo_data, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(recrawl.UsageError, match=r"pip install 'recrawl\[notebooks\]'"):
        recrawl.dataframe(demo_data, "FROM pages")


def test_raw_bodies_by_version_and_by_a_former_address(demo_data):
    ((former,),) = recrawl.query(
        demo_data, "SELECT url FROM aliases WHERE url LIKE '%denies%'"
    ).rows
    assert b"<h1>Council denies" in recrawl.raw_body(demo_data, former, 1)
    assert b"<h1>Council admits" in recrawl.raw_body(demo_data, former)
    with pytest.raises(recrawl.UsageError, match="its latest is 2"):
        recrawl.raw_body(demo_data, former, 3)


def test_the_demo_is_made_only_once(data):
    before = (data / "history.duckdb").stat().st_mtime_ns
    assert recrawl.make_demo(data) == data
    assert (data / "history.duckdb").stat().st_mtime_ns == before


def test_a_rule_takes_the_alerts_that_it_matches_and_no_others(demo_data):
    trials = recrawl.try_rules(demo_data, ignore=r"£[\d,]+", match=["/business/", "/town/"])
    assert [trial.removed_text for trial in trials if trial.outcome == "goes"] == ["£2,150"]
    assert {trial.outcome for trial in trials} == {"goes", "stays"}
    (trial,) = recrawl.try_rules(demo_data, drop=".absent", match="-coins-", limit=1)
    assert (trial.outcome, trial.unmatched) == ("stays", (".absent",))


def test_a_trial_builds_on_the_pages_own_rules(crawler, site):
    for word, extra in (("one", "red"), ("two", "blue")):
        site.routes["/"] = pages.story("a", f"{word} {extra}")
        crawler.again(depth=0, ignore="red|blue")
    assert [trial.outcome for trial in recrawl.try_rules(crawler.data, ignore="one|two")] == [
        "goes"
    ]


def test_a_trial_without_its_bodies_is_unknown(data):
    with duckdb.connect(data / "history.duckdb") as connection:
        connection.execute("UPDATE log.versions SET body_hash = NULL")
    trials = recrawl.try_rules(data, ignore="x", limit=3)
    assert Counter(trial.outcome for trial in trials) == {"unknown": 3}


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"ignore": "("}, "regular expression"),
        ({"drop": "a >"}, "CSS"),
        ({"sites": "x"}, "no site"),
    ],
)
def test_a_faulty_trial_names_its_cause(demo_data, rule, cause):
    with pytest.raises(recrawl.UsageError, match=cause):
        recrawl.try_rules(demo_data, **rule)


@pytest.mark.slow
def test_run_and_query_mean_the_same_by_data(site, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    site.publish(0)
    recrawl.run(site.url, data="~/crawl", delay=0, depth=0)
    assert recrawl.query("~/crawl", "SELECT count(*) FROM versions").rows == [(1,)]
