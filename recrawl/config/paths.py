"""The names by which a data folder and a schedule file are known."""

from pathlib import Path

from recrawl.errors import UsageError

DEFAULT_DATA = Path("recrawl-data")


def is_schedule_name(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".toml"


def check_schedule_name(output: Path) -> None:
    if not is_schedule_name(output):
        raise UsageError("--output: end the name with .toml, by which --data knows a schedule")
