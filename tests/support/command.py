"""Run the `recrawl` command in a real process, without paying for its imports each time.

Imports are most of a short command's cost, so each process is forked from a server that has made
them once. A test of how the command starts, or of its terminal, runs `COMMAND` itself.
"""

import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

COMMAND = (sys.executable, "-m", "recrawl")
_TIMEOUT_S = 120
_STREAMS = ("stdin", "stdout", "stderr")

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.support.preloaded"])


def recrawl(*arguments, cwd=".", env=None, input=""):
    """Run the command as a user would. No expected fault may show a traceback."""
    arguments = list(map(str, arguments))
    with TemporaryDirectory() as folder:
        stdin, stdout, stderr = files = [Path(folder, name) for name in _STREAMS]
        stdin.write_bytes(input if isinstance(input, bytes) else input.encode())
        setting = (Path(cwd).absolute(), dict(os.environ if env is None else env), files)
        process = _forks.Process(target=_main, args=(arguments, *setting))
        process.start()
        process.join(_TIMEOUT_S)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(arguments, _TIMEOUT_S)
        done = subprocess.CompletedProcess(
            arguments, process.exitcode, stdout.read_text(), stderr.read_text()
        )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def _main(arguments, cwd, env, files):
    from recrawl.cli.main import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    for descriptor, (name, file, mode) in enumerate(zip(_STREAMS, files, "rww", strict=True)):
        with file.open(mode) as opened:
            os.dup2(opened.fileno(), descriptor)
        setattr(sys, name, os.fdopen(descriptor, mode, closefd=False))
    sys.argv = ["recrawl/__main__.py", *arguments]
    main()
