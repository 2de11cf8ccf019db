"""A schedule file that is read as it stands, and replaced whole by a draft that loads."""

import hmac
import os
import secrets
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from recrawl import textfiles
from recrawl.config.editing.draft import Draft
from recrawl.config.load import ENCODING, parse_toml, schedule_of
from recrawl.config.settings import Schedule
from recrawl.config.template import blank_schedule_text
from recrawl.decoding import encoding_and_text
from recrawl.errors import RecrawlError, UsageError

_BOM = "\ufeff"


class Outdated(RecrawlError):
    """The file is no longer the one from which a form was made."""

    def __init__(self) -> None:
        super().__init__("the schedule file has been changed meanwhile, so nothing was saved")


@dataclass(frozen=True, slots=True)
class Edition:
    """What a schedule file holds at one time."""

    stamp: str  # differs whenever the file's bytes do
    table: dict[str, Any]  # as written, secrets included
    schedule: Schedule | None  # None if there is no file yet, or if it has a fault
    fault: str | None = None  # why it does not load, in words that hold no secret

    @property
    def is_blank(self) -> bool:
        return not (self.schedule or self.fault)


class ScheduleFile:
    """One schedule file, which need not exist yet. Threads may share this."""

    def __init__(self, path: Path, *, is_shared: bool = False) -> None:
        self.path = path
        self.is_shared = is_shared
        self._lock = threading.Lock()
        self._edition = lru_cache(maxsize=1)(self._parse)
        self._key = secrets.token_bytes()  # so that a stamp says nothing about the file's secrets

    def read(self) -> Edition:
        """What the file holds now."""
        return self._edition(self._body())

    def draft(self) -> Draft:
        """A draft that is only to be looked at."""
        return self._draft(self._body())

    @contextmanager
    def editing(self, stamp: str | None) -> Iterator[Draft]:
        """A draft, which takes the file's place if the block ends well and the result loads.

        `stamp` is that of the edition which the user saw; None suits an edit that is right for any.
        """
        with self._lock:
            body = self._body()
            if stamp is not None and stamp != self._stamp(body):
                raise Outdated
            draft = self._draft(body)
            yield draft
            draft.schedule()
            encoding, mark = _encoding_and_mark(body)
            if (new := (mark + draft.text).encode(encoding)) != body:
                self._replace(body, new)

    def _body(self) -> bytes:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise RecrawlError(f"cannot read {self.path.name}: {error.strerror}") from None

    def _stamp(self, body: bytes) -> str:
        return hmac.digest(self._key, body, "sha256").hex()[:32]

    def _parse(self, body: bytes) -> Edition:
        stamp, text = self._stamp(body), textfiles.decode(body, ENCODING)
        if not text.strip():
            return Edition(stamp, {}, None)
        try:
            table = parse_toml(text, self.path)
            return Edition(stamp, table, schedule_of(table, self.path))
        except UsageError as error:
            return Edition(stamp, {}, None, str(error).replace(f"{self.path}: ", ""))

    def _draft(self, body: bytes) -> Draft:
        if (edition := self._edition(body)).fault:
            raise UsageError(f"{self.path.name} must first be mended: {edition.fault}")
        if edition.is_blank:
            text = blank_schedule_text(self.path)
        else:
            text = body.decode(_encoding_and_mark(body)[0]).removeprefix(_BOM)
        return Draft(text, self.path, is_shared=self.is_shared)

    def _replace(self, old: bytes, new: bytes) -> None:
        target = self.path.resolve()  # a symbolic link stays one
        if target.exists() and not os.access(target, os.W_OK):
            raise RecrawlError(f"{self.path.name} is write-protected, so nothing was saved")
        try:
            with tempfile.TemporaryDirectory(prefix=".recrawl-", dir=target.parent) as folder:
                with (copy := Path(folder, target.name)).open("wb") as file:
                    file.write(new)
                    file.flush()
                    os.fsync(file.fileno())
                if target.exists():
                    shutil.copymode(target, copy)
                if self._body() != old:  # an editor takes no lock, so look as late as can be
                    raise Outdated
                copy.replace(target)
        except OSError as error:
            raise RecrawlError(f"cannot write {self.path.name}: {error.strerror}") from None


def _encoding_and_mark(body: bytes) -> tuple[str, str]:
    encoding, _ = encoding_and_text(body, f"charset={ENCODING}")
    return encoding, _BOM if body.startswith(_BOM.encode(encoding)) else ""
