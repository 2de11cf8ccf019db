"""All that the scheduler keeps between runs besides each page's memory, and its stored form."""

import io
import json
import zipfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from recrawl.policy.arrays import Records
from recrawl.policy.delays import DELAYS
from recrawl.policy.market import Market
from recrawl.policy.pooled import Pooled

_FORMAT = 4  # raise it when the rate grid, the age bins or any record changes
_INDEXES = ("groups", "kinds_on_sites", "sites")
_TABLES = ("priors", "sizes", "habits", "trust")


@dataclass(slots=True)
class Learned:
    pooled: Pooled = field(default_factory=Pooled)
    markets: dict[str, Market] = field(default_factory=dict)  # by pool
    delays: dict[str, Records] = field(default_factory=dict)  # by pool
    watching_since: float = 0.0
    fitted_at: float = 0.0
    looks_since_fit: int = 0


def dump(learned: Learned, policy: str) -> bytes:
    pooled = learned.pooled
    header = {
        "format": _FORMAT,
        "policy": policy,
        "markets": {pool: asdict(market) for pool, market in learned.markets.items()},
        "delays": list(learned.delays),
        "fit": [learned.watching_since, learned.fitted_at, learned.looks_since_fit],
        **{name: list(getattr(pooled, name)) for name in _INDEXES},
    }
    file = io.BytesIO()
    tables = {name: getattr(pooled, name) for name in _TABLES}
    tables["delays"] = np.array(list(learned.delays.values()), DELAYS)
    np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **tables)
    return file.getvalue()


def load(saved: bytes | None, policy: str) -> Learned:
    """A fresh start if the bytes cannot be used. Prices are dropped when the policy has changed.

    Of another format only the prices are kept. The next run learns the rest from the pages again.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(saved or b"")) as archive:
            arrays = {
                Path(name).stem: np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                for name in archive.namelist()
            }
        header = json.loads(arrays.pop("header").tobytes())
        is_ours = header["policy"] == policy
        prices = {pool: Market(**fields) for pool, fields in header["markets"].items() if is_ours}
        if header["format"] != _FORMAT:
            return Learned(markets=prices)
        indexes: dict[str, Any] = {
            name: {tuple(key): row for row, key in enumerate(header[name])} for name in _INDEXES
        }
        delays = dict(zip(header["delays"], arrays.pop("delays"), strict=True))
        return Learned(Pooled(**indexes, **arrays), prices, delays, *header["fit"])
    except Exception:  # damage shows as any of a dozen errors of zipfile, numpy and json
        return Learned()
