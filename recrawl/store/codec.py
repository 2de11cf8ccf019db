"""Frozen values to JSON or MessagePack, and back."""

import json
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

FAULTS = (msgspec.DecodeError, ValueError)  # what `decode` raises


def encode(value: object) -> str:
    try:
        return _ENCODER.encode(value).decode()
    except UnicodeEncodeError:
        # A page can smuggle in lone surrogates, which neither database accepts.
        text = json.dumps(msgspec.to_builtins(value, enc_hook=_plain), ensure_ascii=False)
        return text.encode("utf-8", "replace").decode()


def pack(values: tuple[object, ...]) -> bytes:
    """The values as MessagePack which, unlike JSON, takes binary values as they are."""
    return _PACKER.encode(values)


def unpack(packed: bytes) -> tuple[object, ...]:
    return tuple(msgspec.msgpack.decode(packed))


def decode(kind: type[T], text: str | bytes) -> T:
    return msgspec.json.decode(text, type=kind)


def _plain(value: Any) -> object:
    """Turn a subclass of a built-in type, such as numpy's float, into that type for msgspec."""
    return next(kind(value) for kind in (str, float, int) if isinstance(value, kind))


_ENCODER = msgspec.json.Encoder(enc_hook=_plain)
_PACKER = msgspec.msgpack.Encoder(enc_hook=_plain)
