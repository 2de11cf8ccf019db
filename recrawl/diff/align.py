"""Where two sequences differ, in bounded time and memory."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

_MAX_CELLS = 400_000_000  # an exact alignment keeps one bit a cell
_MAX_SPLITS = 24


class Hunk(NamedTuple):
    """`old[removed]` gave way to `new[added]`. Either may be empty."""

    removed: slice
    added: slice


def hunks(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Hunk]:
    """The stretches that differ, in order: the fewest items possible, unless both are very long."""
    codes: dict[Hashable, int] = {}
    a, b = ([codes.setdefault(item, len(codes)) for item in items] for items in (old, new))
    found: list[Hunk] = []
    for i, j, k, m in _spans(a, b, 0, 0, _MAX_SPLITS):
        if found and (found[-1].removed.stop, found[-1].added.stop) == (i, k):
            last = found.pop()
            i, k = last.removed.start, last.added.start
        found.append(Hunk(slice(i, j), slice(k, m)))
    return found


def _spans(a: list[int], b: list[int], i: int, k: int, splits: int) -> list[tuple[int, ...]]:
    if a == b:
        return []
    if len(a) * len(b) <= _MAX_CELLS:
        return [
            (i + op.src_start, i + op.src_end, k + op.dest_start, k + op.dest_end)
            for op in Indel.opcodes(a, b)
            if op.tag != "equal"
        ]
    if not splits:
        return [(i, i + len(a), k, k + len(b))]
    x, y = _cut(a, b)
    before = _spans(a[:x], b[:y], i, k, splits - 1)
    return before + _spans(a[x:], b[y:], i + x, k + y, splits - 1)


def _cut(a: list[int], b: list[int]) -> tuple[int, int]:
    """Where to split both: at an item that each has once, or after a shared run, or in half."""
    in_a, in_b = Counter(a), Counter(b)
    unique = [at for at, item in enumerate(a) if at and in_a[item] == 1 == in_b[item]]
    if unique:
        middle = unique[len(unique) // 2]
        return middle, b.index(a[middle])
    for step, ends in ((1, zip(a, b, strict=False)), (-1, zip(a[::-1], b[::-1], strict=False))):
        if run := next((n for n, (x, y) in enumerate(ends) if x != y), min(len(a), len(b))):
            return (run, run) if step == 1 else (len(a) - run, len(b) - run)
    return len(a) // 2, len(b) // 2
