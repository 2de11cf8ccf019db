"""Results side by side, as text."""

from collections.abc import Sequence

from recrawl.durations import HOUR_S, format_duration
from recrawl.sim.experiments import Result


def table(results: Sequence[Result], within_s: float | None = None) -> str:
    rows = [_cells(result, within_s) for result in results]
    widths = {name: max(len(name), *(len(row[name]) for row in rows)) for name in rows[0]}
    return "\n".join(
        "  ".join(
            row[name].ljust(width) if name == "policy" else row[name].rjust(width)
            for name, width in widths.items()
        )
        for row in [{name: name for name in widths}, *rows]
    )


def _cells(result: Result, within_s: float | None) -> dict[str, str]:
    setup, score = result.setup, result.score
    cells = {
        "policy": setup.policy_name,
        "wake": format_duration(setup.wake_s),
        "budget": f"{setup.budget_per_day:,.10g}",
        "delay": format_duration(score.mean_delay_hours * HOUR_S),
        "90% in": format_duration(score.p90_delay_hours * HOUR_S),
        "fresh": f"{score.freshness:.1%}",
        "age": format_duration(score.mean_age_hours * HOUR_S),
        "versions": f"{score.versions_captured:.0%}",
        "revisits": f"{score.revisits:,}",
        "first": f"{score.first_fetches:,}",
        "changes": f"{score.changes:,}",
    }
    if within_s is not None:
        cells[f"in {format_duration(within_s)}"] = f"{result.caught_within(within_s):.1%}"
    return cells
