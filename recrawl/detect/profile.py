"""What the pages of one host have in common."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass, field

from recrawl.extraction.fingerprint import short_hash

_FORMAT = b"\x01"
_ENTRY = struct.Struct("<QB")
_SIGHTING = struct.Struct("<Q")
_MAX_ENTRIES = 3000
_MAX_COUNT = 255
_MAX_SIGHTINGS = 40
COMMON_PAGES = 4


@dataclass(frozen=True, slots=True)
class HostProfile:
    """On how many pages each block at the edge of a story, and each end of a title, was seen.

    Only a page's first version is counted. So no page counts twice, and a correction that is later
    made in many articles never looks like part of the site's template.
    """

    counts: dict[int, int] = field(default_factory=dict)  # the most recently seen last

    def is_common(self, text: str) -> bool:
        """Whether the text stands on so many pages that it is part of the site's template."""
        return self.count(text) >= COMMON_PAGES

    def count(self, text: str) -> int:
        return self.counts.get(short_hash(text), 0)

    def learn(self, sightings: bytes) -> "HostProfile":
        if not sightings:
            return self
        counts = dict(self.counts)
        for (key,) in _SIGHTING.iter_unpack(sightings):
            counts[key] = min(counts.pop(key, 0) + 1, _MAX_COUNT)
        if len(counts) > _MAX_ENTRIES:
            # Half stay for being recent and a quarter for being common, so neither starves.
            keys = list(counts)
            older, recent = keys[: -_MAX_ENTRIES // 2], keys[-_MAX_ENTRIES // 2 :]
            common = [key for key in older if counts[key] > 1][-_MAX_ENTRIES // 4 :]
            counts = {key: counts[key] for key in common + recent}
        return HostProfile(counts)

    def to_bytes(self) -> bytes:
        return _FORMAT + b"".join(_ENTRY.pack(*entry) for entry in self.counts.items())

    @classmethod
    def from_bytes(cls, data: bytes) -> "HostProfile":
        """Bytes that cannot be read give an empty profile, which is always safe."""
        if not data.startswith(_FORMAT) or (len(data) - 1) % _ENTRY.size:
            return cls()
        return cls(dict(_ENTRY.iter_unpack(data[1:])))


def sightings_of(texts: Iterable[str]) -> bytes:
    """What a page with these texts teaches `HostProfile.learn`."""
    keys = list(dict.fromkeys(map(short_hash, texts)))
    if len(keys) > _MAX_SIGHTINGS:  # a template shows at the top and the bottom
        keys = keys[: _MAX_SIGHTINGS // 2] + keys[-_MAX_SIGHTINGS // 2 :]
    return b"".join(map(_SIGHTING.pack, keys))
