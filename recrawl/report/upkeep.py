"""What is wrong around the runs, which the history of visits cannot show."""

from collections.abc import Iterator
from pathlib import Path

from recrawl.config.load import load_schedule
from recrawl.config.settings import Schedule
from recrawl.errors import UsageError
from recrawl.report.delivery import position_key
from recrawl.report.digest import marks
from recrawl.store.history import Connection
from recrawl.store.queries.health import last_schedule_file


def schedule_on_file(connection: Connection, data: Path) -> Schedule | None:
    """The last run's schedule, as its file has it today. Raises UsageError if it does not load."""
    name = last_schedule_file(connection)
    # A folder that is not beside its schedule may be a copy, on a machine that has none.
    if name and (Path(name).is_file() or Path(name).parent.resolve() in data.resolve().parents):
        try:
            return load_schedule(name)
        except UsageError as error:
            raise UsageError("; ".join(str(error).splitlines())) from None
    return None


def failing_destinations(
    connection: Connection, *schedules: Schedule | None
) -> Iterator[tuple[int, marks.DigestMark]]:
    """The mark of each failing recipient in these schedules, with its destination's number."""
    numbers = {
        position_key(delivery): number
        for schedule in filter(None, schedules)
        for number, delivery in enumerate(schedule.deliveries, 1)
    }
    for key, mark in marks.delivery_marks(connection).items() if numbers else ():
        if mark.failures and (number := numbers.get(marks.destination_of(key))):
            yield number, mark
