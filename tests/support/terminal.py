"""Run the `recrawl` command on a pseudo-terminal."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

from tests.support.command import COMMAND


def showing_steps_after(seconds):
    """The command, with another time for which work shows nothing."""
    code = f"from recrawl.cli import main, progress; progress.QUIET_S = {seconds}; main.main()"
    return sys.executable, "-c", code


def on_a_terminal(*arguments, command=COMMAND, stdout=None):
    """All that the terminal was sent."""
    reader, writer = pty.openpty()
    command, seen = [*command, *map(str, arguments)], b""
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "60"}
    with subprocess.Popen(command, stdout=stdout or writer, stderr=writer, env=environment):
        os.close(writer)
        with suppress(OSError):
            while chunk := os.read(reader, 4096):
                seen += chunk
    os.close(reader)
    return seen.decode()
