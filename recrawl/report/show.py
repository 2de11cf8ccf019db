"""One version of one page: as it was stored, or as other rules would read it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING

from recrawl.changes.naming import version_named
from recrawl.changes.rows import moment
from recrawl.config.watch import PROBE
from recrawl.diff.marking import clipped
from recrawl.errors import UsageError
from recrawl.model.document import Doubt, Rules
from recrawl.report.plain import counted, format_time
from recrawl.store.history import Connection
from recrawl.store.queries import life

if TYPE_CHECKING:
    from recrawl.detect.explain import LabelledBlock

_BLOCK_CHARS = 160
_STORED = (
    *("text", "author", "language", "published_at", "modified_at", "content_type", "body_hash"),
    *("description", "section", "picture", "doubt", "served_hash"),
)


@dataclass(frozen=True, slots=True)
class Shown:
    """One version of a page, with what is known about it."""

    url: str
    version: int
    kind: str
    title: str
    text: str
    words: int
    author: str | None
    language: str | None
    published_at: datetime | None
    modified_at: datetime | None
    first_seen_at: datetime
    last_seen_at: datetime
    content_type: str
    body_hash: str | None
    description: str | None
    section: str | None
    picture: str | None
    doubt: str | None  # a value of `Doubt`
    fields: dict[str, str]
    broken_rules: tuple[str, ...] = ()
    rendered: bool = False  # then `body_hash` is of what a browser made of the served body
    served_hash: str | None = None


def version_of(
    connection: Connection, page_id: int, name: str | None, now: float, zone: tzinfo | None
) -> Shown:
    """The version of that name, or else the latest."""
    page, ids = life.page(connection, page_id), life.logged_ids(connection, page_id)
    url, versions = page["url"], {row[0]: row for row in life.versions(connection, ids)}
    if not versions:
        why = page["reason"] and f" ({page['reason']})"
        raise UsageError(f"{url} has no stored version: it is {page['status']}{why}")
    seen = {number: row[2] for number, row in versions.items()}
    if (number := version_named(name or "last", seen, now, zone)) is None:
        first = format_time(moment(seen[min(seen)]))
        raise UsageError(f"{url} had not been seen by {name}: its first version is from {first}")
    _, seq, first_at, last_at, _, kind, title, words, _ = versions[number]
    row = life.version(connection, seq, *_STORED)
    row |= {"first_seen_at": first_at, "last_seen_at": last_at}
    row |= {key: moment(at) for key, at in row.items() if key.endswith("_at") and at is not None}
    row["rendered"] = row["served_hash"] is not None
    row["served_hash"] = row["body_hash"] and (row["served_hash"] or row["body_hash"])
    if number == max(seen):  # it stands for the page, whose doubt is that of its last reading
        row["doubt"] = page["doubt"]
    fields = life.fields(connection, ids, number)
    named = {key: value for key, value in fields.items() if not key.startswith(PROBE)}
    return Shown(url, number, kind, title, words=words, fields=named, **row)


def reread(shown: Shown, body: bytes, rules: Rules) -> Shown:
    """The version as these rules would read its body."""
    from recrawl.detect.examine import examine

    finding = examine(body, url=shown.url, content_type=shown.content_type, rules=rules)
    if (document := finding.document) is None:
        shown = replace(shown, text="", words=0, fields={}, doubt=Doubt.NO_TEXT)
        return replace(shown, broken_rules=finding.broken_rules)
    return replace(
        shown,
        kind=document.kind,
        title=document.title,
        text=document.text,
        words=document.words,
        doubt=finding.doubt,
        fields=dict(document.fields),
        broken_rules=finding.broken_rules,
    )


def shown_text(shown: Shown, blocks: Sequence["LabelledBlock"] | None = None) -> str:
    """A version's facts, and then its text or else its `blocks`, with + on the stored ones."""
    seen = f"{format_time(shown.first_seen_at)} to {format_time(shown.last_seen_at)}"
    doubt = Doubt(shown.doubt) if shown.doubt else None
    facts = [
        ("Address", shown.url),
        ("Version", f"{shown.version}, seen from {seen}"),
        ("Read as", f"{shown.kind}, {counted(shown.words, 'word')}"),
        ("Rendered", shown.rendered and "in a browser"),
        ("Published", shown.published_at and format_time(shown.published_at)),
        ("Modified", shown.modified_at and format_time(shown.modified_at)),
        ("Author", shown.author),
        ("Language", shown.language),
        ("Section", shown.section),
        ("Summary", shown.description),
        ("Picture", shown.picture),
        ("Doubt", doubt and f"{doubt.wording}; {doubt.advice}"),
        *((f"Field {name}", value or "(empty)") for name, value in shown.fields.items()),
    ]
    head = "\n".join(f"{name + ':':<10} {value}" for name, value in facts if value)
    if blocks is not None:
        return "\n\n".join((head, "\n".join(map(_block_line, blocks))))
    return "\n\n".join(part for part in (head, shown.title, shown.text) if part)


def _block_line(block: "LabelledBlock") -> str:
    mark, text = "+" if block.is_stored else "-", clipped(block.text, _BLOCK_CHARS)
    return f"{mark} {block.role:<9} ({block.rule}) {text}"
