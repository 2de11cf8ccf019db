"""How long a run takes when a few large hosts share too few slots with many small ones.

usage: python -m benchmarks.unequal
"""

import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.speed.origin import HOSTS, Origin, serving
from benchmarks.speed.populate import write_schedule
from recrawl import Crawler

PAGES = [6] * 40 + [30, 60]  # by host. The large ones come last, as they may in any schedule
SLOTS = 4
DELAY_S = 0.2
REPEATS = 3


def run_s(origin: Origin, folder: Path) -> float:
    """The wall time of a run that visits every page, all of them known and unchanged."""
    sites = [
        origin.publish({(host, f"/{n}"): _page(host, n) for n in range(pages)})
        for host, pages in zip(HOSTS, PAGES, strict=False)
    ]
    schedule = write_schedule(folder / "s.toml", sites, 'data = "data"\ndepth = 0')
    with Crawler(schedule) as crawler:
        crawler.run()
    schedule.write_text(f"max_hosts = {SLOTS}\n{schedule.read_text()}")
    times = []
    with Crawler(schedule, delay=DELAY_S) as crawler:
        for _ in range(REPEATS):
            origin.served()
            began = time.perf_counter()
            crawler.run(visit_all=True)
            times.append(time.perf_counter() - began)
            if (served := origin.served().total()) < sum(PAGES):
                raise SystemExit(f"only {served} of {sum(PAGES)} pages were visited")
    return statistics.median(times)


def _page(host: str, number: int) -> bytes:
    words = " ".join(f"w{host.rpartition('.')[2]}x{number}y{place}" for place in range(60))
    return f"<!doctype html><title>Page {number}</title><p>{words}".encode()


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, serving(Path(scratch, "origin")) as origin:
        seconds = run_s(origin, Path(scratch))
    pauses = [(pages - 1) * DELAY_S for pages in PAGES]
    print(f"{sum(PAGES)} pages on {len(PAGES)} hosts, {SLOTS} at once: {seconds:.1f} s")
    print(f"pauses of the largest: {max(pauses):.1f} s; of a slot: {sum(pauses) / SLOTS:.1f} s")


if __name__ == "__main__":
    main()
