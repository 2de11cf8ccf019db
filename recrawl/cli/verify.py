"""`recrawl verify`."""

from dataclasses import asdict
from pathlib import Path

import typer

from recrawl.cli.common import AS_JSON, DATA, data_folder, print_json, say, warn
from recrawl.report.plain import counted


def verify(data: Path = DATA, as_json: bool = AS_JSON) -> None:
    """Check every stored version against its hashes. Exit with 1 if anything is damaged."""
    from recrawl.store.verify import verify as check

    folder = data_folder(data)
    result = check(folder)
    if as_json:
        print_json({"ok": result.ok, **asdict(result)})
    else:
        for damage in result.damage:
            version = f", version {damage.version}" if damage.version else ""
            say(f"{damage.place}{version}: {damage.cause}")
        pruned = f" ({result.without_body:,} without a raw body)" if result.without_body else ""
        verdict = "all sound" if result.ok else counted(len(result.damage), "fault")
        say(f"{folder}: {counted(result.versions, 'version')} checked{pruned}: {verdict}")
    if not result.ok:
        warn(f"{folder} is damaged: copy it before you change anything, and look for a backup")
        raise typer.Exit(1)
