"""Reading a file to import, by what it holds rather than by what it is called."""

import re
from dataclasses import replace
from pathlib import Path

from recrawl import textfiles
from recrawl.errors import UsageError
from recrawl.exchange.changedetection import read_backup, read_store
from recrawl.exchange.entry import Contents
from recrawl.exchange.lists import read_list
from recrawl.exchange.opml import is_opml, read_opml
from recrawl.exchange.urlwatch import is_urlwatch, read_urlwatch

_KINDS = "a list of addresses, CSV, OPML, urlwatch's YAML or a changedetection.io backup"


def read_source(path: Path, scope: str) -> Contents:
    """The entries in a file. `scope` is given to those of a list or table that name none."""
    try:
        return _read(path, scope)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror or error}") from None
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def _read(path: Path, scope: str) -> Contents:
    body = path.read_bytes()
    if body.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return read_backup(path)
    if body.startswith(b"\xd0\xcf\x11\xe0"):
        raise UsageError("this is a workbook: save the sheet as CSV")
    if body.startswith(b"\x1f\x8b"):
        raise UsageError("this file is compressed: gunzip it first")
    text = textfiles.decode(body)
    problem = textfiles.unreadable(text)
    if "\x00" in text:
        raise UsageError(f"{problem}, if it is {_KINDS}")
    contents = _read_text(text, path.suffix.lower(), scope)
    if problem:
        return replace(contents, losses=(f"some letters, since {problem}", *contents.losses))
    return contents


def _read_text(text: str, ending: str, scope: str) -> Contents:
    if is_opml(text):
        return read_opml(text)
    looks_like_json = re.match(r'\s*(?:\{|\[\s*[{"])', text) and ending not in (".yaml", ".yml")
    if looks_like_json or ending == ".json":
        return read_store(text)
    if is_urlwatch(text) or ending in (".yaml", ".yml"):
        return read_urlwatch(text)
    if re.search(r"^\[\[site\]\]", text, re.MULTILINE):
        raise UsageError("this is a schedule already: to add to it, name it with --output")
    if re.match(r"\s*<(?![a-z]+://)|\{\\rtf|%PDF", text):
        raise UsageError(f"this is not {_KINDS}. A feed or a sitemap is crawled by its address")
    return read_list(text, ending in (".csv", ".tsv"), scope)
