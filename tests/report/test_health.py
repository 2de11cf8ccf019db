import os
import socket
import subprocess

import pytest

from recrawl.durations import HOUR_S
from recrawl.errors import UsageError
from recrawl.report.health import assess
from recrawl.report.settings import last_schedule
from recrawl.store.reader import reading
from tests.support.command import recrawl
from tests.support.pages import feed, front, story
from tests.support.web import Reply


def problems(crawler, later_s=0):
    with reading(data := crawler.data) as connection:
        health = assess(connection, crawler.clock() + later_s, None, data, last_schedule(data))
    return health.ok, [problem.kind for problem in health.problems]


def test_runs_that_have_stopped_are_a_problem(crawler, site):
    site.publish(1)
    crawler.run(every="1h")
    assert problems(crawler, 2 * HOUR_S) == (True, [])
    assert problems(crawler, 3 * HOUR_S) == (False, ["stopped"])


def test_the_rhythm_of_runs_is_inferred(crawler, site):
    site.publish(1)
    for _ in range(3):
        crawler.run(after="6h")
    assert (problems(crawler, 11 * HOUR_S)[0], problems(crawler, 13 * HOUR_S)[0]) == (True, False)


@pytest.mark.parametrize("hidden", ["/", "/robots.txt", "/news/"])
def test_a_site_is_blind_once_it_has_kept_failing(crawler, site, new_site, hidden):
    other = new_site("127.0.0.2")
    other.publish(1)
    paths = site.publish(3)
    crawler.run("/", other.url)
    answer = Reply(status=500 if hidden == "/robots.txt" else 403)
    site.routes |= dict.fromkeys(paths if hidden == "/news/" else [hidden], answer)
    for _ in range(3):
        crawler.again("/", other.url, after="25h")
    assert problems(crawler) == (False, ["blind"])


def test_a_short_budget_is_a_note(crawler, site):
    site.publish(9)
    crawler.run(budget=3)
    assert problems(crawler) == (True, ["budget"])


@pytest.mark.slow
def test_a_feed_that_stops_gaining_entries_is_unusually_quiet(crawler, site):
    site.routes["*"] = lambda request: story(request.path)
    for count in range(10):
        site.routes["/feed"] = feed([f"{site.url}/news/{n}" for n in range(count + 1)])
        crawler.again("/feed", depth=1, after="6h")
    crawler.run("/feed", depth=1, after="12h")
    assert problems(crawler) == (True, [])
    crawler.run("/feed", depth=1, after="2d")
    assert problems(crawler) == (True, ["quiet"])


def test_a_run_that_raises_is_a_failure_until_one_ends_well(crawler, site, monkeypatch):
    site.publish(1)
    crawler.run()
    size = (crawler.data / "run.failure").stat().st_size
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("recrawl.crawl.lifecycle.begin", lambda *_: 1 / 0)
        crawler.run()
    done = recrawl("status", "--check", "--data", crawler.data)
    assert done.returncode == 1 and "the last run failed: ZeroDivisionError" in done.stdout
    assert (crawler.data / "run.failure").stat().st_size == size  # so a full disk has room for it
    crawler.run()
    assert problems(crawler) == (True, [])


def test_a_run_that_was_killed_is_a_failure_and_one_under_way_is_not(crawler, site):
    site.publish(1)
    crawler.run()
    with subprocess.Popen(["true"]) as gone:
        pass
    for process, expected in ((os.getpid(), []), (gone.pid, ["failed"])):
        holder = f"process {process} on {socket.gethostname()}, running since noon"
        (crawler.data / "run.holder").write_text(holder)
        assert problems(crawler)[1] == expected


def test_a_missing_variable_and_a_broken_schedule_are_failures(crawler, site, monkeypatch):
    site.publish(1)
    text = f'[[site]]\nurl = "{site.url}/"\nheaders = {{ Cookie = "${{VISIT}}" }}\n'
    monkeypatch.setenv("VISIT", "a=1")
    crawler.run_file(text)
    for broken in (text.replace("VISIT", "UNSET"), f"{text}budgte = 1"):
        with pytest.raises(UsageError):
            crawler.run_file(broken)
        assert problems(crawler) == (False, ["failed"])
        crawler.run_file(text)
        assert problems(crawler) == (True, [])


@pytest.mark.parametrize("result", ["1 / 0", "now * float('nan')", "1.0", "None"])
def test_the_default_policy_stands_in_for_one_that_fails(crawler, site, result):
    site.publish(1)
    file = crawler.folder / "mine.py"
    source = "class Mine:\n    def priority(self, pages, now):\n        return {}"
    file.write_text(source.format(result))
    crawler.run(policy=f"{file}:Mine")
    site.routes["/news/0"] = story("/news/0", "eight")
    assert "the policy Mine failed" in crawler.run(policy=f"{file}:Mine", after="2d").failure
    assert (crawler.events(), problems(crawler)) == (["edit"], (False, ["failed"]))
    file.write_text(source.format("now * 0"))
    crawler.run(policy=f"{file}:Mine")
    assert problems(crawler) == (True, [])


@pytest.mark.parametrize("seed", ["/", "/feed"])
@pytest.mark.parametrize("cause", ["include", "403", "robots"])
def test_a_site_whose_entries_are_all_kept_out_is_blind(crawler, site, seed, cause):
    paths = site.publish(4)
    site.routes["/feed"] = feed([site.url + path for path in paths])
    sound = dict(site.routes)
    if cause == "403":
        site.routes |= dict.fromkeys(paths, Reply(status=403))
    elif cause == "robots":
        site.routes["/robots.txt"] = "User-agent: *\nDisallow: /news/"
    crawler.run(seed, **{"include": "/nwes/"} if cause == "include" else {})
    assert problems(crawler) == (False, ["blind"])
    site.routes = sound
    crawler.again(seed, after="25h")
    assert problems(crawler) == (True, [])


def test_a_listing_that_is_watched_for_itself_is_not_blind(crawler, site):
    site.routes["/"] = front([f"https://elsewhere.example/{n}" for n in range(5)])
    crawler.run(depth=0)
    assert problems(crawler) == (True, [])
