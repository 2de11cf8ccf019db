"""Arguments that may take several forms: where the data is, and one value or many.

It is light to import: a schedule is loaded only if one is named.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeVar, cast

from recrawl.config.paths import is_schedule_name

if TYPE_CHECKING:
    from recrawl.config.settings import Schedule

# A data folder, a schedule file or a loaded schedule.
Data: TypeAlias = "str | Path | Schedule"
T = TypeVar("T")


def schedule_in(data: Data) -> "Schedule | None":
    """The schedule, unless `data` is a folder."""
    if not isinstance(data, str | Path):
        return data
    if not is_schedule_name(data):
        return None
    from recrawl.config.load import load_schedule

    return load_schedule(data)


def data_folder(data: Data) -> Path:
    schedule = schedule_in(data)
    return schedule.data if schedule else Path(str(data)).expanduser()


def listed(values: Sequence[T]) -> tuple[T, ...]:
    """The values as a tuple, taking a lone string as one value and not as its letters."""
    return cast("tuple[T, ...]", (values,)) if isinstance(values, str) else tuple(values)
