"""Array types, and the few operations on them that numpy lacks."""

from collections.abc import Hashable, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]
Records = NDArray[Any]  # a structured array, one record a page
Times = float | Floats  # seconds since the epoch: one for all pages, or one each
_Key = TypeVar("_Key", bound=Hashable)


def sum_by(groups: Rows, values: Floats, count: int) -> Floats:
    """Add up the rows of `values` within each of `count` groups."""
    width = values.shape[1]
    cells = (groups[:, None] * width + np.arange(width)).ravel()
    return np.bincount(cells, values.ravel(), count * width).reshape(count, width).astype(float)


def normalised(weights: Floats) -> Floats:
    """Scale each row to sum to one. The floor keeps every outcome possible."""
    floored = weights + 1e-60
    return np.asarray(floored / floored.sum(axis=-1, keepdims=True))


def from_logs(logs: Floats) -> Floats:
    """The distribution in each row of unscaled log weights."""
    return normalised(decayed(logs.max(axis=-1, keepdims=True) - logs))


def decayed(exponents: Floats) -> Floats:
    """`exp(-x)`, held clear of underflow, where arithmetic becomes many times slower."""
    return np.asarray(np.exp(-np.minimum(exponents, 140.0)))


def numbered(keys: Iterable[_Key]) -> tuple[list[_Key], Rows]:
    """The distinct keys in order of appearance, and each key's place among them."""
    places: dict[_Key, int] = {}
    rows = np.array([places.setdefault(key, len(places)) for key in keys], np.intp)
    return list(places), rows
