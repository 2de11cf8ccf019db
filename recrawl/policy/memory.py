"""What is remembered of each page: the windows in which it was seen to change.

Looks follow one another without gaps, so the windows that held a change, with the first and last
look, are all that any rate model can use. The record depends on no model or policy. It therefore
stays valid when either changes, and replaying the same looks rebuilds it exactly.
"""

from collections.abc import Iterable

import numpy as np

from recrawl.durations import DAY_S
from recrawl.policy.arrays import Flags, Floats, Records, Times

WINDOWS = 12
SOURCES = ("sitemap", "feed", "teaser")
_FORMAT = 2
_OLDER_LIMIT = 60.0  # older changes fade, so that no history is too heavy to be overturned
_SHORTEST_S = 1e-3

# An exact window ends at the latest change, and says nothing of what came before that in it.
# `blind_s` is time since the window before that no look could judge; the rest was quiet.
_WINDOW = np.dtype([("end", "<f8"), ("length_s", "<f4"), ("exact", "?"), ("blind_s", "<f4")])
_OLDER = np.dtype([(name, "<f4") for name in ("windows", "length_s", "exact", "quiet_s")])
_TALLY = np.dtype([(name, "<f4") for name in ("looks", "hits", "span_s", "misses")])
MEMORY = np.dtype(
    [
        ("format", "u1"),  # zero until the first look
        ("first_at", "<f8"),
        ("last_at", "<f8"),
        ("since", "<f8"),  # where `older` ends and `windows` begin
        ("looks", "<u4"),  # that could tell whether the page had changed
        ("changes", "<u4"),
        ("blind_s", "<f4"),  # since the newest window
        ("interval_s", "<f4"),  # an adaptive rule's running interval; zero before it has one
        ("hint_source", "u1"),  # of a hint since the last look, counted from one
        ("hint_at", "<f8"),  # the time that it claims; with no hint, see `record_unlisting`
        ("claimed_at", "<f8"),  # the latest date that a sitemap or feed gave
        ("tally_source", "u1"),
        ("missed", "?"),  # the newest window came without a hint, though the page was listed
        ("tally", _TALLY),  # looks after a hint, those that found a change, and unhinted changes
        ("older", _OLDER),
        ("windows", _WINDOW, (WINDOWS,)),  # newest first, so the unused ones pack to nothing
    ]
)


def unpack(blobs: Iterable[bytes]) -> Records:
    """Records from their stored form. One in another format counts as never seen."""
    size = MEMORY.itemsize
    blank = bytes(size)
    padded = (
        blob.ljust(size, b"\0") if 0 < len(blob) <= size and blob[0] == _FORMAT else blank
        for blob in blobs
    )
    return np.frombuffer(bytearray().join(padded), MEMORY)


def pack(records: Records) -> list[bytes]:
    data, size = records.tobytes(), MEMORY.itemsize
    return [data[start : start + size].rstrip(b"\0") for start in range(0, len(data), size)]


def record_baseline(memory: Records, at: Times) -> None:
    """Add a look with nothing to compare: the time since any earlier look is no evidence."""
    unseen = memory["format"] == 0
    for name in ("first_at", "since", "last_at"):
        memory[name] = np.where(unseen, at, memory[name])
    memory["blind_s"] += np.maximum(at - memory["last_at"], 0.0)
    memory["last_at"] = np.maximum(at, memory["last_at"])
    memory["format"] = _FORMAT
    memory["hint_source"] = memory["hint_at"] = 0


def record_look(
    memory: Records, at: Times, changed: Flags, changed_at: Floats, listed: Flags
) -> None:
    """Add one look at each page. `changed_at` is NaN where the time is not known."""
    before = memory["last_at"].copy()
    now = np.maximum(at, before + _SHORTEST_S)
    hinted = memory["hint_source"] > 0
    if hinted.any() or listed.any():
        _score_hints(memory, now - before, changed, hinted, listed)
    if changed.any():
        # A hint brings the look on, so the wait before it was quiet. Counting that wait as part
        # of the window would make a page with honest hints seem to change all the time.
        claim = np.clip(memory["hint_at"], before, now - _SHORTEST_S)
        start = np.where(memory["hint_at"] > 0, claim, before)
        exact = (changed_at > start) & (changed_at <= now)
        end = np.where(exact, changed_at, now)
        memory[changed] = _with_window(*(x[changed] for x in (memory, start, end, exact)))
    memory["last_at"] = now
    memory["looks"] += 1
    memory["hint_source"] = memory["hint_at"] = 0


