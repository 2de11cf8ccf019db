"""What the commands share: options, output and signals. Heavy imports wait until needed."""

import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

from recrawl.config.data import data_folder as data_folder
from recrawl.config.data import default_data
from recrawl.config.paths import DEFAULT_DATA
from recrawl.report.plain import for_terminal


def argument(metavar: str | None, help: str, default: object = ...) -> Any:
    """A positional argument, which is required unless it has a default."""
    return typer.Argument(default, metavar=metavar, help=help)


def option(metavar: str | None, help: str, *names: str, default: object = None, **more: Any) -> Any:
    """An option that takes a value. Without `names`, it is named after its parameter."""
    return typer.Option(default, *names, metavar=metavar, help=help, **more)


def flag(name: str, help: str) -> Any:
    """An option that takes no value, and is off unless it is given."""
    return typer.Option(False, name, help=help)


def cursor(text: str) -> int:
    """The parser of an option that takes a `seq`."""
    try:
        return int(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a cursor: give the seq of an event") from None


def _given_or_found(context: typer.Context, data: Path) -> Path:
    source = context.get_parameter_source("data")
    return default_data() if source and source.name == "DEFAULT" else data


PAGE = argument("PAGE", "The page's address, even an old or loose one; its id; or headline words.")
VERSION_NAMES = 'A number, "first", "previous", "last", or a time like "yesterday 18:00".'
_DATA_HELP = "The data folder, or a schedule file that names it."
DATA_TO_CHANGE = option("DIR", _DATA_HELP, default=DEFAULT_DATA)
DATA = option(
    "DIR",
    f"{_DATA_HELP} If the default is not there, the only schedule in this folder.",
    default=DEFAULT_DATA,
    callback=_given_or_found,
)
SITES = option("NAME", "Only this site; may be repeated.", "--site")
CONTACT = option("TEXT", "An e-mail or web address, sent in the User-Agent.")
AS_JSON = flag("--json", "Print one JSON object, for scripts.")


def say(text: str = "") -> None:
    """Print a result on stdout, with any control codes spelt out."""
    print(for_terminal(text))


def warn(text: str) -> None:
    """Print a message on stderr."""
    for line in for_terminal(text).splitlines():
        print(f"recrawl: {line}", file=sys.stderr)


def own_command(*, whole_path: bool = False) -> list[str]:
    """The words that start this recrawl: its bare name only if that is what the PATH finds."""
    script = Path(sys.argv[0])
    if script.name != "recrawl":
        return [sys.executable, "-m", "recrawl"]
    if whole_path:
        return [str(script.absolute())]
    found = shutil.which("recrawl")
    return ["recrawl" if found and script.samefile(found) else sys.argv[0]]


def use_zone(name: str) -> None:
    """Give this process a time zone, for all that it shows and for the queries that it starts."""
    os.environ["TZ"] = name
    time.tzset()


def print_json(value: object) -> None:
    from recrawl.report.tables import to_json

    print(to_json(value))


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
