"""`recrawl.Crawler`: many runs on kept workers, under a clock that a program moves."""

import time
from itertools import pairwise

import duckdb
import pytest

import recrawl
from recrawl.crawl.clock import RunClock
from tests.support.pages import story

START = 1_800_000_000


@pytest.mark.slow
def test_days_pass_on_a_clock_that_stands_still_during_each_run(site, tmp_path):
    path, now = site.publish(2)[0], START
    with recrawl.Crawler(site.url, data=tmp_path, delay=0.02, clock=lambda: now) as crawler:
        assert crawler.run().outcomes["new"] == 3
        assert all(b.began - a.ended >= 0.015 for a, b in pairwise(site.log))
        assert crawler.run().visits == 0
        site.routes[path], now = story(path, "fourteen"), START + 40 * 86400
        assert crawler.run().events == {"edit": 1}
        with duckdb.connect(tmp_path / "history.duckdb", read_only=True) as history:
            ((at,),) = history.sql("SELECT epoch(detected_at) FROM changes").fetchall()
        assert at == pytest.approx(now, abs=30)

        crawler.schedule = recrawl.config.load.schedule_for(
            [site.url], data=tmp_path / "b", delay=0
        )
        assert crawler.run(flush=False).outcomes["new"] == 3
        assert recrawl.query(tmp_path / "b", "SELECT count(*) FROM versions").rows == [(3,)]
        with pytest.raises(recrawl.StoreError, match="another run holds the lock"):
            recrawl.run(site.url, data=tmp_path / "b")
    with duckdb.connect(tmp_path / "b" / "history.duckdb", read_only=True) as history:
        assert history.sql("SELECT count(*) FROM versions").fetchall() == [(3,)]


@pytest.mark.parametrize("target", [{"url": "https://example.com/"}, ["a.toml"], None])
def test_a_target_of_the_wrong_type_is_named(target):
    for start in (recrawl.Crawler, recrawl.run):
        with pytest.raises(recrawl.UsageError, match=f"not a {type(target).__name__}"):
            start(target)


def test_the_time_goes_back_only_between_runs_and_only_if_the_clock_does():
    now = START
    clock = RunClock(lambda: now)
    clock.start_run()
    time.sleep(0.01)
    assert START + 0.01 <= (told := clock()) < START + 30
    clock.start_run()
    assert clock() >= told
    now = START + 3600
    assert clock() >= now
    now = START - 3600
    assert clock() >= START + 3600
    clock.start_run()
    assert clock() == pytest.approx(now, abs=30)


def test_sites_can_have_settings_of_their_own_without_a_file():
    sites = [{"url": "https://a.example/", "depth": 0, "select": "#price"}, {"url": "b.example"}]
    schedule = recrawl.Crawler("c.example", site=sites, depth=2, budget=90, data="d").schedule
    assert [(each.name, each.depth, each.select) for each in schedule.sites] == [
        ("a.example", 0, ("#price",)),
        ("b.example", 2, ()),
        ("c.example", 2, ()),
    ]
    assert (schedule.budget, schedule.data.name) == (90, "d")
    with pytest.raises(recrawl.UsageError, match='site 2, dept: unknown key: did you mean "depth"'):
        recrawl.Crawler(site=[sites[0], {"url": "b.example", "dept": 1}])
    with pytest.raises(recrawl.UsageError, match="a list of tables"):
        recrawl.run(site="https://a.example/")
