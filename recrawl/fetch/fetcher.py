"""The seam between deciding when to ask a host and getting its answer, over HTTP or otherwise."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from recrawl.model.page import Validators
from recrawl.model.work import Access, Response

Clock = Callable[[], float]


@dataclass(frozen=True, slots=True)
class Request:
    url: str
    access: Access
    validators: Validators | None = None
    spent_s: float = 0.0  # of the timeout, by the requests that led here
    clip: bool = False  # cut an oversized body, rather than refuse it


@dataclass(frozen=True, slots=True)
class Fetched:
    response: Response
    body: bytes = b""
    host_failed: bool = False  # no answer, or one that says the server is in trouble
    stale: bool = False  # a kept connection gave no answer: the server may just have closed it


class Fetcher(Protocol):
    async def get(self, request: Request, clock: Clock) -> Fetched:
        """Ask once, following no redirect. A failure is returned. `clock` dates the response."""

    async def close(self) -> None: ...
