"""The commands agree on how a page, a version and the data folder are named."""

import json
import re

import pytest

from recrawl.config.load import load_schedule
from tests.support.command import recrawl
from tests.support.pages import story


@pytest.mark.slow
def test_a_page_is_named_by_id_or_headline_and_a_version_alike_everywhere(crawler, site):
    site.routes["/b"] = story("b", title="Ferry fares rise again in spring")
    for word, title in (("one", "Ålesund ferry is late"), ("two", "Ferry fares rise")):
        site.routes["/a"] = story("a", word, title=title)
        crawler.again("/a", "/b", after="1h", depth=0)
    page_id = crawler.page("/a")["page_id"]

    def ask(*words):
        done = recrawl(*words, "--data", crawler.data, "--json")
        return json.loads(done.stdout) if done.returncode == 0 else done.stderr

    for name in (page_id, "ALESUND", "ferry fares rise", f"{site.host}/a"):
        assert ask("history", name)["url"] == f"{site.url}/a"
    for name, number in (("v1", 1), ("previous", 1), ("last", 2), ("2100-01-01", 2)):
        assert ask("show", "alesund", name)["version"] == number
        assert ask("diff", page_id, name)["old"]["version"] == number
    assert ask("show", page_id, "--at", "first")["version"] == 1
    assert "the latest is 2" in ask("show", page_id, 3)
    assert re.search(
        rf"(?s)2 pages.* {page_id}  Ferry fares rise  {site.url}/a", ask("diff", "fares")
    )
    assert "recrawl search" in ask("show", "tram strike")


def test_the_only_schedule_here_stands_in_for_the_data_flag(crawler, site, tmp_path):
    site.publish(1)
    crawler.run_file(f'[[site]]\nurl = "{site.url}/"')
    crawler.close()
    (tmp_path / "pyproject.toml").write_text("[project]\nname = 'site'")

    def works(*words):
        return recrawl(*words, cwd=tmp_path).returncode == 0

    assert works("events") and works("sql", "FROM pages")
    assert not works("events", "--data", "recrawl-data")
    assert not works("prune", "--visits", "1d")
    (tmp_path / "other.toml").write_text('[[site]]\nurl = "example.com"')
    assert not works("events")


def test_a_query_has_the_time_zone_that_it_is_given(crawler, site):
    crawler.run()
    sql = "SELECT TIMESTAMPTZ '2026-03-01 20:00:00Z' AS t, t::DATE AS day"
    ask = ("sql", sql, "--data", crawler.data, "--format", "json", "--timezone")
    assert json.loads(recrawl(*ask, "Asia/Tokyo").stdout) == [
        {"t": "2026-03-02T05:00:00+09:00", "day": "2026-03-02"}
    ]
    assert '"Asia/Tokyo"' in recrawl(*ask, "Asia/Tokio").stderr


def test_the_examples_that_init_writes_work_once_uncommented(tmp_path):
    recrawl("init", "example.com", cwd=tmp_path)
    file, keys = tmp_path / "recrawl.toml", r"timezone =|\[\[|words =|on =|file =|at ="
    file.write_text(re.sub(rf"(?m)^# (?={keys})", "", file.read_text()))
    schedule = load_schedule(file)
    assert (schedule.timezone, len(schedule.watches), len(schedule.deliveries)) == (
        "Europe/London",
        1,
        1,
    )
