"""Worker processes in which a crash or a hang costs only the call that caused it.

concurrent.futures' own pool cannot do that: it has no time limit, and one death fails every call.
"""

import os
import pickle
import signal
import subprocess
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, LifoQueue
from typing import Any

from recrawl.workers.children import describe_exit, start_child, widen_pipe

Process = subprocess.Popen[bytes]


class WorkerFailed(Exception):
    """The call raised, crashed or ran out of time. The message says which."""


class Pool:
    def __init__(self, size: int, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        self._threads = ThreadPoolExecutor(size, thread_name_prefix="recrawl-pool")
        self._idle: LifoQueue[Process] = LifoQueue()
        self._all: set[Process] = set()

    def submit(self, function: str, argument: object) -> Future[Any]:
        """`function` is `module:name`, so that only the workers need import it."""
        return self._threads.submit(self._call, function, argument)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in list(self._all):
            process.kill()
        self._threads.shutdown()
        for process in list(self._all):
            self._end(process)

    def _call(self, function: str, argument: object) -> Any:
        process = self._take()
        assert process.stdin and process.stdout
        try:
            pickle.dump((function, argument, self._timeout_s), process.stdin, -1)
            process.stdin.flush()
            result, error = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise WorkerFailed(self._cause(self._end(process))) from None
        self._idle.put(process)
        if error is not None:
            raise WorkerFailed(error)
        return result

    def _take(self) -> Process:
        with suppress(Empty):
            while (process := self._idle.get_nowait()).poll() is not None:
                self._end(process)
            return process
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        process = start_child("recrawl.workers.worker", str(os.getpid()), **pipes)
        assert process.stdin
        widen_pipe(process.stdin.fileno())
        self._all.add(process)
        return process

    def _end(self, process: Process) -> int:
        self._all.discard(process)
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)  # its pipe can close an instant before it is seen to have died
        process.kill()
        for pipe in (process.stdin, process.stdout):
            with suppress(OSError):
                assert pipe
                pipe.close()
        return process.wait()

    def _cause(self, status: int) -> str:
        if status == -signal.SIGALRM:
            return f"extraction took longer than the limit of {self._timeout_s:g} s"
        return f"the extraction worker crashed ({describe_exit(status)})"
