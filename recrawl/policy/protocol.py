"""What a revisit policy is."""

from typing import Protocol, runtime_checkable

from recrawl.policy.arrays import Flags, Floats
from recrawl.policy.pages import Pages


@runtime_checkable
class Policy(Protocol):
    def priority(self, pages: Pages, now: Floats) -> Floats:
        """How much each page needs a visit at its time in `now`. It should grow as the page waits.

        A page is due at 1. When the budget cannot pay for all that are due, the highest go first.
        Minimum and maximum intervals are kept whatever this returns.
        """


@runtime_checkable
class Adaptive(Policy, Protocol):
    """A policy that keeps a running interval for each page, in `pages.interval_s`."""

    def adapt(self, interval_s: Floats, changed: Flags, quiet_s: Floats) -> Floats:
        """The intervals after a revisit. Zero comes in for a page that has none yet.

        `quiet_s` is the time since a change was last found, this revisit included.
        """
