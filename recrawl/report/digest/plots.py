"""The geometry of the two plots, in percent of the plotting area. The template draws it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from recrawl.report.digest.model import Digest, Period

SERIES = {"new": "new articles", "edits": "edits", "headlines": "headlines", "removed": "removed"}

_TIME_LABELS = 5
_BAR_SHARE = 0.8


@dataclass(frozen=True, slots=True)
class Bar:
    series: str
    x: float
    y: float
    width: float
    height: float
    tip: str


@dataclass(frozen=True, slots=True)
class Plot:
    step: str  # how long one period is, in words
    times: list[tuple[float, str]]
    levels: list[tuple[float, str]]
    covered_from: float | None  # where this digest begins, unless it covers the whole plot
    bars: Sequence[Bar] = ()
    points: Sequence[tuple[float, float, str]] = ()


def changes_plot(digest: Digest) -> Plot | None:
    tallest = max((sum(getattr(p, name) for name in SERIES) for p in digest.trend), default=0)
    if not tallest:
        return None
    half = _round_up(tallest / 2)
    width, bars = 100 / len(digest.trend), []
    for number, period in enumerate(digest.trend):
        x, y = (number + (1 - _BAR_SHARE) / 2) * width, 100.0
        for name, label in SERIES.items():
            if count := getattr(period, name):
                y -= (height := 50 * count / half)
                tip = f"{_when(period)}: {count:,} {label}"
                bars.append(Bar(name, x, y, _BAR_SHARE * width, height, tip))
    return replace(_axes(digest, "0", f"{half:,}", f"{2 * half:,}"), bars=bars)


def freshness_plot(digest: Digest) -> Plot | None:
    known = [
        (n, p, 100 * p.freshness) for n, p in enumerate(digest.trend) if p.freshness is not None
    ]
    if len(known) < 2:
        return None
    lowest = min(percent for _, _, percent in known)
    floor = next(floor for floor in (98, 90, 80, 60, 0) if floor <= lowest)
    points = [
        (
            100 * (number + 0.5) / len(digest.trend),
            100 * (100 - percent) / (100 - floor),
            f"{_when(period)}: {percent:.1f}%",
        )
        for number, period, percent in known
    ]
    return replace(_axes(digest, f"{floor}%", f"{(floor + 100) // 2}%", "100%"), points=points)


def _axes(digest: Digest, bottom: str, middle: str, top: str) -> Plot:
    """An empty plot of the digest's periods, with these labels up its side."""
    periods = digest.trend
    start, end = periods[0].start, periods[-1].end
    length_s = end.timestamp() - start.timestamp()

    def x_of(moment: datetime) -> float:
        return 100 * (moment.timestamp() - start.timestamp()) / length_s

    by_day = end - start > timedelta(days=2)
    starts = [p.start for p in periods if not (by_day and p.start.hour) and x_of(p.start) < 94]
    times = [
        (x_of(moment), f"{moment.day} {moment:%b}" if by_day else f"{moment:%H:%M}")
        for moment in starts[:: math.ceil(len(starts) / _TIME_LABELS) or 1]
    ]
    hours = round((end - start) / timedelta(hours=1) / len(periods))
    step = {1: "hour", 24: "day", 168: "week", 672: "four weeks"}.get(hours, f"{hours} hours")
    covered_from = x_of(digest.since) if digest.since and digest.since > start else None
    return Plot(step, times, [(100.0, bottom), (50.0, middle), (0.0, top)], covered_from)


def _when(period: Period) -> str:
    start = period.start
    return f"{start:%a} {start.day} {start:%b %H:%M}".removesuffix(" 00:00")


def _round_up(count: float) -> int:
    unit = 10 ** max(0, math.floor(math.log10(count)))
    return int(next(unit * n for n in (1, 2, 3, 4, 5, 6, 8, 10) if unit * n >= count))
