import operator
import os
import signal
import subprocess
import sys
import time
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path

import pytest

from recrawl.errors import RecrawlError
from recrawl.workers.pool import ExtractionFailed, Pool
from tests.workers.setups import calling_after_a_note

# Workers that call whatever they are sent.
CALL = partial(nullcontext, operator.call)


@pytest.mark.parametrize(
    ("function", "argument", "cause"),
    [
        (time.sleep, 30, "longer than the limit of 0.5 s"),
        (signal.raise_signal, signal.SIGKILL, "crashed"),
        (os._exit, 3, "exit status 3"),
        (int, "x", "ValueError"),
        (bytearray, 2**36, "MemoryError"),
        (memoryview, b"", "cannot pickle"),
    ],
)
def test_a_failure_costs_only_its_own_call(function, argument, cause):
    with closing(Pool(CALL, 1, timeout_s=0.5)) as pool:
        failing = pool.submit(partial(function, argument))
        following = pool.submit(partial(len, "four"))
        with pytest.raises(ExtractionFailed, match=cause):
            failing.result()
        assert following.result() == 4


def test_what_a_library_prints_does_not_corrupt_the_results():
    with closing(Pool(CALL, 1, timeout_s=5)) as pool:
        assert pool.submit(partial(print, "x" * 100_000)).result() is None


def test_a_worker_that_died_while_idle_costs_no_call():
    with closing(Pool(CALL, 1, timeout_s=30)) as pool:
        os.kill(first := pool.submit(os.getpid).result(), signal.SIGKILL)
        while Path(f"/proc/{first}").exists():
            time.sleep(0.01)
        assert pool.submit(os.getpid).result() != first


def test_workers_that_are_warmed_up_serve_the_calls(tmp_path):
    with closing(Pool(partial(calling_after_a_note, tmp_path), 3, timeout_s=30)) as pool:
        pool.warm_up(2)
        give_up_at = time.monotonic() + 30
        while len(started := {int(note.name) for note in tmp_path.iterdir()}) < 2:
            assert time.monotonic() < give_up_at
            time.sleep(0.01)
        calls = [pool.submit(os.getpid) for _ in range(2)]
        assert {call.result() for call in calls} <= started


def test_a_cancelled_call_is_not_made_and_closing_ends_the_rest(tmp_path):
    with closing(Pool(CALL, 1, timeout_s=30)) as pool:
        pool.submit(partial(time.sleep, 0.2))
        assert pool.submit((tmp_path / "made").touch).cancel()
        pool.submit(int).result()
        running, waiting = pool.submit(partial(time.sleep, 30)), pool.submit(int)
    assert not (tmp_path / "made").exists()
    assert isinstance(running.exception(0), ExtractionFailed) and waiting.cancelled()


def test_values_larger_than_a_pipe_pass_both_ways():
    with closing(Pool(CALL, 1, timeout_s=30)) as pool:
        assert pool.submit(partial(bytes.upper, b"x" * 5_000_000)).result() == b"X" * 5_000_000


def test_a_script_without_a_main_guard_is_not_run_again(tmp_path):
    (tmp_path / "script.py").write_text(
        "import sys; from recrawl.workers.pool import Pool; from functools import partial\n"
        "from contextlib import nullcontext\n"
        "open(sys.argv[1], 'a').write('ran')\n"
        "pool = Pool(partial(nullcontext, len), 1, 60); print(pool.submit('four').result())"
    )
    output = subprocess.check_output([sys.executable, tmp_path / "script.py", tmp_path / "log"])
    assert (output, (tmp_path / "log").read_text()) == (b"4\n", "ran")


def test_a_busy_worker_does_not_outlive_a_killed_run():
    script = (
        "import contextlib, operator, os, sys, time; from functools import partial;"
        "from recrawl.workers.pool import Pool;"
        "pool = Pool(partial(contextlib.nullcontext, operator.call), 1, 60);"
        "print(pool.submit(os.getpid).result(), flush=True);"
        "pool.submit(partial(time.sleep, 50)); sys.stdin.read()"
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
    with (
        closing(Pool(CALL, 1, 5)) as pool,
        pytest.raises(RecrawlError, match="cannot start a process"),
    ):
        pool.submit(int).result()
