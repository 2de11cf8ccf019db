"""Writing a file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from recrawl.errors import RecrawlError, UsageError
from recrawl.store.layout import Layout

_OURS = Layout(Path())
# With the logs that both databases keep beside their files, whose names begin the same.
_DATA_FILES = tuple(
    path.name
    for path in (
        *(_OURS.history, _OURS.state, _OURS.history_lock, _OURS.search_index, _OURS.search_lock),
        *(_OURS.run_lock, _OURS.run_holder, _OURS.run_failure, _OURS.web_token),
    )
)


def refuse_data_files(path: Path) -> None:
    if path.resolve().name.lower().startswith(_DATA_FILES):
        raise UsageError(f"{path} is one of a data folder's own files: choose another name")


def check_target(path: Path) -> None:
    """Refuse what must not be replaced: a device, a folder, or a file of any data folder."""
    refuse_data_files(path)
    if os.path.exists(path) and not path.is_file():  # noqa: PTH110 (it never raises)
        raise UsageError(f"{path} is not an ordinary file: choose another name")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Where to write a draft, which takes the place of `path` once the block has ended well."""
    check_target(path)
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".recrawl-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            yield draft
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise RecrawlError(f"cannot write {path}: {error.strerror or error}") from None


def write_whole(file: Path, text: str) -> None:
    """Write a text so that whoever opens the file meanwhile sees the old one or the new."""
    if file.is_fifo() or file.is_char_device():  # such as /dev/stdout, which must not be replaced
        try:
            file.write_text(text, encoding="utf-8")
        except OSError as error:
            raise RecrawlError(f"cannot write {file}: {error.strerror}") from None
        return
    with replacing(file) as draft:
        draft.write_text(text, encoding="utf-8")
