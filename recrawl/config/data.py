"""Arguments that may take several forms: where the data is, and one value or many.

It is light to import: a schedule is loaded only if one is named.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeVar, cast

from recrawl.config.paths import DEFAULT_DATA, is_schedule_name
from recrawl.errors import RecrawlError

if TYPE_CHECKING:
    from recrawl.config.settings import Schedule

# A data folder, a schedule file or a loaded schedule.
Data: TypeAlias = "str | Path | Schedule"
T = TypeVar("T")

_SITE_TABLE = re.compile(r"""^[ \t]*(?:\[\[\s*["']?site["']?\s*\]\]|site\s*=\s*\[)""", re.MULTILINE)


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


def default_data() -> Path:
    """What a command reads without --data: the usual folder, or else the only schedule here."""
    if DEFAULT_DATA.exists():
        return DEFAULT_DATA
    return schedules[0] if len(schedules := schedules_here()) == 1 else DEFAULT_DATA


def schedules_here() -> list[Path]:
    return [file for file in Path().glob("*.[tT][oO][mM][lL]") if _names_a_site(file)]


def _names_a_site(file: Path) -> bool:
    """Whether a TOML file is meant as a schedule. A faulty one counts, so its mistake is told."""
    from recrawl import textfiles

    try:
        return file.is_file() and bool(_SITE_TABLE.search(textfiles.decode(file.read_bytes())))
    except (OSError, RecrawlError):
        return False


def listed(values: Sequence[T]) -> tuple[T, ...]:
    """The values as a tuple, taking a lone string as one value and not as its letters."""
    return cast("tuple[T, ...]", (values,)) if isinstance(values, str) else tuple(values)
