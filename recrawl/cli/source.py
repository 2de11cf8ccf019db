"""What --data stands for, to the commands that show pages and times."""

from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

from recrawl.cli.common import use_zone
from recrawl.config.data import data_folder, schedule_in
from recrawl.config.settings import Schedule
from recrawl.report.settings import last_schedule, zone_of
from recrawl.store.layout import Layout


@dataclass(frozen=True, slots=True)
class DataSource:
    folder: Path
    given: Schedule | None  # as --data
    schedule: Schedule | None  # that, or else the latest run's

    @property
    def zone(self) -> tzinfo | None:
        return zone_of(self.schedule)


def source_of(data: Path) -> DataSource:
    """Resolve --data, and give this process its schedule's time zone for all times shown."""
    given = schedule_in(data)
    folder = data_folder(given or data)
    schedule = given or (last_schedule(folder) if Layout(folder).history.exists() else None)
    if schedule and schedule.timezone:
        use_zone(schedule.timezone)
    return DataSource(folder, given, schedule)
