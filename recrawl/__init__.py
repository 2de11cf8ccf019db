"""Revisit web pages as often as they change, and keep every real version in DuckDB.

The public modules are this one, `recrawl.results` and `recrawl.sim`. All others are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from recrawl._version import __version__
from recrawl.errors import RecrawlError, StoreError, UsageError, unsupported_system

__all__ = [
    "Crawler",
    "RecrawlError",
    "Rules",
    "Schedule",
    "StoreError",
    "UsageError",
    "__version__",
    "compare",
    "dataframe",
    "events",
    "export",
    "extract",
    "load_schedule",
    "make_demo",
    "query",
    "raw_body",
    "read_links",
    "run",
    "search",
    "try_rules",
]

if TYPE_CHECKING:
    from recrawl.api import (
        Rules,
        Schedule,
        compare,
        dataframe,
        events,
        export,
        extract,
        load_schedule,
        make_demo,
        query,
        raw_body,
        read_links,
        run,
        search,
        try_rules,
    )
    from recrawl.crawler import Crawler
else:

    def __getattr__(name: str) -> object:
        """Loaded on first use, so that `recrawl --help` does not pay for DuckDB."""
        if name in __all__:
            if refusal := unsupported_system():
                raise RecrawlError(refusal)
            module = "recrawl.crawler" if name == "Crawler" else "recrawl.api"
            return getattr(import_module(module), name)
        raise AttributeError(f"module 'recrawl' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