def record_hint(memory: Records, at: float, source: str, modified_at: Floats) -> None:
    """Add one hint for each page. `modified_at` is NaN where it gives no time."""
    last_at, newest = memory["last_at"], memory["windows"][:, 0]
    dated = ~np.isnan(modified_at)
    moved = dated & (modified_at != memory["claimed_at"])
    # A date without a time of day stands for any moment of that day.
    day_only = (modified_at % DAY_S == 0) & (memory["claimed_at"] != 0)
    latest = modified_at + DAY_S * day_only
    # The crawler may get to a change before the list does. That is no fault of the list.
    late = moved & memory["missed"] & (modified_at <= last_at)
    late &= latest >= newest["end"] - newest["length_s"]
    memory["tally"]["misses"] = np.maximum(memory["tally"]["misses"] - late, 0)
    memory["missed"] &= ~late
    news = ~dated | (source == "teaser") | (moved & ~late & (latest > last_at))
    first = news & (memory["hint_source"] == 0)
    memory["hint_source"][first] = source_number(source)
    memory["hint_at"][first] = np.where(modified_at > last_at, np.fmin(modified_at, at), at)[first]
    if source != "teaser":
        memory["claimed_at"][dated] = modified_at[dated]


def record_unlisting(memory: Records, at: float) -> None:
    """Note that a trusted list, which has dropped these pages, told of no change until `at`."""
    memory["hint_at"][(memory["hint_source"] == 0) & (memory["last_at"] < at)] = at


def source_number(source: str | None) -> int:
    """A source's place in `SOURCES`, counted from one. Any other list counts as a sitemap."""
    return 0 if source is None else SOURCES.index(source) + 1 if source in SOURCES else 1


def last_change_at(memory: Records) -> Floats:
    """When each page was last seen to have changed, or else first seen."""
    return np.asarray(np.maximum(memory["windows"]["end"][:, 0], memory["first_at"]))


def _score_hints(
    memory: Records, span_s: Floats, changed: Flags, hinted: Flags, listed: Flags
) -> None:
    tally = memory["tally"]
    missed = changed & listed & ~hinted
    fading = np.where((hinted | missed) & (tally["looks"] + tally["misses"] > WINDOWS), 0.9, 1.0)
    for name, amount in (
        ("looks", hinted),
        ("hits", hinted & changed),
        ("span_s", hinted * span_s),
        ("misses", missed),
    ):
        tally[name] = tally[name] * fading + amount
    memory["tally_source"][hinted] = memory["hint_source"][hinted]
    memory["missed"][changed] = missed[changed]


def _with_window(memory: Records, start: Floats, end: Floats, exact: Flags) -> Records:
    windows, older = memory["windows"], memory["older"]
    oldest = windows[:, -1].copy()
    full = oldest["length_s"] > 0
    if full.any():
        inexact = full & ~oldest["exact"]
        quiet_s = np.maximum(oldest["end"] - oldest["length_s"] - memory["since"], 0.0)
        fading = np.where(
            older["windows"] + older["exact"] >= _OLDER_LIMIT, 1 - 1 / _OLDER_LIMIT, 1
        )
        for name, amount in (
            ("windows", inexact),
            ("length_s", inexact * oldest["length_s"]),
            ("exact", oldest["exact"]),
            ("quiet_s", full * np.maximum(quiet_s, 0.0)),
        ):
            older[name] = older[name] * fading + amount
        memory["since"][full] = oldest["end"][full]
    windows[:, 1:] = windows[:, :-1].copy()
    newest = windows[:, 0]
    newest["end"], newest["exact"] = end, exact
    newest["length_s"] = np.maximum(end - start, _SHORTEST_S)
    newest["blind_s"], memory["blind_s"] = memory["blind_s"].copy(), 0
    memory["changes"] += 1
    return memory
