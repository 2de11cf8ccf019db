"""The address guard for deliveries, whose connections apprise opens with libraries of its own.

Python's audit event `socket.connect` comes just before each connection, with the very address that
is dialled. So a redirect, or a name that resolves differently a second time, is checked as well.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

from recrawl.errors import RecrawlError

_REFUSAL = (
    "refused: the destination is public_only, and it or the proxy on the way is at a non-public "
    "address"
)
# Within a guarded call, the addresses that it has been refused.
_refused: ContextVar[list[object] | None] = ContextVar("refused", default=None)


@contextmanager
def guarding(service: Any) -> Iterator[None]:
    """Let an apprise service connect only to public addresses. Raises if it tried another."""
    _listen()
    notify, refused = partial(type(service).notify, service), list[object]()

    def guarded(*args: object, **named: object) -> object:
        token = _refused.set(refused)  # only here, since apprise sends in a thread of its own
        try:
            return notify(*args, **named)
        finally:
            _refused.reset(token)

    service.notify = guarded  # for good: after its deadline, that thread may still be sending
    yield
    if refused:
        raise RecrawlError(_REFUSAL)


@cache
def _listen() -> None:
    """Add the hook, which cannot be taken away, once and only in a process that needs it."""
    from recrawl.fetch.network import is_public

    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event != "socket.connect" or (refused := _refused.get()) is None:
            return
        try:
            is_allowed = isinstance(args[1], tuple) and is_public(args[1][0])
        except ValueError:  # a name, which the system would go on to resolve unchecked
            is_allowed = False
        if not is_allowed:
            refused.append(args[1])
            raise PermissionError(_REFUSAL)

    sys.addaudithook(hook)
