"""Wall time, CPU time and memory of a command with all its children."""

import os
import resource
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

RECRAWL = (sys.executable, "-m", "recrawl")
_ENVIRONMENT = {key: value for key, value in os.environ.items() if "_proxy" not in key.lower()}
_ENVIRONMENT["PYTHONWARNINGS"] = "ignore"


@dataclass(frozen=True, slots=True)
class Cost:
    wall_s: float
    cpu_s: float
    rss_mb: float  # the peak of the sum over its processes, sampled five times a second


def measure(*command: object) -> Cost:
    began, cpu_before, peak = time.perf_counter(), _children_cpu_s(), 0
    arguments = list(map(str, command))
    with subprocess.Popen(arguments, env=_ENVIRONMENT, stdout=subprocess.DEVNULL) as process:
        root = psutil.Process(process.pid)
        while process.returncode is None:
            with suppress(psutil.Error):
                family = (root, *root.children(recursive=True))
                peak = max(peak, sum(each.memory_info().rss for each in family))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
    if process.returncode:
        raise SystemExit(f"{' '.join(arguments)} exited with {process.returncode}")
    return Cost(time.perf_counter() - began, _children_cpu_s() - cpu_before, peak / 1e6)


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
