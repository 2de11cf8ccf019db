"""A worker process: pickled calls in on stdin, pickled results out on stdout."""

import os
import pickle
import pkgutil
import resource
import signal
import sys
import threading
import time
from contextlib import suppress

from recrawl.errors import RecrawlError
from recrawl.workers.children import settle_in

MAX_MEMORY_BYTES = 4 * 2**30


def main() -> None:
    calls, results = sys.stdin.buffer, os.fdopen(settle_in(), "wb")
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    threading.Thread(target=_die_with, args=(int(sys.argv[1]),), daemon=True).start()
    reply: tuple[object, str | None]
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):
        while True:
            name, argument, timeout_s = pickle.load(calls)
            function = pkgutil.resolve_name(name)
            # SIGALRM's default action ends the process even in the middle of C code.
            signal.setitimer(signal.ITIMER_REAL, timeout_s)
            try:
                reply = function(argument), None
            except RecrawlError as error:
                reply = None, str(error)
            except BaseException as error:  # Rust panics are no Exception
                reply = None, f"extraction failed: {type(error).__name__}: {error}"
            signal.setitimer(signal.ITIMER_REAL, 0)
            pickle.dump(reply, results, pickle.HIGHEST_PROTOCOL)
            results.flush()


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


if __name__ == "__main__":
    main()
