"""Which past runs were made under a wrong clock, as far as the order of their times can show."""

from collections.abc import Iterable
from typing import NamedTuple

from recrawl.durations import DAY_S, HOUR_S

SLACK_S = HOUR_S  # a smaller step back only delays some visits by as much
_ALWAYS_A_JUMP_S = 7 * DAY_S


class RunTimes(NamedTuple):
    run_id: int
    started_at: float
    ended_at: float


def is_return(gap_s: float, step_back_s: float) -> bool:
    """Whether a gap between runs may be the clock undoing its last step back."""
    return step_back_s > 0 and gap_s > min(step_back_s / 2, _ALWAYS_A_JUMP_S)


def wrong_runs(runs: Iterable[RunTimes]) -> set[RunTimes]:
    """`runs` are in the order in which they were made, and the last is taken to be right.

    After a step back, the runs that now lie in the future are wrong. If the clock then jumps ahead
    to where they were, they were right, and the runs in between were not.
    """
    runs = list(runs)
    right: list[RunTimes] = []
    doubted: list[RunTimes] = []  # by the last step back
    before_step, step_s = 0, 0.0
    for run in runs:
        gap_s = run.started_at - right[-1].started_at if right else 0.0
        if gap_s < -SLACK_S:
            doubted = [each for each in right if each.started_at > run.started_at]
            right = [each for each in right if each.started_at <= run.started_at]
            before_step, step_s = len(right), -gap_s
        elif is_return(gap_s, step_s) and run.started_at >= doubted[0].started_at:
            right[before_step:] = [each for each in doubted if each.started_at <= run.started_at]
            step_s = 0.0
        right.append(run)
    return set(runs) - set(right)
