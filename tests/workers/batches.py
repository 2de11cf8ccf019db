"""Batches made by hand, and what every executor must do with them."""

import threading

import pytest

from recrawl.model.document import Rules
from recrawl.model.host import Pace, RobotsFile
from recrawl.model.work import Access, Batch, Purpose, Task
from tests.support.web import Reply

YEAR_S = 365 * 86400
PATIENCE_S = 30


def batch_for(site, clock, path="/", delay_s=0):
    access = Access("test", delay_s, timeout_s=100, max_bytes=10**6, private=True)
    return Batch(
        host=site.host,
        pace=Pace(),
        robots=(RobotsFile(site.url, clock(), b""),),
        neighbours=(),
        profile=b"",
        tasks=(Task(1, site.url + path, Purpose.FIRST, access, Rules()),),
        max_requests=2,
        max_failures=5,
        deadline=clock() + 100,
    )


def check_reuse(executor, site, clock):
    asked, release = threading.Event(), threading.Event()
    site.routes["/slow"] = lambda _: asked.set() or (release.wait(PATIENCE_S) and None)
    site.routes["/"] = Reply(status=304)
    # After a jump ahead, the hour's pause since the last request has passed.
    for jump_s, delay_s in [(YEAR_S, 3600), (-3 * YEAR_S, 0), (0, 0)]:
        asked.clear()
        slow = executor.submit(batch_for(site, clock, "/slow"))
        assert asked.wait(PATIENCE_S)
        executor.interrupt()
        assert slow.result(PATIENCE_S).answers == {}
        clock.skip(jump_s)
        report = executor.submit(batch_for(site, clock, delay_s=delay_s)).result(PATIENCE_S)
        ((response, _),) = report.answers.values()
        assert (response.status, response.at) == (304, pytest.approx(clock(), abs=10))
    release.set()
