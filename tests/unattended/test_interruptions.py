"""Real processes that are stopped, starved of disk, or joined by others in mid-run."""

import json
import os
import random
import resource
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from benchmarks.soak import workers_of
from recrawl.store.verify import verify
from tests.support import pages
from tests.support.command import COMMAND, recrawl
from tests.support.web import Reply

pytestmark = pytest.mark.slow

PATIENCE_S = 60


@contextmanager
def stuck(crawler, new_site, command):
    """A run that has committed one site's three pages, and waits for another's front page."""
    crawler.site.publish(2)
    slow, release = new_site(), threading.Event()
    slow.routes["/"] = lambda request: release.wait(PATIENCE_S) and pages.story("slow")
    file = crawler.folder / "a.toml"
    file.write_text(
        'data = "data"\nevery = "1h"\ndelay = 0\nworkers = 1\ntimeout = 100\n'
        + "".join(f'[[site]]\nurl = "{site.url}"\n' for site in (crawler.site, slow))
    )
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, command, file], start_new_session=True, **options) as process:
        try:
            give_up_at = time.monotonic() + PATIENCE_S
            while len(crawler.site.asked("/news")) < 2 or crawler.count("versions") < 3:
                assert time.monotonic() < give_up_at
                time.sleep(0.2)
            yield process, release, slow
        finally:
            release.set()
            process.kill()


@pytest.mark.parametrize(
    ("command", "number"),
    [("run", signal.SIGTERM), ("run", signal.SIGINT), ("daemon", signal.SIGINT)],
)
def test_a_signal_ends_a_run_cleanly_and_the_rest_stays_due(crawler, new_site, command, number):
    with stuck(crawler, new_site, command) as (process, _, slow):
        os.killpg(process.pid, number)  # as a terminal does: to the workers too
        out, errors = process.communicate(timeout=PATIENCE_S)
    assert process.returncode == 0, errors
    assert "stopped on request" in out
    assert "Traceback" not in errors
    assert not workers_of(process.pid)
    assert crawler.rows("SELECT stopped_by, new FROM runs") == [("signal", 3)]
    assert crawler.run("/", slow.url).outcomes["new"] == 1


def test_the_death_of_the_fetching_process_is_told_and_loses_nothing(crawler, new_site):
    with stuck(crawler, new_site, "run") as (process, _, slow):
        commands = {
            pid: Path(f"/proc/{pid}/cmdline").read_text() for pid in workers_of(process.pid)
        }
        (fetcher,) = (pid for pid, command in commands.items() if "fetching" in command)
        os.kill(fetcher, signal.SIGKILL)
        _, errors = process.communicate(timeout=PATIENCE_S)
    assert process.returncode == 1
    assert "the fetching process died (Killed)" in errors and "Traceback" not in errors
    assert crawler.run("/", slow.url).outcomes["new"] == 1
    assert crawler.count("versions") == 4


def test_a_killed_daemon_takes_its_run_and_workers_along(crawler, new_site):
    with stuck(crawler, new_site, "daemon") as (process, _, slow):
        assert len(workers_of(process.pid)) == 3  # the run, its fetcher and a worker
        process.kill()
        give_up_at = time.monotonic() + PATIENCE_S
        while workers_of(process.pid):
            assert time.monotonic() < give_up_at
            time.sleep(0.05)
    assert crawler.run("/", slow.url).outcomes["new"] == 1


def test_readers_work_during_a_crawl_and_a_second_run_leaves(crawler, new_site):
    data = ("--data", crawler.data)
    with stuck(crawler, new_site, "run") as (process, release, _):
        second = recrawl("run", crawler.folder / "a.toml")
        count = recrawl("sql", "SELECT count(*) AS n FROM versions", "--format", "json", *data)
        others = [recrawl(command, *data) for command in ("status", "verify")]
        release.set()
        assert process.wait(PATIENCE_S) == 0
    assert second.returncode == 1
    assert f"process {process.pid} " in second.stderr
    assert json.loads(count.stdout) == [{"n": 3}]
    assert [done.returncode for done in others] == [0, 0]
    assert (crawler.count("runs"), crawler.count("versions")) == (1, 4)


@pytest.mark.parametrize("room", [100_000, 2_500_000], ids=["working state", "history"])
def test_a_full_disk_loses_and_doubles_nothing(crawler, site, room):
    def publish(edition):
        for number in range(3):
            noise = random.Random(f"{edition} {number}").randbytes(300_000)
            site.routes[f"/{number}"] = Reply(noise, headers={"Content-Type": "font/woff"})

    seeds = [f"{site.url}/{number}" for number in range(3)]
    for edition in (1, 2):
        publish(edition)
        crawler.again(*seeds, after=0)
    publish(3)
    limited = f"import resource as r; r.setrlimit({resource.RLIMIT_FSIZE}, ({room}, {room}))"
    command = [sys.executable, "-c", f"{limited}; import recrawl.cli.main as m; m.main()"]
    flags = ["run", *seeds, "--all", "--delay", "0", "--data", crawler.data]
    done = subprocess.run([*command, *flags], capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert done.stderr.startswith("recrawl: cannot write"), done.stderr
    assert ("history.duckdb" in done.stderr) == (room > 100_000)
    assert crawler.count("versions") >= 6
    crawler.again(*seeds)
    assert crawler.column("SELECT list_sort(list(version)) FROM versions GROUP BY url") == (
        [[1, 2, 3]] * 3
    )
    assert verify(crawler.data).ok
