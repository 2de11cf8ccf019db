"""The scripts and style sheets that a worker has fetched, kept for its sites' other pages."""

from dataclasses import dataclass

from recrawl.fetch.fetcher import Fetched
from recrawl.model.page import Validators

MAX_BYTES = 64 * 2**20
# A file that all pages share is asked about once in a run, or in this long if the run is longer.
FRESH_S = 600.0
_ENTRY_BYTES = 1000


@dataclass(frozen=True, slots=True)
class Script:
    validators: Validators | None
    fetched: Fetched | None  # None if the server has only said that it has not changed
    run: str  # in which it was last confirmed
    confirmed_at: float

    def is_fresh(self, run: str, now: float) -> bool:
        return run == self.run and now - self.confirmed_at < FRESH_S

    @property
    def size(self) -> int:
        return _ENTRY_BYTES + (len(self.fetched.body) if self.fetched else 0)


class Scripts:
    """A bounded cache by site and address, so that no site gets what another has fetched."""

    def __init__(self) -> None:
        self._kept: dict[tuple[str, str], Script] = {}  # the longest unconfirmed first
        self._bytes = 0

    def get(self, site: str, url: str) -> Script | None:
        return self._kept.get((site, url))

    def put(self, site: str, url: str, script: Script) -> None:
        if old := self._kept.pop((site, url), None):
            self._bytes -= old.size
        self._kept[site, url] = script
        self._bytes += script.size
        while self._bytes > MAX_BYTES:
            self._bytes -= self._kept.pop(next(iter(self._kept))).size
