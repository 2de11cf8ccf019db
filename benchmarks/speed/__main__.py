"""Runs the benchmarks, prints a table, and writes benchmarks/out/results.json."""

import argparse
import compileall
import json
import shutil
import tempfile
from pathlib import Path

from benchmarks.speed import cookbook, coordinator, corpus, growth, races
from benchmarks.speed.origin import serving

ROOT = Path(__file__).resolve().parents[2]
BENCHMARKS = {
    "sweep": races.sweep,
    "recrawl": races.recrawl,
    "first_crawl": races.first_crawl,
    "growth": growth.growth,
    "storage": growth.storage,
    "cookbook": cookbook.cookbook,
}
ON_REQUEST = {"ten_million": growth.ten_million, "coordinator": coordinator.coordinator}
TARGETS = {
    "sweep_speedup": "at least 3",
    "recrawl_vs_pool": "at least 3",
    "first_crawl_vs_pool": "at least 1",
    "coordinator_share_recrawl": "at most 0.12",
    "coordinator_share_first_crawl": "at most 0.12",
    "status_growth_ratio": "at most 2",
    "growth_ratio": "at most 1.3",
    "peak_rss_mb": "at most 600",
    "storage_ratio": "at most 0.08",
    "help_wall_s": "about 0.3",
    "idle_run_wall_s": "about 2",
    "cookbook_median_s": "about 1",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=BENCHMARKS | ON_REQUEST, default=list(BENCHMARKS)
    )
    parser.add_argument(
        "--scale", type=float, default=1.0, help="a share of the pages, for a trial"
    )
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    for package in ("recrawl", "benchmarks"):
        compileall.compile_dir(ROOT / package, quiet=1)
    pages, figures = corpus.load(), {}
    conditions = {"corpus": pages.name, "scale": options.scale, "repeats": options.repeats}
    (out := ROOT / "benchmarks" / "out").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, serving(Path(scratch, "origin")) as origin:
        for name in options.only:
            (folder := Path(scratch, name)).mkdir()
            bench = races.Bench(origin, pages, folder, options.scale, options.repeats)
            figures |= (BENCHMARKS | ON_REQUEST)[name](bench)
            (out / "results.json").write_text(json.dumps(figures | conditions, indent=1) + "\n")
            shutil.rmtree(folder)
    for key, value in figures.items():
        print(f"{key:34}{value:12,.{0 if isinstance(value, int) else 3}f}  {TARGETS.get(key, '')}")


main()
