"""What must be set before the tests import anything. The fixtures are in tests/conftest.py."""

import gc
import os
import sys

# Without cached bytecode, each of the tests' many processes would compile recrawl anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's idle threads spin
gc.set_threshold(50_000, 20, 20)  # as in recrawl's own processes


def pytest_collection_finish():
    gc.freeze()  # the modules stay, so no collection need look through them
