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

from benchmarks.speed import races
from benchmarks.speed.measure import RECRAWL, measure
from benchmarks.speed.races import Bench, Figures

_STAGES = {
    "sweep": (races.stage_sweep, 304),
    "recrawl": (races.stage_recrawl, 200),
    "first_crawl": (races.stage_first_crawl, 200),
}


def coordinator(bench: Bench) -> Figures:
    """The CPU time of `recrawl run --cluster` alone, start-up included, on the races' work."""
    figures = {}
    with _cluster(bench.folder / "scheduler.json") as address:
        for name, (stage, status) in _STAGES.items():
            (folder := bench.folder / name).mkdir()
            pages, turn, costs = stage(replace(bench, folder=folder)), folder / "turn", []
            for _ in range(bench.repeats):
                shutil.rmtree(turn, ignore_errors=True)
                shutil.copytree(folder / "start", turn)
                bench.origin.served()
                run = measure(*RECRAWL, "run", turn / "s.toml", "--all", "--cluster", address)
                costs.append(run.cpu_s)
                if (served := bench.origin.served())[status] != pages:
                    raise SystemExit(f"{name}: expected {pages} x {status}, and got {served}")
            figures[f"coordinator_{name}_cpu_ms"] = 1000 * statistics.median(costs) / pages
    return figures


@contextmanager
def _cluster(file: Path) -> Iterator[str]:
    """A scheduler and one worker on loopback."""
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
        yield json.loads(file.read_text())["address"]
