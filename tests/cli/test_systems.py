"""What a user of a system that recrawl does not run on is told."""

import subprocess
import sys

AS_ON_WINDOWS = "import sys, recrawl; sys.platform = 'win32'; sys.modules['fcntl'] = None\n"


def on_windows(code):
    command = [sys.executable, "-c", AS_ON_WINDOWS + code]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_command_says_in_one_line_what_to_do():
    done = on_windows("from recrawl.cli.main import main")
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "Run it under WSL" in done.stderr


def test_the_library_raises_its_own_error():
    last_line = on_windows("recrawl.run").stderr.splitlines()[-1]
    assert last_line.startswith("recrawl.errors.RecrawlError: Windows lacks")
