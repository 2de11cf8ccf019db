"""A run with many hosts lets one commit serve many reports, and flushes as they gather."""

import sqlite3
from contextlib import closing

from recrawl.config.load import schedule_for
from recrawl.crawl import run
from recrawl.store import outbox
from tests.support.crawler import Borrower
from tests.support.pages import story


def test_each_commit_gives_its_pages_their_next_visits(crawler, new_site):
    sites = [new_site(f"127.0.0.{n}") for n in range(2, 14)]
    for site in sites:
        site.routes |= {f"/{n}": story(f"{site.url} {n}") for n in range(2)}
    seeds = [f"{site.url}/{n}" for site in sites for n in range(2)]
    schedule, commits = schedule_for(seeds, data=crawler.data, delay=0.05, depth=0), []

    def after_commit(visits, _):
        with closing(sqlite3.connect(crawler.data / "state.sqlite")) as state:
            (timed,) = state.execute("SELECT count(due_at) FROM pages").fetchone()
        commits.append((visits, timed))

    with Borrower(schedule, clock=crawler.clock) as borrower:
        borrower.lent = crawler.executor
        borrower.run(progress=after_commit)
    assert all(visits == timed for visits, timed in commits)
    assert commits[-1] == (24, 24)


def test_a_run_flushes_once_enough_has_gathered(crawler, site, monkeypatch):
    site.publish(3)
    monkeypatch.setattr(run, "_FLUSH_EVERY_CHARS", 1000)
    schedule, flushed = schedule_for([site.url], data=crawler.data, delay=0), []

    def after_commit(*_):
        with closing(sqlite3.connect(crawler.data / "state.sqlite")) as state:
            flushed.append(outbox.span(state)[0])

    with Borrower(schedule, clock=crawler.clock) as borrower:
        borrower.lent = crawler.executor
        borrower.run(progress=after_commit)
    assert flushed[0] == 0 < flushed[-1]
