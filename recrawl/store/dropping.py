"""Which memos go when sites are dropped, so that neither file of the folder still names them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from recrawl.config.settings import Schedule
from recrawl.config.units import SAVED
from recrawl.store.history import Connection, scalar
from recrawl.store.lookup import check_sites, saved_form

Memo = tuple[str, str, bytes]  # topic, name, value

_BY_HOST = ("host", "profile", "robots")  # the last by origin
_BY_OTHER_NAMES = ("digest", "snapshot")  # a site may happen to have one of these
# Made anew by the next run. Without the first, it adds the seeds of a site still in the schedule.
_OF_ALL_SITES = ("schedule", "scheduler", "dropped origins")
_HOSTS = r"""
SELECT coalesce(list(host), []) FROM (
    SELECT regexp_replace(split_part(a.url, '/', 3), '^www\.', '') AS host FROM (
        SELECT page_id, url FROM log.identities UNION SELECT page_id, url FROM log.aliases
        UNION SELECT page_id, redirected_to FROM log.visits WHERE redirected_to IS NOT NULL
    ) AS a JOIN log.owners AS o ON o.logged_id = a.page_id
    GROUP BY host HAVING bool_and(list_contains(?, o.site))
)
"""


@dataclass(frozen=True, slots=True)
class Dropped:
    """Sites that are to be deleted, and the hosts that no other site uses, without their www."""

    sites: tuple[str, ...] = ()
    hosts: frozenset[str] = frozenset()

    @classmethod
    def of(cls, connection: Connection, sites: Sequence[str]) -> Self:
        check_sites(connection, sites)
        hosts = scalar(connection, _HOSTS, list(sites)) if sites else ()
        return cls(tuple(sites), frozenset(hosts))

    def remaining(self, memos: Iterable[Memo]) -> Iterator[Memo]:
        """The memos about anything else, with the sites taken out of their values."""
        for topic, name, value in memos:
            if topic == "settings":
                if (schedule := self._schedule_without(value)).sites:
                    yield topic, name, saved_form(schedule)
            elif topic == "digest":
                marks = json.loads(value, object_hook=self._mark_without)
                yield topic, name, json.dumps(marks).encode()
            elif not self._owns(topic, name):
                yield topic, name, value

    def _owns(self, topic: str, name: str) -> bool:
        if topic in _BY_HOST:
            return name.rpartition("//")[2].removeprefix("www.") in self.hosts
        if topic in ("told", "recipe"):  # by a word or a number, the site, and any subject
            return name.partition(" ")[2].startswith(tuple(f"{site} " for site in self.sites))
        return topic in _OF_ALL_SITES or (topic not in _BY_OTHER_NAMES and name in self.sites)

    def _mark_without(self, mark: dict[str, Any]) -> dict[str, Any]:
        if "alarms" in mark:  # each is a kind of problem and its site
            mark["alarms"] = [a for a in mark["alarms"] if a.partition(" ")[2] not in self.sites]
        return mark

    def _schedule_without(self, saved: bytes) -> Schedule:
        schedule = Schedule.model_validate(json.loads(saved), context=SAVED)
        sites = tuple(site for site in schedule.sites if site.name not in self.sites)
        watches = tuple(
            watch.model_copy(update={"sites": tuple(left)})
            for watch in schedule.watches
            if (left := [name for name in watch.sites if name not in self.sites]) or not watch.sites
        )
        return schedule.model_copy(update={"sites": sites, "watches": watches})
