"""Things the user should hear of once, and not at every run."""

from recrawl.durations import DAY_S
from recrawl.model.records import Notice
from recrawl.store.state import State

REPEAT_AFTER_S = 30 * DAY_S


class Notices:
    def __init__(self, state: State) -> None:
        self._state = state
        self.raised: list[Notice] = []

    def tell(self, notice: Notice, about: str = "") -> None:
        """Unless one of its kind, site and `about` was told lately."""
        name = f"{notice.kind} {notice.site} {about}"
        told_at = self._state.recall(float, "told", name)
        if told_at is None or notice.noticed_at - told_at > REPEAT_AFTER_S:
            self._state.remember("told", name, notice.noticed_at, log=True)
            self._state.log(notice)
            self.raised.append(notice)
