"""Showing the steps of long work on a terminal, a line each, and erasing them when it ends."""

import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import TYPE_CHECKING

from recrawl import steps

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_S = 0.5  # work that ends sooner shows nothing


def showing_steps() -> AbstractContextManager[None]:
    """Show this thread's steps on stderr, if that is a terminal."""
    is_terminal = sys.stderr and sys.stderr.isatty()
    return steps.watched_by(_Bars().show) if is_terminal else nullcontext()


class _Bars:
    def __init__(self) -> None:
        self._display: Progress | None = None  # for as long as the outermost step lasts

    @contextmanager
    def show(self, label: str) -> Iterator[steps.Tell]:
        with ExitStack() as stack:
            if self._display is None:
                self._display = stack.enter_context(_delayed_display())
                stack.callback(setattr, self, "_display", None)
            display = self._display
            task = display.add_task(label, total=None, count="")
            stack.callback(display.remove_task, task)

            def tell(done: int, waiting: int | None) -> None:
                # A bar that is full would stop its clock, and the step is not over yet.
                total = None if waiting is None else done + max(waiting, 1)
                count = f"{done:,}/{total:,}" if total else f"{done:,}"
                display.update(task, completed=done, total=total, count=count)

            yield tell


@contextmanager
def _delayed_display() -> Iterator["Progress"]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    display = Progress(
        *("{task.description}", BarColumn(), "{task.fields[count]}", TimeElapsedColumn()),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,  # which would send it to stderr
    )
    timer = threading.Timer(QUIET_S, display.start)
    timer.start()
    try:
        yield display
    finally:
        timer.cancel()
        timer.join()
        display.live.stop()
