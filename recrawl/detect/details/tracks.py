"""Follow each detail of a page from visit to visit, and say when its change is to be believed.

A swap is believed at once. A value that comes or goes must do so for a second visit. The more
often a detail has moved of late, the longer a new value must stand, so that one which flaps or
changes at every visit falls silent, and is reported again when it has settled.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from recrawl.extraction.details.values import DetailValue
from recrawl.model.document import DetailName

IsSame = Callable[[DetailValue, DetailValue], bool]

_SETTLED = 8  # visits with one value, after which a detail's moves are forgotten
# Moves that are believed at once. A byline or a `noindex` that is put back is news too.
_FREE_MOVES = {DetailName.BYLINE: 2, DetailName.ROBOTS: 2}
_WAIT_PER_MOVE = 3  # further visits, for each move after the first that is not free


@dataclass(frozen=True, slots=True)
class Track:
    latest: DetailValue  # the last value that was seen
    believed: DetailValue | None  # None while the page is taken to have no such value
    is_absent: bool = False  # at the last visit
    moves: int = 0
    stood: int = 0  # visits since the last move; counted only while it matters
    is_waiting: bool = False  # the last visit showed something that is not yet believed

    @property
    def is_at_rest(self) -> bool:
        """Whether it would be left as it is by another visit like the last."""
        return not (self.is_waiting or self.moves or self.is_absent)

    @property
    def wants_another_look(self) -> bool:
        return self.is_waiting and _wait(self) < _SETTLED


class Move(NamedTuple):
    """A change that is believed. None stands for no value."""

    old: DetailValue | None
    new: DetailValue | None


def start(values: list[DetailValue]) -> tuple[Track, ...]:
    return tuple(Track(value, value) for value in values)


def follow(
    tracks: tuple[Track, ...], values: list[DetailValue], is_same: IsSame, *, is_edit: bool
) -> tuple[tuple[Track, ...], list[Move]]:
    """The tracks after a visit that showed `values`. With an edit, a new one is believed."""
    if all(x.is_at_rest for x in tracks) and [x.believed for x in tracks] == values:
        return tracks, []
    after, moves = [], []
    tracks = _in_rewritten_lines(tracks, values) if is_edit else tracks
    for track, value in _paired(tracks, values, is_same):
        track = _seen(track, value, is_same)
        is_swap = bool(value and track.believed)
        least = _wait(track) or not (is_swap or (is_edit and value))
        if track.is_waiting and track.stood >= least:
            moves.append(Move(track.believed, value))
            track = replace(track, believed=value, is_waiting=False, moves=track.moves or 1)
        if track.believed or track.is_waiting or track.moves:
            after.append(track)
    return tuple(after), moves


def _in_rewritten_lines(tracks: tuple[Track, ...], values: list[DetailValue]) -> tuple[Track, ...]:
    """Move each link whose line has gone to a new line that links the same words."""
    before, after = {track.latest.place for track in tracks}, {value.place for value in values}
    links = (value for value in values if value.name is DetailName.LINK)
    fresh = {link.context: link.place for link in links if link.place not in before}

    def moved(track: Track) -> Track:
        link = track.latest
        if link.name is not DetailName.LINK or link.place in after or link.context not in fresh:
            return track
        return replace(track, latest=replace(link, place=fresh.pop(link.context)))

    return tuple(map(moved, tracks))


def _wait(track: Track) -> int:
    """For how many further visits a new value must stand."""
    excess = track.moves - _FREE_MOVES.get(track.latest.name, 1)
    return min(1 + _WAIT_PER_MOVE * (excess - 1), _SETTLED) if excess > 0 else 0


def _seen(track: Track, value: DetailValue | None, is_same: IsSame) -> Track:
    def agrees(other: DetailValue | None) -> bool:
        return is_same(other, value) if other and value else other is value

    is_waiting = not agrees(track.believed)
    # What is believed takes on each new spelling, so that small steps never add up to a change.
    believed = track.believed if is_waiting else value
    if agrees(None if track.is_absent else track.latest):
        stood = track.stood + 1 if track.moves or is_waiting else 0
        moves = track.moves if stood <= _SETTLED else 0
    else:
        # A steady value that drops out for a fetch has not moved.
        is_move = track.moves or (value and not is_same(track.latest, value))
        stood, moves = 0, track.moves + bool(is_move)
    return Track(value or track.latest, believed, value is None, moves, stood, is_waiting)


def _paired(
    tracks: tuple[Track, ...], values: list[DetailValue], is_same: IsSame
) -> Iterator[tuple[Track, DetailValue | None]]:
    """Each track with its value: the one that it had, or else the next left in its place."""
    places = defaultdict[tuple[str, str], list[DetailValue]](list)
    for value in values:
        places[value.name, value.place].append(value)
    found: dict[int, DetailValue] = {}
    tests: tuple[Callable[[Track, DetailValue], object], ...] = (
        lambda track, value: track.latest.text == value.text,
        lambda track, value: any(is_same(x, value) for x in (track.latest, track.believed) if x),
        lambda track, _: not track.is_absent,
        lambda _, __: True,
    )
    for test in tests:
        for number, track in enumerate(tracks):
            left = [] if number in found else places[track.latest.name, track.latest.place]
            if match := next((value for value in left if test(track, value)), None):
                found[number] = match
                left.remove(match)
    yield from ((track, found.get(number)) for number, track in enumerate(tracks))
    for left in places.values():
        yield from ((Track(value, None, is_absent=True), value) for value in left)


@dataclass(frozen=True, slots=True)
class DetailMemory:
    """What the next comparison of a page's details needs."""

    tracks: tuple[Track, ...]
    address_hash: int = 0  # see extraction/details/story.py
    modified_at: tuple[float, ...] = ()  # the dates that the page has declared, the latest last
    old_copies: int = 0  # visits in a row that showed an earlier one of those, as a cache may
