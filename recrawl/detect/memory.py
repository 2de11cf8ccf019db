"""What is kept of a page between visits, and its form in storage."""

import struct
from dataclasses import dataclass, field, fields
from typing import Any

import msgspec
import zstandard

from recrawl.extraction.reading import Line, Reading, Role
from recrawl.model.document import Document, Kind

_FORMAT = b"\x01"
_ROLES = tuple(Role)


@dataclass(frozen=True, slots=True)
class Memory:
    # The lines and keys are those of the last accepted visit; the document is the stored version's.
    reading: Reading
    visible_hash: str = ""  # of the last accepted visit
    titles_hash: int = 0  # of its declared titles
    recent_items: tuple[int, ...] = ()  # of a listing, the latest first
    streaks: dict[int, int] = field(default_factory=dict)  # visits in a row that changed a place
    is_paywalled: bool = False

    def to_bytes(self) -> bytes:
        reading = self.reading
        document = {each.name: getattr(reading.document, each.name) for each in fields(Document)}
        document["directives"] = sorted(reading.document.directives)
        if reading.document.text == "\n".join(line.text for line in reading.lines):
            document["text"] = None
        record = {
            "document": document,
            "lines": reading.lines,
            "reading": (reading.headline, reading.headline_position, reading.selected),
            "anchors": reading.anchors,
            "hashes": (self.visible_hash, self.titles_hash),
            "streaks": list(self.streaks.items()),
            "is_paywalled": self.is_paywalled,
            "keys": len(reading.keys),
        }
        hashes = (*reading.keys, *self.recent_items)
        text = msgspec.json.encode(record)
        return _FORMAT + zstandard.compress(text + b"\0" + struct.pack(f"<{len(hashes)}Q", *hashes))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Memory | None":
        """None if the bytes are damaged or of another format."""
        if not data.startswith(_FORMAT):
            return None
        try:
            text, _, packed = zstandard.decompress(data[1:]).partition(b"\0")
            return cls._from_record(
                msgspec.json.decode(text), struct.unpack(f"<{len(packed) // 8}Q", packed)
            )
        except (zstandard.ZstdError, struct.error, ValueError, LookupError, TypeError, MemoryError):
            return None

    @classmethod
    def _from_record(cls, record: dict[str, Any], hashes: tuple[int, ...]) -> "Memory":
        lines = tuple(
            Line(text, at, _ROLES[role], href) for text, at, role, href in record["lines"]
        )
        values = record["document"]
        if values["text"] is None:
            values["text"] = "\n".join(line.text for line in lines)
        values["kind"] = Kind(values["kind"])
        values["directives"] = frozenset(values["directives"])
        values["fields"] = tuple(map(tuple, values["fields"]))
        headline, position, selected = record["reading"]
        visible_hash, titles_hash = record["hashes"]
        keys, recent_items = hashes[: record["keys"]], hashes[record["keys"] :]
        anchors = tuple(record["anchors"])
        reading = Reading(Document(**values), lines, headline, keys, position, selected, anchors)
        streaks, is_paywalled = dict(record["streaks"]), record["is_paywalled"]
        return cls(reading, visible_hash, titles_hash, recent_items, streaks, is_paywalled)


def remembered_document(memory: bytes) -> Document | None:
    """The stored version's document, if `memory` holds one."""
    found = Memory.from_bytes(memory)
    return found.reading.document if found else None
