"""What is kept of a page between visits, and its form in storage."""

import struct
from dataclasses import dataclass, field, fields, replace
from typing import Any

import msgspec
import zstandard

from recrawl.detect.details.tracks import DetailMemory
from recrawl.extraction.reading import Line, Reading, Role
from recrawl.model.document import Document, Doubt, Finding, Kind

# The first byte says what must be known even at a 304, so that the rest need not be unpacked.
_UNCHECKED, _WITH_STREAKS, _CALM = b"\x01", b"\x02", b"\x03"
_NOT_PARSED = (zstandard.ZstdError, msgspec.DecodeError, struct.error)
_ROLES = tuple(Role)
# Of a reading. A record that lacks any of these is still read.
_TRAITS = ("is_news", "revised", "is_from_data", "is_thin")


@dataclass(frozen=True, slots=True)
class Memory:
    """What the next comparison of a page needs from its visits so far."""

    # The lines and keys are those of the last accepted visit; the document is the stored version's.
    reading: Reading
    visible_hash: str = ""  # of the last accepted visit
    titles_hash: int = 0  # of its declared titles
    recent_items: tuple[int, ...] = ()  # of a listing, the latest first
    streaks: dict[int, int] = field(default_factory=dict)  # visits in a row that changed a place
    is_paywalled: bool = False
    seen_keys: tuple[int, ...] = ()  # the blocks of the last visit, if another extractor read it
    details: DetailMemory | None = None
    source_hash: int = 0  # of the response that last altered this memory, or made it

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
            "asides": reading.asides,
            "markup": reading.markup,
            "traits": {name: getattr(reading, name) for name in _TRAITS},
            "seen_keys": self.seen_keys,
            "details": self.details,
            "hashes": (self.visible_hash, self.titles_hash),
            "streaks": list(self.streaks.items()),
            "is_paywalled": self.is_paywalled,
            "source_hash": self.source_hash,
            "keys": len(reading.keys),
        }
        hashes = (*reading.keys, *self.recent_items)
        text = msgspec.json.encode(record)
        packed = zstandard.compress(text + b"\0" + struct.pack(f"<{len(hashes)}Q", *hashes), 1)
        return (_WITH_STREAKS if self.streaks else _CALM) + packed

    @classmethod
    def from_bytes(cls, data: bytes) -> "Memory | None":
        """None if the bytes are damaged or of another format."""
        if not data.startswith((_UNCHECKED, _WITH_STREAKS, _CALM)):
            return None
        try:
            text, _, packed = zstandard.decompress(data[1:]).partition(b"\0")
            return cls._from_record(
                msgspec.json.decode(text), struct.unpack(f"<{len(packed) // 8}Q", packed)
            )
        except (*_NOT_PARSED, ValueError, LookupError, TypeError, MemoryError):
            return None

    @classmethod
    def _from_record(cls, record: dict[str, Any], hashes: tuple[int, ...]) -> "Memory":
        lines, asides = _lines(record["lines"]), _lines(record.get("asides", []))
        values = record["document"]
        if values["text"] is None:
            values["text"] = "\n".join(line.text for line in lines)
        values["kind"] = Kind(values["kind"])
        values["doubt"] = Doubt(values["doubt"]) if values.get("doubt") else None
        values["directives"] = frozenset(values["directives"])
        values["fields"] = tuple(map(tuple, values["fields"]))
        headline, position, selected = record["reading"]
        visible_hash, titles_hash = record["hashes"]
        keys, recent_items = hashes[: record["keys"]], hashes[record["keys"] :]
        reading = Reading(
            *(Document(**values), lines, headline, keys, position, selected),
            anchors=tuple(record["anchors"]),
            asides=asides,
            markup=tuple(record.get("markup", ())),
            **record.get("traits", {}),
        )
        streaks, is_paywalled = dict(record["streaks"]), record["is_paywalled"]
        seen = tuple(record.get("seen_keys", ()))
        details = msgspec.convert(record.get("details"), DetailMemory | None)
        hashed, source = (visible_hash, titles_hash), record.get("source_hash", 0)
        return cls(reading, *hashed, recent_items, streaks, is_paywalled, seen, details, source)


# A finding that has yet to be given its memory's bytes, and that memory. It is the old one, the
# very object, where nothing is to be learned; and None if there is nothing to remember.
Judged = tuple[Finding, Memory | None]


def _lines(rows: list[list[Any]]) -> tuple[Line, ...]:
    return tuple(Line(text, at, _ROLES[role], href) for text, at, role, href in rows)


def remembered_document(memory: bytes) -> Document | None:
    """The stored version's document, if `memory` holds one."""
    found = Memory.from_bytes(memory)
    return found.reading.document if found else None


def rested(memory: bytes | None) -> bytes | None:
    """The memory after a visit at which nothing moved; None if that leaves it as it is."""
    found = Memory.from_bytes(memory) if memory and memory.startswith(_WITH_STREAKS) else None
    return replace(found, streaks={}).to_bytes() if found else None


def is_unchecked(memory: bytes | None) -> bool:
    """Whether the reading is of format 1, which had no doubts."""
    return bool(memory and memory.startswith(_UNCHECKED))
