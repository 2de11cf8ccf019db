import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest

from recrawl.errors import RecrawlError
from recrawl.workers.pool import Pool, WorkerFailed


@pytest.mark.parametrize(
    ("function", "argument", "cause"),
    [
        ("time:sleep", 30, "longer than the limit of 0.5 s"),
        ("signal:raise_signal", signal.SIGKILL, "crashed"),
        ("os:_exit", 3, "exit status 3"),
        ("builtins:int", "x", "ValueError"),
        ("builtins:bytearray", 2**36, "MemoryError"),
    ],
)
def test_a_failure_costs_only_its_own_call(function, argument, cause):
    with closing(Pool(1, timeout_s=0.5)) as pool:
        failing, following = pool.submit(function, argument), pool.submit("builtins:len", "four")
        with pytest.raises(WorkerFailed, match=cause):
            failing.result()
        assert following.result() == 4


def test_what_a_library_prints_does_not_corrupt_the_results():
    with closing(Pool(1, timeout_s=5)) as pool:
        assert pool.submit("builtins:print", "x" * 100_000).result() is None


def test_a_busy_worker_does_not_outlive_a_killed_run():
    script = (
        "from recrawl.workers.pool import Pool; import sys; pool = Pool(1, 60);"
        "print(pool.submit('builtins:eval', '__import__(\"os\").getpid()').result(), flush=True);"
        "pool.submit('time:sleep', 50); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as run:
        worker = int(run.stdout.readline())
        time.sleep(0.2)
        run.kill()
    for _ in range(200):
        if not is_running(worker):
            break
        time.sleep(0.05)
    assert not is_running(worker)


def is_running(pid):
    try:
        os.kill(pid, 0)
        with open(f"/proc/{pid}/stat") as stat:  # noqa: PTH123
            return stat.read().rpartition(") ")[2][0] != "Z"
    except (ProcessLookupError, FileNotFoundError):
        return False


def test_a_worker_that_cannot_start_is_not_taken_for_a_fault_of_the_disk(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/absent/python")
    with closing(Pool(1, 5)) as pool, pytest.raises(RecrawlError, match="cannot start a process"):
        pool.submit("builtins:len", "").result()
