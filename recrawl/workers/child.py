"""Visits in a child process, so that fetching and recording each have a core.

As threads they would take turns at one interpreter lock, and a long commit would delay requests.
"""

import itertools
import os
import pickle
import subprocess
import threading
import time
import traceback
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Self

from recrawl.errors import RecrawlError
from recrawl.model.work import Batch, BatchReport
from recrawl.workers.children import describe_exit, settle_in, start_child, widen_pipe
from recrawl.workers.executor import Capacity, Clock

_INTERRUPT = None


class ProcessExecutor:
    """The child starts with the first batch, so a run with nothing due does not pay for it."""

    def __init__(self, capacity: Capacity, clock: Clock) -> None:
        self._capacity = capacity
        self._clock = clock
        self._numbers = itertools.count()
        self._child: tuple[subprocess.Popen[bytes], _Line, threading.Thread] | None = None
        self._lock = threading.Lock()
        self._awaited: dict[int, Future[BatchReport]] = {}
        self._failure: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._child:
            process, line, listener = self._child
            line.hang_up()
            process.wait()
            listener.join()

    def submit(self, batch: Batch) -> Future[BatchReport]:
        future, number = Future[BatchReport](), next(self._numbers)
        with self._lock:
            if self._failure:
                raise self._failure
            self._awaited[number] = future
        _, line, _ = self._child = self._child or self._start()
        line.send((number, batch, self._clock() - time.time()))
        return future

    def interrupt(self) -> None:
        if self._child:
            self._child[1].send(_INTERRUPT)

    def _start(self) -> tuple[subprocess.Popen[bytes], "_Line", threading.Thread]:
        (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
        process = start_child(__name__, stdin=their_input, stdout=their_output)
        os.close(their_input)
        os.close(their_output)
        line = _Line(our_input, our_output)
        line.send(self._capacity)
        listener = threading.Thread(target=self._listen, args=(process, line), daemon=True)
        listener.start()
        return process, line, listener

    def _listen(self, process: subprocess.Popen[bytes], line: "_Line") -> None:
        with line.input:
            try:
                while not isinstance(message := line.input.recv(), BaseException):
                    number, report = message
                    self._awaited.pop(number).set_result(report)
            except (EOFError, OSError):
                message = RecrawlError(
                    f"the fetching process died ({describe_exit(process.wait())}); what was "
                    "committed is safe, and the rest stays due"
                )
            except Exception as error:  # unheard, it would leave the run waiting for ever
                message = error
        with self._lock:
            self._failure = message
            for future in self._awaited.values():
                future.set_exception(message)


class _Line:
    """Pickles over two pipes. Sending never waits for the other end."""

    def __init__(self, input_fd: int, output_fd: int) -> None:
        widen_pipe(output_fd)
        self.input = Connection(input_fd, writable=False)
        self._output = Connection(output_fd, readable=False)
        self._sender = ThreadPoolExecutor(1)

    def send(self, message: object) -> None:
        # A write that fails is not lost on anyone: the other end is dead, and reading shows it.
        self._sender.submit(self._output.send_bytes, pickle.dumps(message, -1))

    def hang_up(self) -> None:
        self._sender.shutdown()
        self._output.close()


def _serve() -> None:
    line = _Line(0, settle_in())
    from recrawl.workers.local import LocalExecutor

    def reply(number: int, future: Future[BatchReport]) -> None:
        try:
            if not future.cancelled():
                line.send((number, future.result()))
        except RecrawlError as error:
            line.send(error)
        except Exception:  # pickling would lose its traceback, or fail
            line.send(RuntimeError(f"in the fetching process:\n{traceback.format_exc()}"))

    offset_s = 0.0  # of the coordinator's clock, which may be a made-up one
    try:
        # The pipe closes when the run ends, and just the same when the coordinator is killed.
        with (
            suppress(EOFError, OSError),
            LocalExecutor(line.input.recv(), lambda: time.time() + offset_s) as executor,
        ):
            while True:
                if (order := line.input.recv()) is _INTERRUPT:
                    executor.interrupt()
                else:
                    number, batch, offset_s = order
                    executor.submit(batch).add_done_callback(partial(reply, number))
    except RecrawlError as error:
        line.send(error)
    line.hang_up()
    os._exit(0)  # an orderly exit would wait for a name look-up that hangs


if __name__ == "__main__":
    _serve()
