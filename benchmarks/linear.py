"""Costs that must grow no faster than their input: each at a large size, and at ten times that.

    python -m benchmarks.linear [--scale 1]

Prints CPU seconds, and exits with 1 if ten times the input costs over twenty times as much.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from recrawl.config.load import schedule_for
from recrawl.crawl.reconcile import reconcile
from recrawl.crawl.sites import activate
from recrawl.model.link import Standing
from recrawl.model.page import Page, Provenance, Ranking
from recrawl.report.digest.formats import render
from recrawl.store.folder import open_folder
from tests.report.archive import Archive, busy_day

MAX_GROWTH = 20


def digest_of_changed_figures(data: Path, figures: int) -> Callable[[], object]:
    """One page on which every figure has changed."""

    def table(offset: int) -> str:
        return "\n".join(f"Berth b{n} took {7 * n + offset} crates." for n in range(figures))

    archive = Archive(data)
    with archive.run(0):
        archive.publish("table", "Cargo by berth", table(1))
    with archive.run(24):
        archive.rewrite("table", "Cargo by berth", table(2))
    return lambda: render(archive.digest(), "html")


def digest_of_many_edits(data: Path, pages: int) -> Callable[[], object]:
    """Every page has an edit, a fifth of them are muted, and there is a watch rule."""
    archive = busy_day(data, pages)
    sites = [{"url": f"site{n}.test", "mute": n < 4} for n in range(20)]
    return lambda: render(archive.digest(site=sites, watch=[{"words": "depot7*"}]), "html")


def schedule_edit(data: Path, pages: int) -> Callable[[], object]:
    """A site is dropped from a schedule that has two others for every 25 of its pages."""
    schedule = schedule_for([f"https://site{n}.test/" for n in range(pages * 2 // 25)], data=data)
    found, ranking = Provenance("link", 0.0), Ranking(Standing(depth=1))
    with open_folder(data) as folder, folder.state.transaction():
        for number in range(1, pages + 1):
            url = f"https://dropped.test/{number}"
            folder.state.put(Page(number, url, "dropped.test", found, ranking=ranking))

    def edit() -> None:
        with open_folder(data) as folder, folder.state.transaction():
            reconcile(activate(schedule, folder.state, 0.0), folder.state, 0.0)

    return edit


CASES = ((digest_of_changed_figures, 20_000), (digest_of_many_edits, 500), (schedule_edit, 5_000))


def cpu_seconds(stage: Callable[[Path, int], Callable[[], object]], size: int) -> float:
    with tempfile.TemporaryDirectory(prefix="recrawl-linear-") as folder:
        work, began = stage(Path(folder), size), time.process_time()
        work()
        return time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--scale", type=float, default=1)
    scale, worst = parser.parse_args().scale, 0.0
    for stage, usual in CASES:
        size = round(usual * scale)
        small_s, large_s = cpu_seconds(stage, size), cpu_seconds(stage, 10 * size)
        print(f"{stage.__name__}: {size:,} in {small_s:.2f} s, {10 * size:,} in {large_s:.2f} s")
        worst = max(worst, large_s / small_s)
    sys.exit(worst > MAX_GROWTH)


if __name__ == "__main__":
    main()
