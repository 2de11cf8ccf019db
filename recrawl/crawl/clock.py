"""The time within a run, which never stands still and never goes back."""

import math
import time
from collections.abc import Callable


class RunClock:
    """Follows a user's clock, and runs on at real speed wherever that one lags during a run.

    Pauses between requests are real, so a clock that stood still would never end one.
    """

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._offset_s = -math.inf  # from the monotonic clock
        self._read = -math.inf  # the latest time that the user's clock showed in this run
        self._told = -math.inf  # our last answer

    def start_run(self) -> float:
        """Take up the user's time, or carry on from the last run if it has not caught up yet."""
        now = self._clock()
        start = now if now < self._read else max(now, self._told)
        self._offset_s, self._read = start - time.monotonic(), now
        return start

    def __call__(self) -> float:
        now, ticks = self._clock(), time.monotonic()
        self._offset_s, self._read = max(self._offset_s, now - ticks), max(self._read, now)
        self._told = ticks + self._offset_s
        return self._told
