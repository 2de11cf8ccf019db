"""What the commands share. Like them, it imports nothing heavy until it is needed."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from recrawl.config.data import data_folder as data_folder
from recrawl.config.paths import DEFAULT_DATA as DEFAULT_DATA

DataOption = Annotated[
    Path,
    typer.Option(
        "--data",
        metavar="DIR",
        help="The data folder, or a schedule file that names it.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object, for scripts.")]
SitesOption = Annotated[
    list[str] | None,
    typer.Option("--site", metavar="NAME", help="Only this site; may be repeated."),
]
ContactOption = Annotated[
    str | None,
    typer.Option(
        "--contact", metavar="TEXT", help="An e-mail or web address, sent in the User-Agent."
    ),
]


def say(text: str = "") -> None:
    """A result, on stdout."""
    from recrawl.report.plain import for_terminal

    print(for_terminal(text))


def warn(text: str) -> None:
    """A message, on stderr."""
    from recrawl.report.plain import for_terminal

    for line in for_terminal(text).splitlines():
        print(f"recrawl: {line}", file=sys.stderr)


@contextmanager
def stop_on_signals() -> Iterator[threading.Event]:
    """An event that Ctrl-C and SIGTERM set. A second signal ends the process at once."""
    stop = threading.Event()

    def handle(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        # Not here: the interrupted code may be inside `stop.wait`, holding the event's own lock.
        threading.Thread(target=stop.set).start()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None] | None]:
    """On a terminal, a function that takes how many are done and how many wait."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, waiting: bar.update(task, completed=done, total=done + max(waiting, 1))
