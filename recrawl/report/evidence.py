"""Two versions of a page as one self-contained HTML page that can be cited."""

import hashlib
from dataclasses import dataclass
from datetime import datetime, tzinfo

from recrawl._version import __version__
from recrawl.changes.life import VersionStub, versions_of
from recrawl.diff.marking import Excerpt, each_side
from recrawl.errors import StoreError
from recrawl.model.document import Doubt
from recrawl.moments import local
from recrawl.report.history import compare_versions
from recrawl.report.templating import environment
from recrawl.store.bodies import raw_body
from recrawl.store.history import Connection
from recrawl.store.queries import life

_STORED = (
    *("text", "body_hash", "served_hash", "content_type", "headers", "author", "language"),
    *("paywalled", "doubt", "published_at", "modified_at"),
)


@dataclass(frozen=True, slots=True)
class Exhibit:
    """One version, and how it came to be known."""

    version: int
    url: str  # when it was first seen
    title: str
    text: str
    first_seen_at: datetime
    last_seen_at: datetime
    visits: int
    published_at: datetime | None
    modified_at: datetime | None
    author: str | None
    language: str | None
    content_type: str | None
    headers: tuple[tuple[str, str], ...]
    body_bytes: int
    body_sha256: str | None  # None if the body is gone
    text_sha256: str
    caveats: tuple[str, ...]


def evidence_page(
    connection: Connection, page_id: int, old: int, new: int, zone: tzinfo | None
) -> str:
    """The HTML of a page that shows two versions whole, with their dates, addresses and hashes.

    It requests nothing and runs nothing. A version that is not stored raises UsageError.
    """
    found = compare_versions(connection, page_id, (str(old), str(new)), 0, zone, whole=False)
    old, new = found.old.version, found.new.version  # a number like 20260301 names a day
    ids = life.logged_ids(connection, page_id)
    stubs = {stub.version: stub for stub in versions_of(connection, ids, zone)}
    events = [
        (kind, local(at, zone), about) for _, kind, at, about, _ in life.changes(connection, ids)
    ]
    # A move names the address that it left, so the first move after a visit says where that was.
    moves = [(at, former) for kind, at, former in events if kind == "moved"]
    before, after = (
        _exhibit(
            connection,
            stub,
            next((url for at, url in moves if at > stub.first_seen_at), found.url),
            zone,
        )
        for stub in (stubs[old], stubs[new])
    )
    titles, texts = each_side(before.title, after.title), each_side(before.text, after.text)
    is_removed = life.page(connection, page_id)["status"] == "removed"
    removals = [(at, reason) for kind, at, reason in events if kind == "removed" and is_removed]
    earlier, later = sorted((before, after), key=lambda each: each.version)
    values = {
        "page_id": page_id,
        "url": found.url,
        "exhibits": (before, after),
        "earlier": earlier,
        "later": later,
        "differences": list(filter(_is_marked, (found.headline, *found.excerpts))),
        "wholes": list(zip((before, after), titles, texts, strict=True))[: len({old, new})],
        "removals": removals[-1:],
        "software": __version__,
        "in_full": _in_full,
    }
    return environment().get_template("evidence.html").render(values)


def _exhibit(connection: Connection, stub: VersionStub, url: str, zone: tzinfo | None) -> Exhibit:
    row = life.version(connection, stub.seq, *_STORED)
    body_hash, served_hash = row.pop("body_hash"), row.pop("served_hash")
    caveats, body = [], None
    if served_hash:
        caveats.append("Its text is what the page's scripts made of that body, in a browser.")
    try:
        body = raw_body(connection, body_hash and (served_hash or body_hash))
    except StoreError as error:
        why = f"cannot be read ({error})" if body_hash else "has been pruned"
        caveats.append(f"The body {why}, so its hash cannot be given. The text is still whole.")
    if row.pop("paywalled"):
        caveats.append("A paywall hid the story: the text is that of the version before.")
    if doubt := row.pop("doubt"):
        caveats.append(f"This may not be the whole content: {Doubt(doubt).wording}.")
    row |= {key: at and local(at, zone) for key, at in row.items() if key.endswith("_at")}
    row["headers"] = tuple(map(tuple, row["headers"] or ()))
    return Exhibit(
        *(stub.version, url, stub.title),
        **row,
        first_seen_at=stub.first_seen_at,
        last_seen_at=stub.last_seen_at,
        visits=stub.visits,
        body_bytes=len(body or b""),
        body_sha256=None if body is None else hashlib.sha256(body).hexdigest(),
        text_sha256=hashlib.sha256(row["text"].encode()).hexdigest(),
        caveats=tuple(caveats),
    )


def _is_marked(excerpt: Excerpt) -> bool:
    return any(piece.kind != "same" for piece in excerpt)


def _in_full(moment: datetime) -> str:
    """A time in full, like `2 March 2026, 19:00:00 CET (UTC+01:00)`."""
    name, offset = f"{moment:%Z}", f"UTC{moment.isoformat()[19:]}"
    zone = name if name == "UTC" else f"{name} ({offset})" if name.isalpha() else offset
    return f"{moment.day} {moment:%B %Y, %H:%M:%S} {zone}"
