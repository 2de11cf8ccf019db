"""What the extraction workers and the daemon's runs have in common as child processes."""

import os
import signal
import sys


def child_environment() -> dict[str, str]:
    """The child imports what this process would, wherever that was found."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}


def describe_exit(status: int) -> str | None:
    return signal.strsignal(-status) if status < 0 else f"exit status {status}"
