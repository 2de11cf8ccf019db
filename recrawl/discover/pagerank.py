"""PageRank of the link graph."""

import numpy as np
from numpy.typing import NDArray

_DAMPING = 0.85
_TOLERANCE = 1e-6  # mean change of a score in one step
_MAX_STEPS = 100  # 0.85 to this power is below the tolerance


def pagerank(
    sources: NDArray[np.integer], targets: NDArray[np.integer], count: int
) -> NDArray[np.float64]:
    """The scores of pages 0 to `count` - 1, with a mean of 1. Link i is sources[i] -> targets[i].

    A page's links to itself count for nothing, and a page with no others shares its score with all.
    """
    rank = np.ones(count)
    outward = sources != targets
    sources, targets = sources[outward].astype(np.intp), targets[outward].astype(np.intp)
    if not len(sources):
        return rank
    share = _DAMPING / np.maximum(np.bincount(sources, minlength=count), 1)
    for _ in range(_MAX_STEPS):
        passed = np.bincount(targets, weights=(rank * share)[sources], minlength=count)
        previous, rank = rank, passed + (1 - passed.mean())
        if np.abs(rank - previous).mean() < _TOLERANCE:
            break
    return rank
