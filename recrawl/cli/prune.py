"""`recrawl prune`."""

import time
from dataclasses import asdict
from typing import Annotated

import typer

from recrawl.cli.common import DEFAULT_DATA, DataOption, JsonOption, data_folder, say
from recrawl.durations import parse_age
from recrawl.errors import UsageError

# The tables that people know by name; the rows of all others are summed up.
_NOUNS = {
    "versions": ("version", "versions"),
    "bodies": ("raw body", "raw bodies"),
    "changes": ("change", "changes"),
    "visits": ("visit", "visits"),
}


def prune(
    data: DataOption = DEFAULT_DATA,
    visits: Annotated[
        str | None,
        typer.Option(metavar="AGE", help="Delete visits, runs and bookkeeping older than this."),
    ] = None,
    bodies: Annotated[
        str | None,
        typer.Option(
            metavar="AGE",
            help="Delete the raw bodies of versions replaced longer ago than this; keep the text.",
        ),
    ] = None,
    versions: Annotated[
        str | None,
        typer.Option(
            metavar="AGE",
            help="Delete versions replaced longer ago than this, and changes older than this.",
        ),
    ] = None,
    drop_site: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Delete this site whole, whatever its age. Repeatable."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would be deleted, and delete nothing.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Delete what you no longer want, and free the disk. An AGE is like 90d, 6mo or "1 year"."""
    from recrawl.report.plain import counted, format_size
    from recrawl.report.tables import to_json
    from recrawl.store import prune as pruning
    from recrawl.store.retention import Retention

    retention = Retention(
        visits_s=_age_s("--visits", visits),
        bodies_s=_age_s("--bodies", bodies),
        versions_s=_age_s("--versions", versions),
        sites=tuple(drop_site or ()),
    )
    if retention == Retention():
        raise UsageError(
            "nothing is deleted by default: give --visits, --bodies or --versions with an age "
            "like 90d, or --drop-site. Add --dry-run to see what would go."
        )
    folder = data_folder(data)
    result = (pruning.preview if dry_run else pruning.prune)(folder, retention, time.time())
    if as_json:
        print(to_json({"dry_run": dry_run, **asdict(result)}))
        return
    deleted = result.deleted
    parts = [counted(deleted[table], *nouns) for table, nouns in _NOUNS.items() if table in deleted]
    if others := sum(count for table, count in deleted.items() if table not in _NOUNS):
        parts.append(counted(others, "other row"))
    if not parts:
        say(f"{folder}: there is nothing to delete")
    elif result.bytes_after is None:
        say(f"{folder}: would delete {', '.join(parts)}")
    else:
        sizes = f"from {format_size(result.bytes_before)} to {format_size(result.bytes_after)}"
        say(f"{folder}: deleted {', '.join(parts)}; the history went {sizes}")


def _age_s(flag: str, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        return parse_age(text)
    except UsageError as error:
        raise UsageError(f"{flag}: {error}") from None
