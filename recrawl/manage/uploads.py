"""Adding many sites at once, from an uploaded OPML file or a list of addresses."""

from pathlib import Path

from recrawl import textfiles
from recrawl.config.editing.file import ScheduleFile
from recrawl.errors import UsageError
from recrawl.exchange.entry import Contents
from recrawl.exchange.importing import Imported, plan_import
from recrawl.exchange.lists import SCOPES, read_list
from recrawl.exchange.opml import is_opml, read_opml
from recrawl.manage.saving import saving

MAX_ADDRESSES = 5000


def import_upload(
    file: ScheduleFile, stamp: str | None, name: str, body: bytes, scope: str
) -> Imported:
    """Add the addresses in `body`. Its `name` is for messages, and says whether it is a table."""
    if scope not in SCOPES:
        raise UsageError(f"scope: choose one of {', '.join(SCOPES)}")
    contents = _read(name, textfiles.decode(body), scope)
    if len(contents.entries) > MAX_ADDRESSES:
        raise UsageError(f"{name} has over {MAX_ADDRESSES:,} addresses: import it in parts")
    with saving(file, stamp) as draft:
        imported = plan_import({Path(name): contents}, file.path)
        for text in imported.texts:
            draft.add_written(text)
    return imported


def _read(name: str, text: str, scope: str) -> Contents:
    if is_opml(text):
        return read_opml(text)
    if "\x00" in text or text.lstrip().startswith(("<!", "<?", "<html", "{")):
        raise UsageError(
            f"{name} is neither OPML nor a list of addresses. Save a spreadsheet as CSV; "
            "`recrawl import` also reads the files of urlwatch and changedetection.io"
        )
    return read_list(text, name.lower().endswith((".csv", ".tsv")), scope)
