"""What a page costs the coordinator when a Dask worker fetches and analyses it."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import psutil

from benchmarks.speed import races
from benchmarks.speed.measure import RECRAWL, measure
from benchmarks.speed.races import Bench, Figures

_STAGES = {
    "sweep": (races.stage_sweep, 304),
    "recrawl": (races.stage_recrawl, 200),
    "first_crawl": (races.stage_first_crawl, 200),
}


def coordinator(bench: Bench) -> Figures:
    """The CPU time of `recrawl run --cluster` alone, start-up included, on the races' work.

    Its share is of that and the worker's CPU time together. Dask's scheduler is in neither.
    """
    figures = {}
    with _cluster(bench.folder / "scheduler.json") as (address, worker):
        for name, (stage, status) in _STAGES.items():
            (folder := bench.folder / name).mkdir()
            pages, turn, costs = stage(replace(bench, folder=folder)), folder / "turn", []
            shares = []
            for _ in range(bench.repeats):
                shutil.rmtree(turn, ignore_errors=True)
                shutil.copytree(folder / "start", turn)
                bench.origin.served()
                before = _cpu_s(worker)
                run = measure(*RECRAWL, "run", turn / "s.toml", "--all", "--cluster", address)
                costs.append(run.cpu_s)
                shares.append(run.cpu_s / (run.cpu_s + _cpu_s(worker) - before))
                if (served := bench.origin.served())[status] != pages:
                    raise SystemExit(f"{name}: expected {pages} x {status}, and got {served}")
            figures[f"coordinator_{name}_cpu_ms"] = 1000 * statistics.median(costs) / pages
            figures[f"coordinator_share_{name}"] = statistics.median(shares)
    return figures


def _cpu_s(root: psutil.Process) -> float:
    """The CPU time so far of a process and all its children, running or ended."""
    return sum(sum(each.cpu_times()[:4]) for each in (root, *root.children(recursive=True)))


@contextmanager
def _cluster(file: Path) -> Iterator[tuple[str, psutil.Process]]:
    """A scheduler's address on loopback, and its one worker."""
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    with ExitStack() as stack:
        for role in (("scheduler", "--port", "0"), ("worker", "--nthreads", "1")):
            command = (sys.executable, "-m", "dask", *role, *local, "--scheduler-file", str(file))
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.terminate)
            while not (file.exists() and file.stat().st_size):
                if process.poll() is not None:
                    raise SystemExit("Dask did not start: install the dask extra")
                time.sleep(0.1)
        yield json.loads(file.read_text())["address"], psutil.Process(process.pid)
