"""The real crawler on a loopback news site, over days of an injected clock.

python -m benchmarks.live [CASE ...] [--trace TRACE.csv] [--skip DAYS]

The stories are made up unless a trace is given; `--skip` leaves out its first days. All truth comes
from the server's log. The figures are in docs/scheduling.md.
"""

import argparse
import tempfile
from collections import defaultdict, deque
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import recrawl
from benchmarks.live_site import NewsSite
from recrawl.durations import DAY_S, HOUR_S
from recrawl.sim import Hints, Setup, read_trace, simulate, world
from recrawl.sim.trace import Trace, TraceRow, What

WARM_UP_S = 2 * DAY_S  # estimates are judged after this
PROBE_EVERY = 11  # wakes; so that probes fall at all hours
CHANCE_BANDS = (0.0, 0.05, 0.3, 1.01)


@dataclass(frozen=True)
class Case:
    wake_s: float
    budget: int
    days: int
    lastmod: bool = False


CASES = {
    "hourly": Case(HOUR_S, 400, 7),
    "advised": Case(HOUR_S / 2, 740, 5),  # what "hourly" is told would halve its delay
    "lastmod": Case(HOUR_S, 300, 5, lastmod=True),
    "daily": Case(DAY_S, 300, 14),
}


def stories(trace, start, end):
    """Those that were published between two times. None of them leaves."""
    kept = (trace.appears_at > start) & (trace.appears_at < end)
    rows = [TraceRow(trace.urls[n], What.BORN, trace.appears_at[n]) for n in np.flatnonzero(kept)]
    changes = zip(trace.changes.pages, trace.changes.at, strict=True)
    rows += [TraceRow(trace.urls[n], What.CHANGE, at) for n, at in changes if kept[n] and at <= end]
    cut = Trace.from_events(rows)
    return replace(cut, published_at=cut.appears_at, end=end)


def crawl(site, case, start, data):
    """Runs the case. Returns what `pages` said of each story, between runs now and then."""
    probes = []
    with site.serving() as origin:
        terms = {"every": f"{case.wake_s:.0f}s", "budget": case.budget, "delay": 0, "workers": 1}
        (file := Path(data, "news.toml")).write_text(f'data = "."\n[[site]]\nurl = "{origin}"\n')
        with recrawl.Crawler(file, clock=lambda: site.now, **terms) as crawler:
            for wake in range(int(case.days * DAY_S / case.wake_s) + 1):
                site.now = start + wake * case.wake_s
                is_probed = wake % PROBE_EVERY == 0 or case.wake_s >= DAY_S
                crawler.run(flush=is_probed)
                if is_probed and site.now >= start + WARM_UP_S:
                    probes += probe(data, origin, site.now + case.wake_s / 2)
    return [row for row in probes if row[0] in site.born]


def probe(data, origin, at):
    """The view `pages` as it would read at that time."""
    sql = "SELECT sql FROM duckdb_views WHERE view_name = 'pages' AND schema_name = 'main'"
    view = recrawl.query(data, sql).rows[0][0]
    then = view.partition(" AS ")[2].rstrip("; \n").replace("now()", f"to_timestamp({at})")
    sql = f"SELECT url, p_stale, epoch(next_visit_at) FROM ({then}) WHERE status = 'live'"
    return [(url.removeprefix(origin), at, *rest) for url, *rest in recrawl.query(data, sql).rows]


def round_robin(fetches):
    """The same first fetches, with each revisit given to the story that has waited longest."""
    turns, even = deque(), defaultdict(list)
    for at, path in sorted((at, path) for path, times in fetches.items() for at in times):
        path = turns.popleft() if path in even else path
        even[path].append(at)
        turns.append(path)
    return even


def delays_h(site, fetches, end):
    """Of each edit after a story's first fetch. One that was never found counts until the end."""
    found = []
    for path, times in fetches.items():
        edits, looks = site.edits[path], np.array([*times, end])
        edits = edits[edits > times[0]]
        found += list(looks[np.searchsorted(looks, edits)] - edits)
    return np.array(found) / HOUR_S


def stale_for_s(site, path, at):
    """How long the copy of a story has been out of date; zero if it is not."""
    last = max((t for t in site.fetches[path] if t <= at), default=np.inf)
    missed = site.edits[path][site.version(path, last) : site.version(path, at)]
    return at - missed[0] if len(missed) else 0.0


