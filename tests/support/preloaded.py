"""Import all that a command may need, for the server that `command.py` forks from."""

import gc
from importlib import import_module
from pkgutil import walk_packages

import pytest  # noqa: F401 (each fork runs the script that started the tests, up to its guard)

import recrawl

# What only a worker, a cluster or the daemon needs would make each fork dearer.
_WANTED = ("api", "cli", "config", "crawl", "exchange", "report", "sim", "store")

for module in walk_packages(recrawl.__path__, "recrawl."):
    if module.name.split(".")[1] in _WANTED:
        import_module(module.name)
gc.freeze()
