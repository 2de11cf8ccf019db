"""Where the data is. Light to import: a schedule is loaded only if one is named."""

from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from recrawl.errors import UsageError

if TYPE_CHECKING:
    from recrawl.config.settings import Schedule

DEFAULT_DATA = Path("recrawl-data")

# A data folder, a schedule file or a loaded schedule.
Data: TypeAlias = "str | Path | Schedule"


def schedule_in(data: Data) -> "Schedule | None":
    """The schedule, unless `data` is a folder."""
    if not isinstance(data, str | Path):
        return data
    if Path(data).suffix.lower() != ".toml":
        return None
    from recrawl.config.load import load_schedule

    return load_schedule(data)


def check_schedule_name(output: Path) -> None:
    if output.suffix.lower() != ".toml":
        raise UsageError("--output: end the name with .toml, by which --data knows a schedule")


def data_folder(data: Data) -> Path:
    schedule = schedule_in(data)
    return schedule.data if schedule else Path(str(data)).expanduser()
