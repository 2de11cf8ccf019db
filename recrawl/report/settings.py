"""What a report takes from the schedule, when it is given only a data folder."""

from contextlib import suppress
from datetime import tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

from recrawl.config.load import load_schedule
from recrawl.config.settings import Schedule
from recrawl.errors import RecrawlError
from recrawl.store.lookup import inspecting
from recrawl.store.reader import query


def last_schedule(data: Path) -> Schedule | None:
    """That of the latest run or, without working state, the file that it named, if still there."""
    with suppress(RecrawlError), inspecting(data) as inspection:
        return inspection.schedule
    ((file,),) = query(data, "SELECT arg_max(schedule, seq) FROM log.runs").rows
    with suppress(RecrawlError):
        return load_schedule(file) if file else None
    return None


def zone_of(schedule: Schedule | None) -> tzinfo | None:
    """None stands for the machine's own zone."""
    return ZoneInfo(schedule.timezone) if schedule and schedule.timezone else None
