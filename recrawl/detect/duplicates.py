"""Near-duplicates: SimHash proposes candidates through an index, and the text confirms them.

A fingerprint is stored under each of its three parts and looked up with up to two bits of a part
flipped. Two fingerprints up to eight bits apart always meet, and among a million unrelated pages a
look-up meets about 300.
"""

from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from recrawl.extraction.fingerprint import distance
from recrawl.model.document import Document, Kind
from recrawl.parse.words import words_of

SAME_STORY = 0.6  # the similarity from which two texts are one story

_PARTS = ((0, 21), (21, 21), (42, 22))  # (first bit, width)
_FLIPS = {
    width: [
        sum(1 << bit for bit in bits) for n in range(3) for bits in combinations(range(width), n)
    ]
    for _, width in _PARTS
}
_MAX_DISTANCE = 14
_RUN_WORDS = 5
_MIN_WORDS = 50  # shorter texts are alike by chance


def is_story(kind: str, words: int) -> bool:
    """Whether a version is one whose duplicates are looked for."""
    return kind in (Kind.ARTICLE, Kind.PDF, Kind.OFFICE, Kind.TEXT) and words >= _MIN_WORDS


def index_keys(simhash: int) -> list[int]:
    return [
        part << 22 | simhash >> first & (1 << width) - 1
        for part, (first, width) in enumerate(_PARTS)
    ]


def probe_keys(simhash: int) -> list[int]:
    keys = zip(index_keys(simhash), _PARTS, strict=True)
    return [key ^ flip for key, (_, width) in keys for flip in _FLIPS[width]]


def is_candidate(a: int, b: int) -> bool:
    """Whether two fingerprints are near enough for their texts to be worth comparing."""
    return distance(a, b) <= _MAX_DISTANCE


def similarity(a: Document, b: Document) -> float:
    """The share of the longer text that the other has too, in runs of five words."""
    if not a.words or not b.words:
        return 0.0
    if a.text == b.text:
        return 1.0
    first, second = _runs(a.text), _runs(b.text)
    return _shared(first, second) / max(len(first), len(second))


def surviving_share(old: str, new: str) -> float:
    """How much of the old text is still in the new one."""
    before = _runs(old)
    return _shared(before, _runs(new)) / len(before)


def _shared(first: NDArray[np.int64], second: NDArray[np.int64]) -> int:
    return len(np.intersect1d(first, second, assume_unique=True))


@lru_cache(maxsize=64)  # a story that many sites carry is held against each new copy
def _runs(text: str) -> NDArray[np.int64]:
    """Hashes of the distinct runs of five words, for this process only. A shorter text is one."""
    words = words_of(text)
    runs = zip(*(words[n:] for n in range(_RUN_WORDS)), strict=False)
    return np.unique(np.array(list(map(hash, runs)) or [hash(tuple(words))], np.int64))
