"""`recrawl serve`."""

import sys
from pathlib import Path

from recrawl.cli.common import argument, flag, option, say, stop_on_signals, warn
from recrawl.cli.daemon import show_report
from recrawl.config.data import data_folder, schedules_here
from recrawl.config.paths import DEFAULT_DATA, is_schedule_name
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
        from recrawl.daemon.daemon import Listeners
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
    if schedule and not is_schedule_name(schedule):
        raise UsageError(f"{schedule}: a schedule's name ends in .toml; give a folder with --data")
    if schedule and data and is_schedule_name(data):
        raise UsageError("name one schedule: beside it, --data is a folder")
    if schedule:
        return schedule.expanduser(), data and data.expanduser()
    if not data:
        return _what_is_here()
    found = data.expanduser()
    return (found, None) if is_schedule_name(found) else (None, found)


def _what_is_here() -> tuple[Path | None, Path | None]:
    """The usual folder, by its schedule if that is here; or the only schedule; or a new one."""
    from recrawl.store.layout import Layout

    schedules = schedules_here()
    if Layout(DEFAULT_DATA).history.is_file():
        own = [file for file in schedules if _may_fill(file, DEFAULT_DATA)]
        return (own[0], None) if len(own) == 1 else (None, DEFAULT_DATA)
    if len(schedules) > 1:
        names = ", ".join(sorted(map(str, schedules)))
        raise UsageError(f"there are several schedules here: name one of {names}")
    return next(iter(schedules), _FIRST_SCHEDULE), None


def _may_fill(file: Path, folder: Path) -> bool:
    """A faulty schedule counts, so that its mistake is told."""
    try:
        return data_folder(file).resolve() == folder.resolve()
    except UsageError:
        return True
