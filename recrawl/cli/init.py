"""`recrawl init`."""

import sys
import zlib
from pathlib import Path
from typing import Annotated

import typer

from recrawl.cli.common import ContactOption, warn
from recrawl.config.paths import check_schedule_name
from recrawl.errors import RecrawlError, UsageError


def init(
    urls: Annotated[
        list[str], typer.Argument(metavar="URL...", help="Front pages, feeds or sitemaps.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The schedule to write.")
    ] = Path("recrawl.toml"),
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The data folder (default beside FILE).")
    ] = None,
    every: Annotated[str, typer.Option(metavar="DURATION", help="How often cron runs it.")] = "1h",
    contact: ContactOption = None,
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
    """By its whole path, since cron's PATH is short."""
    script = Path(sys.argv[0])
    return (
        [str(script.absolute())] if script.name == "recrawl" else [sys.executable, "-m", "recrawl"]
    )
