"""Changes that come together: what siblings have been seen to do since a page's last visit."""

import numpy as np

from recrawl.durations import DAY_S
from recrawl.policy.arrays import Floats, Rows
from recrawl.policy.pages import SETTLED_S, Pages

_PRIOR_CHANGES = 1.0  # one expected change among siblings weighs as much as the page's own rate


def surge(pages: Pages, now: float, round_s: float) -> Floats:
    """The factor on each page's expected changes: siblings' changes found over those expected.

    It is taken once over the site and once over the subsection. Busy siblings count for little,
    since they would have changed in any case within `round_s`, a typical wait.
    """
    rate_per_s = pages.belief["long_run_rate"] * pages.pace(now) / DAY_S
    say, visited = 1 / (1 + rate_per_s * round_s), pages.last_visit_at - now
    windows = pages.evidence.memory["windows"]
    # A young page changes for reasons of its own, so it is a witness only from when it has settled.
    settled = np.nan_to_num(pages.born_at + SETTLED_S - now, nan=-np.inf)
    sites, subsections = pages.evidence.facts["clan"], pages.evidence.facts["family"]
    earliest = np.full(sites.max() + 1, np.inf)
    np.minimum.at(earliest, sites, pages.last_visit_at)
    rows, slots = np.nonzero(windows["end"] > earliest[sites][:, None])
    ends, lengths = windows["end"][rows, slots] - now, windows["length_s"][rows, slots]
    is_told = ends - lengths >= settled[rows]
    rows, ends, lengths = rows[is_told], ends[is_told], lengths[is_told]
    # A window that held a change held this many on average, at any moment of it alike.
    mean = np.maximum(rate_per_s[rows] * lengths, 1e-9)
    density = say[rows] * mean / -np.expm1(-mean) / np.maximum(lengths, 1.0)
    edges = np.concatenate([ends, ends - np.maximum(lengths, 1.0)])
    densities, owners = np.concatenate([density, -density]), np.tile(rows, 2)

    watched = np.concatenate([visited, np.clip(settled, visited.min(), visited)])
    usual = np.concatenate([say * rate_per_s, -say * rate_per_s])

    factor = np.ones(len(pages))
    for group in (sites, subsections):
        found = _after(group, visited, group[owners], edges, densities)
        expected = _after(group, visited, np.tile(group, 2), watched, usual)
        factor *= (_PRIOR_CHANGES + found) / (_PRIOR_CHANGES + expected)
    return factor


def _after(group: Rows, start: Floats, groups: Rows, ends: Floats, densities: Floats) -> Floats:
    """For each start, the sum of density * (end - start) over the later ends of its group."""
    reach = 2 * max(np.abs(start).max(), np.abs(ends).max(initial=0.0)) + 2
    keys = groups * reach + ends
    order = np.argsort(keys)
    first = np.searchsorted(keys[order], group * reach + start, "right")
    last = np.searchsorted(keys[order], (group + 0.5) * reach)
    slope, level = (np.append(0.0, np.cumsum(x[order])) for x in (densities, densities * ends))
    return np.asarray(
        np.maximum(level[last] - level[first] - (slope[last] - slope[first]) * start, 0)
    )
