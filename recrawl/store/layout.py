"""The names of the files in a data folder, and the SQL scripts that define them."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path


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
    def state_draft(self) -> Path:
        return self.root / "state.draft"

    @property
    def seq_floor(self) -> Path:
        return self.root / "seq.floor"

    @property
    def search_index(self) -> Path:
        return self.root / "search.sqlite"

    @property
    def search_lock(self) -> Path:
        return self.root / "search.lock"

    def remove_search_index(self) -> None:
        """Hold `index_lock` meanwhile."""
        for file in (self.search_index, Path(f"{self.search_index}-journal")):
            file.unlink(missing_ok=True)

    @property
    def marks(self) -> Path:
        return self.root / "marks"

    @property
    def rule_hits(self) -> Path:
        return self.root / "rule-hits.json"

    @property
    def web_token(self) -> Path:
        return self.root / "web.token"

    @property
    def run_lock(self) -> Path:
        return self.root / "run.lock"

    @property
    def errand_lock(self) -> Path:
        return self.root / "run.errand"

    @property
    def run_holder(self) -> Path:
        return self.root / "run.holder"

    @property
    def run_failure(self) -> Path:
        return self.root / "run.failure"

    @property
    def history_lock(self) -> Path:
        return self.root / "history.lock"


@cache
def script(name: str) -> str:
    return (files("recrawl.store") / "sql" / f"{name}.sql").read_text(encoding="utf-8")
