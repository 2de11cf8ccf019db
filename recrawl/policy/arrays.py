"""Names for the array types that the policy code passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]
Records = NDArray[Any]  # a structured array, one record a page
Times = float | Floats  # seconds since the epoch: one for all pages, or one each


def sum_by(groups: Rows, values: Floats, count: int) -> Floats:
    """Add up the rows of `values` within each of `count` groups."""
    width = values.shape[1]
    cells = (groups[:, None] * width + np.arange(width)).ravel()
    return np.bincount(cells, values.ravel(), count * width).reshape(count, width).astype(float)


def normalised(weights: Floats) -> Floats:
    """Scale each row to sum to one. The floor keeps every outcome possible."""
    floored = weights + 1e-200
    return np.asarray(floored / floored.sum(axis=-1, keepdims=True))
