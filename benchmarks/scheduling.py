"""The figures in docs/scheduling.md. Each part prints a Markdown table.

python benchmarks/scheduling.py worlds | hints | calibration
python benchmarks/scheduling.py archive STORIES.csv
python benchmarks/scheduling.py traces CASES.csv

CASES.csv has the columns case, trace, wake and budget; traces are found beside it.
"""

import csv
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from recrawl.durations import DAY_S, HOUR_S, parse_duration
from recrawl.model.revisit import Observation
from recrawl.policy.catalogue import NAMES
from recrawl.policy.scheduler import Scheduler
from recrawl.sim import Hints, Setup, read_trace, simulate, world
from recrawl.sim.course import course_of
from recrawl.sim.replay import tracked_pages
from recrawl.sim.trace import Trace, TraceRow, What

RIVALS = [name for name in (*NAMES, "true-rates") if name not in ("bayes", "uniform")]
LATE_SHARE = 0.05  # of stories, that get one more edit 3 to 30 days after they appear


def table(header, rows):
    for cells in (header, ["---"] * len(header)):
        print("|", " | ".join(cells), "|")
    for cells in rows:
        print("|", " | ".join(cells), "|", flush=True)


def against_uniform(trace, setup, policies):
    """Delay, stale time and fetches as shares of round robin's."""
    base = simulate(trace, replace(setup, policy="uniform")).score
    for policy in policies:
        score = simulate(trace, replace(setup, policy=policy)).score
        yield (
            score.mean_delay_hours / base.mean_delay_hours,
            (1 - score.freshness) / (1 - base.freshness),
            score.revisits / base.revisits,
        )


def compare(cases):
    def row(name, trace, setup):
        (delay, stale, _), *rivals = against_uniform(trace, setup, ["bayes", *RIVALS])
        others = [f"{d:.2f}" + f" ({spent:.0%})" * (spent < 0.95) for d, _, spent in rivals]
        return [name, f"**{delay:.2f}**", *others, f"{stale:.2f}"]

    table(["Case", "bayes", *RIVALS, "Stale time"], (row(*case) for case in cases))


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


def archive(file, one_in=2):
    """Twelve weeks of a news site whose stories never leave. The trace is repeated to fill them.

    To save time, only one story in `one_in` is kept, and as much of a budget of 600.
    """
    trace, weeks = read_trace(file), 12
    start, week_s = trace.appears_at.min(), 7 * DAY_S
    period_s = round((trace.end - start) / week_s) * week_s
    random, end, rows = np.random.default_rng(0), start + weeks * week_s, []
    edits = np.split(
        trace.changes.at, np.searchsorted(trace.changes.pages, range(1, len(trace.urls)))
    )
    stories = list(zip(trace.urls, trace.appears_at, edits, strict=True))[::one_in]
    for shift_s in np.arange(0, end - start, period_s):
        for url, born_at, times in stories:
            late = born_at + random.uniform(3, 30, random.binomial(1, LATE_SHARE)) * DAY_S
            events = [(What.BORN, born_at), *((What.CHANGE, at) for at in (*times, *late))]
            rows += [TraceRow(f"{url}-{shift_s:.0f}", what, at + shift_s) for what, at in events]
    long = Trace.from_events(row for row in rows if row.at <= end)
    result, changes = simulate(long, Setup(600 / one_in, HOUR_S)), course_of(long, HOUR_S).changes
    born_at = dict(zip(long.urls, long.appears_at, strict=True))
    old_visits = np.array([at for url, at in result.visits if at - born_at[url] > week_s])
    is_early = changes.at - long.appears_at[changes.pages] < 2 * DAY_S
    delays_s = np.minimum(result.delays_s, end - changes.at)

    def row(week):
        since, until = start + (week - 2) * week_s, start + week * week_s
        during = (changes.at >= since) & (changes.at < until)
        return [
            f"{week - 1} and {week}",
            f"{np.count_nonzero(long.appears_at < until):,}",
            f"{delays_s[during & is_early].mean() / HOUR_S:.2f} h",
            f"{np.count_nonzero((old_visits >= since) & (old_visits < until)) / 14:.0f}",
            f"{np.median(delays_s[during & ~is_early]) / DAY_S:.1f} days",
        ]

    header = ["Weeks", "Stories", "Early edits", "Old stories' visits a day", "Late edits"]
    table(header, map(row, range(2, weeks + 1, 2)))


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
    parts = {part.__name__: part for part in (traces, worlds, hints, calibration, archive)}
    name, *files = sys.argv[1:] or [""]
    if name not in parts or len(files) != (name in ("traces", "archive")):
        sys.exit(__doc__)
    parts[name](*files)
