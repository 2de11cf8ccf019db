"""Bytes to text. A label is a hint: where the bytes contradict it, the bytes win."""

import codecs
import re

from frostwork import encoding as whatwg

# The error handler for UTF-8 into which a template or a paste has dropped legacy bytes.
STRAY_BYTES = "recrawl-stray-bytes"

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it begins with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CHARSET = re.compile(r"""charset\s*[=:]\s*["'\\\s]*([\w.:-]+)""", re.IGNORECASE)
_ISO_2022_JP = re.compile(rb"\x1b\$[@B]")
_FOREIGN_WORD = re.compile(rb"[\x80-\xff][^\x00-\x3f]*")
_SAMPLE_BYTES = 8192


def decode(body: bytes, content_type: str = "") -> str:
    """The text of a body, given its Content-Type header. Never fails."""
    encoding = encoding_of(body, content_type)
    if encoding.startswith("utf-"):
        text = body.decode(encoding, STRAY_BYTES if encoding == "utf-8" else "replace")
    else:
        text = whatwg.decode(body.removeprefix(codecs.BOM_UTF8), encoding)
    return text.lstrip("\ufeff")


def encoding_of(body: bytes, content_type: str = "") -> str:
    """The Python codec that reads this body, or this first part of one."""
    if wide := _wide_encoding(body):
        return wide
    if body.isascii():
        return "iso2022_jp" if b"\x1b" in body and _ISO_2022_JP.search(body) else "utf-8"
    if _is_mostly_utf8(body):
        return "utf-8"
    header = _CHARSET.search(content_type)
    labels = [_codec(header[1]) if header else None, declared_encoding(body)]
    return _legacy_encoding(body, [label for label in labels if label and _is_legacy(label)])


def declared_encoding(body: bytes) -> str | None:
    """The codec that a `meta` element or the XML declaration names, as a browser finds it."""
    # The scanner panics on a body that ends in `<meta`, unless something follows.
    label = whatwg.declared_encoding(body.removeprefix(codecs.BOM_UTF8).lstrip() + b"\n")
    return _codec(label) if label else None


def _codec(label: str) -> str | None:
    return whatwg.codec_name(label)


def _is_legacy(codec: str) -> bool:
    return not codec.startswith(("utf-", "iso2022", "replacement", "x-user"))


def _wide_encoding(body: bytes) -> str | None:
    for bom, codec in _BOMS:
        if body.startswith(bom):
            return codec
    # Without a mark, UTF-16 shows in the zero that goes with each ASCII character of the markup.
    even, odd = body[0:32:2], body[1:32:2]
    if len(odd) >= 4 and not any(odd) and all(even):
        return "utf-16-le"
    if len(odd) >= 4 and not any(even) and all(odd):
        return "utf-16-be"
    return None


def _is_mostly_utf8(body: bytes) -> bool:
    try:
        body.decode()
    except UnicodeDecodeError:
        text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(body)
        stray = len(text) - len(text.encode(errors="ignore").decode())
        valid = len(text) - len(text.encode("ascii", "ignore")) - stray
        return valid > 0 and valid >= stray
    return True


def _legacy_encoding(body: bytes, labels: list[str]) -> str:
    guess = _codec(whatwg.autodetect_encoding(body + b"\n")) or "cp1252"
    return guess if guess in labels or not labels else labels[0]


def _read_as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return whatwg.decode(error.object[error.start : error.end], "cp1252"), error.end


codecs.register_error(STRAY_BYTES, _read_as_windows_1252)
