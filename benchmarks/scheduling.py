"""The figures in docs/scheduling.md. Each part prints a Markdown table.

python benchmarks/scheduling.py worlds | hints | calibration
python benchmarks/scheduling.py traces | variants CASES.csv

CASES.csv has the columns case, trace, wake and budget; traces are found beside it.
"""

import csv
import sys
import time
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from recrawl.durations import DAY_S, HOUR_S, parse_duration
from recrawl.model.revisit import Observation
from recrawl.policy.catalogue import NAMES
from recrawl.policy.scheduler import Scheduler
from recrawl.sim import Hints, Setup, read_trace, simulate, world
from recrawl.sim.replay import tracked_pages
from recrawl.sim.trace import Moments

RIVALS = [name for name in (*NAMES, "true-rates") if name not in ("bayes", "uniform")]


def table(header, rows):
    for cells in (header, ["---"] * len(header)):
        print("|", " | ".join(cells), "|")
    for cells in rows:
        print("|", " | ".join(cells), "|", flush=True)


def against_uniform(trace, setup, policies):
    """Delay, stale time and fetches as shares of round robin's, and CPU seconds."""
    base = simulate(trace, replace(setup, policy="uniform")).score
    for policy in policies:
        began = time.process_time()
        score = simulate(trace, replace(setup, policy=policy)).score
        yield (
            score.mean_delay_hours / base.mean_delay_hours,
            (1 - score.freshness) / (1 - base.freshness),
            score.revisits / base.revisits,
            time.process_time() - began,
        )


def compare(cases):
    def row(name, trace, setup):
        (delay, stale, _, cpu_s), *rivals = against_uniform(trace, setup, ["bayes", *RIVALS])
        others = [f"{d:.2f}" + f" ({spent:.0%})" * (spent < 0.95) for d, _, spent, _ in rivals]
        return [name, f"**{delay:.2f}**", *others, f"{stale:.2f}", f"{cpu_s:.0f} s"]

    table(["Case", "bayes", *RIVALS, "Stale time", "CPU"], (row(*case) for case in cases))


def cases_in(file):
    for case in csv.DictReader(Path(file).read_text().splitlines()):
        setup = Setup(float(case["budget"]), parse_duration(case["wake"]))
        yield case["case"], read_trace(Path(file).parent / case["trace"]), setup


def traces(file):
    compare(cases_in(file))


def worlds():
    compare(
        [
            ("poisson", world("poisson"), Setup(100, DAY_S)),
            ("bursty", world("bursty"), Setup(100, DAY_S)),
            ("ageing", world("ageing", days=20), Setup(100, HOUR_S)),
        ]
    )


def part_of(trace, start, end, pages):
    """The trace between two times, and for the chosen pages alone."""
    appears_at = np.where(pages, np.maximum(trace.appears_at, start), end + DAY_S)
    published_at = np.where(trace.appears_at > start, trace.published_at, np.nan)
    kept = trace.changes.at <= end
    changes = Moments(trace.changes.pages[kept], trace.changes.at[kept])
    return replace(
        trace, appears_at=appears_at, published_at=published_at, changes=changes, end=end
    )


def variants(file):
    """The same setting on other budgets, wake intervals, halves of the time and of the pages."""

    def row(name, trace, setup):
        start, end, budget = trace.appears_at.min(), trace.end, setup.budget_per_day
        middle, everyone = (start + end) / 2, np.ones(len(trace.urls), bool)
        half = np.array([zlib.crc32(url.encode()) % 2 == 0 for url in trace.urls])
        varied = [
            (trace, replace(setup, budget_per_day=budget // 2)),
            (trace, replace(setup, budget_per_day=budget * 3)),
            (trace, replace(setup, wake_s=min(setup.wake_s * 3, DAY_S / 2))),
            (part_of(trace, start, middle, everyone), setup),
            (part_of(trace, middle, end, everyone), setup),
            (part_of(trace, start, end, half), replace(setup, budget_per_day=budget // 2)),
        ]
        scores = (next(against_uniform(*each, ["bayes"])) for each in varied)
        return [name, *(f"{delay:.2f} / {stale:.2f}" for delay, stale, *_ in scores)]

    header = [
        "Budget / 2",
        "Budget x 3",
        "Other wake",
        "First half",
        "Second half",
        "Half the pages",
    ]
    table(["Case", *header], (row(*case) for case in cases_in(file)))


def hints():
    sites = [world("poisson", pages=400, days=120, rate_per_day=0.005, seed=n) for n in range(5)]

    def row(policy, kind, budget):
        scores = [simulate(s, Setup(budget, DAY_S, policy, hints=kind)).score for s in sites]
        delay, fetches = np.mean([(s.mean_delay_hours, s.revisits) for s in scores], axis=0)
        return [policy, kind, str(budget), f"{fetches:,.0f}", f"{delay:.0f} h"]

    rows = [("uniform", Hints.NONE, 80), *(("bayes", kind, 80) for kind in Hints)]
    rows.append(("bayes", Hints.HONEST, 10))
    table(["Policy", "Sitemap", "Budget", "Fetches", "Delay"], (row(*each) for each in rows))


def calibration():
    def measure(trace, budget):
        setup, scheduler = Setup(budget, DAY_S), Scheduler()
        pages = {page.url: page for page in tracked_pages(trace, setup)}
        changes = {url: trace.changes.at[trace.changes.pages == n] for n, url in enumerate(pages)}
        first_fetches, last_at = [(url, trace.appears_at[0]) for url in pages], {}
        for url, at in [*first_fetches, *simulate(trace, setup).visits]:
            found = (changes[url] > last_at.get(url, at)) & (changes[url] <= at)
            (memory,) = scheduler.observe([pages[url]], [Observation(at, bool(found.any()))])
            pages[url], last_at[url] = replace(pages[url], memory=memory), at
        tracked = list(pages.values())
        scheduler.refit(tracked, trace.end)
        pairs = zip(scheduler.forecast(tracked, trace.end, [""]), trace.rates_per_day, strict=True)
        return (
            np.mean([found.rate_low <= rate <= found.rate_high for found, rate in pairs]),
            scheduler.freshness(tracked, trace.end)[tracked[0].site].expected_freshness,
            np.mean([not (changes[url] > at).any() for url, at in last_at.items()]),
        )

    def row(rate, budget):
        sites = (world("poisson", rate_per_day=rate, seed=seed) for seed in range(3))
        covered, estimate, truth = np.mean([measure(site, budget) for site in sites], axis=0)
        return [str(rate), str(budget), f"{covered:.1%}", f"{estimate:.3f}", f"{truth:.3f}"]

    header = ["Median rate", "Budget", "In the 90% interval", "Expected freshness", "True"]
    table(header, (row(*each) for each in ((0.005, 30), (0.05, 100), (0.5, 200))))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (traces, variants, worlds, hints, calibration)}
    name, *files = sys.argv[1:] or [""]
    if name not in parts or len(files) != (name in ("traces", "variants")):
        sys.exit(__doc__)
    parts[name](*files)
