"""Writing the history as files that other programs read."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from recrawl.changes.naming import page_named
from recrawl.config.data import Data, data_folder, listed
from recrawl.errors import RecrawlError, UsageError
from recrawl.exchange import tables
from recrawl.exchange.graphml import write_graphml
from recrawl.extras import require
from recrawl.report.files import check_target, replacing
from recrawl.steps import counting, step
from recrawl.store import reader
from recrawl.store.history import Connection, first_line
from recrawl.store.queries.selection import Selection, check_cursor, select, views_for
from recrawl.store.views import public_views

_TABLES = {"parquet": tables.write_parquet, "csv": tables.write_csv, "jsonl": tables.write_jsonl}
_WHOLE = {"warc": "history.warc.gz", "graphml": "links.graphml"}  # and their names in a folder
_ENDINGS = {f".{form}": form for form in (*_TABLES, *_WHOLE)} | {
    ".ndjson": "jsonl",
    ".warc.gz": "warc",
}


@dataclass(frozen=True, slots=True)
class ExportReport:
    """What `export` wrote, and what it left out."""

    files: dict[Path, dict[str, int]]  # for each: how many rows, or records, or nodes and edges
    withheld_versions: int  # marked noindex or noarchive
    withheld_pages: int  # that those belong to
    lost_bodies: int  # versions that a WARC lacks, because their bodies are pruned or damaged
    last_seq: int  # the `after` with which a later export carries on from this one


def export(
    data: Data,
    output: str | Path,
    *,
    format: str | None = None,
    views: Sequence[str] = (),
    sites: Sequence[str] = (),
    pages: Sequence[str | int] = (),
    after: int | None = None,
    include_noarchive: bool = False,
) -> ExportReport:
    """Write the history to a file or a folder, as `recrawl export` does.

    A file gets the format that its name gives, and a folder a file for each view. Existing files
    are replaced only once all the new ones are whole. `pages` are named by address, id or headline.
    With `after`, only the rows that have come since that `seq` are written.
    """
    folder = data_folder(data)
    check_cursor(0 if after is None else after)
    possible = views_for(by_page=bool(pages), by_cursor=after is not None)
    form, targets = _plan(str(output), format and format.lower(), listed(views), possible)
    if form == "graphml" and after is not None:
        raise UsageError("a graph is always written whole, so it cannot be combined with --after")
    for view in sorted(set(targets.values()) - {"", *possible}):
        narrowed = " and ".join(["--page"] * bool(pages) + ["--after"] * (after is not None))
        raise UsageError(f"{view} does not go with {narrowed}. These do: {', '.join(possible)}")
    if form == "warc":
        require("warcio", "warc", "WARC")
    for path in targets:
        check_target(path)
    files, lost = {}, 0
    with step("Exporting") as tell, _bounded(folder) as connection, ExitStack() as drafts:
        page_ids = [page_named(connection, str(page))[0] for page in listed(pages)]
        selection = select(connection, listed(sites), include_noarchive, page_ids, after)
        for path, view in counting(targets.items(), tell, len(targets)):
            files[path], lost = _write(selection, form, view, drafts.enter_context(replacing(path)))
        return ExportReport(files, *selection.withheld(), lost, selection.last_seq())


def _write(selection: Selection, form: str, view: str, path: Path) -> tuple[dict[str, int], int]:
    if form == "warc":
        from recrawl.exchange.warc import write_warc

        return write_warc(selection, path)
    if form == "graphml":
        return write_graphml(selection, path), 0
    return {"row": _TABLES[form](selection, view, path)}, 0


@contextmanager
def _bounded(folder: Path) -> Iterator[Connection]:
    with reader.reading(folder, frugal=True) as connection:
        connection.execute("SET TimeZone = 'UTC'")
        try:
            yield connection
        except duckdb.Error as error:
            raise RecrawlError(f"the export failed: {first_line(error)}") from None


def _plan(
    name: str, form: str | None, views: Sequence[str], usual: Sequence[str]
) -> tuple[str, dict[Path, str]]:
    """The format, and the view that goes to each file. A folder gets `usual` by default."""
    known = [view.name for view in public_views()]
    views = [view.lower() for view in views]
    for view in views:
        if view not in known:
            raise UsageError(f'there is no view "{view}". The views are: {", ".join(known)}')
    if name == "-":
        raise UsageError("name a file or a folder; `recrawl sql --format csv` prints to stdout")
    output = Path(name).expanduser()
    if not output.is_dir():
        check_target(output)
    is_folder = name.endswith("/") or output.is_dir() or not (output.suffix or output.exists())
    form = _format(output, form, is_folder)
    if form in _WHOLE:
        if views:
            raise UsageError(f"--view is for {', '.join(_TABLES)}; a {form} file has no choice")
        return form, {output / _WHOLE[form] if is_folder else output: ""}
    if is_folder:
        return form, {output / f"{view}.{form}": view for view in views or usual}
    views = views or [view for view in known if view == output.stem.lower()]
    if len(views) != 1:
        raise UsageError(
            f"{output} can hold one view: choose it with --view, or name a folder to get a file "
            f"for each. The views are: {', '.join(known)}"
        )
    return form, {output: views[0]}


def _format(output: Path, asked: str | None, is_folder: bool) -> str:
    if asked and asked not in (*_TABLES, *_WHOLE):
        raise UsageError(f'"{asked}" is not a format: use {", ".join((*_TABLES, *_WHOLE))}')
    if is_folder:
        return asked or "parquet"
    named = next((f for end, f in _ENDINGS.items() if output.name.lower().endswith(end)), None)
    if asked and named and asked != named:
        raise UsageError(f"{output} is named like a {named} file, but --format is {asked}")
    if output.suffix.lower() == ".gz" and (asked or named) != "warc":
        raise UsageError(f"{output}: only WARC is written gzipped; Parquet is compressed within")
    if form := asked or named:
        return form
    raise UsageError(f"{output}: end the name with one of {', '.join(_ENDINGS)}, or give --format")
