"""New crawls against round robin, over a grid of traces, wakes, budgets and starting days.

python -m benchmarks.first_weeks TRACE.csv ... [--starts N] [--phase SHARE]

Each trace gives N weeks, evenly spaced, in each of which a crawl starts knowing nothing. `--phase`
shifts them by that share of their spacing. A budget is given as a share of visiting every page at
every wake. The figures are in docs/scheduling.md.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.scheduling import table
from recrawl.durations import DAY_S, HOUR_S
from recrawl.sim import Setup, read_trace
from recrawl.sim.course import course_of
from recrawl.sim.replay import Replay
from recrawl.sim.trace import Moments

WAKES_S = (HOUR_S, 6 * HOUR_S, DAY_S)
SHARES = (0.02, 0.1, 0.4)
DAYS = (1, 3, 7)
NEARLY_ALL = 0.9
BUSY_CHANGES, BUSY_PAGES = 10, 20


def part_of(trace, start, end, least_changes=0):
    """The pages that are there between two times. Those from before are of unknown age."""
    changes = trace.changes
    during = (changes.at > start) & (changes.at <= end)
    counts = np.bincount(changes.pages[during], minlength=len(trace.urls))
    kept = (trace.appears_at < end) & (trace.gone_at > start) & (counts >= least_changes)
    during &= kept[changes.pages]
    # Shuffled, or the same pages would have the luck of going first in every week.
    kept = np.random.default_rng(int(start)).permutation(np.flatnonzero(kept))
    places = np.zeros(len(trace.urls), np.intp)
    places[kept] = range(len(kept))
    return replace(
        trace,
        urls=tuple(trace.urls[n] for n in kept),
        kinds=tuple(trace.kinds[n] for n in kept),
        appears_at=np.maximum(trace.appears_at, start)[kept],
        published_at=np.where(trace.appears_at > start, trace.published_at, np.nan)[kept],
        gone_at=trace.gone_at[kept],
        changes=Moments.of(places[changes.pages[during]], changes.at[during]),
        end=min(end, trace.end),
    )


def round_robin(course, setup):
    """Each wake's earnings go to the pages that have waited longest."""
    last_at, credit, visits = course.first_at.copy(), 0.0, []
    earned = setup.budget_per_day * setup.wake_s / DAY_S
    for now in course.wakes:
        credit = min(credit + earned, max(setup.budget_per_day, earned + 1))
        live = np.flatnonzero((course.first_at < now) & (now < course.end_at))
        visits.append(live[np.argsort(last_at[live], kind="stable")[: int(credit + 1e-9)]])
        last_at[visits[-1]], credit = now, credit - len(visits[-1])
    return np.concatenate(visits), np.repeat(course.wakes, list(map(len, visits)))


def delays_h(week, wake_s, share):
    """The total delay by the end of each of DAYS: a row for recrawl, and one for round robin.

    Also the share of the budget that recrawl spent. Round robin is given no more than that.
    """
    course, start = course_of(week, wake_s), week.appears_at.min()
    live = (course.end_at - course.first_at).sum() / (week.end - start)
    setup = Setup(max(share * live * DAY_S / wake_s, 1.0), wake_s)

    def until(end, pages, at):
        changes = course.changes
        looks = Moments.of(
            np.append(pages, np.arange(len(week.urls))), np.append(at, course.end_at)
        )
        found_at = looks.at[np.searchsorted(looks.keys(), changes.keys())]
        return np.maximum(np.minimum(found_at, end) - changes.at, 0).sum() / HOUR_S

    ours = Replay(week, course, setup).run()
    spent = max(len(ours[0]), 1) / (setup.budget_per_day * len(course.wakes) * wake_s / DAY_S)
    if spent < NEARLY_ALL:
        setup = replace(setup, budget_per_day=spent * setup.budget_per_day)
    ends = [course.first_at.min() + days * DAY_S for days in DAYS]
    both = ours, round_robin(course, setup)
    return np.array([[until(end, *each) for end in ends] for each in both]), spent


def weeks_of(trace, count, phase, least_changes):
    first, length_s = trace.appears_at.min(), DAYS[-1] * DAY_S
    spacing_s = max(trace.end - first - length_s, 0) / count
    starts = {first + (n + phase) * spacing_s // HOUR_S * HOUR_S for n in range(count)}
    weeks = [part_of(trace, at, at + length_s, least_changes) for at in sorted(starts)]
    return [week for week in weeks if len(week.urls) >= BUSY_PAGES and len(week.changes)]


def rows(files, count, phase):
    for file in files:
        trace, name = read_trace(file), Path(file).name.partition(".")[0]
        for label, least_changes in ((name, 0), (f"{name}, busy pages", BUSY_CHANGES)):
            if weeks := weeks_of(trace, count, phase, least_changes):
                for wake_s in WAKES_S:
                    yield [label, f"{wake_s / HOUR_S:.0f} h", *cells(weeks, wake_s)]


def cells(weeks, wake_s):
    for share in SHARES:
        delays, spent = zip(*(delays_h(week, wake_s, share) for week in weeks), strict=True)
        ours, even = np.swapaxes(delays, 0, 1) + 1e-9
        on = f" on {np.mean(spent):.0%}" if min(spent) < NEARLY_ALL else ""
        pooled = " ".join(f"{ratio:.2f}" for ratio in ours.sum(axis=0) / even.sum(axis=0))
        yield f"{pooled} ({(ours / even)[:, -1].max():.2f}){on}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("traces", nargs="+")
    parser.add_argument("--starts", type=int, default=4)
    parser.add_argument("--phase", type=float, default=0.0)
    asked = parser.parse_args()
    print(f"Delay over round robin's by the end of days {DAYS}, and in the worst week\n")
    header = ["Trace", "Wake", *(f"Budget {share:.0%}" for share in SHARES)]
    table(header, rows(asked.traces, asked.starts, asked.phase))
