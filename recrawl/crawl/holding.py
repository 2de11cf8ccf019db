"""What a run puts by to decide on later: results that wait for other pages, and links to credit."""

from collections import defaultdict
from collections.abc import Callable

from recrawl import urls
from recrawl.crawl.effects import Backlink, Hold, Key
from recrawl.model.document import Document
from recrawl.model.page import Page
from recrawl.model.work import TaskResult


class Holding:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._held: dict[int, tuple[float, TaskResult]] = {}  # by page, with its release time
        self._awaiting: dict[int, list[int]] = defaultdict(list)  # held pages, by what they await
        self._backlinks: dict[int, list[Backlink]] = defaultdict(list)
        # By host. They outlast their holds, since a later page may still show the same text.
        self.suspects: dict[str, list[tuple[Page, Document]]] = defaultdict(list)
        self.counts: dict[Key, set[int]] = defaultdict(set)  # see `Count`

    def __contains__(self, page_id: int) -> bool:
        return page_id in self._held

    def hold(self, hold: Hold) -> None:
        result = hold.result
        self._held[result.task.page_id] = self._clock() + hold.patience_s, result
        if hold.awaits:
            self._awaiting[hold.awaits].append(result.task.page_id)
        if hold.suspect and result.document:
            self.suspects[urls.host_of(result.response.url)].append((hold.suspect, result.document))

    def settled(self, page_id: int) -> None:
        """End the holds of the results that await this page."""
        for waiter in self._awaiting.pop(page_id, ()):
            if waiter in self._held:
                self._held[waiter] = 0.0, self._held[waiter][1]

    def release(self, *, everything: bool = False) -> list[TaskResult]:
        """Take out the results whose hold has ended, in the order in which they came."""
        now = self._clock()
        over = [page_id for page_id, (at, _) in self._held.items() if everything or at <= now]
        return [self._held.pop(page_id)[1] for page_id in over]

    def add_backlink(self, backlink: Backlink) -> None:
        self._backlinks[backlink.page_id].append(backlink)

    def take_backlinks(self) -> dict[int, list[Backlink]]:
        taken, self._backlinks = self._backlinks, defaultdict(list)
        return taken
