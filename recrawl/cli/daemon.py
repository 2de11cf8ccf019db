"""`recrawl daemon`."""

import sys
import time
from pathlib import Path

from recrawl.cli.common import argument, data_folder, option, say, stop_on_signals, warn
from recrawl.errors import UsageError
from recrawl.model.report import RunReport


def daemon(
    schedules: list[Path] = argument("SCHEDULE.toml...", "Schedules that set `every` or `cron`."),
    data: Path | None = option("DIR", "For one schedule, a data folder other than its own."),
) -> None:
    """Stay up and run each schedule when it is due. Edits to a schedule take effect at once."""
    if data and len(schedules) > 1:
        raise UsageError("--data is for one schedule: with several, set `data` in each file")
    with stop_on_signals() as stop:
        from recrawl.daemon.daemon import Daemon, Listeners

        Daemon(schedules, Listeners(show_report, warn), data and data_folder(data)).serve(stop)


def show_report(report: RunReport) -> None:
    """Print a finished run as a line of a log."""
    from recrawl.report.summary import summary_line

    for message in report.messages:
        warn(message)
    say(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {summary_line(report)}")
    sys.stdout.flush()
    if report.failure:
        warn(f"the run failed: {report.failure}")
