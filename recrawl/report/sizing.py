"""Cutting a digest down to the messages that a service takes. Sizes are in bytes."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from recrawl.config.watch import DigestFormat
from recrawl.report.digest.formats import render
from recrawl.report.digest.model import Digest
from recrawl.report.digest.outline import outline

_ENTRIES = (500, 200, 100, 50, 25, 12, 6, 3, 1, 0)  # for each section, tried in turn
_CUT = "\n[cut short: see recrawl digest]"
# A headline must not be able to page everybody in a channel.
_MENTION = re.compile(r"@(?=everyone|here|channel|all\b|room)|<(?=[@!#])")


@dataclass(frozen=True, slots=True)
class Fitted:
    messages: list[str]
    is_whole: bool


def size_of(text: str) -> int:
    """A text's bytes as a string in JSON, which is how most services get it."""
    return len(json.dumps(text, ensure_ascii=False).encode(errors="replace")) - len('""')


def fit(digest: Digest, form: DigestFormat, message_bytes: int, most: int) -> Fitted:
    """As much as goes into `most` messages. Each section says how many entries it leaves out."""
    for entries in _ENTRIES:
        body = render(digest, form, entries)
        if form == "html":  # which cannot be split
            messages, fits = [body], size_of(body) <= message_bytes
        else:
            messages = list(_split(_MENTION.sub("\\g<0>\u200b", body), message_bytes))
            fits = len(messages) <= most
        if fits:
            sections = outline(digest, entries).sections
            return Fitted(messages, not any(each.left_out and not each.folded for each in sections))
    if form == "html":
        return Fitted([_start_of(body, message_bytes - size_of(_CUT)) + _CUT], False)
    last = _start_of(messages[most - 1], message_bytes - size_of(_CUT))
    return Fitted([*messages[: most - 1], last + _CUT], False)


def _split(text: str, message_bytes: int) -> Iterator[str]:
    """Pieces that fit, each ending with a line where it can."""
    while text:
        piece = _start_of(text, message_bytes)
        if piece != text and (end := piece.rfind("\n")) > len(piece) // 2:
            piece = piece[: end + 1]
        text = text[len(piece) :]
        if piece.strip():
            yield piece


def _start_of(text: str, most_bytes: int) -> str:
    """A start of the text that fits, and is never empty."""
    start = text[: max(most_bytes, 1)]
    while (size := size_of(start)) > most_bytes and len(start) > 1:
        start = start[: max(len(start) * most_bytes // size, 1)]
    return start
