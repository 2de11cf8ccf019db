"""`recrawl prune`."""

import time
from dataclasses import asdict
from pathlib import Path

from recrawl.cli.common import AS_JSON, DATA_TO_CHANGE, data_folder, flag, option, print_json, say
from recrawl.durations import parse_age
from recrawl.errors import UsageError
from recrawl.report.plain import counted, format_size

# The tables that people know by name; the rows of all others are summed up.
_NOUNS = {
    "versions": ("version", "versions"),
    "bodies": ("raw body", "raw bodies"),
    "changes": ("change", "changes"),
    "visits": ("visit", "visits"),
}


def prune(
    data: Path = DATA_TO_CHANGE,
    visits: str | None = option("AGE", "Delete visits, runs and bookkeeping older than this."),
    bodies: str | None = option(
        "AGE", "Delete the raw bodies of versions replaced longer ago than this; keep the text."
    ),
    versions: str | None = option(
        "AGE", "Delete versions replaced longer ago than this, and changes older than this."
    ),
    drop_site: list[str] | None = option(
        "NAME", "Delete this site whole, whatever its age. Repeatable."
    ),
    dry_run: bool = flag("--dry-run", "Say what would be deleted, and delete nothing."),
    as_json: bool = AS_JSON,
) -> None:
    """Delete what you no longer want, and free the disk. An AGE is like 90d, 6mo or "1 year"."""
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
        print_json({"dry_run": dry_run, **asdict(result)})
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
