"""`recrawl verify`."""

from dataclasses import asdict

import typer

from recrawl.cli.common import DEFAULT_DATA, DataOption, JsonOption, data_folder, say, warn


def verify(data: DataOption = DEFAULT_DATA, as_json: JsonOption = False) -> None:
    """Check every stored version against its hashes. Exit with 1 if anything is damaged."""
    from recrawl.report.plain import counted
    from recrawl.report.tables import to_json
    from recrawl.store.verify import verify as check

    folder = data_folder(data)
    result = check(folder)
    if as_json:
        print(to_json({"ok": result.ok, **asdict(result)}))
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
