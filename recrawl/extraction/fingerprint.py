"""Hashes of text: exact ones for equality, and SimHash for nearness."""

from collections.abc import Sequence

import xxhash
from simhash import Simhash


def short_hash(text: str) -> int:
    """Tells the blocks of one page or host apart. 48 bits keep stored lists of them small."""
    return xxhash.xxh3_64_intdigest(text.encode()) >> 16


def full_hash(text: str) -> str:
    return xxhash.xxh3_128_hexdigest(text.encode())


def shingles(words: Sequence[str], length: int) -> set[str]:
    """Every run of `length` words; a shorter text is one run."""
    runs = set(map(" ".join, zip(*(words[n:] for n in range(length)), strict=False)))
    return runs or {" ".join(words)}


def simhash(words: Sequence[str]) -> int:
    return int(Simhash(shingles(words, 3), hashfunc=xxhash.xxh3_64_digest).value)


def distance(a: int, b: int) -> int:
    return (a ^ b).bit_count()
