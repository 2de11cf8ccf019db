"""Frozen values to JSON and back."""

import base64
import json
from functools import cache
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter

T = TypeVar("T")


def encode(value: object) -> str:
    text = json.dumps(value, default=_plain, ensure_ascii=False, separators=(",", ":"))
    return text if text.isascii() else storable(text)


def decode(kind: type[T], text: str | bytes) -> T:
    (value,) = _adapter(kind).validate_json(b"[%s]" % _bytes(text))  # type: ignore[arg-type]
    return value  # type: ignore[no-any-return]


def storable(text: str) -> str:
    """Without lone surrogates, which a page can smuggle in and neither database accepts."""
    return text.encode("utf-8", "replace").decode()


def _bytes(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


def _plain(value: Any) -> object:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return {name: getattr(value, name) for name in value.__dataclass_fields__ if name != "table"}


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # A dataclass takes its configuration from the type around it, hence the tuple.
    return TypeAdapter(tuple[kind], config=ConfigDict(val_json_bytes="base64"))
