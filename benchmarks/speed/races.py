"""recrawl and Scrapy on the same work, turn and turn about."""

import os
import random
import shutil
import sqlite3
import statistics
import sys
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

from benchmarks.speed.corpus import MIX, Corpus, Pair, changed, python_docs
from benchmarks.speed.measure import RECRAWL, Cost, measure
from benchmarks.speed.origin import HOSTS, Origin, serving
from benchmarks.speed.populate import populate, templates, write_schedule
from benchmarks.speed.spider import SCHEMA
from recrawl import urls
from recrawl.store.reader import query

Figures = dict[str, float]
Place = tuple[str, str]  # a host and a path

_SPIDER = (sys.executable, "-m", "benchmarks.speed.spider")
_TEMPLATE_HOSTS = 4


@dataclass(frozen=True, slots=True)
class Bench:
    origin: Origin
    corpus: Corpus
    folder: Path
    scale: float  # of the numbers of pages
    repeats: int
    pool_only: bool = False  # leave out the one-core spider, where a pooled one races

    def per_host(self, pages: int) -> int:
        return max(1, round(pages * self.scale / len(HOSTS)))


def sweep(bench: Bench) -> Figures:
    return _race(bench, "sweep", 304, stage_sweep(bench))


def first_crawl(bench: Bench) -> Figures:
    return _race(bench, "first_crawl", 200, stage_first_crawl(bench))


def recrawl(bench: Bench) -> Figures:
    return _revisit_race(bench, "recrawl", stage_recrawl(bench))


def template_first_crawl(bench: Bench) -> Figures:
    """A first crawl of a few hosts that have one template, and no text in common."""
    pages = _template_pages(bench, "first")
    _prepare(bench, bench.origin.publish(pages))
    return _race(replace(bench, pool_only=True), "template_first_crawl", 200, len(pages))


def template_recrawl(bench: Bench) -> Figures:
    """A revisit of those pages, without validators."""
    pages = _template_pages(bench, "bare")
    changes = zip(pages.items(), _kinds(len(pages)), strict=True)
    pairs = {place: Pair(page, changed(page, kind)) for (place, page), kind in changes}
    _stage_revisits(bench, pairs)
    return _revisit_race(replace(bench, pool_only=True), "template_recrawl", len(pages))


def tls_recrawl(bench: Bench) -> Figures:
    """The revisit race over TLS, with the latency of a real network."""
    with serving(bench.folder / "origin", distant=True) as origin:
        bench = replace(bench, origin=origin, pool_only=True)
        return _revisit_race(bench, "tls_recrawl", stage_recrawl(bench))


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
    supply = {kind: cycle(pairs) for kind, pairs in bench.corpus.pairs.items()}
    changes = zip(places, _kinds(len(places)), strict=True)
    _stage_revisits(bench, {place: next(supply[kind]) for place, kind in changes})
    return len(places)


def _stage_revisits(bench: Bench, pairs: dict[Place, Pair]) -> None:
    """Have both sides store the old pages, and then serve the new ones."""
    schedule = _prepare(bench, bench.origin.publish({at: pair.old for at, pair in pairs.items()}))
    measure(*RECRAWL, "run", schedule)
    measure(*_SPIDER, bench.folder / "urls.txt", schedule.parent / "peer.sqlite", os.cpu_count())
    bench.origin.publish({at: pair.new for at, pair in pairs.items()})


def _kinds(pages: int) -> list[str]:
    """How each page changes, in the shares of MIX. What rounding leaves over stays the same."""
    kinds = [kind for kind, percent in MIX.items() for _ in range(percent * pages // 100)]
    kinds += ["same"] * (pages - len(kinds))
    random.Random(1).shuffle(kinds)
    return kinds


def _template_pages(bench: Bench, directory: str) -> dict[Place, bytes]:
    """The Python documentation's pages of prose, dealt out among a few hosts."""
    pages = [page for page in python_docs() if changed(page, "edit") != page]
    random.Random(1).shuffle(pages)
    count = max(_TEMPLATE_HOSTS, round(len(pages) * bench.scale))
    return {
        (HOSTS[number % _TEMPLATE_HOSTS], f"/{directory}/template/{number}"): page
        for number, page in enumerate(pages[:count])
    }


def _prepare(bench: Bench, addresses: list[str]) -> Path:
    """The folder that every turn starts from a copy of."""
    (bench.folder / "start").mkdir()
    (bench.folder / "urls.txt").write_text("\n".join(addresses))
    sites: dict[str, list[str]] = {}
    for url in addresses:
        sites.setdefault(urls.site_of(url), []).append(url)
    settings = 'data = "data"\ndepth = 0'
    if bench.origin.ca_file:
        settings += f'\nca_file = "{bench.origin.ca_file}"'
    return write_schedule(bench.folder / "start" / "s.toml", sites.values(), settings)


def _versions(bench: Bench, name: str) -> Figures:
    """What each side had stored after its last turn: pages, and versions beyond their first."""
    counts = "SELECT count(DISTINCT url), count(*) - count(DISTINCT url) FROM versions"
    with closing(sqlite3.connect(bench.folder / "scrapy_pool" / "peer.sqlite")) as store:
        rows = {
            "recrawl": query(bench.folder / "recrawl" / "data", counts).rows[0],
            "scrapy": store.execute(counts).fetchone(),
        }
    return {
        f"{name}_{side}_{what}": count
        for side, row in rows.items()
        for what, count in zip(("pages_stored", "edits_stored"), row, strict=True)
    }


def _revisit_race(bench: Bench, name: str, pages: int) -> Figures:
    return _race(bench, name, 200, pages) | {f"{name}_edits_made": _kinds(pages).count("edit")}


def _race(bench: Bench, name: str, status: int, pages: int) -> Figures:
    folder, urls_file = bench.folder, bench.folder / "urls.txt"
    commands = {
        "recrawl": (*RECRAWL, "run", folder / "recrawl" / "s.toml", "--all"),
        "scrapy": (*_SPIDER, urls_file, folder / "scrapy" / "peer.sqlite"),
    }
    if status == 200:  # with nothing to extract, a pool changes nothing
        pooled = (*_SPIDER, urls_file, folder / "scrapy_pool" / "peer.sqlite", os.cpu_count())
        commands["scrapy_pool"] = pooled
        if bench.pool_only:
            del commands["scrapy"]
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
    stored = _versions(bench, name) if status == 200 else {}
    return {**ratios, f"{name}_pages": pages, **figures, **stored}
