"""What a run knows of each host, loaded when first needed and saved with each commit."""

from recrawl import urls
from recrawl.crawl.terms import RunTerms
from recrawl.detect.profile import HostProfile
from recrawl.fetch.pacing import held_until, joint
from recrawl.model.host import ROBOTS_TTL_S, Host, Pace, RobotsFile
from recrawl.model.values import replace
from recrawl.store.state import State


class Hosts:
    def __init__(self, state: State, terms: RunTerms) -> None:
        self._state = state
        self._now = terms.started_at
        self._forced = terms.mode.forced  # then our own back-offs are lifted
        # A killed run may have sent requests that it could not record.
        self._last_request_at = terms.started_at if terms.follows_a_kill else 0.0
        self._hosts: dict[str, Host] = {}
        self._paces: dict[str, Pace] = {}  # see `pace`, which each dispatch asks of every host
        self._slowed: dict[str, Host] = {}  # those that have, or had, a pause or a Crawl-delay
        self._profiles: dict[str, HostProfile] = {}
        self._unsaved: set[str] = set()
        self._touched: set[str] = set()

    def __getitem__(self, name: str) -> Host:
        if name not in self._hosts:
            host = self._state.recall(Host, "host", name) or Host(name)
            last_request_at = max(host.pace.last_request_at, self._last_request_at)
            ahead_s = max(0.0, last_request_at - self._now)  # where the clock has gone back
            pace = replace(
                host.pace,
                last_request_at=last_request_at - ahead_s,
                paused_until=max(0.0, host.pace.paused_until - ahead_s),
                backoff_until=0.0 if self._forced else max(0.0, host.pace.backoff_until - ahead_s),
            )
            self._set(replace(host, pace=pace))
            if ahead_s:
                self._unsaved.add(name)
        return self._hosts[name]

    def put(self, host: Host) -> None:
        self._set(host)
        self._unsaved.add(host.host)

    def pace(self, name: str) -> Pace:
        """The pace that a host must keep, which it shares with its `www.` twin."""
        if name not in self._paces:
            self._paces[name] = joint(self[name].pace, self.twins_pace(name))
        return self._paces[name]

    def twins_pace(self, name: str) -> Pace:
        pace = self[urls.twin_of(name)].pace
        if pace.crawl_delay_s and self._now - pace.last_request_at > ROBOTS_TTL_S:
            return replace(pace, crawl_delay_s=0.0)  # its robots.txt is no longer being read
        return pace

    def neighbours(self, now: float) -> tuple[Host, ...]:
        """The hosts known to this run that have a pause or a Crawl-delay."""
        hosts = self._slowed.values()
        return tuple(h for h in hosts if h.pace.crawl_delay_s or held_until(h.pace) > now)

    def robots(self, origin: str) -> RobotsFile | None:
        return self._state.recall(RobotsFile, "robots", origin)

    def profile(self, name: str) -> bytes:
        if unsaved := self._profiles.get(name):
            return unsaved.to_bytes()
        return self._state.blob("profile", name) or b""

    def learn(self, name: str, sightings: bytes) -> None:
        if name not in self._profiles:
            self._profiles[name] = HostProfile.from_bytes(self.profile(name))
        self._profiles[name] = self._profiles[name].learn(sightings)

    def save(self, *, final: bool = False) -> None:
        self._touched |= self._unsaved
        for name in self._touched if final else self._unsaved:
            self._state.remember("host", name, self._hosts[name], log=final)
        for name, profile in self._profiles.items():
            self._state.put_blob("profile", name, profile.to_bytes())
        self._unsaved.clear()
        self._profiles.clear()

    def _set(self, host: Host) -> None:
        name = host.host
        self._hosts[name] = host
        if name in self._slowed or host.pace.crawl_delay_s or held_until(host.pace):
            self._slowed[name] = host
        for each in (name, urls.twin_of(name)):
            self._paces.pop(each, None)
