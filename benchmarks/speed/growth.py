"""How a run's cost grows with the pages known, and the folder's size with the versions kept."""

import os
import shutil
import statistics
from itertools import cycle, islice

from benchmarks.speed.corpus import with_word
from benchmarks.speed.measure import RECRAWL, Cost, measure
from benchmarks.speed.origin import HOSTS
from benchmarks.speed.populate import multiply, populate, templates, write_schedule
from benchmarks.speed.races import Bench, Figures
from recrawl import compare
from recrawl.durations import DAY_S
from recrawl.report.status import disk_used
from recrawl.store.reader import query

_EDITS = 20

Costs = dict[str, list[Cost]]


def growth(bench: Bench) -> Figures:
    """5,000 due pages among 100,000 and among 1,000,000."""
    busy, idle, status = _among(bench, {"small": 100_000, "large": 1_000_000}, bench.repeats)
    wall_s, status_s = _median_wall_s(busy), _median_wall_s(status)
    return {
        "growth_ratio": wall_s["large"] / wall_s["small"],
        "peak_rss_mb": max(cost.rss_mb for cost in busy["large"]),
        "growth_small_wall_s": wall_s["small"],
        "growth_large_wall_s": wall_s["large"],
        "status_growth_ratio": status_s["large"] / status_s["small"],
        "status_small_wall_s": status_s["small"],
        "status_large_wall_s": status_s["large"],
        "status_rss_mb": max(cost.rss_mb for cost in status["large"]),
        "refit_run_wall_s": statistics.median(cost.wall_s for cost in idle["large"][::2]),
        "idle_run_wall_s": statistics.median(cost.wall_s for cost in idle["large"][1::2]),
        "help_wall_s": statistics.median(measure(*RECRAWL, "--help").wall_s for _ in range(5)),
    }


def ten_million(bench: Bench) -> Figures:
    """The same run among 10,000,000 pages, once. It needs 30 GB of disk."""
    busy, idle, status = _among(bench, {"huge": 10_000_000}, repeats=1)
    data = bench.folder / "turn" / "data"
    return {
        "ten_million_wall_s": busy["huge"][0].wall_s,
        "ten_million_rss_mb": busy["huge"][0].rss_mb,
        "ten_million_idle_wall_s": idle["huge"][1].wall_s,
        "ten_million_status_wall_s": status["huge"][0].wall_s,
        "ten_million_status_rss_mb": status["huge"][0].rss_mb,
        "ten_million_disk_mb": disk_used(data) / 1e6,
    }


def _median_wall_s(costs: Costs) -> dict[str, float]:
    return {name: statistics.median(cost.wall_s for cost in each) for name, each in costs.items()}


def _among(bench: Bench, sizes: dict[str, int], repeats: int) -> tuple[Costs, Costs, Costs]:
    """By size, the runs with pages due; two after each with none (the first refits); `status`."""
    paths = [f"/due/{number}" for number in range(bench.per_host(5000))]
    bodies = dict(zip(paths, cycle(bench.corpus.pages)))
    bench.origin.publish({(host, path): bodies[path] for path in paths for host in HOSTS})
    model_urls = [bench.origin.url(HOSTS[0], path) for path in paths]
    overdue = templates(model_urls, bench.folder / "overdue", 31 * DAY_S, min_interval="1d")
    (recent,) = templates(model_urls[:1], bench.folder / "recent", min_interval="1d").values()
    copies = [
        *(
            (bench.origin.url(h, path), model, True)
            for path, model in overdue.items()
            for h in HOSTS
        ),
        *((bench.origin.url(host, "/known"), recent, False) for host in HOSTS),
    ]
    seeds = [[bench.origin.url(host, next(iter(overdue)))] for host in HOSTS]
    for name, known in sizes.items():
        (start := bench.folder / name).mkdir()
        settings = 'data = "data"\ndepth = 1\nmin_interval = "1d"'
        populate(write_schedule(start / "s.toml", seeds, settings), copies)
        multiply(start / "data", len(HOSTS), bench.per_host(known) - len(overdue) - 1)
    busy: Costs = {name: [] for name in sizes}
    idle: Costs = {name: [] for name in sizes}
    status: Costs = {name: [] for name in sizes}
    turn = bench.folder / "turn"
    for left in reversed(range(repeats)):
        for name in sizes:
            shutil.rmtree(turn, ignore_errors=True)
            (shutil.copytree if left else shutil.move)(bench.folder / name, turn)
            os.sync()
            bench.origin.served()
            busy[name].append(measure(*RECRAWL, "run", turn / "s.toml"))
            idle[name] += [measure(*RECRAWL, "run", turn / "s.toml") for _ in range(2)]
            status[name].append(measure(*RECRAWL, "status", "--data", turn / "data"))
            if (served := bench.origin.served())[304] != len(overdue) * len(HOSTS):
                raise SystemExit(f"growth: not just the due pages were visited: {served}")
    return busy, idle, status


def storage(bench: Bench) -> Figures:
    """500 pages with 20 one-word edits each."""
    url = bench.origin.url(HOSTS[0], "/")
    editable = [p for p in bench.corpus.pages if compare(p, with_word(p, "other"), url=url).changed]
    count = max(1, round(500 * bench.scale))
    places = [(HOSTS[number % len(HOSTS)], f"/bare/kept/{number}") for number in range(count)]
    # Pages that are used twice must not share stored bodies.
    pages = [
        page + f"<!-- {number} -->".encode()
        for number, page in enumerate(islice(cycle(editable), count))
    ]
    raw, schedule = 0, bench.folder / "s.toml"
    for number in range(1 + _EDITS):
        bodies = [with_word(page, f"word{'abcdefghijklmnopqrstuvwxyz'[number]}") for page in pages]
        addresses = bench.origin.publish(dict(zip(places, bodies, strict=True)))
        write_schedule(
            schedule,
            (addresses[n :: len(HOSTS)] for n in range(min(count, len(HOSTS)))),
            'data = "data"\ndepth = 0',
        )
        measure(*RECRAWL, "run", schedule, "--all")
        raw += sum(map(len, bodies))
    ((versions,),) = query(bench.folder / "data", "SELECT count(*) FROM versions").rows
    return {
        "storage_ratio": disk_used(bench.folder / "data") / raw,
        "storage_raw_mb": raw / 1e6,
        "storage_versions_made": count * (1 + _EDITS),
        "storage_versions_kept": versions,
    }
