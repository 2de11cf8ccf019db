"""`recrawl simulate`: try policies, budgets and wake intervals on recorded or invented changes."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recrawl.cli.common import AS_JSON, argument, flag, option, say, warn
from recrawl.config.paths import is_schedule_name
from recrawl.durations import format_duration, parse_duration
from recrawl.errors import UsageError

if TYPE_CHECKING:
    from recrawl.sim import Result, Setup, Trace

_Several = list[str] | None  # an option that may be repeated, or hold values with commas between


def simulate(
    trace: Path | None = argument("[TRACE]", "A CSV file of url,event,time.", default=None),
    world: str | None = option("NAME", "Or a synthetic site: poisson, ageing or bursty."),
    data: Path | None = option("DIR", "Or your own history: a data folder or its schedule."),
    budget: _Several = option("N,...", "Revisits a day (default 1000)."),
    wake: _Several = option("DURATION,...", "Time between runs (default 1h)."),
    policy: _Several = option("NAME,...", "A name (default bayes), FILE.py:Class, or all."),
    objective: str = option("NAME", "delay, freshness, age or harmonic.", default="delay"),
    min_interval: str = option("DURATION", "No page is visited more often.", default="15m"),
    max_interval: str = option("DURATION", "Or more seldom, budget permitting.", default="30d"),
    hints: str = option(
        "NAME", "Give each site a sitemap: honest, noisy, lying or frozen.", default="none"
    ),
    last_modified: bool = flag("--last-modified", "Let a visit learn when the page last changed."),
    catch: str | None = option("SHARE", "Find the budget that catches, say, 90% --within 6h."),
    within: str | None = option("DURATION", "Report the share caught in this time."),
    pages: int | None = option("N", "With --world: its pages (default 500)."),
    days: float | None = option("N", "With --world: its days (default 90)."),
    rate: float | None = option("N", "With --world: changes a day of its median page (0.05)."),
    seed: int = option("N", "Seeds the random draws.", default=0, min=0),
    dates: str | None = option("ORDER", "dmy, mdy or ymd, if the trace is unclear."),
    visits: Path | None = option("FILE", "Write url,time for every revisit."),
    as_json: bool = AS_JSON,
) -> None:
    """Compare revisit policies and budgets, with no network."""
    from recrawl import sim
    from recrawl.report.files import refuse_data_files

    first = sim.Setup(
        budget_per_day=1000,
        objective=objective,
        min_interval_s=parse_duration(min_interval),
        max_interval_s=parse_duration(max_interval),
        hints=sim.Hints.named(hints),
        last_modified=last_modified,
        seed=seed,
    )
    setups = sim.variations(
        first,
        policies=_policies(_each(policy), objective),
        budgets_per_day=map(_budget, _each(budget)),
        wakes_s=map(parse_duration, _each(wake)),
    )
    within_s = None if within is None else parse_duration(within)
    share = None if catch is None else _share(catch)
    if share is not None and within_s is None:
        raise UsageError("--catch needs a time as well, such as --within 6h")
    if visits and len(setups) > 1:
        raise UsageError("--visits needs one policy, one budget and one wake interval")
    if [trace, world, data].count(None) != 2:
        raise UsageError("name one thing to replay: a trace file, --world poisson, or --data DIR")
    if trace and (is_schedule_name(trace) or trace.is_dir()):
        raise UsageError(f"{trace} is no trace file: to replay its history, write --data {trace}")
    if trace and visits and trace.resolve() == visits.resolve():
        raise UsageError(f"--visits would overwrite the trace {trace}")
    if visits:
        refuse_data_files(visits)
    size: dict[str, Any] = {"pages": pages, "days": days, "rate_per_day": rate}
    size = {name: value for name, value in size.items() if value is not None}
    if size and not world:
        raise UsageError("--pages, --days and --rate shape a synthetic site: add --world poisson")
    if dates and not trace:
        raise UsageError("--dates tells how to read a trace file, and none is named")

    if trace is not None:
        changes = sim.read_trace(trace, dates=dates)
    elif data is not None:
        changes = sim.read_history(data, seed=seed)
    else:
        changes = sim.world(world or "", **size, seed=seed)
    results = [_answer(changes, setup, share, within_s) for setup in setups]
    if visits:
        results[0].write_visits(visits)
    _report(changes, results, within_s, as_json)


def _answer(
    trace: "Trace", setup: "Setup", share: float | None, within_s: float | None
) -> "Result":
    from recrawl import sim

    if share is None or within_s is None:
        return sim.simulate(trace, setup)
    result = sim.least_budget(trace, setup, share, within_s)
    caught, budget = result.caught_within(within_s), result.setup.budget_per_day
    subject = f"{setup.policy_name}, woken every {format_duration(setup.wake_s)}"
    goal = f"{share:.0%} of changes within {format_duration(within_s)}"
    if caught >= share:
        warn(f"{subject}: about {budget:,.0f} fetches a day catch {goal}")
    else:
        warn(
            f"{subject}: no budget catches {goal}; the most is {caught:.0%}. "
            "Try waking more often, or a shorter --max-interval"
        )
    return result


def _report(trace: "Trace", results: list["Result"], within_s: float | None, as_json: bool) -> None:
    from recrawl.sim.table import table

    if trace.caveat:
        warn(trace.caveat)
    if as_json:
        say(json.dumps({"results": [result.row(within_s) for result in results]}))
    else:
        say(table(results, within_s))


def _each(values: _Several) -> list[str]:
    return [part.strip() for value in values or () for part in value.split(",")]


def _policies(names: list[str], objective: str) -> list[str]:
    """Expand `all`, and refuse a bad name before any replay has been waited for."""
    from recrawl.policy.catalogue import NAMES, policy_named
    from recrawl.sim.terms import TRUE_RATES

    every = [*NAMES, TRUE_RATES]
    names = [each for name in names for each in (every if name.lower() == "all" else [name])]
    for name in names:
        if name.lower() != TRUE_RATES:
            policy_named(name, objective, also=[TRUE_RATES])
    return names


def _budget(text: str) -> float:
    if not re.fullmatch(r"(?:0|[1-9][\d_]*)(?:\.\d+)?", text):
        raise UsageError(
            f'"{text}" is not a budget: write fetches a day as 1500, or several as 500,1500'
        )
    return float(text.replace("_", ""))


def _share(text: str) -> float:
    if not (found := re.fullmatch(r"(\d*\.?\d+)\s*(%?)", text.strip())):
        raise UsageError(f'"{text}" is not a share: write it like 90%')
    return float(found[1]) / (100 if found[2] or float(found[1]) > 1 else 1)
