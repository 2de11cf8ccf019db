"""Which of the ready hosts get the slots, when there are too few for all."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Workload:
    """What is known to lie ahead for one host."""

    fetches: int
    seconds: float  # that they take, pauses included
    may_grow: bool = False  # a seed, feed or sitemap has yet to tell what else there is


def in_order(
    ready: list[str],
    workloads: Mapping[str, Workload],
    slots: int,
    spare_fetches: float,
    spare_s: float,
) -> list[str]:
    """The hosts of `ready`, who are given by how long they have waited, in the order to serve them.

    The longest workloads go first, as they decide when the run ends, after those whose length is
    not yet known. That is only if all the work fits in what can be spared. Otherwise the run may
    be cut short, and the hosts take turns so that none goes without.
    """
    fetches = sum(each.fetches for each in workloads.values())
    # However much one host has to do, it fills only one slot.
    slot_s = sum(min(each.seconds, spare_s) for each in workloads.values())
    if fetches > spare_fetches or spare_s <= 0 or slot_s > slots * spare_s:
        return ready
    return sorted(ready, key=lambda host: (not workloads[host].may_grow, -workloads[host].seconds))
