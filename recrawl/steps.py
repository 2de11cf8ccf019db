"""Steps of work that may take long, announced to this thread's watcher if it has one."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Tell = Callable[[int, int | None], None]  # how many are done, and how many wait if that is known
Watcher = Callable[[str], AbstractContextManager[Tell]]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def step(label: str) -> AbstractContextManager[Tell]:
    """Announce a step for as long as the block lasts. Steps may be nested."""
    watcher = _watcher.get()
    return watcher(label) if watcher else nullcontext(lambda _done, _waiting: None)


def counting(items: Iterable[T], tell: Tell, total: int | None = None) -> Iterator[T]:
    """The items, with `tell` told before each how many came before it."""
    for done, item in enumerate(items):
        tell(done, None if total is None else total - done)
        yield item
