"""The files of a data folder, and the format that they are in.

Format N is reached by running sql/history_N.sql and sql/state_N.sql on format N - 1. A released
script is never edited. The views hold no data, and are replaced whenever views.sql differs.
"""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from recrawl._version import __version__
from recrawl.errors import StoreError

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Layout:
    root: Path

    @property
    def history(self) -> Path:
        return self.root / "history.duckdb"

    @property
    def state(self) -> Path:
        return self.root / "state.sqlite"

    @property
    def run_lock(self) -> Path:
        return self.root / "run.lock"

    @property
    def run_holder(self) -> Path:
        return self.root / "run.holder"

    @property
    def history_lock(self) -> Path:
        return self.root / "history.lock"


def script(name: str) -> str:
    return (files("recrawl.store") / "sql" / f"{name}.sql").read_text(encoding="utf-8")


def migrations(path: Path, prefix: str, found: int) -> list[tuple[int, str]]:
    """The numbered scripts that bring a file from format `found` to ours."""
    if found > FORMAT:
        raise StoreError(
            f"{path} is in format {found}, written by a newer recrawl; this one ({__version__}) "
            f"reads up to format {FORMAT}. Upgrade recrawl. Nothing was changed."
        )
    return [(number, script(f"{prefix}_{number}")) for number in range(found + 1, FORMAT + 1)]
