"""Expected faults. Each message names the cause and, where there is one, the fix."""

import sys


class RecrawlError(Exception):
    """The work failed as a whole. The command line prints the message and exits with 1."""


class UsageError(RecrawlError, ValueError):
    """A bad argument, schedule or input file. The command line exits with 2."""


class StoreError(RecrawlError):
    """The data folder cannot be read or written."""


def unsupported_system() -> str | None:
    """Why recrawl cannot run on this system, if it cannot."""
    if sys.platform == "win32":
        return "Windows lacks the POSIX locks and signals that recrawl needs. Run it under WSL"
    return None
