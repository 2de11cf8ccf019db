"""What events, cards and search hits share."""

from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from typing import Any

_EPOCH = datetime.fromtimestamp(0, UTC)


class Keyed:
    """Lets a dataclass also be read like its JSON: `event["seq"]` is `event.seq`."""

    __slots__ = ()

    def __getitem__(self, key: str) -> Any:
        if key not in {each.name for each in fields(self)}:  # type: ignore[arg-type]
            raise KeyError(key)
        return getattr(self, key)


@dataclass(frozen=True, slots=True)
class EventRow(Keyed):
    """What every event has: which it is, and to which version of which page it happened."""

    seq: int
    kind: str
    page_id: int
    url: str
    site: str
    version: int


def moment(at: float) -> datetime:
    """Seconds since the epoch as the views give them: to the microsecond, in the local zone."""
    return (_EPOCH + timedelta(microseconds=round(at * 1e6))).astimezone()
