"""Hashes of text: exact ones for equality, and SimHash for nearness."""

from collections.abc import Iterable, Sequence

import xxhash
from simhash import Simhash

_SAMPLE = 48


def short_hash(text: str) -> int:
    """Tells the blocks of one page or host apart. 48 bits keep stored lists of them small."""
    return xxhash.xxh3_64_intdigest(text.encode()) >> 16


def full_hash(text: str) -> str:
    return xxhash.xxh3_128_hexdigest(text.encode())


def _shingles(words: Sequence[str], length: int) -> set[str]:
    """Every run of `length` words; a shorter text is one run."""
    runs = set(map(" ".join, zip(*(words[n:] for n in range(length)), strict=False)))
    return runs or {" ".join(words)}


def simhash(words: Sequence[str]) -> int:
    return int(Simhash(_shingles(words, 3), hashfunc=xxhash.xxh3_64_digest).value)


def distance(a: int, b: int) -> int:
    return (a ^ b).bit_count()


def markup_sample(styles: Iterable[str]) -> tuple[int, ...]:
    """The lowest hashes of a page's distinct styles: a fair sample of them, of a fixed size."""
    return tuple(sorted({xxhash.xxh32_intdigest(s.encode()) >> 8 for s in set(styles)})[:_SAMPLE])


def shares_in_common(a: Sequence[int], b: Sequence[int]) -> tuple[float, float]:
    """From two such samples, the share of each page's styles that the other has too."""
    top = min((sample[-1] for sample in (a, b) if len(sample) == _SAMPLE), default=1 << 32)
    first, second = ({each for each in sample if each <= top} for sample in (a, b))
    common = len(first & second)
    return common / max(1, len(first)), common / max(1, len(second))
