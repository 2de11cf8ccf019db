"""`recrawl init`."""

import shlex
import zlib
from pathlib import Path

from recrawl.cli.common import CONTACT, argument, option, own_command, warn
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
    """Write a schedule for some sites, and print its cron line."""
    from recrawl.config.load import schedule_for
    from recrawl.config.template import cron_line, schedule_text

    check_schedule_name(output)
    schedule = schedule_for(urls, every=every, contact=contact)
    minute = zlib.crc32(schedule.sites[0].name.encode()) % 60
    command = own_command(whole_path=True)  # cron's PATH is short
    line = cron_line(command, output.absolute(), schedule.every_s or 0.0, minute)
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
    trial = shlex.join([*own_command(), "run", str(output)])
    warn(f"wrote {output}. Try it with `{trial}`, then add this line with `crontab -e`:")
    print(line)
