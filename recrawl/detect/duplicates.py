"""Near-duplicates: SimHash proposes candidates through an index, and the text confirms them.

A fingerprint is stored under each of its three parts and looked up with up to two bits of a part
flipped. Two fingerprints up to eight bits apart always meet, and among a million unrelated pages a
look-up meets about 300.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from recrawl.extraction.fingerprint import distance
from recrawl.model.document import Document, Kind
from recrawl.parse.words import words_of

SAME_STORY = 0.6  # the similarity from which two texts are one story

_PARTS = ((0, 21), (21, 21), (42, 22))  # (first bit, width)
# For each of `index_keys`, the masks with which it is looked up.
FLIPS = tuple(
    tuple(sum(1 << bit for bit in bits) for n in range(3) for bits in combinations(range(width), n))
    for _, width in _PARTS
)
_MAX_DISTANCE = 14
_RUN_WORDS = 5
_MIN_WORDS = 50  # shorter texts are alike by chance
_MIXER = 0x2545F4914F6CDD1D  # any large odd number
_RUNS_KEPT = 2_000_000

Runs = NDArray[np.int64]  # sorted


def is_story(kind: str, words: int) -> bool:
    """Whether a version is one whose duplicates are looked for."""
    return kind in (Kind.ARTICLE, Kind.PDF, Kind.OFFICE, Kind.TEXT) and words >= _MIN_WORDS


def index_keys(simhash: int) -> list[int]:
    return [
        part << 22 | simhash >> first & (1 << width) - 1
        for part, (first, width) in enumerate(_PARTS)
    ]


def probe_keys(simhash: int) -> list[int]:
    """The keys under which a look-up for this fingerprint searches."""
    keys = zip(index_keys(simhash), FLIPS, strict=True)
    return [key ^ flip for key, flips in keys for flip in flips]


def is_candidate(a: int, b: int) -> bool:
    """Whether two fingerprints are near enough for their texts to be worth comparing."""
    return distance(a, b) <= _MAX_DISTANCE


def similarity(a: Document, b: Document) -> float:
    """The share of the longer text that the other has too, in runs of five words."""
    if not a.words or not b.words:
        return 0.0
    return 1.0 if a.text == b.text else _likeness(_runs(a.text), _runs(b.text))


def surviving_share(old: str, new: str) -> float:
    """How much of the old text is still in the new one."""
    before = _runs(old)
    return _shared(before, _runs(new)) / len(before)


class Stories:
    """Gives `similarity` for stored pages. A story that many sites carry is read only once."""

    def __init__(self) -> None:
        self._runs: dict[str, Runs] = {}  # by text hash
        self._size = 0

    def similarity(
        self, document: Document, text_hash: str, load: Callable[[], Document | None]
    ) -> float:
        """To the text with this hash, which `load` gives if it is needed."""
        if text_hash == document.text_hash:
            return 1.0
        theirs = self._runs_of(text_hash, load)
        ours = None if theirs is None else self._runs_of(document.text_hash, lambda: document)
        return 0.0 if ours is None or theirs is None else _likeness(ours, theirs)

    def _runs_of(self, text_hash: str, load: Callable[[], Document | None]) -> Runs | None:
        if text_hash in self._runs:
            return self._runs[text_hash]
        if not ((document := load()) and document.words):
            return None
        if self._size > _RUNS_KEPT:
            self._runs, self._size = {}, 0
        self._runs[document.text_hash] = runs = _runs(document.text)
        self._size += len(runs)
        return runs


def _likeness(first: Runs, second: Runs) -> float:
    return _shared(first, second) / max(len(first), len(second))


def _shared(first: Runs, second: Runs) -> int:
    merged = np.concatenate([first, second])
    merged.sort(kind="stable")  # which only has to merge the two
    return int(np.count_nonzero(merged[1:] == merged[:-1]))


@lru_cache(maxsize=4)  # a visit may ask more than once how much of a text survives
def _runs(text: str) -> Runs:
    """Hashes of the distinct runs of five words, for this process only. A shorter text is one."""
    words = np.fromiter(map(hash, words_of(text) or [""]), np.int64)
    runs = np.zeros(max(1, len(words) - _RUN_WORDS + 1), np.int64)
    for first in range(min(_RUN_WORDS, len(words))):
        runs = runs * _MIXER + words[first : first + len(runs)]  # it wraps around
    runs.sort()
    return runs.compress(np.append(True, runs[1:] != runs[:-1]))
