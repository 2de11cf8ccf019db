"""What a report takes from the schedule, when it is given only a data folder."""

from contextlib import suppress
from datetime import tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

from recrawl.config.load import load_schedule
from recrawl.config.settings import Schedule
from recrawl.errors import RecrawlError
from recrawl.store.lookup import inspecting
from recrawl.store.queries.health import last_schedule_file
from recrawl.store.reader import reading


def last_schedule(data: Path) -> Schedule | None:
    """The latest run's schedule or, without working state, that in the file which it named."""
    with suppress(RecrawlError), inspecting(data) as inspection:
        return inspection.schedule
    with reading(data) as connection:
        file = last_schedule_file(connection)
    with suppress(RecrawlError):
        return load_schedule(file) if file else None
    return None


def zone_of(schedule: Schedule | None) -> tzinfo | None:
    """The schedule's time zone. None stands for the machine's own."""
    return ZoneInfo(schedule.timezone) if schedule and schedule.timezone else None
