"""Revisit web pages as often as they change, and keep every real version in DuckDB."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from recrawl._version import __version__
from recrawl.errors import RecrawlError, StoreError, UsageError

if TYPE_CHECKING:
    from recrawl.api import (
        dataframe,
        export,
        make_demo,
        query,
        raw_body,
        read_history,
        run,
        try_rules,
    )
    from recrawl.api.trials import Trial
    from recrawl.config.load import load_schedule
    from recrawl.config.settings import Schedule
    from recrawl.detect.compare import compare
    from recrawl.exchange.export import Exported
    from recrawl.model.document import Rules
    from recrawl.model.report import RunReport
    from recrawl.parse.links import read_links
    from recrawl.sim import (
        Adaptive,
        Event,
        Hints,
        Pages,
        Policy,
        Result,
        Score,
        Setup,
        Trace,
        What,
        least_budget,
        read_trace,
        simulate,
        variations,
        world,
    )
    from recrawl.store.reader import Table

__all__ = [
    "Adaptive",
    "Event",
    "Exported",
    "Hints",
    "Pages",
    "Policy",
    "RecrawlError",
    "Result",
    "Rules",
    "RunReport",
    "Schedule",
    "Score",
    "Setup",
    "StoreError",
    "Table",
    "Trace",
    "Trial",
    "UsageError",
    "What",
    "__version__",
    "compare",
    "dataframe",
    "export",
    "least_budget",
    "load_schedule",
    "make_demo",
    "query",
    "raw_body",
    "read_history",
    "read_links",
    "read_trace",
    "run",
    "simulate",
    "try_rules",
    "variations",
    "world",
]

# Loaded on first use, so that `recrawl --help` does not pay for trafilatura or DuckDB.
_NAMES_BY_HOME = {
    "recrawl.api": "dataframe export make_demo query raw_body read_history run try_rules",
    "recrawl.api.trials": "Trial",
    "recrawl.config.load": "load_schedule",
    "recrawl.config.settings": "Schedule",
    "recrawl.detect.compare": "compare",
    "recrawl.exchange.export": "Exported",
    "recrawl.model.document": "Rules",
    "recrawl.model.report": "RunReport",
    "recrawl.parse.links": "read_links",
    "recrawl.sim": "Adaptive Event Hints Pages Policy Result Score Setup Trace What least_budget "
    "read_trace simulate variations world",
    "recrawl.store.reader": "Table",
}


def __dir__() -> list[str]:
    return list(__all__)


if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> Any:
        for home, names in _NAMES_BY_HOME.items():
            if name in names.split():
                return getattr(import_module(home), name)
        raise AttributeError(f"module 'recrawl' has no attribute {name!r}")
