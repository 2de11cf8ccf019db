"""`recrawl init`."""

import sys
import zlib
from pathlib import Path

from recrawl.cli.common import CONTACT, argument, option, warn
from recrawl.config.paths import check_schedule_name
from recrawl.errors import RecrawlError, UsageError


def init(
    urls: list[str] = argument("URL...", "Front pages, feeds or sitemaps."),
    output: Path = option(
        "FILE", "The schedule to write.", "--output", "-o", default=Path("recrawl.toml")
    ),
    data: Path | None = option("DIR", "The data folder (default beside FILE)."),
    every: str = option("DURATION", "How often cron runs it.", default="1h"),
    contact: str | None = CONTACT,
) -> None:
    """Write a commented schedule for some sites, and print its line for crontab."""
    from recrawl.config.load import schedule_for
    from recrawl.config.template import cron_line, schedule_text

    check_schedule_name(output)
    schedule = schedule_for(urls, every=every, contact=contact)
    minute = zlib.crc32(schedule.sites[0].name.encode()) % 60
    line = cron_line(_command(), output.absolute(), schedule.every_s or 0.0, minute)
    folder = str(data.expanduser().absolute()) if data else f"{output.stem}-data"
    text = schedule_text([site.seeds for site in schedule.sites], folder, every, schedule.contact)
    try:
        with output.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise UsageError(
            f"{output} exists already: edit it, or name another with --output"
        ) from None
    except OSError as error:
        raise RecrawlError(
            f"cannot write {output}: {error.strerror}. Name another place with --output"
        ) from None
    warn(
        f"wrote {output}. Try it with `recrawl run {output}`, then add this line with `crontab -e`:"
    )
    print(line)


def _command() -> list[str]:
    """The command that starts recrawl, by its whole path, since cron's PATH is short."""
    script = Path(sys.argv[0])
    return (
        [str(script.absolute())] if script.name == "recrawl" else [sys.executable, "-m", "recrawl"]
    )