def speed(site, fetches, trace, case):
    live = delays_h(site, fetches, trace.end)
    even = delays_h(site, round_robin(fetches), trace.end)
    revisits = sum(len(times) - 1 for times in fetches.values()) / case.days
    hints = Hints.HONEST if case.lastmod else Hints.NONE
    polls = len(site.fetches["/sitemap.xml"]) / case.days * case.lastmod
    simulated = simulate(trace, Setup(revisits + polls, case.wake_s, hints=hints)).score
    yield "story revisits a day", f"{revisits:.0f}"
    yield "mean delay", f"{live.mean():.1f} h"
    yield "  simulated", f"{simulated.mean_delay_hours:.1f} h"
    yield "  round robin", f"{even.mean():.1f} h (x {live.mean() / even.mean():.2f})"
    yield "median delay of edits", f"{np.median(live):.1f} h"


def estimates(site, fetches, data, start):
    sql = """
    SELECT epoch(measured_at), pages * (1 - expected_freshness), pages * expected_age_hours,
        revisits * predicted_change_share, revisits * observed_change_share, median_delay_hours,
        short::INT
    FROM freshness JOIN budgets USING (site, run_id, measured_at) WHERE epoch(measured_at) >= ?
    """
    rows = np.array(recrawl.query(data, sql, [start + WARM_UP_S]).rows, float)
    _, stale, hours, predicted, observed, delay, short = np.nanmean(rows, axis=0)
    true_s = np.array([[stale_for_s(site, path, at) for path in fetches] for at in rows[:, 0]])
    yield "median delay in `budgets`", f"{delay:.1f} h; short in {short:.0%} of runs"
    yield "stale copies, said / true", f"{stale:.1f} / {(true_s > 0).sum(axis=1).mean():.1f}"
    yield "their hours out of date", f"{hours:.0f} / {true_s.sum(axis=1).mean() / HOUR_S:.0f}"
    yield "changes found a run", f"{predicted:.1f} / {observed:.1f}"


def forecasts(site, probes, end):
    chances = np.array([chance for _, _, chance, _ in probes])
    stale = np.array([stale_for_s(site, path, at) > 0 for path, at, *_ in probes])
    bands = np.digitize(chances, CHANCE_BANDS)
    for band in np.unique(bands):
        inside = bands == band
        both = f"{chances[inside].mean():.3f} / {stale[inside].mean():.3f} of {inside.sum():,}"
        yield f"p_stale from {CHANCE_BANDS[band - 1]}, said / true", both
    ratios = {}  # by wait, as it was first forecast
    for path, at, _, due in probes:
        times = np.array([*site.fetches[path], np.inf])
        after = np.searchsorted(times, at)
        last = times[after - 1]
        if last + 2 * (due - last) <= end:  # so that a late visit would have been seen
            ratios.setdefault((path, last), (min(times[after], end) - last) / (due - last))
    quartiles = np.quantile([*ratios.values()], [0.25, 0.5, 0.75])
    yield "true wait over `next_visit_at`'s, quartiles", " ".join(f"{q:.2f}" for q in quartiles)


def measure(source, case, skip_days):
    start = (source.appears_at.min() // DAY_S + 1 + skip_days) * DAY_S
    trace = stories(source, start - HOUR_S * 6, start + case.days * DAY_S)
    site = NewsSite(trace, case.lastmod)
    with tempfile.TemporaryDirectory() as data:
        probes = crawl(site, case, start, data)
        fetches = {p: sorted(set(site.fetches[p])) for p in site.paths if site.fetches.get(p)}
        yield "stories fetched", f"{len(fetches):,} of {len(site.paths):,}"
        yield from speed(site, fetches, trace, case)
        yield from estimates(site, fetches, data, start)
        yield from forecasts(site, probes, trace.end)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--trace")
    parser.add_argument("--skip", type=int, default=0)
    asked = parser.parse_args()
    if unknown := set(asked.cases) - set(CASES):
        parser.error(f"no case {', '.join(unknown)}: choose from {', '.join(CASES)}")
    source = read_trace(asked.trace) if asked.trace else world("ageing", pages=1800, days=30)
    for name in asked.cases:
        print(name)
        for label, figure in measure(source, CASES[name], asked.skip):
            print(f"  {label:46}{figure}", flush=True)
