"""How a run's cost grows with the pages known, and the folder's size with pages and versions."""

import os
import random
import re
import shutil
import sqlite3
import statistics
import time
from contextlib import closing
from html import escape
from itertools import cycle, islice
from pathlib import Path

from benchmarks.speed.corpus import MIX, with_word
from benchmarks.speed.measure import RECRAWL, Cost, measure
from benchmarks.speed.origin import HOSTS
from benchmarks.speed.populate import multiply, populate, templates, write_schedule
from benchmarks.speed.races import Bench, Figures
from recrawl import Crawler, compare, extract
from recrawl.durations import DAY_S
from recrawl.report.status import disk_used
from recrawl.store.layout import Layout
from recrawl.store.reader import query

_EDITS = 20
_SITES = 5
_STORIES_A_LIST = 100
_LOOKS = 15
_SECTIONS = ("world", "politics", "business", "technology", "sport", "culture")
_CRAWLED = """
SELECT url FROM pages JOIN (SELECT page_id FROM visits GROUP BY ALL HAVING count(*) >= ?)
USING (page_id) WHERE status = 'live'
"""

Place = tuple[str, str]  # host and path
Costs = dict[str, list[Cost]]


def growth(bench: Bench) -> Figures:
    """5,000 due pages among 100,000 and among 1,000,000; and the working state's size."""
    busy, idle, status = _among(bench, {"small": 100_000, "large": 1_000_000}, bench.repeats)
    wall_s, status_s = _median_wall_s(busy), _median_wall_s(status)
    return working_state(bench) | {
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
    """500 pages with 20 one-word edits each. The whole folder counts, with its search index."""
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
    data = bench.folder / "data"
    ((versions,),) = query(data, "SELECT count(*) FROM versions").rows
    measure(*RECRAWL, "search", "worda", "--data", data)  # which builds the index
    return {
        "storage_ratio": disk_used(data) / raw,
        "storage_index_ratio": Layout(data).search_index.stat().st_size / raw,
        "storage_raw_mb": raw / 1e6,
        "storage_versions_made": count * (1 + _EDITS),
        "storage_versions_kept": versions,
    }


def working_state(bench: Bench) -> Figures:
    """5,000 stories on five sites, found by links and looked at 15 times, two days apart.

    They have a headline, an address made of it, an ETag and a Last-Modified, and before each look
    a tenth of them are edited. Their words are drawn from the real pages, so that no two are alike.
    """
    press = _Press(bench)
    each = max(1, round(5000 * bench.scale / _SITES))
    stories = dict(press.story(host) for host in HOSTS[:_SITES] for _ in range(each))
    seeds = [bench.origin.publish(_lists(host, stories)) for host in HOSTS[:_SITES]]
    schedule = write_schedule(bench.folder / "news.toml", seeds, 'data = "news"\ndepth = 1')
    edited, ahead_s = list(stories), 0.0
    with Crawler(schedule, clock=lambda: time.time() + ahead_s) as crawler:
        for _ in range(_LOOKS):
            bench.origin.publish({place: _story_page(stories[place]) for place in edited})
            crawler.run(visit_all=True)
            ahead_s += 2 * DAY_S
            edited = press.random.sample(list(stories), len(stories) * MIX["edit"] // 100)
            for place in edited:
                stories[place].append(press.words(25))
    data = bench.folder / "news"
    crawled = [url for (url,) in query(data, _CRAWLED, [_LOOKS]).rows]
    if len(crawled) != len(stories) + sum(map(len, seeds)):
        raise SystemExit(f"working_state: only {len(crawled)} pages were live at every look")
    return {
        "state_bytes_per_page": _bytes_before_bodies(Layout(data).state) / len(crawled),
        "state_pages": len(crawled),
        "state_address_length": statistics.mean(map(len, crawled)),
    }


def _bytes_before_bodies(state: Path) -> int:
    """All of the file but the tables of bodies and readings, which this destroys.

    That is pages, addresses, the index of near-duplicates, memos and every SQL index, with the
    room that they leave unused: nothing is vacuumed.
    """
    with closing(sqlite3.connect(state)) as database:
        database.executescript("DROP TABLE bodies; DROP TABLE readings")
        blocks, free, size = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
    return int((blocks - free) * size)


class _Press:
    """Writes stories, each a headline and its paragraphs."""

    def __init__(self, bench: Bench) -> None:
        texts = (extract(page, url=bench.origin.url(HOSTS[0], "/")) for page in bench.corpus.pages)
        self._words = re.findall(r"\b[a-z]+\b", " ".join(each.text for each in texts))
        self.random = random.Random(1)

    def words(self, count: int) -> str:
        return " ".join(self.random.choices(self._words, k=count)).capitalize()

    def story(self, host: str) -> tuple[Place, list[str]]:
        headline, section = self.words(11), self.random.choice(_SECTIONS)
        day = f"2026/{self.random.randint(1, 12):02}/{self.random.randint(1, 28):02}"
        path = f"/{section}/{day}/{headline.lower().replace(' ', '-')}"
        return (host, path), [headline, *(self.words(50) for _ in range(5))]


def _story_page(story: list[str]) -> bytes:
    headline, *paragraphs = map(escape, story)
    text = "".join(f"<p>{paragraph}.</p>" for paragraph in paragraphs)
    return f"<html><title>{headline}</title><article><h1>{headline}</h1>{text}</article>".encode()


def _lists(host: str, stories: dict[Place, list[str]]) -> dict[Place, bytes]:
    """The pages that link to a host's stories."""
    links = [
        f'<li><h2><a href="{path}">{escape(story[0])}</a></h2></li>'
        for (its_host, path), story in stories.items()
        if its_host == host
    ]
    return {
        (host, f"/latest/page-{start // _STORIES_A_LIST + 1}"): (
            f"<html><title>Latest</title><ul>{''.join(links[start : start + _STORIES_A_LIST])}</ul>"
        ).encode()
        for start in range(0, len(links), _STORIES_A_LIST)
    }
