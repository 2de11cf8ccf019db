"""One executor serves many passes, whatever became of the last one and whatever the clock did."""

import itertools
import os
import subprocess
import sys
import threading
import time

import pytest

from recrawl.config.load import schedule_for
from recrawl.errors import RecrawlError
from recrawl.workers.executor import Capacity, executor_for
from recrawl.workers.local import LocalExecutor
from tests.workers.batches import batch_for, check_reuse


@pytest.mark.parametrize("in_process", [False, True])
def test_an_executor_outlasts_interrupts_and_jumps_of_the_clock(site, clock, in_process):
    schedule = schedule_for([site.url], workers=1)
    local = LocalExecutor(Capacity.of(schedule), clock)
    with local if in_process else executor_for(schedule, clock) as executor:
        check_reuse(executor, site, clock)


def test_a_pause_is_kept_in_real_time_when_the_clock_is_set_back(crawler, site, clock):
    for _ in range(2):
        crawler.executor.submit(batch_for(site, clock, delay_s=0.2)).result()
        clock.skip(-3600)
    assert min(b.began - a.ended for a, b in itertools.pairwise(site.log)) >= 0.199


@pytest.mark.slow
def test_a_fetching_process_that_died_is_replaced(site, clock):
    asked = threading.Event()
    site.routes["/slow"] = lambda _: asked.set() or time.sleep(5)
    with executor_for(schedule_for([site.url], workers=1), clock) as executor:
        lost = executor.submit(batch_for(site, clock, "/slow"))
        assert asked.wait(30)
        executor._child.process.kill()
        with pytest.raises(RecrawlError, match=r"the fetching process died \(Killed\)"):
            lost.result(30)
        executor.interrupt()
        assert executor.submit(batch_for(site, clock)).result(30).requests == 1
        successor = executor._child.process.pid
    with pytest.raises(ProcessLookupError):
        os.kill(successor, 0)


@pytest.mark.parametrize(("module", "unloaded"), [("executor", "httpx"), ("local", "trafilatura")])
def test_a_process_does_not_load_what_only_its_children_use(module, unloaded):
    script = f"import sys, recrawl.workers.{module}; sys.exit('{unloaded}' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
