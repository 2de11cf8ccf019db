"""Calling functions in a child process: the one protocol between recrawl's processes.

The parent pickles numbered calls to the child's stdin, and reads numbered answers from its stdout.
The child leaves when its stdin closes, which also happens when the parent is killed.
Not multiprocessing: a fork would share our locks, and a spawn re-runs the user's script.
"""

import fcntl
import gc
import itertools
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import cache, partial
from queue import SimpleQueue
from typing import IO, Any

from recrawl.errors import RecrawlError

# Run once in the child, to make the first argument of every call there. If it makes a context
# manager, the child stays inside that until it leaves.
ChildSetup = Callable[[], object]

# numpy's threads would spin while they wait for work, and our arrays are too small to give any.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
# glibc would hand the memory of each page back to the system, and fault it in again for the next.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**22), "MALLOC_TRIM_THRESHOLD_": str(2**24)}
_PIPE_BYTES = 2**20  # so that a page passes in one piece, not in turns with its reader
_LENGTH_BYTES = 8  # before each message
_EXIT_PATIENCE_S = 10.0


class ChildProcess:
    """A child that starts with the first call, and again with the first call after its death.

    `role` shows in `ps`. A death fails the calls under way with `if_dead`, whose {} is the cause.
    """

    def __init__(self, role: str, setup: ChildSetup, if_dead: str, *, quiet: bool = False) -> None:
        self._role, self._setup, self._if_dead, self._quiet = role, setup, if_dead, quiet
        self._numbers = itertools.count()
        self._awaited: dict[int, Future[Any]] = {}
        self._lock = threading.Lock()  # no call may slip in while a death is being dealt with
        self.process: subprocess.Popen[bytes] | None = None
        self.exit_status: int | None = None  # of the last one to end

    def call(self, function: Callable[..., object], *arguments: object) -> Future[Any]:
        """Calls run in order. One that returns a future lets the next begin, and answers later."""
        future, number = Future[Any](), next(self._numbers)
        future.set_running_or_notify_cancel()  # a call cannot be taken back
        with self._lock:
            self.process = self.process or self._start()
            self._awaited[number] = future
            _send(self._calls, (number, function, arguments))
        return future

    def warm_up(self) -> None:
        """Have the child start and run its setup now. Any failure is left to the next call."""
        with suppress(RecrawlError):
            self.call(bool)

    def close(self, patience_s: float = _EXIT_PATIENCE_S) -> None:
        """Have the child undo its setup and leave, even in the middle of a call."""
        with self._lock, suppress(OSError):
            if process := self.process:
                self._calls.close()
        if process:
            self._listener.join(patience_s)
            process.kill()
            self._listener.join()

    def _start(self) -> subprocess.Popen[bytes]:
        # The child imports what this process would, wherever that was found.
        path = {"PYTHONPATH": ":".join(filter(None, sys.path))}
        try:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, self._role],
                env=_KEEP_FREED_MEMORY | os.environ | ONE_THREAD | path,
                process_group=0,  # a terminal's Ctrl-C is for the parent, which passes it on
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL if self._quiet else None,
            )
        except OSError as error:
            raise RecrawlError(
                f"cannot start a process: {error.strerror}. Lower `workers` or `max_hosts`, or "
                "raise the limits that `ulimit -a` shows"
            ) from None
        assert process.stdin and process.stdout
        for pipe in (process.stdin, process.stdout):
            with suppress(AttributeError, OSError):  # only Linux allows it
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self._calls: IO[bytes] = process.stdin
        self._listener = threading.Thread(
            target=self._listen, args=(process, process.stdout), daemon=True
        )
        self._listener.start()
        _send(self._calls, self._setup)
        return process

    def _listen(self, process: subprocess.Popen[bytes], answers: IO[bytes]) -> None:
        failure: Exception | None = None
        try:
            while message := _receive(answers):
                number, result, error = pickle.loads(message)
                future = self._awaited.pop(number)
                future.set_exception(error) if error else future.set_result(result)
        except Exception as error:  # unheard, it would leave the callers waiting for ever
            failure = error
            process.kill()
        with self._lock:
            with suppress(OSError), process:  # closes its pipes, and waits for it
                lost, self._awaited, self.process = self._awaited, {}, None
            self.exit_status = status = process.wait()
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        for future in lost.values():
            future.set_exception(failure or RecrawlError(self._if_dead.format(cause)))


def collect_garbage_seldom() -> None:
    """For a process of our own. A page is many small objects, which seldom form cycles."""
    gc.set_threshold(50_000, 20, 20)


def _send(pipe: IO[bytes], message: object) -> None:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    with suppress(BrokenPipeError):  # the other end is dead, which reading will show
        pipe.write(len(data).to_bytes(_LENGTH_BYTES) + data)  # at once, to wake its reader once
        pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes | None:
    """The next message, still pickled. Nothing once the other end has gone."""
    size = int.from_bytes(pipe.read(_LENGTH_BYTES))
    return data if len(data := pipe.read(size)) == size else None


def _serve() -> None:
    """The child. Its main thread runs calls and sends answers; another reads, so as to see EOF."""
    calls, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library that prints must not corrupt the answers
    signal.signal(signal.SIGTERM, lambda *_: None)  # a service manager may signal every process
    collect_garbage_seldom()
    cleanup, steps, setup = ExitStack(), SimpleQueue[Callable[[], None]](), _receive(calls) or b""

    @cache
    def prepared() -> object:
        made = pickle.loads(setup)()
        return cleanup.enter_context(made) if isinstance(made, AbstractContextManager) else made

    def read() -> None:
        try:
            with cleanup:
                while message := _receive(calls):
                    steps.put(partial(run, message))
        finally:
            os._exit(0)  # an orderly exit would wait for the call, or for a look-up that hangs

    def run(message: bytes) -> None:
        number, function, arguments = pickle.loads(message)
        answer(number, lambda: function(prepared(), *arguments))

    def answer(number: int, compute: Callable[[], object]) -> None:
        try:
            if isinstance(result := compute(), Future):
                result.add_done_callback(
                    lambda _: steps.put(partial(answer, number, result.result))
                )
            else:
                _send(answers, (number, result, None))
        except RecrawlError as error:
            _send(answers, (number, None, error))
        except Exception:  # pickling it would lose its traceback, or fail
            fault = RuntimeError(f"in the {sys.argv[1]} process:\n{traceback.format_exc()}")
            _send(answers, (number, None, fault))

    threading.Thread(target=read, daemon=True).start()
    try:
        while True:
            steps.get()()
    finally:
        traceback.print_exc()
        os._exit(1)


if __name__ == "__main__":
    _serve()
