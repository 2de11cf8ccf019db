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
RESULTS = ROOT / "benchmarks" / "out" / "results.json"
BENCHMARKS = {
    "sweep": races.sweep,
    "recrawl": races.recrawl,
    "first_crawl": races.first_crawl,
    "template_recrawl": races.template_recrawl,
    "template_first_crawl": races.template_first_crawl,
    "tls_recrawl": races.tls_recrawl,
    "coordinator": coordinator.coordinator,
    "growth": growth.growth,
    "storage": growth.storage,
    "cookbook": cookbook.cookbook,
}
ON_REQUEST = {"ten_million": growth.ten_million}
TARGETS = {
    "sweep_speedup": "at least 3",
    "recrawl_vs_pool": "at least 3",
    "first_crawl_vs_pool": "at least 1",
    "coordinator_share_recrawl": "at most 0.12",
    "coordinator_share_first_crawl": "at most 0.12",
    "state_bytes_per_page": "at most 900",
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
        "--only",
        nargs="+",
        choices=BENCHMARKS | ON_REQUEST,
        help="run these, and keep the other results if they were taken under the same conditions",
    )
    parser.add_argument(
        "--scale", type=float, default=1.0, help="a share of the pages, for a trial"
    )
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--pool-only", action="store_true", help="leave out the one-core spider where a pool races"
    )
    options = parser.parse_args()
    for package in ("recrawl", "benchmarks"):
        compileall.compile_dir(ROOT / package, quiet=1)
    pages, figures = corpus.load(), {}
    conditions = {"corpus": pages.name, "scale": options.scale, "repeats": options.repeats}
    RESULTS.parent.mkdir(exist_ok=True)
    kept = _results_under(conditions) if options.only else {}
    with tempfile.TemporaryDirectory() as scratch, serving(Path(scratch, "origin")) as origin:
        for name in options.only or BENCHMARKS:
            (folder := Path(scratch, name)).mkdir()
            bench = races.Bench(
                origin, pages, folder, options.scale, options.repeats, options.pool_only
            )
            figures |= (BENCHMARKS | ON_REQUEST)[name](bench)
            RESULTS.write_text(json.dumps(kept | figures | conditions, indent=1) + "\n")
            shutil.rmtree(folder)
    for key, value in figures.items():
        print(f"{key:44}{value:12,.{0 if isinstance(value, int) else 3}f}  {TARGETS.get(key, '')}")


def _results_under(conditions: dict[str, object]) -> dict[str, object]:
    """The last results, unless they were taken under other conditions."""
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    return results if conditions.items() <= results.items() else {}


main()
