"""`recrawl serve`."""

import sys
from pathlib import Path

from recrawl.cli.common import argument, flag, option, say, stop_on_signals, warn
from recrawl.cli.daemon import show_report
from recrawl.config.data import default_data, schedules_here
from recrawl.config.paths import is_schedule_name
from recrawl.errors import UsageError
from recrawl.extras import require

DEFAULT_PORT = 8417
_FIRST_SCHEDULE = Path("recrawl.toml")


def serve(
    schedule: Path | None = argument(
        "[SCHEDULE.toml]", "The schedule to show and run. One that is not there yet is made.", None
    ),
    data: Path | None = option("DIR", "A data folder to show. Given alone, nothing is crawled."),
    port: int = option("N", "0 takes a free one.", default=DEFAULT_PORT, min=0, max=65535),
    host: str = option("ADDRESS", "Where to listen; 0.0.0.0 shares it.", default="127.0.0.1"),
    url: str | None = option("URL", "The address at which a reverse proxy shares it."),
    no_crawl: bool = flag("--no-crawl", "Leave running the schedule to cron."),
    read_only: bool = flag("--read-only", "Let visitors read, and change nothing."),
) -> None:
    """Read changes, search them and manage sites in a browser.

    To share it with --host or --url, set a password in the environment variable RECRAWL_PASSWORD.
    """
    for module in ("starlette", "uvicorn", "tomlkit", "python_multipart"):
        require(module, "web", "recrawl serve")
    file, folder = _file_and_folder(schedule, data)
    if file and not file.exists() and read_only:
        raise UsageError(f"{file}: no such file, and --read-only would not let anyone make it")
    with stop_on_signals() as stop:
        from recrawl.daemon.attendant import Listeners
        from recrawl.web.address import Address
        from recrawl.web.room import Room
        from recrawl.web.server import serve_until

        address = Address(host, url)
        room = Room(file, folder, is_shared=address.is_shared, is_read_only=read_only)
        crawls = bool(file) and not no_crawl and bool(schedule or not data)
        serve_until(stop, room, address, port, Listeners(show_report, warn), _announce, crawls)


def _announce(address: str) -> None:
    say(f"Open {address}")
    sys.stdout.flush()


def _file_and_folder(schedule: Path | None, data: Path | None) -> tuple[Path | None, Path | None]:
    """With neither given: the usual folder, the only schedule here, or one yet to be made."""
    if schedule and not is_schedule_name(schedule):
        raise UsageError(f"{schedule}: a schedule's name ends in .toml; give a folder with --data")
    if schedule and data and is_schedule_name(data):
        raise UsageError("name one schedule: beside it, --data is a folder")
    if schedule:
        return schedule.expanduser(), data and data.expanduser()
    found = (data or default_data()).expanduser()
    if is_schedule_name(found):
        return found, None
    if data or found.exists():
        return None, found
    if others := sorted(map(str, schedules_here())):
        raise UsageError(f"there are several schedules here: name one of {', '.join(others)}")
    return _FIRST_SCHEDULE, None
