"""What comes out of a render."""

from dataclasses import dataclass


class RenderFailed(Exception):
    """There is no rendered page. The message says why."""


@dataclass(frozen=True, slots=True)
class Rendered:
    body: bytes = b""
    text: str = ""
    redirect: str | None = None  # where its scripts sent the browser; then there is no body
    unsettled: str | None = None  # why it was read before it had all that it asked for
