"""When a schedule wakes, as an APScheduler trigger.

APScheduler's own cron trigger takes weekday 0 for Monday, wants both day fields to match, and
doubles or skips runs when the clocks change.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from apscheduler.triggers.base import BaseTrigger
from tzlocal import get_localzone

from recrawl.config.cron import check_cron, next_time
from recrawl.config.settings import Schedule
from recrawl.durations import format_duration
from recrawl.errors import UsageError


class Timetable(BaseTrigger):  # type: ignore[misc]
    @property
    def max_step_back(self) -> timedelta:
        """How far the clock may be set back before wakes follow it. Three hours, as in cron."""
        return timedelta(hours=3)

    def after(self, moment: datetime) -> datetime:
        raise NotImplementedError

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        """The next wake, never in the past: of all that a sleep has swallowed, one is made up."""
        return self.after(max(previous_fire_time or now, now))


@dataclass(frozen=True)
class Every(Timetable):
    """Wakes at a fixed interval of elapsed time, whatever the clocks do, without drifting."""

    interval: timedelta
    start: datetime

    @property
    def max_step_back(self) -> timedelta:
        return min(self.interval, super().max_step_back)

    def after(self, moment: datetime) -> datetime:
        return self.start + ((moment - self.start) // self.interval + 1) * self.interval

    def __str__(self) -> str:
        return f"every {format_duration(self.interval.total_seconds())}"


@dataclass(frozen=True)
class Cron(Timetable):
    expression: str
    zone: tzinfo

    def after(self, moment: datetime) -> datetime:
        return next_time(self.expression, moment, self.zone)

    def __str__(self) -> str:
        return f'at "{self.expression}" ({self.zone})'


def timetable_of(schedule: Schedule, start: datetime) -> Timetable:
    if schedule.cron is not None:
        check_cron(schedule.cron)
        return Cron(schedule.cron, _zone(schedule))
    if schedule.every_s is None:
        raise UsageError(
            f'{schedule.source}: say when to wake: add every = "1 hour", or cron = "30 6 * * *", '
            "above the first [[site]]"
        )
    # No machine stays up for a century, and datetime overflows not far beyond.
    return Every(timedelta(seconds=min(max(schedule.every_s, 0.001), 3e9)), start)


def _zone(schedule: Schedule) -> tzinfo:
    if schedule.timezone:
        return ZoneInfo(schedule.timezone)
    try:
        return get_localzone()
    except (LookupError, ValueError):
        raise UsageError(
            f"{schedule.source}: this system's time zone has no name: add one, like "
            'timezone = "Europe/Paris"'
        ) from None
