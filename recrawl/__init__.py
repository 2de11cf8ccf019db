"""Revisit web pages as often as they change, and keep every real version in DuckDB."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from recrawl._version import __version__
from recrawl.errors import RecrawlError, StoreError, UsageError

if TYPE_CHECKING:
    from recrawl.detect.compare import compare
    from recrawl.parse.links import read_links

__all__ = ["RecrawlError", "StoreError", "UsageError", "__version__", "compare", "read_links"]

# Loaded on first use, so that `recrawl --help` does not pay for trafilatura or DuckDB.
_HOMES = {
    "compare": "recrawl.detect.compare",
    "read_links": "recrawl.parse.links",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'recrawl' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
