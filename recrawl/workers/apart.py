"""A call in a process of its own, which can be asked to stop and never outlives its parent.

A process that opens DuckDB again and again keeps a little more memory each time, and native code
can crash. Neither may matter to a daemon that stays up for a year.
"""

import os
import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from subprocess import PIPE
from typing import TypeVar, cast

from recrawl.errors import RecrawlError
from recrawl.workers.children import describe_exit, settle_in, start_child

T = TypeVar("T")

_POLL_S = 0.1


def call_apart(call: Callable[[threading.Event], T], stop: threading.Event) -> T:
    """`call` and its result are pickled. The event that it is given follows `stop`."""
    with start_child(__name__, stdin=PIPE, stdout=PIPE, bufsize=0) as process:
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            pickle.dump(call, process.stdin)
            while not (stop.is_set() or wait([process.stdout.fileno()], _POLL_S)):
                pass
            process.stdin.write(b".")
        result = process.stdout.read()
        status = process.wait()
    if status:
        raise RecrawlError(f"its process crashed ({describe_exit(status)})")
    return cast(T, pickle.loads(result))


def _serve() -> None:
    results, orders, stop = os.fdopen(settle_in(), "wb"), os.fdopen(0, "rb"), threading.Event()
    call = pickle.load(orders)

    def obey() -> None:
        while orders.read(1):
            stop.set()
        os._exit(1)  # the parent is dead

    threading.Thread(target=obey, daemon=True).start()
    with results:
        pickle.dump(call(stop), results)
    os._exit(0)  # an orderly exit would wait for the lock on `orders`


if __name__ == "__main__":
    _serve()
