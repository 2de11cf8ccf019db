"""recrawl and Scrapy on the same work, turn and turn about."""

import os
import random
import shutil
import sqlite3
import statistics
import sys
from contextlib import closing
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from benchmarks.speed.corpus import MIX, Corpus
from benchmarks.speed.measure import RECRAWL, Cost, measure
from benchmarks.speed.origin import HOSTS, Origin
from benchmarks.speed.populate import populate, templates, write_schedule
from benchmarks.speed.spider import SCHEMA
from recrawl import urls
from recrawl.store.reader import query

Figures = dict[str, float]

_SPIDER = (sys.executable, "-m", "benchmarks.speed.spider")


@dataclass(frozen=True, slots=True)
class Bench:
    origin: Origin
    corpus: Corpus
    folder: Path
    scale: float  # of the numbers of pages
    repeats: int

    def per_host(self, pages: int) -> int:
        return max(1, round(pages * self.scale / len(HOSTS)))


def sweep(bench: Bench) -> Figures:
    return _race(bench, "sweep", 304, stage_sweep(bench))


def first_crawl(bench: Bench) -> Figures:
    figures = _race(bench, "first_crawl", 200, stage_first_crawl(bench))
    return figures | _versions(bench, "first_crawl")


def recrawl(bench: Bench) -> Figures:
    pages = stage_recrawl(bench)
    figures = _race(bench, "recrawl", 200, pages) | _versions(bench, "recrawl")
    return figures | {"recrawl_edits_made": MIX["edit"] * pages // 100}


def stage_sweep(bench: Bench) -> int:
    """20,000 pages that all answer 304. Like the other stages, it returns the number of pages."""
    paths = [f"/tagged/{number}" for number in range(bench.per_host(20_000))]
    bodies = dict(zip(paths, cycle(bench.corpus.pages)))
    addresses = bench.origin.publish({(h, p): bodies[p] for p in paths for h in HOSTS})
    models = templates([bench.origin.url(HOSTS[0], path) for path in paths], bench.folder / "model")
    addresses = [url for url in addresses if urls.path_of(url) in models]
    schedule = _prepare(bench, addresses)
    populate(schedule, ((url, models[urls.path_of(url)], True) for url in addresses))
    with closing(sqlite3.connect(bench.folder / "start" / "peer.sqlite")) as store, store:
        store.executescript(SCHEMA)
        for url in addresses:
            sent = models[urls.path_of(url)][0].latest.validators
            assert sent
            store.execute(
                "INSERT INTO pages VALUES (?, ?, ?, '')", (url, sent.etag, sent.last_modified)
            )
    return len(addresses)


def stage_first_crawl(bench: Bench) -> int:
    """3,000 new pages."""
    places = [(h, f"/first/{n}") for n in range(bench.per_host(3000)) for h in HOSTS]
    _prepare(bench, bench.origin.publish(dict(zip(places, cycle(bench.corpus.pages)))))
    return len(places)


def stage_recrawl(bench: Bench) -> int:
    """3,000 known pages without validators, changed as real ones are."""
    places = [(h, f"/bare/{n}") for n in range(bench.per_host(3000)) for h in HOSTS]
    kinds = [kind for kind, percent in MIX.items() for _ in range(percent * len(places) // 100)]
    random.Random(1).shuffle(kinds)
    supply = {kind: cycle(pairs) for kind, pairs in bench.corpus.pairs.items()}
    pairs = {place: next(supply[kind]) for place, kind in zip(places, kinds, strict=True)}
    schedule = _prepare(bench, bench.origin.publish({at: pair.old for at, pair in pairs.items()}))
    measure(*RECRAWL, "run", schedule)
    measure(*_SPIDER, bench.folder / "urls.txt", schedule.parent / "peer.sqlite", os.cpu_count())
    bench.origin.publish({at: pair.new for at, pair in pairs.items()})
    return len(places)


def _prepare(bench: Bench, addresses: list[str]) -> Path:
    """The folder that every turn starts from a copy of."""
    (bench.folder / "start").mkdir()
    (bench.folder / "urls.txt").write_text("\n".join(addresses))
    sites: dict[str, list[str]] = {}
    for url in addresses:
        sites.setdefault(urls.site_of(url), []).append(url)
    return write_schedule(
        bench.folder / "start" / "s.toml", sites.values(), 'data = "data"\ndepth = 0'
    )


def _versions(bench: Bench, name: str) -> Figures:
    """What each side had stored after its last turn: pages, and versions beyond their first."""
    counts = "SELECT count(DISTINCT url), count(*) - count(DISTINCT url) FROM versions"
    with closing(sqlite3.connect(bench.folder / "scrapy" / "peer.sqlite")) as store:
        rows = {
            "recrawl": query(bench.folder / "recrawl" / "data", counts).rows[0],
            "scrapy": store.execute(counts).fetchone(),
        }
    return {
        f"{name}_{side}_{what}": count
        for side, row in rows.items()
        for what, count in zip(("pages_stored", "edits_stored"), row, strict=True)
    }


def _race(bench: Bench, name: str, status: int, pages: int) -> Figures:
    folder, urls_file = bench.folder, bench.folder / "urls.txt"
    commands = {
        "recrawl": (*RECRAWL, "run", folder / "recrawl" / "s.toml", "--all"),
        "scrapy": (*_SPIDER, urls_file, folder / "scrapy" / "peer.sqlite"),
    }
    if status == 200:  # with nothing to extract, a pool changes nothing
        pooled = (*_SPIDER, urls_file, folder / "scrapy_pool" / "peer.sqlite", os.cpu_count())
        commands["scrapy_pool"] = pooled
    costs: dict[str, list[Cost]] = {side: [] for side in commands}
    for _ in range(bench.repeats):
        for side, command in commands.items():
            shutil.rmtree(folder / side, ignore_errors=True)
            shutil.copytree(folder / "start", folder / side)
            os.sync()
            bench.origin.served()
            costs[side].append(measure(*command))
            if (served := bench.origin.served())[status] != pages:
                raise SystemExit(f"{name}: {side} should get {pages} x {status}, and got {served}")
            print(f"{name}, {side}: {costs[side][-1].wall_s:.1f} s", file=sys.stderr)
    figures = {
        f"{name}_{side}_{unit}": statistics.median(getattr(cost, unit) for cost in measured)
        for side, measured in costs.items()
        for unit in ("wall_s", "cpu_s")
    }
    ratios = {
        f"{name}_{key}": figures[f"{name}_{peer}_wall_s"] / figures[f"{name}_recrawl_wall_s"]
        for peer, key in (("scrapy", "speedup"), ("scrapy_pool", "vs_pool"))
        if peer in commands
    }
    return {**ratios, f"{name}_pages": pages, **figures}
